//! The shape of the control-flow graph.

mod branches;
mod duplicate;
mod selects;
mod threading;
mod tidy;

use sidle_ir::{Block, Context, Function, Op};

pub use branches::{case_target, drop_dead_edges, fold_terminator, is_impossible, jump_to, redirect};
pub use duplicate::Duplicator;
pub use selects::form_selects;
pub use tidy::tidy;

use super::dce::remove_dead_code;
use super::simplify::simplify;

/// Threading one test may show the outcome of the next, as for an `Option` inside a `Result`.
const MAX_THREADING_ROUNDS: usize = 4;

pub fn simplify_cfg(context: &Context, function: &mut Function) {
    tidy(function);
    if function.layout.len() == 1 {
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

/// Whether a block may be put on the edges from `from` to `to`, or those edges be sent to a copy of `to`.
pub fn can_redirect(function: &Function, from: Block, to: Block) -> bool {
    let exit = &function[function.terminator(from)];
    match exit.op {
        Op::IndirectBranch => false,
        Op::Call(_) => exit.blocks[1] != to,
        _ => true,
    }
}
