//! Finds the functions that walk a whole tree, which get a prefetch for each node.
//!
//! A tree lies in memory in the order in which it was built or copied. A walk moves through it upwards, but hops so much
//! that the hardware sees no stream. A search, which follows one path, would gain nothing.

use cranelift_entity::EntitySet;
use sidle_ir::analysis::Cfg;
use sidle_ir::{Callee, Function, Type, Value};

/// How far beyond a node its walk prefetches.
pub const PREFETCH_BYTES: i32 = 4096;

/// Whether one path through the function passes references to the function itself more than once.
pub fn is_tree_walk(function: &Function, cfg: &Cfg) -> bool {
    let descends = |&&value: &&Value| {
        function[value].call().is_some_and(|call| call.callee == Callee::Direct(function.symbol))
            && function[value].arguments().iter().any(|&argument| function[argument].ty == Type::REF)
    };
    let mut after_descent = EntitySet::new();
    cfg.reverse_postorder().iter().any(|&block| {
        let before = cfg.predecessors(block).iter().any(|&from| after_descent.contains(from));
        let descents = usize::from(before) + function[block].instructions.iter().filter(descends).count();
        let goes_round = || function.successors(block).iter().any(|&next| cfg.is_retreating(block, next));
        descents > 0 && after_descent.insert(block) && (descents > 1 || goes_round())
    })
}
