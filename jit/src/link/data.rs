//! Lays out a module's globals and static objects, and writes their initial values.

use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_abi::{Header, Shape, WORD};
use sidle_ir::{AggregateData, Constant, Context, Function, Global, Module, Op, Scalar, Symbol, Type, ValueData};

use crate::constants::for_each_scalar;

/// A module gets [cards](crate::Cards) if its globals with roots, or one such alloca, take more than this.
const MAX_UNCARDED_BYTES: u64 = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Segment {
    Shared,
    /// Each thread has a copy.
    ThreadLocal,
}

#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub bytes: usize,
    pub alignment: usize,
}

#[derive(Clone, Default)]
pub struct DataLayout {
    /// From the start of the symbol's segment.
    pub offsets: SecondaryMap<Symbol, usize>,
    thread_locals: EntitySet<Symbol>,
    extents: [Extent; 2],
    pub has_cards: bool,
    /// A store through a reference may reach a root, because a static object has one.
    pub has_roots_in_objects: bool,
}

fn globals(context: &Context) -> impl Iterator<Item = (Symbol, &Global)> {
    context.symbols.keys().filter_map(|symbol| Some((symbol, context.global(symbol)?)))
}

impl DataLayout {
    /// Each global gets whole words and room for a header, so that no two share an address.
    pub fn new(module: &Module) -> DataLayout {
        let (context, mut layout, mut root_bytes) = (&module.context, DataLayout::default(), 0u64);
        for (symbol, global) in globals(context) {
            let carried = &context.symbols[symbol].carried;
            let size = context.types.size(global.ty).checked_next_multiple_of(WORD as u64).unwrap_or(u64::MAX);
            if carried.is_thread_local() {
                layout.thread_locals.insert(symbol);
            }
            if !global.constant && context.types.holds_references(global.ty) {
                root_bytes = root_bytes.saturating_add(size);
                layout.has_roots_in_objects |= global.space == Scalar::HEAP_SPACE;
            }
            let alignment = carried.stated_alignment().max(context.types.align(global.ty)) as usize;
            let extent = &mut layout.extents[layout.segment(symbol) as usize];
            let start = extent.bytes.saturating_add(WORD).checked_next_multiple_of(alignment).unwrap_or(usize::MAX);
            *extent = Extent { bytes: start.saturating_add(size as usize), alignment: extent.alignment.max(alignment) };
            layout.offsets[symbol] = start;
        }
        let is_large_table = |function: &Function, data: &ValueData| match data.op {
            Op::Alloca { element } if context.types.holds_references(element) => {
                let count = function.as_unsigned(data.operands[0]).unwrap_or(0);
                context.types.size(element).saturating_mul(count) > MAX_UNCARDED_BYTES
            }
            _ => false,
        };
        let has_large_table =
            |function: &Function| function.instructions().any(|it| is_large_table(function, &function[it]));
        DataLayout {
            has_cards: root_bytes > MAX_UNCARDED_BYTES || module.functions.iter().any(has_large_table),
            ..layout
        }
    }

    pub fn segment(&self, symbol: Symbol) -> Segment {
        if self.thread_locals.contains(symbol) { Segment::ThreadLocal } else { Segment::Shared }
    }

    pub fn extent(&self, segment: Segment) -> Extent {
        self.extents[segment as usize]
    }

    /// Fills a segment's zeroed `data`, and returns the addresses of the references in it that may change, which are
    /// roots, in ascending order.
    pub fn initialise(
        &self,
        context: &Context,
        segment: Segment,
        data: &mut [u8],
        address_of: impl Fn(Symbol) -> usize,
    ) -> Vec<usize> {
        let mut roots = Vec::new();
        for (symbol, global) in globals(context).filter(|&(symbol, _)| self.segment(symbol) == segment) {
            let start = self.offsets[symbol];
            if global.space == Scalar::HEAP_SPACE {
                data[start - WORD..start].copy_from_slice(&static_header(context, global).0.to_le_bytes());
            }
            if !global.constant {
                let address = data.as_ptr() as usize + start;
                roots.extend(context.types.reference_offsets(global.ty).map(|offset| address + offset as usize));
            }
            match &global.initializer {
                Some(Constant::Bytes(bytes)) => data[start..][..bytes.len()].copy_from_slice(bytes),
                Some(constant) => {
                    for_each_scalar(&context.types, global.ty, constant, true, |scalar, offset, value| {
                        let bits = value.bits.wrapping_add(value.symbol.map_or(0, &address_of) as i64);
                        let shifted = u128::from(bits as u64) << (offset % 8);
                        let bytes = &mut data[start + offset as usize / 8..]
                            [..(offset as u32 % 8 + scalar.bits()).div_ceil(8) as usize];
                        bytes.iter_mut().zip(shifted.to_le_bytes()).for_each(|(byte, part)| *byte |= part);
                    })
                    .expect("`check` refuses constants of unknown value")
                }
                None => {}
            }
        }
        roots
    }
}

/// Only `sidle_length` and `sidle_tag` read it: the collector never scans a static object.
fn static_header(context: &Context, global: &Global) -> Header {
    if let Type::Aggregate(aggregate) = global.ty
        && let AggregateData::Array { element, length } = *context.types.aggregate(aggregate)
    {
        return Header::array(if element == Type::I8 { Shape::Bytes } else { Shape::Words }, length as u32);
    }
    Header::record(global.tag, 0, 0)
}
