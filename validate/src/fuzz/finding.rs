//! What a case shows.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::mode::{Build, HeapMode};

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
    /// The cases that LLVM's code generator has compiled too.
    pub with_llvm: u64,
}

impl AddAssign for Measures {
    fn add_assign(&mut self, other: Measures) {
        self.cases += other.cases;
        self.instructions += other.instructions;
        self.safepoints += other.safepoints;
        self.parallel_collections += other.parallel_collections;
        self.with_llvm += other.with_llvm;
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub check: Check,
    /// How the program was being compiled, if that is known.
    pub build: Option<Build>,
    /// `None` until there is code to run.
    pub heap: Option<HeapMode>,
    pub message: String,
}

/// Each shows as the headline of its findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
pub enum Check {
    /// It does not compile, or has undefined behaviour.
    #[error("the program is not valid")]
    Input,
    #[error("a pass broke the IR")]
    Passes,
    #[error("the safepoint verifier rejects the rewrite")]
    Verifier,
    #[error("the interpreter rejects the rewritten program")]
    Interpreter,
    #[error("the barrier verifier or the stack-map checker rejects the code")]
    MapChecker,
    #[error("LLVM's code generator fails")]
    Llc,
    /// The heap verifier, or a touch of vacated memory.
    #[error("a stress run met a stale pointer or a broken heap")]
    Stress,
    #[error("compiled code differs from the interpreter")]
    Comparison,
    #[error("Sidle crashed")]
    Crash,
    #[error("Sidle hung")]
    Hang,
}

impl Check {
    pub(super) fn found(self, build: Option<Build>, message: impl fmt::Display) -> Finding {
        Finding { check: self, build, heap: None, message: message.to_string().trim().to_owned() }
    }
}

pub(super) type Bucket = (Check, Option<Build>, Option<HeapMode>, Option<String>);

impl Finding {
    /// Findings that likely have one cause share a bucket: they have the same check and mode, or panic at the same place.
    pub(super) fn bucket(&self) -> Bucket {
        let place = self.message.split_once("panicked at ").and_then(|(_, rest)| rest.lines().next());
        (self.check, self.build, self.heap, place.map(str::to_owned))
    }
}
