//! A variable index makes an object escape, so a short loop over a small new object is unrolled if nothing else does.

use cranelift_entity::EntitySet;
use sidle_ir::{Context, Function, Op, PointerUse, Value};

use super::webs::capacity;
use crate::optimise::loops::unroll_completely;
use crate::optimise::patterns::{constant_offset, origins};
use crate::optimise::{simplify, simplify_cfg};

pub fn make_indices_constant(context: &Context, function: &mut Function) {
    if indexings(context, function).is_empty() {
        return;
    }
    // An earlier round may have shown the object whose length is the bound.
    simplify(context, function);
    if unroll_completely(context, function, &indexings(context, function)) {
        simplify(context, function);
        simplify_cfg(context, function);
        simplify(context, function);
    }
}

/// The variable offsets into the small new objects that do not escape otherwise.
fn indexings(context: &Context, function: &Function) -> Vec<Value> {
    let object_of = |pointer: Value| origins(function, pointer).last().filter(|&start| function[start].is_allocation());
    let is_indexing = |&gep: &Value| {
        matches!(function[gep].op, Op::Gep { .. })
            && object_of(gep).is_some_and(|object| capacity(context, function, object).is_some())
            && constant_offset(context, function, gep).is_none()
    };
    let mut indexings: Vec<Value> = function.instructions().filter(is_indexing).collect();
    if indexings.is_empty() {
        return indexings;
    }
    let mut escaping = EntitySet::new();
    for data in function.instructions().map(|user| &function[user]) {
        let escapes = |&(position, _): &(usize, &Value)| match data.pointer_use() {
            PointerUse::Access { address, .. } => position != address,
            PointerUse::Header | PointerUse::Compare | PointerUse::Ranges => false,
            _ => !matches!(data.op, Op::Gep { .. }),
        };
        escaping.extend(data.operands.iter().enumerate().filter(escapes).filter_map(|(_, &it)| object_of(it)));
    }
    indexings.retain(|&gep| object_of(gep).is_some_and(|object| !escaping.contains(object)));
    indexings
}
