//! Peels every iteration off a short loop, so that its counter is a constant in each.

use cranelift_entity::EntitySet;
use sidle_ir::analysis::{Loop, only_value};
use sidle_ir::{BinaryOp, Block, CastOp, Context, Function, Op, Value};

use super::Nest;
use crate::optimise::control::{Duplicator, tidy};
use crate::optimise::effects::can_duplicate;

const MAX_ITERATIONS: usize = 17;
const MAX_COPIED: usize = 400;

/// Takes the innermost loops that hold one of the instructions. What is left of each is dead once constants are folded.
/// Returns whether anything changed.
pub fn unroll_completely(context: &Context, function: &mut Function, instructions: &[Value]) -> bool {
    let Some(nest) = Nest::of(context, function) else { return false };
    let mut wanted = EntitySet::new();
    wanted.extend(instructions.iter().filter_map(|&value| nest.loops.innermost(function[value].block.expand()?)));
    nest.loops.inside_out().filter_map(|id| nest.loops.parent(id)).for_each(|outer| _ = wanted.remove(outer));
    let measured = |id: Loop| {
        let mut body = nest.own_blocks[id].iter().flat_map(|&block| &function[block].instructions);
        let count = iterations(function, &nest, id).filter(|count| count * body.clone().count() <= MAX_COPIED)?;
        body.all(|&value| can_duplicate(context, &function[value])).then_some((nest.loops.header(id), count))
    };
    let chosen = nest.workable(function).into_iter().filter(|&id| wanted.contains(id)).filter_map(measured);
    let chosen: Vec<(Block, usize)> = chosen.collect();
    for round in 0..chosen.iter().map(|&(_, count)| count).max().unwrap_or(0) {
        let nest = Nest::of(context, function).expect("peeling leaves the loops");
        let mut duplicator = Duplicator::new(&nest.cfg);
        for &(header, _) in chosen.iter().filter(|&&(_, count)| round < count) {
            let id = nest.loops.innermost(header).expect("a header is in its loop");
            let entries = nest.entries(id, duplicator.predecessors(header));
            duplicator.duplicate(function, &nest.own_blocks[id], &entries, None);
        }
        duplicator.finish(function);
    }
    if !chosen.is_empty() {
        tidy(function);
    }
    !chosen.is_empty()
}

/// How often the header runs at most, if a test of a counter against a constant shows that to be seldom.
fn iterations(function: &Function, nest: &Nest, id: Loop) -> Option<usize> {
    let (latch, header) = (nest.only_latch(id)?, nest.loops.header(id));
    let count_by = |&block: &Block| {
        let (tested, staying, bound) = nest.loops.staying_test(function, id, block)?;
        let is_widened = matches!(function[tested].op, Op::Cast(CastOp::SExt | CastOp::ZExt));
        let tested = if is_widened { function[tested].operands[0] } else { tested };
        let (counter, lead) = function.with_constant(tested, BinaryOp::Add).unwrap_or((tested, 0));
        function.phis(header).contains(&counter).then_some(())?;
        let (stepped, step) = function.with_constant(function[counter].incoming_from(latch)?, BinaryOp::Add)?;
        let starts = function[counter].incoming().filter(|&(from, _)| from != latch).map(|(_, start)| start);
        let (start, bound) = (function.as_int(only_value(starts)?)?.wrapping_add(lead), function.as_int(bound)?);
        let counts = std::iter::successors(Some(start), |count| count.checked_add(step)).take(MAX_ITERATIONS);
        Some(1 + counts.take_while(|_| stepped == counter).position(|count| !staying.holds(count, bound))?)
    };
    nest.own_blocks[id].iter().filter(|&&block| nest.dominators.dominates(block, latch)).filter_map(count_by).min()
}
