//! Adding and removing blocks while keeping phis in step.

use crate::analysis::Cfg;
use crate::{Block, Function, Op, Type, ValueData};

/// Drops the blocks that the entry does not reach. Returns whether there were any.
pub fn remove_unreachable_blocks(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    if cfg.reverse_postorder().len() == function.layout.len() {
        return false;
    }
    function.retain_instructions(|_, data| cfg.is_reachable(data.block.unwrap()));
    function.layout.retain(|&block| cfg.is_reachable(block));
    for &block in cfg.reverse_postorder() {
        for phi in function.phis(block).to_vec() {
            let incoming = function[phi].incoming().filter(|&(predecessor, _)| cfg.is_reachable(predecessor));
            (function[phi].blocks, function[phi].operands) = incoming.unzip();
        }
    }
    true
}

/// Puts a new block on the edges from `from` to `to`.
pub fn split_edge(function: &mut Function, from: Block, to: Block) -> Block {
    let middle = function.add_block();
    let terminator = function.terminator(from);
    let jump = ValueData::new(Op::Jump, Type::Void, &[]).with_blocks(&[to]).with_origin(&function[terminator]);
    function.append(middle, jump);
    function[terminator].blocks.iter_mut().filter(|target| **target == to).for_each(|target| *target = middle);
    rename_predecessor(function, to, from, middle);
    middle
}

/// Tells the phis of `block` that what came from `old` now comes from `new`.
pub fn rename_predecessor(function: &mut Function, block: Block, old: Block, new: Block) {
    for position in 0..function.phis(block).len() {
        let phi = function[block].instructions[position];
        if let Some(predecessor) = function[phi].blocks.iter_mut().find(|predecessor| **predecessor == old) {
            *predecessor = new;
        }
    }
}
