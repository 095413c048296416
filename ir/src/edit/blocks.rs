//! Adding and removing blocks and edges while keeping phis in step.

use cranelift_entity::SecondaryMap;

use crate::analysis::Cfg;
use crate::{Block, Function, Op, Value, ValueData};

/// Drops the blocks that the entry does not reach. Returns whether there were any.
pub fn remove_unreachable_blocks(function: &mut Function) -> bool {
    remove_blocks_outside(function, &Cfg::new(function))
}

/// Like [`remove_unreachable_blocks`], for a caller that has the graph.
pub fn remove_blocks_outside(function: &mut Function, cfg: &Cfg) -> bool {
    if cfg.reverse_postorder().len() == function.layout.len() {
        return false;
    }
    function.retain_instructions(|_, data| cfg.is_reachable(data.block.unwrap()));
    function.layout.retain(|&block| cfg.is_reachable(block));
    cfg.reverse_postorder().iter().for_each(|&block| retain_inputs(function, block, |from| cfg.is_reachable(from)));
    true
}

/// Removes unreachable blocks, and the inputs of phis for edges that are gone. Returns the graph that is left.
pub fn drop_dead_edges(function: &mut Function) -> Cfg {
    let cfg = Cfg::new(function);
    remove_blocks_outside(function, &cfg);
    let mut leads_to = SecondaryMap::<Block, Option<Block>>::new();
    for &block in cfg.reverse_postorder() {
        let predecessors = cfg.predecessors(block);
        if function.phis(block).first().is_some_and(|&phi| function[phi].blocks.len() != predecessors.len()) {
            predecessors.iter().for_each(|&from| leads_to[from] = Some(block));
            retain_inputs(function, block, |from| leads_to[from] == Some(block));
        }
    }
    cfg
}

fn retain_inputs(function: &mut Function, block: Block, keep: impl Fn(Block) -> bool) {
    for phi in function.phis(block).to_vec() {
        (function[phi].blocks, function[phi].operands) = function[phi].incoming().filter(|it| keep(it.0)).unzip();
    }
}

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

/// Makes a jump of a branch or switch on a constant. Returns whether it did; then [`drop_dead_edges`] must follow.
pub fn follow_constant(function: &mut Function, block: Block) -> bool {
    let exit = function.terminator(block);
    let target = function[exit].operands.first().and_then(|&tested| case_target(function, exit, tested));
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

/// Puts a new block on the edges from `from` to `to`.
pub fn split_edge(function: &mut Function, from: Block, to: Block) -> Block {
    let middle = function.add_block();
    function.append(middle, ValueData::jump(to).with_origin(&function[function.terminator(from)]));
    redirect(function, from, to, middle);
    hand_over_successors(function, from, middle);
    middle
}

/// `new` now ends in edges that `old` had. Tells the phis at their other ends.
pub fn hand_over_successors(function: &mut Function, old: Block, new: Block) {
    if old != new {
        function[function.terminator(new)]
            .blocks
            .clone()
            .iter()
            .for_each(|&to| rename_predecessor(function, to, old, new));
    }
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
