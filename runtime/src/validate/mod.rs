//! Looks for miscompilations by running a module before and after a change to it, in the reference interpreter.
//!
//! `relocation` does so for the statepoint rewrite, and `passes` for any list of passes. Both run `main` as a whole
//! (`whole`), and single functions in `trial`s, on a made-up `world`.

mod captured;
mod machine_code;
mod observation;
mod passes;
mod relocation;
mod report;
mod stand_ins;
#[cfg(test)]
mod tests;
mod trial;
mod whole;
mod world;

use sidle_ir::Module;
use sidle_ir::interpret::{Heap, Program, Stage};

pub use captured::{Captured, first_difference};
pub use passes::validate_passes;
pub use relocation::validate_relocation;
pub use report::Report;
pub use whole::{Entry, Expected};

/// A module at some stage of compilation.
struct Version<'m> {
    /// As in "the function returns 1 ...".
    name: &'static str,
    program: Program<'m>,
    /// What has undefined behaviour may do anything here.
    is_optimised: bool,
}

impl<'m> Version<'m> {
    fn given(module: &'m Module) -> Version<'m> {
        Version { name: "as given", program: Program::new(module, Stage::BeforeRewrite), is_optimised: false }
    }
}

/// A way to run a module.
#[derive(Clone, Copy)]
struct Mode<'a> {
    version: &'a Version<'a>,
    heap: Heap,
}

impl std::fmt::Display for Mode<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let verb = if self.heap == Heap::Moves { "moves" } else { "stays" };
        write!(out, "{}, on a heap that {verb}", self.version.name)
    }
}
