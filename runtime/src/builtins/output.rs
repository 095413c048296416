//! A program's standard output and standard error.
//!
//! Printing only appends to a buffer. Writing that out may wait for a reader, so it is a step of its own, in which the
//! thread counts as stopped.

use std::io::Write;

use parking_lot::Mutex;

use super::{Machine, Word, blocking};
use crate::stop::Stop;

const BUFFER_BYTES: usize = 64 << 10;

pub struct Output {
    pending: Mutex<Vec<u8>>,
    /// How much may be pending.
    pub(super) capacity: usize,
    streams: Mutex<Streams>,
}

struct Streams {
    output: Box<dyn Write + Send>,
    errors: Box<dyn Write + Send>,
    /// Changes places with what is pending, so that other threads can print while it is written.
    writing: Vec<u8>,
}

impl Output {
    pub fn new(output: Box<dyn Write + Send>, errors: Box<dyn Write + Send>) -> Output {
        let streams = Mutex::new(Streams { output, errors, writing: Vec::new() });
        Output { pending: Mutex::default(), capacity: BUFFER_BYTES, streams }
    }

    /// Writes what is pending and then `message`, so that the two streams stay in order where they meet.
    pub fn flush_before(&self, message: &[u8]) -> Result<(), Stop> {
        let Streams { output, errors, writing } = &mut *self.streams.lock();
        writing.clear();
        writing.shrink_to(2 * BUFFER_BYTES);
        std::mem::swap(writing, &mut self.pending.lock());
        output.write_all(writing).and_then(|()| output.flush()).map_err(Stop::Output)?;
        // A program's results are not lost because nobody reads its messages.
        _ = errors.write_all(message);
        Ok(())
    }

    pub fn is_pending(&self) -> bool {
        !self.pending.lock().is_empty()
    }

    /// Returns whether it is time to flush.
    fn append(&self, text: &[u8], end: &[u8]) -> bool {
        let mut pending = self.pending.lock();
        pending.extend_from_slice(text);
        pending.extend_from_slice(end);
        pending.len() > self.capacity
    }
}

fn flush_if(machine: &mut dyn Machine, is_due: bool) -> Result<Word, Stop> {
    if is_due { blocking(machine, |system| system.flush()).map(|()| 0) } else { Ok(0) }
}

pub fn print(machine: &mut dyn Machine, string: Word, end: &[u8]) -> Result<Word, Stop> {
    let is_due = machine.system().output.append(machine.bytes(string)?, end);
    flush_if(machine, is_due)
}

pub fn print_integer(machine: &mut dyn Machine, words: &[Word]) -> Result<Word, Stop> {
    let is_due = machine.system().output.append((words[0] as i64).to_string().as_bytes(), b"\n");
    flush_if(machine, is_due)
}

pub fn print_error(machine: &mut dyn Machine, words: &[Word]) -> Result<Word, Stop> {
    let message = machine.bytes(words[0])?.to_vec();
    blocking(machine, |system| system.output.flush_before(&message)).map(|()| 0)
}
