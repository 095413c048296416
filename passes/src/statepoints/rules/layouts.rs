//! A constant layout must be well formed, and a static object must agree with the layout that it names.

use rustc_hash::FxHashMap;
use sidle_abi::{Layout, Malformed, WORD};
use sidle_ir::{Allocation, Function, Global, LayoutAddress, Scalar, Symbol};

use super::{Checker, Violation};

const MALFORMED_HELP: &str = "a layout is `{ i32 fixed_bytes, i32 element_bytes, i32 count, [count x i32] offsets }`, and \
                              each offset is that of a whole, aligned word, in ascending order";

/// What is wrong with each constant layout that has been read.
pub type Verdicts = FxHashMap<LayoutAddress, Option<Malformed>>;

impl Checker<'_> {
    pub(super) fn check_layouts(&mut self, function: &Function) {
        let context = self.context;
        for data in function.instructions().map(|value| &function[value]) {
            let Some(Allocation::LaidOut { layout: mut pointer, .. }) = data.allocation() else { continue };
            let step = context.types.offset_of(function, pointer).filter(|step| step.scaled.is_empty());
            if step.is_some() {
                pointer = function[pointer].operands[0];
            }
            let Some(start) = function.as_constant(pointer).and_then(LayoutAddress::of) else { continue };
            let address =
                LayoutAddress { offset: start.offset.wrapping_add(step.map_or(0, |step| step.constant)), ..start };
            let read = || context.is_constant_layout(address).then(|| context.initial_layout(address)?.err())?;
            if let Some(fault) = *self.layouts.entry(address).or_insert_with(read) {
                self.report(data, self.malformed(address, fault), MALFORMED_HELP);
            }
        }
    }

    pub(super) fn check_static_layouts(&mut self) {
        for (symbol, data) in self.context.symbols.iter().filter(|&(symbol, _)| self.context.names_layout(symbol)) {
            if let Err((message, help)) = self.static_layout_verdict(symbol) {
                self.found.push(Violation { position: data.position, message, help: help.to_owned() });
            }
        }
    }

    fn static_layout_verdict(&self, symbol: Symbol) -> Result<(), (String, &'static str)> {
        let (context, name) = (self.context, &self.context.symbols[symbol].name);
        let Some(global) = context.global(symbol).filter(|global| global.space == Scalar::HEAP_SPACE) else {
            let message = format!("`@{name}` has a `!sidle.layout`, but is no static object");
            return Err((message, "only a global in `addrspace(1)` has a layout"));
        };
        let Some(address) = context.static_layout(symbol).filter(|it| context.global(it.symbol).is_some()) else {
            let message = format!("the `!sidle.layout` of `@{name}` is not one address in a global");
            return Err((message, "write it once, as `!sidle.layout !{ptr @layout}`"));
        };
        if global.tag != 0 {
            let message = format!("`@{name}` has both a tag and a layout");
            return Err((message, "an object with a layout has no tag; keep the number beside the layout"));
        }
        let layout = context.initial_layout(address).transpose();
        match layout.map_err(|fault| (self.malformed(address, fault), MALFORMED_HELP))? {
            Some(layout) if global.initializer.is_some() => self.agreement(name, global, &layout),
            _ => Ok(()),
        }
    }

    fn agreement(&self, name: &str, global: &Global, layout: &Layout) -> Result<(), (String, &'static str)> {
        let types = &self.context.types;
        let length = layout.length_within(types.unpadded_size(global.ty));
        let (bytes, size) = (layout.bytes(length.try_into().unwrap_or(u32::MAX)), types.size(global.ty));
        if bytes.div_ceil(WORD as u64) > size.div_ceil(WORD as u64) {
            let message = format!("`@{name}` has {size} bytes, but its layout needs {bytes}");
            return Err((message, "give it a type that holds the fixed part and whole elements"));
        }
        if let Some(offset) = types.reference_offsets(global.ty).find(|&at| at >= bytes || !layout.is_traced(at)) {
            let message = format!("`@{name}` has a reference at offset {offset}, which its layout does not trace");
            return Err((message, "list the offset in the layout, or change the field's type"));
        }
        let mut typed = types.reference_offsets(global.ty);
        match layout.slots(0..bytes).find(|&slot| typed.next() != Some(slot)).filter(|_| !global.constant) {
            Some(offset) => Err((
                format!("the layout of `@{name}` traces offset {offset}, where its type has no reference"),
                "give the static object a type with a `ptr addrspace(1)` there",
            )),
            None => Ok(()),
        }
    }

    fn malformed(&self, LayoutAddress { symbol, offset }: LayoutAddress, fault: Malformed) -> String {
        let place = if offset == 0 { String::new() } else { format!("at offset {offset} ") };
        format!("the layout {place}in `@{}` is malformed: {fault}", self.context.symbols[symbol].name)
    }
}
