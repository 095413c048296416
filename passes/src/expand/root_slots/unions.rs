//! Lets a root hold a reference at one time and narrower numbers at another.
//!
//! A narrow write would leave part of the reference, which the collector might follow. So a write that may cover only a
//! part of a root comes after a call that clears the word if it holds a reference.

use rustc_hash::FxHashMap;
use sidle_abi::builtins::VACATE;
use sidle_ir::{
    Attributes, Callee, CastOp, Context, Function, IntrinsicKind, Linkage, MemoryReach, Op, Signature, SymbolKind,
    Type, Value,
};

use super::place::{Origin, Place};
use crate::expand::expand_each;
use crate::word::WORD;
use crate::word::common_stride;

pub fn guard(context: &mut Context, function: &mut Function, references: &FxHashMap<Origin, Vec<Place>>) {
    let mut tearing = FxHashMap::default();
    for value in function.instructions() {
        let Some(write) = Write::of(context, function, value).filter(|it| function[it.pointer].ty == Type::PTR) else {
            continue;
        };
        let place = Place::of(context, function, write.pointer);
        if references.get(&place.origin).into_iter().flatten().any(|&slot| may_tear(slot, place, write.bytes)) {
            tearing.insert(value, write);
        }
    }
    if tearing.is_empty() {
        return;
    }
    let vacate = context.lookup(VACATE).unwrap_or_else(|| {
        let (gc_leaf, no_unwind, will_return, reach) = (true, true, true, MemoryReach::Arguments);
        let attributes = Attributes { gc_leaf, no_unwind, will_return, reach, ..Attributes::default() };
        let signature = Signature { attributes, ..Signature::new(&[Type::PTR, Type::I64], Type::Void) };
        context.declare(VACATE, Linkage::External, SymbolKind::Function(signature))
    });
    expand_each(function, |sequence| {
        let write = tearing.get(&sequence.current)?;
        let bytes = match write.bytes {
            Ok(bytes) => sequence.function.int(Type::I64, bytes),
            Err(length) => sequence.cast(CastOp::ZExt, length, Type::I64),
        };
        sequence.push(Op::call(Callee::Direct(vacate), 2), Type::Void, &[write.pointer, bytes]);
        None
    });
}

struct Write {
    pointer: Value,
    /// How many, or else the value that says so.
    bytes: Result<i64, Value>,
}

impl Write {
    /// What an instruction writes, unless that is references, which are whole.
    fn of(context: &Context, function: &Function, value: Value) -> Option<Write> {
        let data = &function[value];
        if let Some((stored, pointer)) = function[value].stored_and_pointer() {
            let ty = function[stored].ty;
            return (!ty.is_relocatable()).then(|| Write { pointer, bytes: Ok(context.types.store_size(ty) as i64) });
        }
        let filled =
            data.arguments().first_chunk().copied().filter(|_| data.intrinsic_kind() == Some(IntrinsicKind::Fill));
        let [pointer, _, length] = context.copied(data).or(filled)?;
        function[length].ty.int_bits().filter(|&bits| bits <= 64)?;
        Some(Write { pointer, bytes: function.as_unsigned(length).map(|bytes| bytes as i64).ok_or(length) })
    }
}

/// Whether a write at `place` may start or end inside a reference at `slot`. An index is taken to count upwards.
fn may_tear(slot: Place, place: Place, bytes: Result<i64, Value>) -> bool {
    let slot = if (1..WORD).contains(&slot.stride) { Place { offset: 0, stride: WORD, ..slot } } else { slot };
    let (start, stride) = (place.offset.wrapping_sub(slot.offset), common_stride(slot.stride, place.stride));
    let is_inside = |at: i64| {
        (1..WORD).any(|inner| at.wrapping_sub(inner).checked_rem(stride).unwrap_or(at.wrapping_sub(inner)) == 0)
    };
    let is_beyond = slot.stride == 0 && start >= WORD;
    !is_beyond && (is_inside(start) || bytes.ok().is_none_or(|bytes| is_inside(start.wrapping_add(bytes))))
}
