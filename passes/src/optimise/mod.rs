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
mod tail_recursion;

use sidle_ir::analysis::memory::MemorySsa;
use sidle_ir::{Context, Function, Module};

pub(crate) use control::{case_target, drop_dead_edges, form_selects, jump_to, simplify_cfg};
pub(crate) use dce::remove_dead_code;
pub(crate) use dead_stores::remove_dead_stores;
pub(crate) use early_cse::early_cse;
pub(crate) use effects::is_left_alone;
pub(crate) use escape::replace_objects;
pub(crate) use fold::holds;
pub(crate) use gvn_hoist::gvn_hoist;
pub(crate) use inline::inline;
pub(crate) use loops::{hoist_invariants, introduce_cursors, peel_loops, rotate_loops, unroll_loops};
pub(crate) use newgvn::newgvn;
pub(crate) use ranges::prune_checks;
pub(crate) use simplify::simplify;
pub(crate) use tail_recursion::loop_tail_calls;

/// The passes of `-O2`, by their names in the table.
pub(crate) const SCHEDULE: &[&str] = &[
    "flag-huge",
    "inline",
    "early-cse",
    "gvn-hoist",
    "newgvn",
    "dse",
    "prune-checks",
    "simplify",
    "simplify-cfg",
    "form-selects",
    "dce",
    "loop-rotate",
    "licm",
    "loop-peel",
    "loop-cursors",
    "loop-unroll",
    "simplify",
    "dce",
    "simplify-cfg",
];

/// Past this many instructions a function fits no cache, and each of the schedule's many sweeps costs it two or three
/// times as much for each instruction. Such code is generated and mostly runs once, so it gets only the passes on
/// MemorySSA.
const HUGE_FUNCTION: usize = 150_000;

pub(crate) fn flag_huge(module: &mut Module) {
    for function in &mut module.functions {
        function.is_huge = function.instructions().count() > HUGE_FUNCTION;
    }
}

/// What `inline` does to each function once its callees are in it, and before it is measured as a callee itself.
fn clean_up(context: &Context, function: &mut Function) {
    loop_tail_calls(context, function);
    simplify(context, function);
    let mut memory = MemorySsa::new(context, function);
    early_cse(context, function, &mut memory);
    remove_dead_code(context, function);
    simplify_cfg(context, function);
    if replace_objects(context, function) {
        simplify(context, function);
        remove_dead_code(context, function);
        simplify_cfg(context, function);
    }
}
