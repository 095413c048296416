//! What a case shows.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Measures;

pub type Verdict = Result<Measures, Finding>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub check: Check,
    /// How the program was being compiled and run, in the words of the command line.
    pub mode: String,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
pub enum Check {
    /// The program does not compile, or has undefined behaviour
    Input,
    /// A pass broke an invariant, or left malformed IR
    Passes,
    /// The safepoint verifier
    Verifier,
    /// The interpreter, after the rewrite
    Interpreter,
    /// The stack-map checker
    MapChecker,
    /// The heap verifier, or a touch of vacated memory
    Stress,
    /// Compiled code did not do what the interpreter did
    Comparison,
    Crash,
    Hang,
}

impl Check {
    pub fn found(self, mode: impl fmt::Display, message: impl fmt::Display) -> Finding {
        Finding { check: self, mode: mode.to_string(), message: message.to_string().trim().to_owned() }
    }
}

impl Finding {
    /// The same for findings that likely have one cause. That of a panic includes where it was.
    pub fn likeness(&self) -> (Check, String) {
        let place = self.message.split_once("panicked at ").and_then(|(_, rest)| rest.lines().next());
        (self.check, place.unwrap_or(&self.mode).to_owned())
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headline = match self.check {
            Check::Input => "the program is not valid",
            Check::Passes => "a pass broke the IR",
            Check::Verifier => "the safepoint verifier rejects the rewrite",
            Check::Interpreter => "the interpreter rejects the rewritten program",
            Check::MapChecker => "the stack-map checker rejects the machine code",
            Check::Stress => "a stress run met a stale pointer or a broken heap",
            Check::Comparison => "compiled code differs from the interpreter",
            Check::Crash => "Sidle crashed",
            Check::Hang => "Sidle hung",
        };
        let mode = if self.mode.is_empty() { String::new() } else { format!(" ({})", self.mode) };
        write!(out, "{headline}{mode}")?;
        self.message.lines().try_for_each(|line| write!(out, "\n  {line}"))
    }
}
