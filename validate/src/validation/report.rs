//! What a validation found, and how much it covered.

use std::collections::BTreeMap;
use std::fmt;

/// Longer lists are only counted.
const MAX_LISTED: usize = 20;

#[derive(Default)]
pub struct Report {
    /// Each fault's text, by the name of its function. One fault shows in many runs, so a function gets only one.
    faults: BTreeMap<String, String>,
    /// What was not checked, and why. With any of these, a module is not called clean.
    pub(super) gaps: Vec<String>,
    /// Lines that say what was checked.
    pub(super) coverage: Vec<String>,
    /// Why runs of `main` did not get to their end.
    unfinished: Vec<String>,
}

impl Report {
    pub(super) fn add_fault(&mut self, function: &str, text: impl FnOnce() -> String) {
        self.faults.entry(function.to_owned()).or_insert_with(text);
    }

    pub(super) fn add_unfinished(&mut self, reason: &str) {
        self.unfinished.push(format!("`main` did not run to its end: {reason}"));
    }

    pub fn is_unfinished(&self) -> bool {
        !self.unfinished.is_empty()
    }

    pub(super) fn has_fault_in(&self, function: &str) -> bool {
        self.faults.contains_key(function)
    }

    pub fn has_faults(&self) -> bool {
        !self.faults.is_empty()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.faults.values().take(MAX_LISTED).try_for_each(|fault| writeln!(out, "fault: {}\n", fault.trim_end()))?;
        self.unfinished
            .iter()
            .chain(self.gaps.iter().take(MAX_LISTED))
            .try_for_each(|gap| writeln!(out, "not checked: {gap}"))?;
        if let unlisted @ 1.. = self.gaps.len().saturating_sub(MAX_LISTED) {
            writeln!(out, "not checked: {unlisted} more")?;
        }
        self.coverage.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        match (self.faults.len(), self.gaps.is_empty() && !self.is_unfinished()) {
            (0, true) => writeln!(out, "clean"),
            (0, false) => writeln!(out, "incomplete: no fault in what ran"),
            (1, _) => writeln!(out, "1 function has a fault"),
            (count, _) => writeln!(out, "{count} functions have faults"),
        }
    }
}
