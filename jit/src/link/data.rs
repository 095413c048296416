//! Lays out a module's globals and static objects, and writes their initial values.

use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_abi::{Header, Shape, WORD};
use sidle_ir::{AggregateData, Constant, Context, Global, Module, Scalar, Symbol, Type};

use crate::constants::for_each_scalar;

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
}

fn globals(context: &Context) -> impl Iterator<Item = (Symbol, &Global)> {
    context.symbols.keys().filter_map(|symbol| Some((symbol, context.global(symbol)?)))
}

impl DataLayout {
    /// Each global gets whole words and room for a header, so that no two share an address.
    pub fn new(module: &Module) -> DataLayout {
        let (context, mut layout) = (&module.context, DataLayout::default());
        for (symbol, global) in globals(context) {
            let carried = &context.symbols[symbol].carried;
            let size = context.types.size(global.ty).checked_next_multiple_of(WORD as u64).unwrap_or(u64::MAX);
            if carried.is_thread_local() {
                layout.thread_locals.insert(symbol);
            }
            let alignment = carried.stated_alignment().max(context.types.align(global.ty)) as usize;
            let extent = &mut layout.extents[layout.segment(symbol) as usize];
            let start = extent.bytes.saturating_add(WORD).checked_next_multiple_of(alignment).unwrap_or(usize::MAX);
            *extent = Extent { bytes: start.saturating_add(size as usize), alignment: extent.alignment.max(alignment) };
            layout.offsets[symbol] = start;
        }
        layout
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
