//! A program's standard output and standard error.
//!
//! Printing only appends to a buffer. Writing that out may wait for a reader, so it is a step of its own, in which the
//! thread counts as stopped.
//!
//! A program that uses C takes that step at once, and only as far as the buffer of C's `stdout`.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use super::{Machine, PIECE_BYTES, Word, blocking, in_pieces};
use crate::c::stdio;
use crate::stop::Stop;

const BUFFER_BYTES: usize = 64 << 10;

/// So many writes take about as long as starting a [guard](super::System::guarded_by).
const UNGUARDED_PRINTS: usize = 16;

/// The rest of a trap's message is only counted.
const MAX_MESSAGE_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub enum Stream {
    Output,
    Errors,
}

impl Stream {
    pub fn name(self) -> &'static str {
        match self {
            Stream::Output => "standard output",
            Stream::Errors => "standard error",
        }
    }

    fn failed(self) -> impl FnOnce(io::Error) -> Stop {
        move |error| Stop::Output(self, error)
    }
}

pub struct Output {
    pending: Mutex<Vec<u8>>,
    /// Changes under the lock of `pending`, and spares each call into the program that lock.
    is_pending: AtomicBool,
    /// How much may be pending.
    pub(super) capacity: usize,
    /// Is called before anything is left pending, which the first few prints are then not.
    pub(super) guard: Option<fn()>,
    unguarded_prints: AtomicUsize,
    /// It goes where C's `stdout` does.
    pub(super) is_standard: bool,
    uses_c: AtomicBool,
    streams: Arc<Mutex<Streams>>,
}

struct Streams {
    output: Box<dyn Write + Send>,
    errors: Box<dyn Write + Send>,
    /// Changes places with what is pending, so that other threads can print while it is written.
    writing: Vec<u8>,
    bytes_printed: u64,
    goes_through_c: bool,
}

impl Streams {
    fn print(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.bytes_printed += bytes.len() as u64;
        if self.goes_through_c {
            return stdio::write(bytes);
        }
        self.output.write_all(bytes).and_then(|()| self.output.flush())
    }
}

impl Output {
    pub fn new(output: Box<dyn Write + Send>, errors: Box<dyn Write + Send>) -> Output {
        let streams = Arc::new(Mutex::new(Streams {
            output,
            errors,
            writing: Vec::new(),
            bytes_printed: 0,
            goes_through_c: false,
        }));
        Output {
            pending: Mutex::default(),
            is_pending: false.into(),
            capacity: BUFFER_BYTES,
            guard: None,
            unguarded_prints: 0.into(),
            is_standard: false,
            uses_c: false.into(),
            streams,
        }
    }

    pub fn set_guard(&mut self, guard: fn()) {
        (self.guard, self.unguarded_prints) = (Some(guard), UNGUARDED_PRINTS.into());
    }

    pub fn share_with_c(&self) -> bool {
        self.streams.lock().goes_through_c = self.is_standard;
        !self.uses_c.swap(true, Relaxed)
    }

    pub fn flush(&self) -> Result<(), Stop> {
        self.flush_to(&mut self.streams.lock())
    }

    fn flush_to(&self, streams: &mut Streams) -> Result<(), Stop> {
        self.pass_on(streams)?;
        if self.uses_c.load(Relaxed) { stdio::flush().map_err(Stream::Output.failed()) } else { Ok(()) }
    }

    /// Makes room in the buffer, or writes it out if nothing may be pending.
    fn make_room(&self) -> Result<(), Stop> {
        if self.capacity == 0 {
            return self.flush();
        }
        let streams = &mut self.streams.lock();
        if let (Some(guard), left @ 1..) = (self.guard, self.unguarded_prints.load(Relaxed)) {
            if left == 1 {
                guard();
            }
            self.unguarded_prints.store(left - 1, Relaxed);
        }
        self.pass_on(streams)
    }

    fn pass_on(&self, streams: &mut Streams) -> Result<(), Stop> {
        let mut writing = std::mem::take(&mut streams.writing);
        let mut pending = self.pending.lock();
        std::mem::swap(&mut writing, &mut pending);
        self.is_pending.store(false, Relaxed);
        drop(pending);
        let written = streams.print(&writing);
        writing.clear();
        writing.shrink_to(2 * BUFFER_BYTES);
        streams.writing = writing;
        written.map_err(Stream::Output.failed())
    }

    pub fn print(&self, stream: Stream, bytes: &[u8]) -> Result<(), Stop> {
        match stream {
            Stream::Output if self.append(bytes, b"") => self.make_room(),
            Stream::Output => Ok(()),
            Stream::Errors => self.flush().and_then(|()| {
                let errors = &mut self.streams.lock().errors;
                errors.write_all(bytes).map(|()| _ = errors.flush()).map_err(stream.failed())
            }),
        }
    }

