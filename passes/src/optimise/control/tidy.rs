//! Folds constant branches, bypasses empty blocks, joins straight lines, and lays the blocks out in reverse postorder.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use sidle_ir::analysis::Cfg;
use sidle_ir::edit::{Substitution, drop_dead_edges, hand_over_successors};
use sidle_ir::{Block, Function, Op, Value};

use super::fold_terminator;

/// Bypassing a block searches its target's phis, which must not be long for that to stay linear.
const MAX_PHI_INPUTS: usize = 128;

pub fn tidy(function: &mut Function) {
    if function.layout.len() == 1 {
        return;
    }
    let mut cfg = fold_terminators(function);
    if bypass_empty_blocks(function, &cfg) {
        cfg = fold_terminators(function);
    }
    join_straight_lines(function, &cfg);
}

fn fold_terminators(function: &mut Function) -> Cfg {
    for position in (0..function.layout.len()).rev() {
        fold_terminator(function, function.layout[position]);
    }
    drop_dead_edges(function)
}

/// Works backwards, so that a block's target is already final.
fn bypass_empty_blocks(function: &mut Function, cfg: &Cfg) -> bool {
    let mut bypasses = SecondaryMap::<Block, PackedOption<Block>>::new();
    let mut changed = false;
    for &block in cfg.reverse_postorder().iter().rev() {
        let terminator = function.terminator(block);
        for target in &mut function[terminator].blocks {
            *target = bypasses[*target].expand().unwrap_or(*target);
        }
        if let Some(target) = bypass_target(function, cfg, block) {
            function.phis(target).to_vec().into_iter().for_each(|phi| absorb_inputs(function, cfg, phi, block));
            (bypasses[block], changed) = (target.into(), true);
        }
    }
    changed
}

/// Where the block's predecessors can go instead, if it holds nothing but phis and a jump.
fn bypass_target(function: &Function, cfg: &Cfg, block: Block) -> Option<Block> {
    let (phis, predecessors) = (function.phis(block), cfg.predecessors(block));
    let jump = &function[function[block].instructions[phis.len()]];
    if !matches!(jump.op, Op::Jump) || predecessors.is_empty() || cfg.heads_cycle(block) {
        return None;
    }
    let target = jump.blocks[0];
    // Edges merge only into a join that heads no loop: a loop keeps its preheader and its latch, and the phis of a block
    // that dominates its target may have other users.
    let may_merge = cfg.predecessors(target).len() > 1 && !cfg.heads_cycle(target);
    let is_single_edge = phis.is_empty() && predecessors.len() == 1;
    let is_plain = |&from: &Block| matches!(function[function.terminator(from)].op, Op::Jump | Op::Branch | Op::Switch);
    let agrees = |&phi: &Value| {
        let merged = &function[phi];
        merged.blocks.len() + predecessors.len() <= MAX_PHI_INPUTS
            && predecessors.iter().all(|&from| {
                merged.incoming_from(from).is_none_or(|direct| direct == input_through(function, phi, block, from))
            })
    };
    ((may_merge || is_single_edge) && predecessors.iter().all(is_plain) && function.phis(target).iter().all(agrees))
        .then_some(target)
}

/// What `phi` takes on the path from `from` through `block`.
fn input_through(function: &Function, phi: Value, block: Block, from: Block) -> Value {
    let input = function[phi].incoming_from(block).expect("a phi has an input for each predecessor");
    let is_local_phi = function[input].is_phi() && function[input].block == block.into();
    if is_local_phi { function[input].incoming_from(from).unwrap_or(input) } else { input }
}

/// Gives `phi` an input for each predecessor of `block`. The one for `block` goes when that is found unreachable.
fn absorb_inputs(function: &mut Function, cfg: &Cfg, phi: Value, block: Block) {
    for &from in cfg.predecessors(block) {
        if !function[phi].blocks.contains(&from) {
            let input = input_through(function, phi, block, from);
            function[phi].blocks.push(from);
            function[phi].operands.push(input);
        }
    }
}

fn join_straight_lines(function: &mut Function, cfg: &Cfg) {
    let mut substitution = Substitution::default();
    function.layout.clear();
    for &block in cfg.reverse_postorder() {
        if function[block].instructions.is_empty() {
            continue;
        }
        function.layout.push(block);
        for &phi in function.phis(block) {
            if let [only] = function[phi].operands[..] {
                substitution.replace(phi, only);
            }
        }
        let mut last = block;
        while let Some(next) = sole_successor(function, cfg, block) {
            append_block(function, block, next, &mut substitution);
            last = next;
        }
        hand_over_successors(function, last, block);
    }
    substitution.apply(function);
}

fn sole_successor(function: &Function, cfg: &Cfg, block: Block) -> Option<Block> {
    let jump = &function[function.terminator(block)];
    matches!(jump.op, Op::Jump).then(|| jump.blocks[0]).filter(|&next| cfg.predecessors(next).len() == 1)
}

fn append_block(function: &mut Function, block: Block, next: Block, substitution: &mut Substitution) {
    let jump = function[block].instructions.pop().expect("a finished block has a terminator");
    function[jump].block = None.into();
    for value in std::mem::take(&mut function[next].instructions) {
        if function[value].is_phi() {
            substitution.replace(value, function[value].operands[0]);
        }
        function[value].block = block.into();
        function[block].instructions.push(value);
    }
}
