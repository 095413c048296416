//! Where an object's address may be held as an integer. An allocation that moved there would make that stale.

use cranelift_entity::EntitySet;
use sidle_ir::analysis::Cfg;
use sidle_ir::{BinaryOp, Block, CastOp, Function, Op, Value};

use crate::word::TAG_MASK;

/// The blocks that lie, in reverse postorder, after such an integer's definition and no later than its last use.
pub fn blocks_entered_with_address(function: &Function, cfg: &Cfg) -> EntitySet<Block> {
    let order = cfg.reverse_postorder();
    let mut addresses = EntitySet::new();
    // For each block, the last one that needs an address from it.
    let mut reach = vec![0; order.len()];
    for (rank, &block) in (0..).zip(order) {
        for &user in &function[block].instructions {
            let data = &function[user];
            let mut used = data.operands.iter().filter(|&&operand| addresses.contains(operand)).peekable();
            let is_address = match data.op {
                Op::Cast(CastOp::PtrToInt) => function[data.operands[0]].ty.is_relocatable(),
                _ if used.peek().is_none() || takes_tag(function, user) => continue,
                _ => !matches!(data.op, Op::IntCompare(_)) && !data.ty.is_relocatable(),
            };
            // What is stored may be loaded at any later time.
            let until = if matches!(data.op, Op::Store(_)) { u32::MAX } else { rank };
            for home in used.filter_map(|&operand| function[operand].block.expand()) {
                let last = &mut reach[cfg.rank(home) as usize];
                *last = until.max(*last);
            }
            if is_address {
                addresses.insert(user);
            }
        }
    }
    let (mut blocks, mut furthest) = (EntitySet::new(), 0);
    for (rank, &block) in (0..).zip(order) {
        blocks.extend((1..=furthest).contains(&rank).then_some(block));
        furthest = furthest.max(reach[rank as usize]);
    }
    blocks
}

fn takes_tag(function: &Function, user: Value) -> bool {
    function.with_constant(user, BinaryOp::And).is_some_and(|(_, mask)| (0..=TAG_MASK).contains(&mask))
}
