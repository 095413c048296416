//! What happens to a module between the front end and the machine: the optimiser, polls, the statepoint rewrite and
//! its verifier, and write barriers. Every pass is a row of [`PASSES`].
//!
//! `optimise` and the rest (`expand`, `statepoints`, `barriers`) import nothing from each other. This crate knows no
//! source language and no machine.

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::print_stderr)]

pub mod barriers;
mod expand;
mod optimise;
mod runner;
pub mod statepoints;
mod table;
mod tags;
mod untyped_words;
mod word;

use sidle_ir::Module;

pub use expand::{CONSTRUCTOR, drop_overridden, expand_exceptions, pass_arguments, trap_in_pads};
pub use runner::{Observer, Pass, Run, run_passes, run_passes_checked, run_passes_observed};
use statepoints::{Supplier, Violation};
pub use table::{PASSES, find_pass};

/// Spells out what linking and the calling convention would do, and gives each reference in an alloca or a global its
/// place in the type. This comes before the reference rules are checked. `supplier` says what defines a name that the module
/// does not; the steps that ask it are no rows, since a row is given only the module.
pub fn make_explicit(module: &mut Module, supplier: &dyn Fn(&str) -> Option<Supplier>) -> Vec<Violation> {
    module.bind_names();
    expand::drop_blanket_optnone(module);
    let is_provided = |name: &str| supplier(name).is_some();
    expand::make_missing_null(module, &is_provided);
    expand::trap_in_panics(module, &is_provided);
    let rows = ["number-blocks", "expand-relative-loads", "expand-constants", "expand-masked"];
    run_passes(module, &table::schedule(&rows));
    expand::find_library_locals(module, &is_provided);
    let mut broken = statepoints::mark_c_calls(module, supplier);
    let is_reserved = |name: &str| name.starts_with("sidle_") || name.starts_with("llvm.");
    expand::pass_lists(module, &|name| !is_reserved(name) && supplier(name) == Some(Supplier::Runtime));
    let rows = table::schedule(&["expand-byval", "cast-words", "call-constructors", "declare-roots"]);
    broken.extend(run_passes(module, &rows));
    broken
}

/// Replaces most of LLVM's intrinsics, and then the arithmetic on wide integers, some of which those leave.
pub fn expand_library_calls(module: &mut Module) {
    run_passes(module, &table::schedule(&["expand-library-calls", "split-integers"]));
}

/// The passes of `-O2`, in order.
pub fn optimiser_passes() -> Vec<&'static Pass> {
    table::schedule(table::OPTIMISER)
}

/// Runs `-O2`. A function that is already in statepoint form stays as it is.
pub fn optimise(module: &mut Module) {
    run_passes(module, &optimiser_passes());
}

/// The passes that follow the optimiser, at every level.
pub fn lowering_passes() -> Vec<&'static Pass> {
    table::schedule(table::LOWERING)
}

/// Places polls and rewrites safepoints as statepoints, in the functions that cannot run as they stand.
pub fn lower_to_statepoints(module: &mut Module) {
    run_passes(module, &lowering_passes());
}
