//! The functions that print: on standard output, on standard error, or into a string.

use sidle_vm::builtins::Stream;

use super::format::{Arguments, formatted};
use super::{Call, Outcome, Row, int};
use crate::interpreter::Word;

/// A `FILE` is only ever handed back to the library, so a number that is no address stands for it.
const OUTPUT: Word = Word::plain(1);
const ERRORS: Word = Word::plain(2);

/// The value of one of the library's globals.
pub fn standard_stream(name: &str) -> Option<Word> {
    [("stdout", OUTPUT), ("stderr", ERRORS)].into_iter().find_map(|(known, stream)| (known == name).then_some(stream))
}

pub const ROWS: &[Row] = &[
    ("putchar", 1, |call| call.print_character(OUTPUT)),
    ("putc fputc", 2, |call| call.print_character(call.arguments[1])),
    ("puts", 1, |call| call.string(0).and_then(|text| call.print(OUTPUT, &[&text[..], b"\n"].concat()))),
    ("fputs", 2, |call| call.string(0).and_then(|text| call.print(call.arguments[1], &text)).map(|_| int(1))),
    ("fwrite", 4, |call| {
        let (size, count) = (call.size(1)?, call.size(2)?);
        let bytes = call.machine.read_bytes(call.arguments[0], size.saturating_mul(count), None)?;
        call.print(call.arguments[3], &bytes).map(|_| Word::plain(if size == 0 { 0 } else { count }))
    }),
    ("fflush", 1, |call| {
        call.stream(if call.is_null(0) { OUTPUT } else { call.arguments[0] })?;
        call.host.system.flush().map(|()| int(0)).map_err(|stop| call.stop(stop))
    }),
    ("printf", 1, |call| call.format(0).and_then(|text| call.print(OUTPUT, &text))),
    ("vprintf", 2, |call| call.format_list(0).and_then(|text| call.print(OUTPUT, &text))),
    ("fprintf", 2, |call| call.format(1).and_then(|text| call.print(call.arguments[0], &text))),
    ("vfprintf", 3, |call| call.format_list(1).and_then(|text| call.print(call.arguments[0], &text))),
    ("sprintf", 2, |call| call.format(1).and_then(|text| call.print_within(u64::MAX, &text))),
    ("vsprintf", 3, |call| call.format_list(1).and_then(|text| call.print_within(u64::MAX, &text))),
    ("snprintf", 3, |call| {
        let (room, text) = (call.size(1)?, call.format(2)?);
        call.print_within(room, &text)
    }),
    ("vsnprintf", 4, |call| {
        let (room, text) = (call.size(1)?, call.format_list(2)?);
        call.print_within(room, &text)
    }),
];

impl Call<'_, '_, '_> {
    fn format(&mut self, position: usize) -> Outcome<Vec<u8>> {
        let format = self.string(position)?;
        formatted(self, &format, Arguments::From(position + 1))
    }

    fn format_list(&mut self, position: usize) -> Outcome<Vec<u8>> {
        let format = self.string(position)?;
        formatted(self, &format, Arguments::List(self.arguments[position + 1]))
    }

    fn stream(&self, stream: Word) -> Outcome<Stream> {
        match stream {
            OUTPUT => Ok(Stream::Output),
            ERRORS => Ok(Stream::Errors),
            _ => Err(self.unsupported("on a stream other than `stdout` and `stderr`")),
        }
    }

    /// Gives the number of bytes.
    fn print(&mut self, stream: Word, bytes: &[u8]) -> Outcome {
        self.host.system.print(self.stream(stream)?, bytes).map(|()| int(bytes.len())).map_err(|stop| self.stop(stop))
    }

    fn print_character(&mut self, stream: Word) -> Outcome {
        let byte = self.int(0)? as u8;
        self.print(stream, &[byte]).map(|_| int(byte))
    }

    fn print_within(&mut self, room: u64, text: &[u8]) -> Outcome {
        if let Some(most) = room.checked_sub(1) {
            self.write_string(self.arguments[0], &text[..text.len().min(most as usize)])?;
        }
        Ok(int(text.len()))
    }
}
