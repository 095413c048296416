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
