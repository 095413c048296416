//! Moves a loop's test from its top to its bottom, with a copy before the loop. A turn then takes one branch, and the
//! body is known to run once the loop is entered, which lets its loads be hoisted.

use sidle_ir::analysis::Loop;
use sidle_ir::{Context, Function, Op};

use super::Nest;
use crate::optimise::control::{Duplicator, tidy};

const MAX_COPIED_INSTRUCTIONS: usize = 12;

pub fn rotate_loops(context: &Context, function: &mut Function) {
    let Some(nest) = Nest::of(context, function) else { return };
    let chosen: Vec<Loop> = nest.loops.inside_out().filter(|&id| should_rotate(function, &nest, id)).collect();
    let mut duplicator = Duplicator::new(&nest.cfg);
    // A loop's exit may be the next one's entry, so each must be copied before those after it are.
    for &id in chosen.iter().rev() {
        let header = nest.loops.header(id);
        let entries = nest.entries(id, duplicator.predecessors(header));
        duplicator.duplicate(function, &[header], &entries, None);
    }
    if duplicator.finish(function) {
        tidy(function);
    }
}

fn should_rotate(function: &Function, nest: &Nest, id: Loop) -> bool {
    let header = nest.loops.header(id);
    let real_exit = |block| nest.stay_and_exit(function, id, block).filter(|&(_, exit)| !nest.cold.contains(exit));
    let test = &function[header].instructions[function.phis(header).len()..];
    real_exit(header).is_some_and(|(body, _)| nest.cfg.predecessors(body) == [header])
        && test.len() <= MAX_COPIED_INSTRUCTIONS
        && !test.iter().any(|&value| matches!(function[value].op, Op::Alloca { .. }))
        && nest.latches(id).any(|latch| real_exit(latch).is_none())
}
