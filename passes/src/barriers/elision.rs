//! Decides which writes need a generational barrier.

use cranelift_entity::EntitySet;
use sidle_abi::MAX_INLINE_BYTES;
use sidle_ir::analysis::Cfg;
use sidle_ir::{CastOp, Context, Function, Intrinsic, IntrinsicKind, Op, Type, Value};

use crate::tags::KnownTags;
use crate::untyped_words::{carriers, is_read_from_object, read_through, written};

const WORD: u64 = sidle_abi::WORD as u64;

/// The stores, atomic updates and copies that may put a young reference into an old object.
///
/// The function must be in its final form and have passed the safepoint verifier. An allocation of at most
/// [`MAX_INLINE_BYTES`], header included, is young.
pub fn stores_needing_barriers(context: &Context, function: &Function) -> EntitySet<Value> {
    // A pointer is used after a safepoint only through a relocate, which is never in this set. So a store through one
    // of these has no safepoint on any path from the allocation.
    let mut into_young = EntitySet::new();
    let mut stores = EntitySet::new();
    let copied = carriers(function, |value| may_give_reference(function, value));
    let cfg = Cfg::new(function);
    let tags = KnownTags::matter_in(function).then(|| KnownTags::new(function, &cfg));
    for &block in cfg.reverse_postorder() {
        let is_tagged = |stored| tags.as_ref().is_some_and(|tags| tags.at(function, stored, block).is_immediate());
        for &value in &function[block].instructions {
            let operands = &function[value].operands;
            let written = match (function[value].stored_and_pointer(), function[value].intrinsic_kind()) {
                (Some((stored, pointer)), _) if context.types.holds_references(function[stored].ty) => {
                    Some(pointer).filter(|_| function.as_constant(stored).is_none() && !is_tagged(stored))
                }
                (Some((stored, pointer)), _) if may_be_disguised(function, value, &copied) && !is_tagged(stored) => {
                    Some(pointer)
                }
                (_, Some(IntrinsicKind::Copy)) => Some(operands[0]),
                _ => None,
            };
            if written.is_some_and(|pointer| function[pointer].ty == Type::REF && !into_young.contains(pointer)) {
                stores.insert(value);
            }
            let young = match function[value].op {
                Op::Gep { .. } | Op::Cast(CastOp::Bitcast) => into_young.contains(operands[0]),
                Op::StatepointResult => into_young.contains(operands[0]),
                Op::Phi => operands.iter().all(|&input| into_young.contains(input)),
                Op::Select => operands[1..].iter().all(|&input| into_young.contains(input)),
                _ => allocated_bytes(context, function, value).is_some_and(|bytes| bytes <= MAX_INLINE_BYTES as u64),
            };
            if young {
                into_young.insert(value);
            }
        }
    }
    stores
}

/// Whether words that are written [under another type](crate::untyped_words) may be references. Clang also exchanges
/// pointers as integers.
fn may_be_disguised(function: &Function, write: Value, copied: &EntitySet<Value>) -> bool {
    let is_atomic = !matches!(function[write].op, Op::Store(access) if access.ordering.is_none());
    written(function, write).is_some_and(|(word, _)| {
        copied.contains(word) || is_atomic && function[word].ty == Type::I64 && function.as_constant(word).is_none()
    })
}

fn may_give_reference(function: &Function, value: Value) -> bool {
    let data = &function[value];
    match data.op {
        _ if data.ty.lane() != Type::I64.lane() => is_read_from_object(function, value),
        Op::Cast(CastOp::PtrToInt) => function[data.operands[0]].ty.is_relocatable(),
        Op::ExtractValue { .. } => true,
        _ => read_through(function, value).is_some(),
    }
}

/// An upper bound on the size of an allocation that can hold references, if its arguments are constants.
pub(super) fn allocated_bytes(context: &Context, function: &Function, call: Value) -> Option<u64> {
    let count = |value: Value| u64::try_from(function.as_int(value)?).ok();
    let (refs, bytes) = match (function[call].intrinsic()?, function[call].arguments()) {
        (Intrinsic::Alloc, &[refs, bytes]) | (Intrinsic::AllocTagged, &[_, refs, bytes]) => {
            (count(refs)?, count(bytes)?)
        }
        (Intrinsic::AllocRefs, &[length]) => (count(length)?, 0),
        (Intrinsic::AllocLayout, _) => {
            let (layout, length) = context.allocated_layout(function, call)?;
            (0, layout.bytes(length?))
        }
        _ => return None,
    };
    // The collector may pad an object that holds both kinds.
    let header_and_padding = 1 + u64::from(refs > 0 && bytes > 0);
    (refs + bytes.div_ceil(WORD) + header_and_padding).checked_mul(WORD)
}
