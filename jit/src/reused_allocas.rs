//! Finds the allocas whose one frame slot would not do.
//!
//! In LLVM an `alloca` in a loop makes new memory on each iteration. Here it has the same slot every time, which shows only
//! if its address is kept from one iteration to the next.

use cranelift_entity::EntitySet;
use sidle_ir::analysis::{Cfg, Dominators, Loops, reachable};
use sidle_ir::{Function, Op, Value};

/// The allocas in a loop whose address is stored, or goes round a cycle in a phi.
pub fn kept_across_iterations(function: &Function, cfg: &Cfg) -> EntitySet<Value> {
    let (mut escaping, mut kept) = (Vec::new(), EntitySet::new());
    let is_late_alloca = |value: Value| {
        matches!(function[value].op, Op::Alloca { .. }) && function[value].block != function.entry().into()
    };
    if !function.instructions().any(is_late_alloca) {
        return kept;
    }
    for data in function.instructions().map(|value| &function[value]) {
        match data.op {
            Op::Store(_) => escaping.push(data.operands[0]),
            Op::Phi => {
                let inputs = data.operands.iter().zip(&data.blocks);
                let looping = inputs.filter(|&(_, &from)| cfg.is_retreating(from, data.block.unwrap()));
                escaping.extend(looping.map(|(&input, _)| input));
            }
            _ => {}
        }
    }
    let seen = reachable(escaping, |value| match function[value].op {
        Op::Gep { .. } | Op::Freeze | Op::Cast(_) => &function[value].operands[..1],
        Op::Phi | Op::Select | Op::InsertValue { .. } => &function[value].operands,
        _ => &[],
    });
    let loops = Loops::new(cfg, &Dominators::new(cfg));
    let is_in_loop = |value: Value| loops.innermost(function[value].block.unwrap()).is_some();
    kept.extend(seen.iter().filter(|&value| is_late_alloca(value) && is_in_loop(value)));
    kept
}
