//! Moves a loop's test from its top to its bottom, with a copy before the loop. An iteration then takes one branch, and
//! the body is known to run once the loop is entered, which lets its loads be hoisted.

use sidle_ir::analysis::Loop;
use sidle_ir::edit::split_edge;
use sidle_ir::{Block, Context, Function};

use super::Nest;
use crate::optimise::control::{Duplicator, tidy};
use crate::optimise::effects::can_duplicate;

const MAX_COPIED_INSTRUCTIONS: usize = 12;

pub fn rotate_loops(context: &Context, function: &mut Function) {
    let Some(mut nest) = Nest::of(context, function) else { return };
    // The body's first block is the new header, so it must not be the header of an inner loop as well.
    let shared = nest
        .workable(function)
        .into_iter()
        .filter_map(|id| Some((nest.loops.header(id), new_header(context, function, &nest, id)?)));
    let shared: Vec<_> = shared.filter(|&(_, body)| nest.cfg.predecessors(body).len() > 1).collect();
    if !shared.is_empty() {
        shared.into_iter().for_each(|(header, body)| _ = split_edge(function, header, body));
        nest = Nest::of(context, function).expect("the loops are still there");
    }
    let chosen: Vec<Loop> =
        nest.workable(function).into_iter().filter(|&id| new_header(context, function, &nest, id).is_some()).collect();
    let mut duplicator = Duplicator::new(&nest.cfg);
    // Outer loops go first: the copy of an inner loop's test may be a new latch of the outer one.
    for &id in chosen.iter().rev() {
        let header = nest.loops.header(id);
        let entries = nest.entries(id, duplicator.predecessors(header));
        duplicator.duplicate(function, &[header], &entries, None);
    }
    if duplicator.finish(function) {
        tidy(function);
    }
}

/// The block that follows the test, if the loop should be rotated.
fn new_header(context: &Context, function: &Function, nest: &Nest, id: Loop) -> Option<Block> {
    let header = nest.loops.header(id);
    let real_exit =
        |block| nest.loops.stay_and_exit(function, id, block).filter(|&(_, exit)| !nest.cold.contains(exit));
    let (body, _) = real_exit(header)?;
    let test = &function[header].instructions[function.phis(header).len()..];
    let should_rotate = body != header
        && test.len() <= MAX_COPIED_INSTRUCTIONS
        && test.iter().all(|&value| can_duplicate(context, &function[value]))
        && nest.loops.latches(&nest.cfg, id).any(|latch| real_exit(latch).is_none());
    should_rotate.then_some(body)
}
