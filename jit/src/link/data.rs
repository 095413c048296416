//! The initial values of a module's globals and static objects.

use sidle_abi::artifact::{Segment, StaticObject};
use sidle_abi::{Artifact, Header, Shape, WORD};
use sidle_ir::{AggregateData, Constant, Context, Global, Scalar, Symbol, Type};

use crate::constants::for_each_scalar;
use crate::layout::{Layout, Storage};

/// More zeroes than this end a run of a segment's contents.
const MAX_GAP_BYTES: usize = 256;

/// An artifact that has no code yet. `in_image` gives the offset of a function or a shared global.
pub fn data_artifact(context: &Context, layout: &Layout, in_image: impl Fn(Symbol) -> u32) -> Artifact {
    let globals = |storage| {
        let own = context.globals().filter(|&(it, _)| layout.storage(it) == storage && !layout.is_from_c(it));
        own.map(|(it, _)| (context.symbols[it].name.clone(), layout.offsets[it] as u32)).collect()
    };
    Artifact {
        file_name: context.file_name.clone(),
        data: segment(context, layout, Storage::Shared, &in_image),
        thread_locals: segment(context, layout, Storage::ThreadLocal, &in_image),
        globals: globals(Storage::Shared),
        thread_local_globals: globals(Storage::ThreadLocal),
        static_objects: static_objects(context, layout),
        barrier: context.barrier,
        marks_cards: context.marks_cards,
        ..Artifact::default()
    }
}

fn segment(context: &Context, layout: &Layout, storage: Storage, in_image: impl Fn(Symbol) -> u32) -> Segment {
    let mut segment = layout.segment(storage).clone();
    let distance = |from, to| Some(i64::from(in_image(to)) - i64::from(in_image(from)));
    for (symbol, global) in context.globals().filter(|&(symbol, _)| layout.storage(symbol) == storage) {
        let start = layout.offsets[symbol];
        if let Some(layout) = context.static_layout(symbol).filter(|_| global.initializer.is_some()) {
            write(&mut segment, start - WORD, &(i64::from(in_image(layout.symbol)) + layout.offset).to_le_bytes());
            segment.relocations.push((start - WORD) as u32);
        } else if global.space == Scalar::HEAP_SPACE {
            write(&mut segment, start - WORD, &static_header(context, global).0.to_le_bytes());
        }
        if !global.constant {
            segment.roots.extend(context.types.reference_offsets(global.ty).map(|at| start as u32 + at as u32));
        }
        match &global.initializer {
            Some(Constant::Bytes(bytes)) => write(&mut segment, start, bytes),
            Some(constant) => {
                for_each_scalar(&context.types, global.ty, constant, true, &distance, |scalar, bit, value| {
                    let (offset, shift) = (start + bit as usize / 8, bit as u32 % 8);
                    let [imported, own] = [true, false].map(|is| value.symbol.filter(|&it| layout.is_from_c(it) == is));
                    let bits = value.bits.wrapping_add(own.map_or(0, &in_image).into());
                    let shifted = (u128::from(bits as u64) << shift).to_le_bytes();
                    write(&mut segment, offset, &shifted[..(shift + scalar.bits()).div_ceil(8) as usize]);
                    segment.relocations.extend(own.map(|_| offset as u32));
                    segment.imports.extend(imported.map(|it| (offset as u32, context.symbols[it].name.clone())));
                })
                .expect("`check` refuses constants of unknown value")
            }
            None => {}
        }
    }
    for &(symbol, offset) in context.additions.late_roots.iter().filter(|&&(it, _)| layout.storage(it) == storage) {
        let start = if storage == Storage::Shared { in_image(symbol) } else { layout.offsets[symbol] as u32 };
        segment.late_roots.push(start + offset as u32);
    }
    segment
}

/// Offsets come in ascending order. Bits are added to those already there, since a vector's lanes may share a byte.
fn write(segment: &mut Segment, offset: usize, bytes: &[u8]) {
    match segment.contents.last_mut() {
        Some((start, run)) if offset <= *start as usize + run.len() + MAX_GAP_BYTES => {
            let at = offset - *start as usize;
            run.resize(run.len().max(at + bytes.len()), 0);
            run[at..].iter_mut().zip(bytes).for_each(|(byte, bits)| *byte |= bits);
        }
        _ => segment.contents.push((offset as u32, bytes.to_vec())),
    }
}

fn static_objects(context: &Context, layout: &Layout) -> Vec<StaticObject> {
    let describe = |(symbol, global): (Symbol, &Global)| {
        let (offset, bytes) = (layout.offsets[symbol], context.types.size(global.ty) as usize);
        let layout = context.static_layout(symbol).filter(|_| global.initializer.is_some());
        let laid_out_bytes = layout.map(|_| context.types.unpadded_size(global.ty) as u32);
        let is_byte_array = layout.is_none() && static_header(context, global).shape() == Shape::Bytes;
        let starts_untraced = context.types.reference_offsets(global.ty).next().is_none_or(|at| at >= WORD as u64);
        let can_hold_weakly = !global.constant && bytes >= WORD && offset.is_multiple_of(WORD) && starts_untraced;
        StaticObject { offset: offset as u32, bytes: bytes as u32, is_byte_array, can_hold_weakly, laid_out_bytes }
    };
    context.globals().filter(|(_, global)| global.space == Scalar::HEAP_SPACE).map(describe).collect()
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