    #[inline]
    pub fn is_pending(&self) -> bool {
        self.is_pending.load(Relaxed) || (self.uses_c.load(Relaxed) && stdio::is_pending())
    }

    pub fn bytes_printed(&self) -> u64 {
        self.streams.lock().bytes_printed + self.pending.lock().len() as u64
    }

    /// Returns whether it is time to flush.
    fn append(&self, text: &[u8], end: &[u8]) -> bool {
        let mut pending = self.pending.lock();
        pending.extend_from_slice(text);
        pending.extend_from_slice(end);
        self.is_pending.store(true, Relaxed);
        pending.len() > self.capacity
            || self.unguarded_prints.load(Relaxed) > 0
            || (self.is_standard && self.uses_c.load(Relaxed))
    }
}

fn flush_if(machine: &mut dyn Machine, is_due: bool) -> Result<(), Stop> {
    if is_due { blocking(machine, |system| system.output.make_room()) } else { Ok(()) }
}

pub fn print(machine: &mut dyn Machine, string: Word) -> Result<(), Stop> {
    print_buffered(machine, string, b"")
}

pub fn println(machine: &mut dyn Machine, string: Word) -> Result<(), Stop> {
    print_buffered(machine, string, b"\n")
}

pub fn eprint(machine: &mut dyn Machine, string: Word) -> Result<(), Stop> {
    print_error(machine, string, b"").map(drop)
}

pub fn eprintln(machine: &mut dyn Machine, string: Word) -> Result<(), Stop> {
    print_error(machine, string, b"\n").map(drop)
}

fn print_buffered(machine: &mut dyn Machine, string: Word, end: &[u8]) -> Result<(), Stop> {
    let text = machine.bytes(string)?;
    if text.len() > PIECE_BYTES {
        return print_at_once(machine, string, end);
    }
    let is_due = machine.system().output.append(text, end);
    flush_if(machine, is_due)
}

pub fn print_i64(machine: &mut dyn Machine, number: Word) -> Result<(), Stop> {
    let is_due = machine.system().output.append((number as i64).to_string().as_bytes(), b"\n");
    flush_if(machine, is_due)
}

pub fn print_at_once(machine: &mut dyn Machine, string: Word, end: &[u8]) -> Result<(), Stop> {
    write_through(machine, Stream::Output, string, |streams, piece, is_last| {
        streams.print(piece).and_then(|()| streams.print(if is_last { end } else { b"" }))
    })
}

/// Gives whether all of it was written.
pub fn print_error(machine: &mut dyn Machine, string: Word, end: &[u8]) -> Result<Word, Stop> {
    if let Some(mut journal) = machine.system().journal() {
        journal.begin_write(Path::new(Stream::Errors.name()), machine.bytes(string)?)?;
    }
    let mut is_written = true;
    write_through(machine, Stream::Errors, string, |streams, piece, is_last| {
        // One write keeps a line whole among those of other processes too.
        streams.errors.write_all(&[piece, if is_last { end } else { b"" }].concat())?;
        is_written &= streams.errors.flush().is_ok();
        Ok(())
    })?;
    Ok(is_written.into())
}

/// Writes what is pending and then a string, so that the two streams stay in order where they meet. Nothing of another
/// thread's comes between its pieces.
fn write_through(
    machine: &mut dyn Machine,
    stream: Stream,
    string: Word,
    mut write: impl FnMut(&mut Streams, &[u8], bool) -> io::Result<()>,
) -> Result<(), Stop> {
    let streams = Arc::clone(&machine.system().output.streams);
    let mut kept = None;
    in_pieces(machine, string, |system, piece, is_last| {
        let is_first = kept.is_none();
        let mut held = kept.take().unwrap_or_else(|| streams.lock());
        if is_first {
            system.output.flush_to(&mut held)?;
        }
        write(&mut held, piece, is_last).map_err(stream.failed())?;
        kept = Some(held).filter(|_| !is_last);
        Ok(true)
    })?;
    Ok(())
}

pub fn trap(machine: &mut dyn Machine, message: Word) -> Result<(), Stop> {
    let message = machine.bytes(message)?;
    let (shown, rest) = message.split_at(message.len().min(MAX_MESSAGE_BYTES));
    let rest = if rest.is_empty() { String::new() } else { format!("... and {} more bytes", rest.len()) };
    Err(Stop::Trap(String::from_utf8_lossy(shown).into_owned() + &rest))
}
