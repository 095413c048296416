//! Translation validation (Pnueli, Siegel and Singerman, "Translation Validation", 1998), by running instead of proving:
//! compares a module before and after a change to it, in the reference interpreter.
//!
//! `relocation` does so for the statepoint rewrite, and `passes` for any list of passes. Both run `main` as a `whole`,
//! and single functions in `trial`s, on a made-up `world`.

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

use std::io;
use std::time::Duration;

use sidle_driver::input::Input;
use sidle_ir::Module;
use sidle_jit::Host;
use sidle_passes::Pass;
use sidle_vm::builtins::journal::Record;

use crate::interpreter::{Heap, Program, Stage};
use crate::modes::{Backends, Launcher};
use passes::validate_passes;
use relocation::validate_relocation;
pub use report::Report;

/// How to run `main`. Its standard input is empty.
#[derive(Clone)]
pub struct Entry {
    /// What the module may use without defining it.
    pub host: Host,
    pub arguments: Vec<Vec<u8>>,
    /// The most instructions in the first run.
    pub fuel: u64,
    /// For each run.
    pub timeout: Duration,
    pub heap_limit: u64,
    /// What the user calls those three limits, for a report that one was met.
    pub limit_names: LimitNames,
    pub backends: Backends,
    /// Whether to stop, and report what has been checked so far.
    pub is_interrupted: fn() -> bool,
}

#[derive(Clone, Copy, Default)]
pub struct LimitNames {
    pub fuel: &'static str,
    pub timeout: &'static str,
    pub heap_limit: &'static str,
}

/// Validates `passes` on the `module` that `input` gave or, if there are none, the rewrite and then the JIT.
/// `replaying` gives a launcher whose runs replay a record of the outside world.
pub fn validate<L: Launcher>(
    input: &Input,
    module: &Module,
    passes: &[&Pass],
    entry: &Entry,
    replaying: impl FnOnce(&Record) -> io::Result<L>,
) -> Report {
    let (mut report, expected) = match passes {
        [] => validate_relocation(module, entry),
        _ => (validate_passes(module, passes, entry), None),
    };
    if let Some(expected) = expected.filter(|_| !report.has_faults() && !(entry.is_interrupted)()) {
        if let Err(errors) = input.program() {
            report.add_unfinished(&format!("the JIT refuses it: {}", errors[0].message));
        } else if let Err(error) =
            replaying(&expected.first.record).and_then(|jit| expected.compare_with_jit(&jit, &mut report))
            && !(entry.is_interrupted)()
        {
            report.add_unfinished(&format!("cannot run the JIT: {error}"));
        }
    }
    if (entry.is_interrupted)() {
        report.gaps.insert(0, "all that was left at the interrupt".into());
    }
    report
}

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
