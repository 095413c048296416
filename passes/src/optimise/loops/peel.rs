//! Peels the first iteration off a small loop that repeats a load or a check behind some other check.
//!
//! Such a load cannot be hoisted, because the check may be its guard. But the later iterations can use the result of the
//! first, and nothing runs that did not run before.

use sidle_ir::analysis::Loop;
use sidle_ir::edit::jump_to;
use sidle_ir::{Block, Context, Function, Value};

use super::Nest;
use super::invariance::{Effects, invariants, is_worth_keeping};
use crate::optimise::control::{Duplicator, tidy};
use crate::optimise::effects::{can_duplicate, is_real_call};

/// The most instructions copied for each one that leaves the loop, and in all.
const MAX_COPIED_PER_SAVING: usize = 20;
const MAX_COPIED: usize = 100;

pub fn peel_loops(context: &Context, function: &mut Function) {
    let Some(nest) = Nest::of(context, function) else { return };
    let effects = Effects::of_each_loop(context, function, &nest);
    let chosen: Vec<_> = nest
        .workable(function)
        .into_iter()
        .rev()
        .filter_map(|id| Some((id, savings(context, function, &nest, id, &effects[id])?)))
        .collect();
    let mut duplicator = Duplicator::new(&nest.cfg);
    for (id, savings) in &chosen {
        let entries = nest.entries(*id, duplicator.predecessors(nest.loops.header(*id)));
        let copies = duplicator.duplicate(function, &nest.own_blocks[*id], &entries, None);
        savings.values.iter().for_each(|&value| duplicator.reuse(value, copies.value(value)));
    }
    if duplicator.finish(function) {
        for &(block, stay) in chosen.iter().flat_map(|(_, savings)| &savings.checks) {
            jump_to(function, block, stay);
        }
        tidy(function);
    }
}

/// What every iteration repeats, and only the first needs.
struct Savings {
    values: Vec<Value>,
    /// The blocks that end in an invariant test, each with the side that stays in the loop.
    checks: Vec<(Block, Block)>,
}

fn savings(context: &Context, function: &Function, nest: &Nest, id: Loop, effects: &Effects) -> Option<Savings> {
    let (latch, blocks) = (nest.only_latch(id)?, &nest.own_blocks[id]);
    let instructions = blocks.iter().flat_map(|&block| &function[block].instructions).map(|&value| &function[value]);
    let size = instructions.clone().count();
    if effects.has_inner_loops
        || size > MAX_COPIED
        || instructions.clone().any(|data| is_real_call(data) || !can_duplicate(context, data))
    {
        return None;
    }
    let runs_every_iteration = |block| nest.dominators.dominates(block, latch);
    let mut values =
        invariants(function, nest, id, effects, |value| runs_every_iteration(function[value].block.unwrap()));
    let invariant_check = |&block: &Block| {
        let (stay, _) = nest.loops.stay_and_exit(function, id, block).filter(|_| runs_every_iteration(block))?;
        let condition = function[function.terminator(block)].operands[0];
        (values.contains(&condition) || !nest.is_defined_in(function, id, condition)).then_some((block, stay))
    };
    let checks: Vec<_> = blocks.iter().filter_map(invariant_check).collect();
    values.retain(|&value| is_worth_keeping(function, effects, value));
    (size <= (values.len() + checks.len()) * MAX_COPIED_PER_SAVING).then_some(Savings { values, checks })
}
