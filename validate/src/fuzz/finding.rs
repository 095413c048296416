//! What a case shows.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::mode::Mode;

pub type Verdict = Result<Measures, Finding>;

/// Sums over the cases that passed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Measures {
    pub cases: u64,
    /// In the IR, before any pass.
    pub instructions: u64,
    /// Executed by the code of `-O0`.
    pub safepoints: u64,
    /// The collections of large heaps that several threads shared.
    pub parallel_collections: u64,
}

impl AddAssign for Measures {
    fn add_assign(&mut self, other: Measures) {
        self.cases += other.cases;
        self.instructions += other.instructions;
        self.safepoints += other.safepoints;
        self.parallel_collections += other.parallel_collections;
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub check: Check,
    /// How the program was being compiled and run, if that is known.
    pub mode: Option<Mode>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Check {
    /// The program does not compile, or has undefined behaviour.
    Input,
    /// A pass broke an invariant, or left malformed IR.
    Passes,
    /// The safepoint verifier.
    Verifier,
    /// The interpreter, after the rewrite.
    Interpreter,
    /// The stack-map checker.
    MapChecker,
    /// The heap verifier, or a touch of vacated memory.
    Stress,
    /// Compiled code did not do what the interpreter did.
    Comparison,
    Crash,
    Hang,
}

impl Check {
    pub(super) fn found(self, mode: Option<Mode>, message: impl fmt::Display) -> Finding {
        Finding { check: self, mode, message: message.to_string().trim().to_owned() }
    }
}

pub(super) type Bucket = (Check, Option<Mode>, Option<String>);

impl Finding {
    /// Findings that likely have one cause share a bucket: they have the same check and mode, or panic at the same place.
    pub(super) fn bucket(&self) -> Bucket {
        let place = self.message.split_once("panicked at ").and_then(|(_, rest)| rest.lines().next());
        (self.check, self.mode, place.map(str::to_owned))
    }
}

impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Check::Input => "the program is not valid",
            Check::Passes => "a pass broke the IR",
            Check::Verifier => "the safepoint verifier rejects the rewrite",
            Check::Interpreter => "the interpreter rejects the rewritten program",
            Check::MapChecker => "the stack-map checker rejects the machine code",
            Check::Stress => "a stress run met a stale pointer or a broken heap",
            Check::Comparison => "compiled code differs from the interpreter",
            Check::Crash => "Sidle crashed",
            Check::Hang => "Sidle hung",
        })
    }
}
