//! Gives a very small loop several turns' worth of body, so that they share one poll and one jump back.
//!
//! Each copy keeps its exit tests, so nothing need be known about the number of turns.

use sidle_ir::analysis::Loop;
use sidle_ir::{Blocks, Context, Function, Intrinsic, Op, ValueData};

use super::Nest;
use crate::optimise::control::{Duplicator, tidy};
use crate::optimise::effects::is_real_call;

/// The most instructions in a loop that is doubled. It is doubled again if it is still within this.
const MAX_INSTRUCTIONS: usize = 16;
const DOUBLINGS: usize = 2;

pub fn unroll_loops(context: &Context, function: &mut Function) {
    for _ in 0..DOUBLINGS {
        let Some(nest) = Nest::of(context, function) else { return };
        let mut has_inner_loops = cranelift_entity::EntitySet::new();
        has_inner_loops.extend(nest.loops.inside_out().filter_map(|id| nest.loops.parent(id)));
        let chosen = nest.loops.inside_out().filter(|&id| !has_inner_loops.contains(id) && pays(function, &nest, id));
        let mut duplicator = Duplicator::new(&nest.cfg);
        for id in chosen.collect::<Vec<_>>() {
            duplicator.duplicate(function, &nest.own_blocks[id], &nest.latches(id).collect::<Blocks>(), None);
        }
        if !duplicator.finish(function) {
            return;
        }
        tidy(function);
    }
}

/// A loop with a call or an allocation needs no poll, or has dearer things in it.
fn pays(function: &Function, nest: &Nest, id: Loop) -> bool {
    let blocks = nest.own_blocks[id].iter();
    let instructions = blocks.flat_map(|&block| &function[block].instructions).map(|&value| &function[value]);
    let is_heavy = |data: &ValueData| {
        is_real_call(data)
            || data.intrinsic().is_some_and(Intrinsic::is_safepoint)
            || matches!(data.op, Op::Alloca { .. })
    };
    nest.only_latch(id).is_some()
        && !nest.cold.contains(nest.loops.header(id))
        && instructions.clone().filter(|data| !matches!(data.op, Op::Phi | Op::Gep { .. })).count() <= MAX_INSTRUCTIONS
        && !instructions.clone().any(is_heavy)
}
