//! Checks expanded IR against the rules for leaving out a barrier, without the analysis that chose where they go.

use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_abi::MAX_INLINE_BYTES;
use sidle_ir::analysis::{Cfg, reachable};
use sidle_ir::{BundleTag, CastOp, Context, Function, Intrinsic, IntrinsicKind, Op, Type, Value};

use super::elision::allocated_bytes;
use crate::tags::KnownTags;

/// A copy, or a write of references by their type, that may reach an old object and has no generational barrier.
pub fn unguarded_write(context: &Context, function: &Function) -> Option<Value> {
    let (cfg, may_be_old) = (Cfg::new(function), pointers_that_may_be_old(context, function));
    let mut tags = None;
    for &block in cfg.reverse_postorder() {
        let instructions = &function[block].instructions;
        for (index, &write) in instructions.iter().enumerate() {
            let data = &function[write];
            let is_guarded = match data.stored_and_pointer() {
                Some((stored, slot)) if may_be_old.contains(slot) => {
                    !context.types.holds_references(function[stored].ty)
                        || function.as_constant(stored).is_some()
                        || is_remembered(function, stored, slot, &instructions[index + 1..])
                        || (tags.get_or_insert_with(|| KnownTags::new(function, &cfg)).at(function, stored, block))
                            .is_immediate()
                }
                None if data.intrinsic_kind() == Some(IntrinsicKind::Copy) && may_be_old.contains(data.operands[0]) => {
                    data.call().is_some_and(|call| call.bundles.iter().any(|it| it.tag == BundleTag::Barrier))
                }
                _ => true,
            };
            if !is_guarded {
                return Some(write);
            }
        }
    }
    None
}

/// Whether the instructions after a write log its slot, before another write or a safepoint.
fn is_remembered(function: &Function, stored: Value, slot: Value, after: &[Value]) -> bool {
    let is_barrier = |&value: &Value| function[value].intrinsic() == Some(Intrinsic::Remember);
    let is_next = |&value: &Value| {
        is_barrier(&value) || function[value].is_statepoint() || function[value].stored_and_pointer().is_some()
    };
    let Some(barrier) = after.iter().copied().find(is_next).filter(is_barrier) else {
        // The barrier of an integer among an aggregate's members branches.
        return function[stored].ty != Type::REF && after.last().is_some_and(|&last| function[last].op == Op::Branch);
    };
    let (logged, conditions) = (function[barrier].operands[0], &function[barrier].operands[1..]);
    let is_copy = matches!(function[slot].op, Op::Gep { .. })
        && (&function[logged].op, &function[logged].operands) == (&function[slot].op, &function[slot].operands);
    (logged == slot || is_copy || function[stored].ty != Type::REF)
        && conditions.iter().all(|&condition| function.as_int(condition) != Some(0))
}

/// The heap pointers that come, on some path, from anything but a small allocation. One that has crossed a safepoint comes
/// from a relocate.
fn pointers_that_may_be_old(context: &Context, function: &Function) -> EntitySet<Value> {
    let (mut users, mut sources) = (SecondaryMap::<Value, Vec<Value>>::new(), Vec::new());
    let operands = function.instructions().flat_map(|value| function[value].operands.iter().copied());
    reachable(operands.filter(|&value| function[value].ty == Type::REF), |value| {
        let operands = &function[value].operands;
        let inputs = match function[value].op {
            Op::Gep { .. } | Op::Cast(CastOp::Bitcast) | Op::StatepointResult => &operands[..1],
            Op::Phi => &operands[..],
            Op::Select => &operands[1..],
            _ if allocated_bytes(context, function, value).is_some_and(|it| it <= MAX_INLINE_BYTES as u64) => &[],
            _ => {
                sources.push(value);
                &[]
            }
        };
        inputs.iter().for_each(|&input| users[input].push(value));
        inputs
    });
    let mut found = EntitySet::new();
    found.extend(reachable(sources, |value| &users[value]).iter().filter(|&value| function[value].ty == Type::REF));
    found
}
