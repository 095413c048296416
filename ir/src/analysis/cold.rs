//! The blocks that rarely run: traps, landing pads, calls to cold functions, and what leads only to them.

use cranelift_entity::EntitySet;

use super::Cfg;
use crate::{Block, Context, Function, Op};

pub fn cold_blocks(context: &Context, function: &Function, cfg: &Cfg) -> EntitySet<Block> {
    let mut cold = EntitySet::with_capacity(function.blocks.len());
    for &block in cfg.reverse_postorder().iter().rev() {
        let successors = function.successors(block);
        let leads_to_cold = !successors.is_empty() && successors.iter().all(|&next| cold.contains(next));
        let is_rare = |&value: &_| match &function.values[value].op {
            Op::Call(call) => context.call_has(call, |attributes| attributes.cold),
            op => matches!(op, Op::Unreachable | Op::LandingPad { .. }),
        };
        if leads_to_cold || function[block].instructions.iter().any(is_rare) {
            cold.insert(block);
        }
    }
    cold
}
