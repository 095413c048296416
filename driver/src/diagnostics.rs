//! Shows errors in a user's file, with the lines that they are on.

use std::ops::Range;

use codespan_reporting::diagnostic::{self, Label};
use codespan_reporting::files::{Error, Files, SimpleFile};
use codespan_reporting::term::termcolor::Buffer;
use codespan_reporting::term::{self, Config};
use sidle_ir::Diagnostic;

use crate::input::Input;

/// More errors than this are only counted.
const MAX_SHOWN: usize = 50;
/// Of a longer line, only the part around the error is shown.
const LONG_LINE_BYTES: usize = 500;
const EXCERPT_MARGIN: usize = 50;

pub fn render(input: &Input, diagnostics: &[Diagnostic], is_coloured: bool) -> String {
    let mut buffer = if is_coloured { Buffer::ansi() } else { Buffer::no_color() };
    let files = Vec::from_iter(input.files().map(|file| SimpleFile::new(&file.name[..], &file.text[..])));
    for found in diagnostics.iter().take(MAX_SHOWN) {
        show(&mut buffer, &files[usize::from(found.file)], found).expect("spans lie in the file");
    }
    let mut text = String::from_utf8_lossy(buffer.as_slice()).into_owned();
    if let unshown @ 1.. = diagnostics.len().saturating_sub(MAX_SHOWN) {
        text += &format!("error: and {unshown} more\n");
    }
    text
}

fn show(buffer: &mut Buffer, file: &SimpleFile<&str, &str>, found: &Diagnostic) -> Result<(), Error> {
    let (text, at) = (file.source(), found.span.start);
    let line = file.line_range((), file.line_index((), at)?)?;
    let window = if line.len() > LONG_LINE_BYTES {
        let start = text.ceil_char_boundary(at.saturating_sub(EXCERPT_MARGIN));
        start.max(line.start)..text.floor_char_boundary(at + EXCERPT_MARGIN).min(line.end)
    } else {
        0..text.len()
    };
    let clipped = |span: &Range<usize>| span.start..span.end.min(window.end);
    let related = found.related.iter().filter(|(span, _)| window.contains(&span.start));
    let shown = diagnostic::Diagnostic::error()
        .with_message(&found.message)
        .with_label(Label::primary((), clipped(&found.span)).with_message(&found.label))
        .with_labels_iter(related.map(|(span, label)| Label::secondary((), clipped(span)).with_message(label)))
        .with_notes_iter(found.help.iter().map(|help| format!("help: {help}")));
    term::emit_to_write_style(buffer, &Config::default(), &Excerpt { file, window }, &shown)
}

/// A file whose lines are cut to a window, though positions stay those of the whole.
struct Excerpt<'a> {
    file: &'a SimpleFile<&'a str, &'a str>,
    window: Range<usize>,
}

impl<'a> Files<'a> for Excerpt<'a> {
    type FileId = ();
    type Name = &'a str;
    type Source = &'a str;

    fn name(&self, (): ()) -> Result<&'a str, Error> {
        Ok(self.file.name())
    }

    fn source(&self, (): ()) -> Result<&'a str, Error> {
        Ok(self.file.source())
    }

    fn line_index(&self, (): (), byte: usize) -> Result<usize, Error> {
        self.file.line_index((), byte)
    }

    fn column_number(&self, (): (), line: usize, byte: usize) -> Result<usize, Error> {
        self.file.column_number((), line, byte)
    }

    fn line_range(&self, (): (), line: usize) -> Result<Range<usize>, Error> {
        let (whole, inside) =
            (self.file.line_range((), line)?, |at: usize| at.clamp(self.window.start, self.window.end));
        Ok(inside(whole.start)..inside(whole.end))
    }
}
