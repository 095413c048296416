//! Loop-invariant code motion. What may fault moves only from the start of the header, where it was sure to run.

use rustc_hash::FxHashSet;
use sidle_ir::analysis::Loop;
use sidle_ir::{Context, Function, Value};

use super::Nest;
use super::invariance::{Effects, invariants, is_worth_keeping};
use crate::optimise::control::tidy;
use crate::optimise::effects::{is_real_call, is_speculatable};

/// More values than this would be spilled, and their operands with them.
const MAX_HOISTED: usize = 24;

pub fn hoist_invariants(context: &Context, function: &mut Function) {
    let Some(nest) = Nest::of(context, function) else { return };
    let effects = Effects::of_each_loop(context, function, &nest);
    let loops = nest.workable(function);
    if loops.iter().all(|&id| choose(function, &nest, id, &effects[id]).is_empty()) {
        return;
    }
    // What leaves an inner loop lands in the outer one, so the nest must know the preheaders.
    loops.into_iter().for_each(|id| _ = nest.preheader(function, id));
    let nest = Nest::of(context, function).expect("the loops are still there");
    hoist_to_preheaders(context, function, &nest);
    tidy(function);
}

fn hoist_to_preheaders(context: &Context, function: &mut Function, nest: &Nest) {
    let effects = Effects::of_each_loop(context, function, nest);
    for id in nest.workable(function) {
        let hoisted = choose(function, nest, id, &effects[id]);
        if hoisted.is_empty() {
            continue;
        }
        let preheader = nest.preheader(function, id);
        hoisted.iter().for_each(|&value| function[value].block = preheader.into());
        for &block in &nest.own_blocks[id] {
            function.blocks[block].instructions.retain(|&value| function.values[value].block == block.into());
        }
        let instructions = &mut function[preheader].instructions;
        let end = instructions.len() - 1;
        instructions.splice(end..end, hoisted);
    }
}

fn choose(function: &Function, nest: &Nest, id: Loop, effects: &Effects) -> Vec<Value> {
    let mut is_sure_to_run = true;
    let mut found = invariants(function, nest, id, effects, |value| {
        let data = &function[value];
        is_sure_to_run &= !is_real_call(data) && !data.is_terminator();
        is_sure_to_run || is_speculatable(function, value) && !nest.cold.contains(data.block.unwrap())
    });
    let mut wanted: FxHashSet<Value> =
        found.iter().copied().filter(|&value| is_worth_keeping(function, effects, value)).take(MAX_HOISTED).collect();
    for value in found.iter().rev() {
        if wanted.contains(value) {
            wanted.extend(&function[*value].operands);
        }
    }
    found.retain(|value| wanted.contains(value));
    found
}
