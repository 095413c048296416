//! Gives a small loop several iterations' worth of body, so that they share one poll and one jump back.
//!
//! A counted loop gets [a copy without tests](super::unchecked). Any other is doubled, exit tests and all, so nothing
//! need be known about its number of iterations.

use cranelift_entity::EntitySet;
use sidle_ir::analysis::Loop;
use sidle_ir::{Context, Function, Intrinsic, Op, ValueData};

use super::Nest;
use super::unchecked::CountedLoop;
use crate::optimise::control::{Duplicator, tidy};
use crate::optimise::effects::{can_duplicate, is_real_call};

const MAX_COUNTED_INSTRUCTIONS: usize = 32;
/// The most instructions in a loop that is doubled. It is doubled again if it is still within this.
const MAX_DOUBLED_INSTRUCTIONS: usize = 16;
const DOUBLINGS: usize = 2;

pub fn unroll_loops(context: &Context, function: &mut Function) {
    let Some(mut nest) = Nest::of(context, function) else { return };
    let mut to_double = EntitySet::new();
    let mut is_stale = false;
    for (id, size) in light_loops(context, function, &nest, MAX_COUNTED_INSTRUCTIONS) {
        if let Some(counted) = CountedLoop::find(function, &nest, id) {
            counted.prepend_unchecked_copy(context, function, &nest);
            is_stale = true;
        } else if size <= MAX_DOUBLED_INSTRUCTIONS {
            to_double.insert(nest.loops.header(id));
        }
    }
    for _ in 0..if to_double.is_empty() { 0 } else { DOUBLINGS } {
        if is_stale {
            let Some(fresh) = Nest::of(context, function) else { return };
            nest = fresh;
        }
        let mut duplicator = Duplicator::new(&nest.cfg);
        for (id, _) in light_loops(context, function, &nest, MAX_DOUBLED_INSTRUCTIONS) {
            if to_double.contains(nest.loops.header(id)) {
                duplicator.duplicate(function, &nest.own_blocks[id], nest.only_latch(id).as_slice(), None);
            }
        }
        if !duplicator.finish(function) {
            return;
        }
        tidy(function);
        is_stale = true;
    }
}

/// The innermost loops of at most this size, with their sizes. One with a call or an allocation is left out: it needs
/// no poll, or spends its time there.
fn light_loops(context: &Context, function: &Function, nest: &Nest, max_size: usize) -> Vec<(Loop, usize)> {
    let mut has_inner_loops = EntitySet::new();
    has_inner_loops.extend(nest.loops.inside_out().filter_map(|id| nest.loops.parent(id)));
    let is_heavy = |data: &ValueData| {
        is_real_call(data) || data.intrinsic().is_some_and(Intrinsic::is_safepoint) || !can_duplicate(context, data)
    };
    let measured = |id: Loop| {
        let blocks = nest.own_blocks[id].iter();
        let mut instructions = blocks.flat_map(|&block| &function[block].instructions).map(|&value| &function[value]);
        let size = instructions.clone().filter(|data| !matches!(data.op, Op::Phi | Op::Gep { .. })).count();
        let pays = size <= max_size && nest.only_latch(id).is_some() && !nest.cold.contains(nest.loops.header(id));
        (pays && !instructions.any(is_heavy)).then_some((id, size))
    };
    nest.workable(function).into_iter().filter(|&id| !has_inner_loops.contains(id)).filter_map(measured).collect()
}
