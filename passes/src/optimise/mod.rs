//! The optimiser. It runs before the statepoint rewrite, while a reference is a value that never moves.

mod control;
mod dce;
mod dead_stores;
mod early_cse;
mod effects;
mod equivalence;
mod escape;
mod fold;
mod frame;
mod gvn_hoist;
mod immediates;
mod inline;
mod loops;
mod newgvn;
mod patterns;
mod ranges;
mod simplify;
mod simplify_cfg;
mod tail_recursion;
mod throws;

use sidle_ir::Module;

pub(crate) use control::form_selects;
pub(crate) use dce::remove_dead_code;
pub(crate) use dead_stores::remove_dead_stores;
pub(crate) use early_cse::early_cse;
pub(crate) use effects::is_left_alone;
pub(crate) use escape::replace_objects;
pub(crate) use gvn_hoist::gvn_hoist;
pub(crate) use immediates::prune_tags;
pub(crate) use inline::remove_unused_functions;
pub(crate) use inline::{MAX_ROUNDS as MAX_INLINING_ROUNDS, Round, inline_bottom_up, inline_calls, inline_recursion};
pub(crate) use loops::{hoist_invariants, introduce_cursors, peel_loops, rotate_loops, unroll_loops};
pub(crate) use newgvn::newgvn;
pub(crate) use ranges::prune_checks;
pub(crate) use simplify::simplify;
pub(crate) use simplify_cfg::simplify_cfg;
pub(crate) use tail_recursion::loop_tail_calls;
pub(crate) use throws::catch_throws;

/// Past this many instructions a function fits no cache, and each of the schedule's many sweeps costs it two or three
/// times as much for each instruction. Such code is generated and mostly runs once, so it gets only the passes on
/// MemorySSA.
const HUGE_FUNCTION: usize = 150_000;

pub(crate) fn flag_huge(module: &mut Module) {
    for function in &mut module.functions {
        function.is_huge = function.instructions().count() > HUGE_FUNCTION;
    }
}
