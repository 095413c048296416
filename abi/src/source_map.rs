//! Which line each piece of machine code came from.

use std::{fmt, iter};

/// The function that a front end starts a program in. Backtraces leave it out.
pub const ENTRY_FRAME: &str = "<start>";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub struct SourceMap {
    /// Offsets into the code, ascending, each with the index of the location that holds until the next.
    pub positions: Vec<(u32, Option<u32>)>,
    pub locations: Vec<Location>,
    pub scopes: Vec<Scope>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub struct Location {
    pub scope: u32,
    pub line: u32,
    pub column: u32,
    /// The location of the call that this was inlined into.
    pub inlined_at: Option<u32>,
}

/// A function of the source program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub struct Scope {
    pub function: String,
    pub file: String,
    /// Where a debugger finds a relative `file`; empty for the compiler's own working folder.
    #[cfg_attr(feature = "saved", serde(skip))]
    pub folder: String,
}

/// One line of a backtrace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFrame {
    pub function: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl SourceMap {
    /// The offset is in a function, each of which has a position at its start.
    pub(crate) fn frames_at(&self, offset: u32) -> Vec<SourceFrame> {
        let (_, innermost) = self.positions[self.positions.partition_point(|&(start, _)| start <= offset) - 1];
        let describe = |location: u32| {
            let Location { scope, line, column, .. } = self.locations[location as usize];
            let Scope { function, file, .. } = self.scopes[scope as usize].clone();
            SourceFrame { function, file, line, column }
        };
        iter::successors(innermost, |&inner| self.locations[inner as usize].inlined_at).map(describe).collect()
    }
}

impl fmt::Display for SourceFrame {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            SourceFrame { function, file, .. } if file.is_empty() => out.write_str(function),
            SourceFrame { function, file, line, column } => write!(out, "{function} ({file}:{line}:{column})"),
        }
    }
}
