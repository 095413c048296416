//! Gives each value its slots. Scalars that live within one block share them, which keeps deep stacks small.

use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_ir::analysis::Cfg;
use sidle_ir::{Function, Types, Value};

use crate::interpreter::code::{Operand, Span};

/// The most scalars in one value.
pub const MAX_SCALARS: u64 = 4096;

/// What an instruction reads: a relocate also reads the two pointers that it names.
pub fn inputs<'a>(function: &'a Function, cfg: &Cfg, user: Value) -> impl Iterator<Item = Value> + use<'a> {
    let named = function.relocated_pair_in(cfg, user).into_iter().flat_map(|(base, derived)| [base, derived]);
    function[user].operands.iter().copied().chain(named)
}

/// A statepoint's token is a marker followed by its call's result. A value that is too large gets no slots.
fn slot_count(types: &Types, function: &Function, value: Value) -> u32 {
    let scalars = types.leaf_count(function[value].result_type());
    u32::from(function[value].is_statepoint()) + if scalars > MAX_SCALARS { 0 } else { scalars as u32 }
}

/// The slots of the parameters, which come first, and of the instructions that can run; and the frame's size.
pub fn assign(types: &Types, function: &Function, cfg: &Cfg) -> (SecondaryMap<Value, Span>, u32) {
    let mut last_user: SecondaryMap<Value, Option<Value>> = SecondaryMap::with_capacity(function.values.len());
    let mut outlives_block = EntitySet::with_capacity(function.values.len());
    let instructions = || cfg.instructions(function);
    for user in instructions() {
        last_user[user] = Some(user);
        inputs(function, cfg, user).for_each(|input| {
            last_user[input] = Some(user);
            if function[user].is_phi() || function[input].block != function[user].block {
                outlives_block.insert(input);
            }
        });
    }
    let mut spans: SecondaryMap<Value, Span> = SecondaryMap::with_capacity(function.values.len());
    let (mut size, mut free) = (0, Vec::new());
    for value in function.parameters.iter().copied().chain(instructions()) {
        let count = slot_count(types, function, value);
        // An edge writes all its phis at once, and a marker must last as long as its frame.
        let is_shared = |value: Value, count: u32| {
            let data = &function[value];
            count == 1
                && data.block.is_some()
                && !data.is_phi()
                && !data.is_statepoint()
                && !outlives_block.contains(value)
        };
        let reused = if is_shared(value, count) { free.pop() } else { None };
        spans[value] = Span { first: reused.unwrap_or(Operand(size)), count };
        size += if reused.is_some() { 0 } else { count };
        for dying in inputs(function, cfg, value).chain([value]).filter(|_| !function[value].is_phi()) {
            if last_user[dying] == Some(value) && is_shared(dying, spans[dying].count) {
                last_user[dying] = None;
                free.push(spans[dying].first);
            }
        }
    }
    (spans, size)
}
