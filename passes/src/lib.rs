//! What happens to a module between the front end and the machine: the optimiser, polls, the statepoint rewrite and
//! its verifier, and the choice of write barriers. Every pass is a row of [`PASSES`].
//!
//! This crate knows no source language, no machine and no object headers.

#![forbid(unsafe_code)]

pub mod barriers;
mod expand;
mod optimise;
mod runner;
pub mod statepoints;
mod table;

use sidle_ir::Module;

pub use expand::{CONSTRUCTOR, expand_library_calls, make_explicit};
pub use runner::{for_each_function, run_passes, run_passes_checked, run_passes_observed};
pub use table::{PASSES, Pass, Run, find_pass};

/// The passes of `-O2`, in order.
pub fn optimiser_passes() -> Vec<&'static Pass> {
    table::schedule(optimise::SCHEDULE)
}

/// Runs `-O2`. A function that is already in statepoint form stays as it is.
pub fn optimise(module: &mut Module) {
    run_passes(module, &optimiser_passes());
}

/// The passes that follow the optimiser, at every level.
pub fn lowering_passes() -> Vec<&'static Pass> {
    static REWRITE: Pass =
        Pass { name: "rs4gc", aliases: &[], run: Run::Module(statepoints::rewrite_unless_in_statepoint_form) };
    static POLL: Pass =
        Pass { name: "place-safepoints", aliases: &[], run: Run::Module(statepoints::place_polls_everywhere) };
    [table::schedule(&["split-copies", "shelve"]), vec![&POLL, &REWRITE]].concat()
}

/// Places polls and rewrites safepoints as statepoints, in the functions that are not yet in statepoint form.
pub fn lower_to_statepoints(module: &mut Module) {
    run_passes(module, &lowering_passes());
}
