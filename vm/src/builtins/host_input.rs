//! Standard input that an embedder supplies.
//!
//! Nothing can make a read return early, so each is left to a thread of its own. The program can then give up waiting,
//! and what comes later is there for its next call.

use std::io::{self, BufRead, BufReader, Read};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, mpsc};
use std::thread;

use parking_lot::{Condvar, Mutex};

use super::reader::{Access, Until};
use super::{PIECE_BYTES, System};
use crate::stop::Stop;

type Stream = BufReader<Box<dyn Read + Send>>;

/// Clones read the same stream, and each takes no more than its program asks for.
#[derive(Clone)]
pub struct HostInput(Arc<(Mutex<State>, Condvar)>);

struct State {
    /// `None` while a thread is filling its buffer.
    stream: Option<Stream>,
    /// What the last read gave instead of bytes: the end, or an error.
    outcome: Option<io::Result<()>>,
}

impl HostInput {
    pub fn new(stream: impl Read + Send + 'static) -> HostInput {
        let stream = Some(BufReader::with_capacity(PIECE_BYTES, Box::new(stream) as _));
        HostInput(Arc::new((Mutex::new(State { stream, outcome: None }), Condvar::new())))
    }

    /// Waits for more, and returns how much it added to `buffer`. That is nothing at the end.
    pub(super) fn fill(&self, buffer: &mut Vec<u8>, until: Until, system: &System) -> Access<usize> {
        let (mut state, filled) = (self.0.0.lock(), &self.0.1);
        loop {
            if let Some(outcome) = state.outcome.take() {
                return Ok(outcome.map(|()| 0));
            }
            if let Some(stream) = &mut state.stream {
                if let count @ 1.. = until.copy(stream.buffer(), buffer) {
                    stream.consume(count);
                    return Ok(Ok(count));
                }
                // The stream is handed over only once there is a thread, or failing to start one would lose it.
                let (input, (sender, receiver)) = (self.clone(), mpsc::channel());
                let read = move || receiver.recv().map(|stream| input.read(stream));
                thread::Builder::new().spawn(read).map_err(Stop::cannot_start_thread)?;
                state.stream.take().into_iter().for_each(|stream| _ = sender.send(stream));
            }
            system.wait_until(|patience| {
                filled.wait_for(&mut state, patience);
                state.stream.is_some()
            })?;
        }
    }

    fn read(&self, mut stream: Stream) {
        let read = panic::catch_unwind(AssertUnwindSafe(|| stream.fill_buf().map(drop)));
        let read = read.unwrap_or_else(|_| Err(io::Error::other("the host's reader panicked")));
        *self.0.0.lock() = State { outcome: stream.buffer().is_empty().then_some(read), stream: Some(stream) };
        self.0.1.notify_all();
    }
}
