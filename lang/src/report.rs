//! Collects the errors of one run, and words their common parts.

use sidle_ir::{Diagnostic, nearest_name};

use crate::limits;
use crate::source::Span;

/// Proof that an error is on record, so whoever receives it need not add another.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

pub fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(span.range(), message.into())
}

#[derive(Default)]
pub struct Errors {
    kept: Vec<Diagnostic>,
    count: usize,
}

impl Errors {
    pub fn add(&mut self, diagnostic: Diagnostic) -> Reported {
        let repeated = self.kept.last().is_some_and(|last| last.span == diagnostic.span);
        if !repeated && !self.is_full() {
            self.kept.push(diagnostic);
        }
        self.count += 1;
        Reported
    }

    /// Reports `message` with what to write instead.
    pub fn help(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) -> Reported {
        self.add(error(span, message).with_help(help.into()))
    }

    /// Reports `message` with help if there is any.
    pub fn maybe_help(&mut self, span: Span, message: impl Into<String>, help: Option<String>) -> Reported {
        self.add(Diagnostic { help, ..error(span, message) })
    }

    /// Reports a name that is defined for the second time.
    pub fn duplicate(&mut self, name: &str, span: Span, first: Span) -> Reported {
        let diagnostic = error(span, format!("`{name}` is defined twice")).with_help("rename one of them");
        self.add(diagnostic.with_related(first.range(), "first defined here"))
    }

    /// Counts the errors that were not kept too, so that a change shows whether a piece of code had any.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn is_full(&self) -> bool {
        self.kept.len() >= limits::ERRORS
    }

    /// Help that names the candidate most like `name`, if any is close.
    pub fn did_you_mean<'a>(&self, name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<String> {
        let mut candidates = Vec::from_iter(candidates.take_while(|_| !self.is_full()));
        candidates.sort_unstable();
        nearest_name(name, candidates).map(|nearest| format!("did you mean `{nearest}`?"))
    }

    /// Fails with the errors so far, in the order of the file.
    pub fn finish(&mut self) -> Result<(), Vec<Diagnostic>> {
        self.kept.sort_by_key(|diagnostic| diagnostic.span.start);
        if self.kept.is_empty() { Ok(()) } else { Err(std::mem::take(&mut self.kept)) }
    }
}

/// `1 field`, `2 fields`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first names, quoted. Every type of the prelude has few enough methods to be shown whole.
pub fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    const SHOWN: usize = 24;
    let mut quoted: Vec<_> = names.take(SHOWN + 1).map(|name| format!("`{name}`")).collect();
    if let Some(extra) = quoted.get_mut(SHOWN) {
        *extra = "...".into();
    }
    quoted.join(", ")
}
