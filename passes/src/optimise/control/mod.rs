//! The shape of the control-flow graph.

mod branches;
mod cold;
mod duplicate;
mod selects;
mod threading;
mod tidy;

use sidle_ir::{Context, Function, Op};

pub use branches::{case_target, drop_dead_edges, fold_terminator, is_impossible, jump_to, redirect};
pub use cold::cold_blocks;
pub use duplicate::Duplicator;
pub use selects::form_selects;
pub use tidy::tidy;

use super::dce::remove_dead_code;
use super::simplify::simplify;

/// Threading one test may show the outcome of the next, as for an `Option` inside a `Result`.
const MAX_THREADING_ROUNDS: usize = 4;

pub fn simplify_cfg(context: &Context, function: &mut Function) {
    tidy(function);
    if function.layout.len() == 1 || !has_plain_edges(function) {
        return;
    }
    for _ in 0..MAX_THREADING_ROUNDS {
        if !threading::thread_jumps(context, function) {
            return;
        }
        simplify(context, function);
        remove_dead_code(context, function);
        tidy(function);
    }
}

/// Whether every edge can be split and every value can go through a phi: no `invoke`, `indirectbr` or token.
pub fn has_plain_edges(function: &Function) -> bool {
    function.instructions().map(|value| &function[value]).all(|data| match data.op {
        Op::Call(_) => data.blocks.is_empty() && data.ty != sidle_ir::Type::Token,
        Op::IndirectBranch | Op::Resume | Op::LandingPad { .. } => false,
        _ => true,
    })
}
