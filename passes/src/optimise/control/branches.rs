//! Branches whose outcome is known, and edges that may be sent elsewhere.

use sidle_ir::analysis::only_value;
use sidle_ir::edit::{case_target, jump_to};
use sidle_ir::{Block, Function, Op};

/// Whether reaching the block is undefined. A trap is not: it has a call before its `unreachable`.
pub fn is_impossible(function: &Function, block: Block) -> bool {
    matches!(function[function[block].instructions[0]].op, Op::Unreachable)
}

/// Makes a jump of a branch or switch with one possible target. If it does, `drop_dead_edges` must follow.
pub fn fold_terminator(function: &mut Function, block: Block) -> bool {
    let terminator = function.terminator(block);
    let data = &function[terminator];
    if !matches!(data.op, Op::Branch | Op::Switch) {
        return false;
    }
    let target = case_target(function, terminator, data.operands[0]).or_else(|| {
        let mut possible = data.blocks.iter().copied().filter(|&target| !is_impossible(function, target)).peekable();
        if possible.peek().is_none() { Some(data.blocks[0]) } else { only_value(possible) }
    });
    target.inspect(|&target| jump_to(function, block, target)).is_some()
}

/// Whether a block may be put on the edges from `from` to `to`, or those edges be sent to a copy of `to`.
pub fn can_redirect(function: &Function, from: Block, to: Block) -> bool {
    let exit = &function[function.terminator(from)];
    matches!(exit.op, Op::Jump | Op::Branch | Op::Switch) || exit.call().is_some() && exit.blocks[1] != to
}
