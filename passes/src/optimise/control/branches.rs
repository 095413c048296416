//! Branches whose outcome is known.

use cranelift_entity::SecondaryMap;
use sidle_ir::analysis::Cfg;
use sidle_ir::edit::remove_unreachable_blocks;
use sidle_ir::{Block, Function, Op, Value};

/// Where a branch or switch goes if it tests `tested`, when that is a constant.
pub fn case_target(function: &Function, terminator: Value, tested: Value) -> Option<Block> {
    let (data, constant) = (&function[terminator], function.as_int(tested)?);
    let position = match data.op {
        Op::Branch => usize::from(constant == 0),
        Op::Switch => data.operands[1..].iter().position(|&case| case == tested).map_or(0, |case| case + 1),
        _ => return None,
    };
    Some(data.blocks[position])
}

/// Whether reaching the block is undefined. A trap is not: it has a call before its `unreachable`.
pub fn is_impossible(function: &Function, block: Block) -> bool {
    matches!(function[function[block].instructions[0]].op, Op::Unreachable)
}

/// Makes a jump of a branch or switch with one possible target. If it does, [`drop_dead_edges`] must follow.
pub fn fold_terminator(function: &mut Function, block: Block) -> bool {
    let terminator = function.terminator(block);
    let data = &function[terminator];
    if !matches!(data.op, Op::Branch | Op::Switch) {
        return false;
    }
    let target = case_target(function, terminator, data.operands[0]).or_else(|| {
        let mut possible = data.blocks.iter().copied().filter(|&target| !is_impossible(function, target));
        let first = possible.next().unwrap_or(data.blocks[0]);
        possible.all(|other| other == first).then_some(first)
    });
    target.inspect(|&target| jump_to(function, block, target)).is_some()
}

/// Replaces the block's terminator, and leaves all phis as they are.
pub fn jump_to(function: &mut Function, block: Block, target: Block) {
    let terminator = function.terminator(block);
    let data = &mut function[terminator];
    (data.op, data.operands, data.blocks) = (Op::Jump, Default::default(), [target][..].into());
}

/// Sends the block's edges to `old` to `new` instead, and leaves all phis as they are.
pub fn redirect(function: &mut Function, block: Block, old: Block, new: Block) {
    let terminator = function.terminator(block);
    function[terminator].blocks.iter_mut().filter(|target| **target == old).for_each(|target| *target = new);
}

/// Removes unreachable blocks, and the inputs of phis for edges that are gone. Returns the graph that is left.
pub fn drop_dead_edges(function: &mut Function) -> Cfg {
    let cfg = Cfg::new(function);
    if cfg.reverse_postorder().len() < function.layout.len() {
        remove_unreachable_blocks(function);
    }
    let mut leads_to = SecondaryMap::<Block, Option<Block>>::new();
    for &block in cfg.reverse_postorder() {
        let predecessors = cfg.predecessors(block);
        if function.phis(block).first().is_none_or(|&phi| function[phi].blocks.len() == predecessors.len()) {
            continue;
        }
        predecessors.iter().for_each(|&from| leads_to[from] = Some(block));
        for phi in function.phis(block).to_vec() {
            let incoming = function[phi].incoming().filter(|&(from, _)| leads_to[from] == Some(block));
            (function[phi].blocks, function[phi].operands) = incoming.unzip();
        }
    }
    cfg
}
