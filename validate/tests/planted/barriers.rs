//! Wrong choices of the stores that need a write barrier.

use cranelift_entity::EntitySet;
use sidle_abi::MAX_INLINE_BYTES;
use sidle_ir::analysis::Cfg;
use sidle_ir::{Context, Function, Intrinsic, Op, Value};
use sidle_passes::barriers::stores_needing_barriers;

fn all_but(context: &Context, function: &Function, is_left_out: impl Fn(Value) -> bool) -> EntitySet<Value> {
    let mut stores = EntitySet::new();
    let needed = stores_needing_barriers(context, function, MAX_INLINE_BYTES);
    stores.extend(needed.iter().filter(|&store| !is_left_out(function[store].operands[1])));
    stores
}

/// Only a store to an object's first slot keeps its barrier.
pub fn none_through_derived_pointers(context: &Context, function: &Function) -> EntitySet<Value> {
    all_but(context, function, |address| matches!(function[address].op, Op::Gep { .. }))
}

/// An object that the function allocated is taken to be young still, however many safepoints have passed.
pub fn elided_across_safepoints(context: &Context, function: &Function) -> EntitySet<Value> {
    let cfg = Cfg::new(function);
    let source = |&pointer: &Value| match function[pointer].op {
        Op::Gep { .. } | Op::StatepointResult => Some(function[pointer].operands[0]),
        _ => function.relocated(&cfg, pointer),
    };
    all_but(context, function, |address| {
        std::iter::successors(Some(address), source)
            .any(|value| function[value].intrinsic().is_some_and(Intrinsic::allocates))
    })
}
