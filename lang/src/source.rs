//! Source files, and positions in them.

use std::cell::OnceCell;
use std::ops::Range;

/// A range in one address space that all files share. The user's file comes first, so its spans are byte offsets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end.max(self.start) }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Who wrote a piece of code. The prelude sees none of the user's names, and has some syntax of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    User,
    Prelude,
}

macro_rules! prelude_files {
    ($($name:literal),*) => {
        [$((concat!("<prelude>/", $name, ".sid"), include_str!(concat!("../prelude/", $name, ".sid")))),*]
    };
}

/// The name and the text of each file of the prelude.
pub const PRELUDE: &[(&str, &str)] =
    &prelude_files!["array", "format", "map", "number", "option", "process", "string", "thread", "vec", "weak"];

pub struct File<'s> {
    pub name: &'s str,
    pub origin: Origin,
    text: &'s str,
    start: u32,
    lines: OnceCell<Lines>,
}

/// What finds a line and a column in logarithmic time, however long the line.
struct Lines {
    starts: Vec<u32>,
    continuation_bytes: Vec<u32>,
}

impl<'s> File<'s> {
    pub fn text(&self, span: Span) -> &'s str {
        &self.text[(span.start - self.start) as usize..(span.end - self.start) as usize]
    }

    /// Everything after a byte-order mark and a `#!` line.
    pub fn code(&self) -> Span {
        let mut rest = self.text.strip_prefix('\u{feff}').unwrap_or(self.text);
        if rest.starts_with("#!") && !rest.starts_with("#![") {
            rest = rest.trim_start_matches(|c| c != '\n');
        }
        let end = self.start + self.text.len() as u32;
        Span { start: end - rest.len() as u32, end }
    }

    /// The line and the column, in characters, both from 1.
    pub fn line_and_column(&self, position: u32) -> (u32, u32) {
        let offsets = |wanted: fn(u8) -> bool| self.text.bytes().zip(1..).filter(move |p| wanted(p.0)).map(|p| p.1);
        let lines = self.lines.get_or_init(|| Lines {
            starts: [0].into_iter().chain(offsets(|byte| byte == b'\n')).collect(),
            continuation_bytes: offsets(|byte| byte & 0xc0 == 0x80).collect(),
        });
        let offset = position - self.start;
        let line = lines.starts.partition_point(|&start| start <= offset);
        let characters = |end| end - lines.continuation_bytes.partition_point(|&after| after <= end) as u32;
        let mark = u32::from(line == 1 && offset > 0 && self.text.starts_with('\u{feff}'));
        (line as u32, characters(offset) - characters(lines.starts[line - 1]) + 1 - mark)
    }
}

pub struct Sources<'s> {
    pub files: Vec<File<'s>>,
}

impl<'s> Sources<'s> {
    /// The user's file, which must be within the size limit, and the prelude.
    pub fn new(name: &'s str, text: &'s str) -> Sources<'s> {
        let mut files = Vec::new();
        let mut start = 0;
        for &(name, text) in [(name, text)].iter().chain(PRELUDE) {
            let origin = if files.is_empty() { Origin::User } else { Origin::Prelude };
            files.push(File { name, origin, text, start, lines: OnceCell::new() });
            start += text.len() as u32 + 1;
        }
        Sources { files }
    }

    pub fn file(&self, span: Span) -> &File<'s> {
        &self.files[self.files.partition_point(|file| file.start <= span.start) - 1]
    }

    pub fn text(&self, span: Span) -> &'s str {
        self.file(span).text(span)
    }
}
