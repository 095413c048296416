//! Moves a loop's test from its top to its bottom, with a copy before the loop. An iteration then takes one branch, and
//! the body is known to run once the loop is entered, which lets its loads be hoisted.

use sidle_ir::analysis::Loop;
use sidle_ir::edit::split_edge;
use sidle_ir::{Block, Blocks, Context, Function};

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
        .filter_map(|id| Some((*test_blocks(function, &nest, id).last()?, new_header(context, function, &nest, id)?)));
    let shared: Vec<_> = shared.filter(|&(_, body)| nest.cfg.predecessors(body).len() > 1).collect();
    if !shared.is_empty() {
        shared.into_iter().for_each(|(test, body)| _ = split_edge(function, test, body));
        nest = Nest::of(context, function).expect("the loops are still there");
    }
    let chosen = nest.workable(function).into_iter().filter(|&id| new_header(context, function, &nest, id).is_some());
    let chosen: Vec<(Loop, Blocks)> = chosen.map(|id| (id, test_blocks(function, &nest, id))).collect();
    let mut duplicator = Duplicator::new(&nest.cfg);
    // Outer loops go first: the copy of an inner loop's test may be a new latch of the outer one.
    for (id, test) in chosen.iter().rev() {
        let entries = nest.entries(*id, duplicator.predecessors(test[0]));
        duplicator.duplicate(function, test, &entries, None);
    }
    if duplicator.finish(function) {
        tidy(function);
    }
}

/// The header, and the blocks that would be part of it if its invokes were calls. An invoke whose handler is in the loop ends
/// the list, since a copy of it would give the loop a second entry.
fn test_blocks(function: &Function, nest: &Nest, id: Loop) -> Blocks {
    let goes_on = |&block: &Block| {
        let invoke = &function[function.terminator(block)];
        let is_own = |next: &Block| nest.cfg.predecessors(*next).len() == 1 && nest.loops.contains(id, *next);
        invoke.unwind_target().filter(|&pad| !nest.loops.contains(id, pad)).map(|_| invoke.blocks[0]).filter(is_own)
    };
    std::iter::successors(Some(nest.loops.header(id)), goes_on).take(MAX_COPIED_INSTRUCTIONS).collect()
}

/// The block that follows the test, if the loop should be rotated.
fn new_header(context: &Context, function: &Function, nest: &Nest, id: Loop) -> Option<Block> {
    let (header, blocks) = (nest.loops.header(id), test_blocks(function, nest, id));
    let real_exit =
        |block| nest.loops.stay_and_exit(function, id, block).filter(|&(_, exit)| !nest.cold.contains(exit));
    let (body, _) = real_exit(*blocks.last()?)?;
    let test = blocks.iter().flat_map(|&block| &function[block].instructions[function.phis(block).len()..]);
    let should_rotate = body != header
        && test.clone().count() <= MAX_COPIED_INSTRUCTIONS
        && test.clone().all(|&value| can_duplicate(context, &function[value]))
        && nest.loops.latches(&nest.cfg, id).any(|latch| real_exit(latch).is_none());
    should_rotate.then_some(body)
}
