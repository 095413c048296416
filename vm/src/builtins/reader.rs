//! Reads lines and whole streams into strings.
//!
//! A thread takes nothing from a stream until there is something to take. So it can give up when the program ends, and
//! what comes later is left for the next reader.

use std::fs::File;
use std::io::{self, BufRead, Read, Seek};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError};
use std::time::Duration;
use std::{mem, thread};

use libc::POLLIN;
use parking_lot::Mutex;
use sidle_abi::MAX_LENGTH;

use super::streams::{Blocking, is_ready, must_retry};
use super::{HostInput, Machine, PIECE_BYTES, System, Word, blocking};
use crate::stop::Stop;

pub type Listener = Box<dyn FnMut(&[u8]) + Send>;

pub struct Reader {
    source: Source,
    /// From `start` on, what has been taken from the source and not yet given to the program.
    buffer: Vec<u8>,
    start: usize,
}

enum Source {
    Empty,
    /// The listener is shown all that is read.
    File(File, Option<Listener>),
    Shared(SharedInput),
    Host(HostInput),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    LineEnd,
    End,
}

impl Until {
    /// Adds to `buffer` as much of `at_hand` as is asked for, and returns how much that is.
    pub(super) fn copy(self, at_hand: &[u8], buffer: &mut Vec<u8>) -> usize {
        let line_end = memchr::memchr(b'\n', at_hand).filter(|_| self == Until::LineEnd);
        let count = line_end.map_or(at_hand.len(), |end| end + 1);
        buffer.extend_from_slice(&at_hand[..count]);
        count
    }
}

/// The outer error ends the program, and the inner one is the stream's.
pub type Access<T> = Result<io::Result<T>, Stop>;

impl Reader {
    pub fn empty() -> Reader {
        Reader::new(Source::Empty)
    }

    pub fn of_file(file: File, listener: Option<Listener>) -> Reader {
        Reader::new(Source::File(file, listener))
    }

    /// Standard input, which others in the process read too. It takes no more than the program asks for.
    pub fn shared() -> Reader {
        Reader::new(Source::Shared(SharedInput { watcher: None }))
    }

    pub fn of_host(input: HostInput) -> Reader {
        Reader::new(Source::Host(input))
    }

    fn new(source: Source) -> Reader {
        Reader { source, buffer: Vec::new(), start: 0 }
    }

    fn unread(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    fn line_at_hand(&mut self) -> Option<Vec<u8>> {
        let unread = self.unread();
        let end = memchr::memchr(b'\n', &unread[..unread.len().min(PIECE_BYTES)])?;
        Some(self.take(end + 1))
    }

    /// Gives `None`, and keeps what it has read, if that would be more than `most` bytes.
    fn next(&mut self, until: Until, most: usize, system: &System) -> Access<Option<Vec<u8>>> {
        let mut searched = 0;
        loop {
            let unread = self.unread();
            if until == Until::LineEnd
                && let Some(end) = memchr::memchr(b'\n', &unread[searched..])
            {
                return Ok(Ok(Some(self.take(searched + end + 1))));
            }
            searched = unread.len();
            if searched > most {
                return Ok(Ok(None));
            }
            match self.fill(until, system)? {
                Ok(0) => return Ok(Ok(Some(self.take(searched)))),
                Err(error) if !must_retry(&error) => return Ok(Err(error)),
                _ => {}
            }
        }
    }

    /// Something long is not copied.
    fn take(&mut self, length: usize) -> Vec<u8> {
        if self.start == 0 && length > PIECE_BYTES {
            let rest = self.buffer.split_off(length);
            return mem::replace(&mut self.buffer, rest);
        }
        self.start += length;
        self.buffer[self.start - length..self.start].to_vec()
    }

    /// Waits for more, and returns how much came. That is nothing at the end.
    fn fill(&mut self, until: Until, system: &System) -> Access<usize> {
        self.buffer.drain(..mem::take(&mut self.start));
        let (known, buffer) = (self.buffer.len(), &mut self.buffer);
        if buffer.capacity() - known < PIECE_BYTES {
            // Doubling would take twice the heap limit from a limited address space.
            buffer.reserve_exact(PIECE_BYTES.max(known / 8));
        }
        match &mut self.source {
            Source::Empty => Ok(Ok(0)),
            Source::File(file, listener) => {
                system.wait_until(|patience| is_ready(&*file, POLLIN, Some(patience)))?;
                buffer.resize(known + PIECE_BYTES, 0);
                let count = file.read(&mut buffer[known..]);
                buffer.truncate(known + count.as_ref().unwrap_or(&0));
                listener.iter_mut().for_each(|listener| listener(&buffer[known..]));
                Ok(count)
            }
            Source::Shared(input) => input.fill(buffer, until, system),
            Source::Host(input) => input.fill(buffer, until, system),
        }
    }
}

/// The next process to read the same file starts where the program stopped.
impl Drop for Reader {
    fn drop(&mut self) {
        let ahead = self.unread().len() as i64;
        if let (Source::File(file, _), 1..) = (&mut self.source, ahead) {
            // A pipe cannot go back.
            _ = file.seek_relative(-ahead);
        }
    }
}

/// [`io::stdin`], whose buffer `poll` cannot see. So a further thread waits for that buffer to fill, and leaves it full.
struct SharedInput {
    /// Will tell whether there is more input. A watcher outlives the call that started it, and serves the next.
    watcher: Option<Receiver<io::Result<bool>>>,
}

impl SharedInput {
    fn fill(&mut self, buffer: &mut Vec<u8>, until: Until, system: &System) -> Access<usize> {
        // Another reader may have taken what an earlier watcher saw.
        self.watcher.take_if(|watcher| !matches!(watcher.try_recv(), Err(TryRecvError::Empty)));
        let may_end_meanwhile = system.monitors.has_other_threads()? || system.may_be_interrupted.load(Relaxed);
        if may_end_meanwhile && !is_ready(io::stdin(), POLLIN, Some(Duration::ZERO)) {
            match self.watch(system)? {
                Ok(true) => {}
                ended => return Ok(ended.map(|_| 0)),
            }
        }
        // Nothing can be put back, so the start of a line stays where the host can read it until more has come.
        let is_unfinished = |at_hand: &[u8]| !at_hand.is_empty() && (until == Until::End || !at_hand.contains(&b'\n'));
        if may_end_meanwhile {
            let peeked = Blocking(io::stdin().lock())
                .retry(POLLIN, |input| input.fill_buf().map(|at_hand| (at_hand.is_empty(), is_unfinished(at_hand))));
            match peeked {
                Ok((true, _)) => return Ok(Ok(0)),
                Ok((_, true)) => system.wait_until(|patience| is_ready(io::stdin(), POLLIN, Some(patience)))?,
                Ok(_) => {}
                Err(error) => return Ok(Err(error)),
            }
        }
        Ok(Blocking(io::stdin().lock()).retry(POLLIN, |input| {
            let count = until.copy(input.fill_buf()?, buffer);
            input.consume(count);
            Ok(count)
        }))
    }

