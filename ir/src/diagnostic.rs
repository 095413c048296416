//! An error in a user's file, source or IR, ready for the command to render.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub message: String,
    /// 0 for the program's own file; those that are linked with it count from 1.
    pub file: u16,
    /// Bytes of that file's text.
    pub span: Range<usize>,
    /// Shown under the span; may be empty.
    pub label: String,
    pub related: Vec<(Range<usize>, String)>,
    /// What to write instead.
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic { message: message.into(), file: 0, span, label: String::new(), related: Vec::new(), help: None }
    }

    pub fn in_file(self, file: u16) -> Diagnostic {
        Diagnostic { file, ..self }
    }

    pub fn with_label(self, label: impl Into<String>) -> Diagnostic {
        Diagnostic { label: label.into(), ..self }
    }

    pub fn with_related(mut self, span: Range<usize>, label: impl Into<String>) -> Diagnostic {
        self.related.push((span, label.into()));
        self
    }

    pub fn with_help(self, help: impl Into<String>) -> Diagnostic {
        Diagnostic { help: Some(help.into()), ..self }
    }
}

/// Mangled names are longer, and nobody mistypes those.
pub const LONGEST_MISTYPED: usize = 64;

/// The first of the names that are most like `name`, if a slip could explain the difference.
pub fn nearest_name<'a>(name: &str, others: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let others = others.into_iter().take_while(|_| name.len() <= LONGEST_MISTYPED);
    let allowed = (name.trim_start_matches("sidle_").len() / 3).max(usize::from(name.len() > 1));
    let distance = |other: &str| if other.eq_ignore_ascii_case(name) { 0 } else { strsim::osa_distance(name, other) };
    let similar = others.filter(|&other| other != name && other.len().abs_diff(name.len()) <= allowed);
    let (distance, nearest) = similar.map(|other| (distance(other), other)).min_by_key(|it| it.0)?;
    (distance <= allowed).then_some(nearest)
}
