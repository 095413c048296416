//! The functions of [`sidle_abi::builtins`]: input, output, traps, and what is not worth writing in Sidle.
//!
//! They are written against [`Machine`], so they are the same under the JIT and under any other way of running IR.

mod files;
mod heap;
mod host_input;
pub mod journal;
mod monitors;
mod output;
mod reader;
pub mod streams;
mod system;
mod text;

pub use heap::Holder;
pub use host_input::HostInput;
pub use monitors::{CallBack, Ending};
pub use output::Stream;
pub use reader::Listener;
pub use reader::Reader;
pub use system::System;

use crate::stop::Stop;

/// An argument or a result: an integer, the bits of a double, or whatever the machine uses for a reference.
pub type Word = u64;

/// A long string goes in and out of the heap in pieces of this size, between which other threads can collect.
pub const PIECE_BYTES: usize = 64 << 10;

/// What a built-in needs from whatever runs the program. `new_string`, `new_pinned`, `collect` and `blocking` are safepoints: after
/// one, the arguments that were references mean nothing.
pub trait Machine {
    fn system(&self) -> &System;
    fn bytes(&self, string: Word) -> Result<&[u8], Stop>;
    fn new_string(&mut self, bytes: &[u8]) -> Result<Word, Stop>;
    fn identity_hash(&mut self, reference: Word) -> Result<u64, Stop>;
    fn collect(&mut self) -> Result<(), Stop>;
    fn collections(&self) -> u64;
    fn live_bytes(&self) -> u64;
    fn heap_limit(&self) -> usize;
    /// Returns false if `holder` is no object that starts with an untraced, writable word.
    fn set_weak(&mut self, holder: Word, target: Word) -> Result<bool, Stop>;
    fn get_weak(&mut self, holder: Word) -> Result<Word, Stop>;
    /// Makes a root, and gives its number in a [`HandleMap`](crate::HandleMap) of the holder's.
    fn new_handle(&mut self, holder: Holder, reference: Word) -> Result<Word, Stop>;
    fn handle(&mut self, holder: Holder, handle: Word) -> Option<Word>;
    /// Gives what the handle held.
    fn free_handle(&mut self, holder: Holder, handle: Word) -> Option<Word>;
    fn new_pinned(&mut self, length: Word) -> Result<Word, Stop>;
    /// `None` for an immediate, and for an object that may move.
    fn pinned_address(&mut self, reference: Word) -> Result<Option<Word>, Stop>;
    /// Has `key` queued once `target` has been collected.
    fn finalize(&mut self, target: Word, key: Word) -> Result<(), Stop>;
    fn next_finalized(&mut self) -> Option<Word>;
    fn is_traced(&mut self, object: Word, offset: Word) -> Result<bool, Stop>;
    /// Calls a closure on a new thread.
    fn spawn(&mut self, closure: Word) -> Result<(), Stop>;

    /// For a machine in which a write can tear a root.
    fn vacate(&mut self, _start: Word, _bytes: Word) -> Result<(), Stop> {
        Ok(())
    }

    /// The call from a host function that this thread is in, if any.
    fn call_back(&self) -> CallBack {
        CallBack::default()
    }

    /// Lets a collection run if another thread is waiting for one, and updates `references`.
    fn give_way(&mut self, _references: &mut [Word]) -> Result<(), Stop> {
        Ok(())
    }

    /// Runs work that may wait a long time, and does not touch the heap.
    fn blocking(&mut self, work: &mut dyn FnMut(&System)) {
        work(self.system());
    }

    /// Like `blocking`, but keeps an object alive, and gives its reference afterwards.
    fn blocking_with(&mut self, reference: Word, work: &mut dyn FnMut(&System)) -> Word {
        self.blocking(work);
        reference
    }

    /// Like `new_string`, for bytes that may be very many.
    fn string_from(&mut self, bytes: Vec<u8>) -> Result<Word, Stop> {
        self.new_string(&bytes)
    }
}

/// The built-ins, each under the name of its row.
pub(crate) mod functions {
    pub use super::{files::*, heap::*, monitors::*, output::*, reader::*, system::*, text::*};
}

/// The type that stands for each [`Kind`](sidle_abi::builtins::Kind) of argument or result. A null reference is 0.
pub(crate) mod kinds {
    pub use super::{Word as Int, Word as Ptr, Word as Ref};
    pub type Float = f64;
    pub type Void = ();
}

macro_rules! on_words {
    ($($effect:ident $name:ident($($parameter:ident: $kind:ident),*) -> $result:ident, $meaning:literal;)*) => {
        &[$(|machine, words| {
            let &[$($parameter),*] = words else { panic!("a word for each parameter") };
            functions::$name(machine, $(on_words!(@from $kind $parameter)),*).map(on_words!(@to $result))
        }),*]
    };
    (@from Float $word:ident) => { f64::from_bits($word) };
    (@from $kind:ident $word:ident) => { $word };
    (@to Float) => { f64::to_bits };
    (@to Void) => { |()| 0 };
    (@to $kind:ident) => { |word| word };
}

pub type OnWords = fn(&mut dyn Machine, &[Word]) -> Result<Word, Stop>;

/// For each row of the table, its function as an interpreter calls it.
pub const ON_WORDS: &[OnWords] = sidle_abi::with_builtins!(on_words);

fn blocking<T>(machine: &mut dyn Machine, work: impl FnOnce(&System) -> T) -> T {
    let (mut work, mut result) = (Some(work), None);
    machine.blocking(&mut |system| result = work.take().map(|work| work(system)));
    result.expect("the machine ran the work once")
}

/// Shows `write` each piece of a string, at least one, and whether it is the last. It may block. Returns false as soon as
/// `write` does.
fn in_pieces(
    machine: &mut dyn Machine,
    mut string: Word,
    mut write: impl FnMut(&System, &[u8], bool) -> Result<bool, Stop>,
) -> Result<bool, Stop> {
    let (mut piece, mut done, mut goes_on) = (Vec::new(), 0, Ok(true));
    loop {
        let rest = &machine.bytes(string)?[done..];
        let is_last = rest.len() <= PIECE_BYTES;
        rest[..rest.len().min(PIECE_BYTES)].clone_into(&mut piece);
        done += piece.len();
        string = machine.blocking_with(string, &mut |system| goes_on = write(system, &piece, is_last));
        if is_last || !matches!(goes_on, Ok(true)) {
            return goes_on;
        }
    }
}