    fn watch(&mut self, system: &System) -> Access<bool> {
        let watcher = match self.watcher.take() {
            Some(watcher) => watcher,
            None => {
                let (sender, watcher) = mpsc::channel();
                let watch = move || {
                    // It answers under the lock, or a later wait could hear of input that has been taken since.
                    let mut input = Blocking(io::stdin().lock());
                    sender.send(input.retry(POLLIN, |input| Ok(!input.fill_buf()?.is_empty())))
                };
                thread::Builder::new().spawn(watch).map_err(Stop::cannot_start_thread)?;
                watcher
            }
        };
        let (watcher, mut answer) = (self.watcher.insert(watcher), Err(RecvTimeoutError::Timeout));
        system.wait_until(|patience| {
            answer = watcher.recv_timeout(patience);
            !matches!(answer, Err(RecvTimeoutError::Timeout))
        })?;
        self.watcher = None;
        Ok(answer.expect("a watcher answers"))
    }
}

/// The most bytes in a string, if nothing else were alive.
pub fn longest_string(machine: &dyn Machine) -> usize {
    machine.heap_limit().min(MAX_LENGTH)
}

pub fn too_long(what: &str, most: usize) -> Stop {
    Stop::Trap(format!("out of memory: {what} is longer than the {most} bytes that the heap has room for"))
}

/// Reads from `own`, or else from standard input, but no more than the heap could hold.
pub fn gather(machine: &mut dyn Machine, own: Option<&Mutex<Reader>>, until: Until, what: &str) -> Access<Vec<u8>> {
    let next = |machine: &mut dyn Machine, most| {
        blocking(machine, |system| {
            // A prompt is shown before its answer is awaited.
            own.map_or_else(|| system.flush_pending(), |_| Ok(()))?;
            own.unwrap_or(&system.input).lock().next(until, most, system)
        })
    };
    let modest = MAX_LENGTH.min(machine.heap_limit() / 4);
    if let Some(read) = next(machine, modest)?.transpose() {
        return Ok(read);
    }
    // This much beside a full heap would be well above the limit.
    machine.collect()?;
    let room = machine.heap_limit().saturating_sub(machine.live_bytes() as usize).min(MAX_LENGTH);
    next(machine, room)?.transpose().ok_or_else(|| too_long(what, room))
}

pub fn read_line(machine: &mut dyn Machine) -> Result<Word, Stop> {
    let at_hand = machine.system().input.try_lock().and_then(|mut input| input.line_at_hand());
    let mut line = match at_hand {
        Some(line) => line,
        None => gather(machine, None, Until::LineEnd, "a line of input")?
            .map_err(|error| Stop::Trap(format!("cannot read standard input: {error}")))?,
    };
    if line.is_empty() {
        return Ok(0);
    }
    if line.pop_if(|last| *last == b'\n').is_some() {
        line.pop_if(|last| *last == b'\r');
    }
    machine.string_from(line)
}
