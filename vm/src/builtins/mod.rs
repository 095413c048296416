//! The functions that IR may declare and call: input, output, traps, and what is not worth writing in Sidle.
//!
//! They are written against [`Machine`], so they are the same under the JIT and under any other way of running IR.

mod files;
pub mod journal;
mod monitors;
mod output;
mod reader;
pub mod streams;
mod system;
mod text;

use sidle_ir::Type;

pub use monitors::{CallBack, Ending};
pub use reader::Listener;
pub use reader::Reader;
pub use system::System;

use crate::stop::Stop;
use journal::Question;

/// An argument or a result: an integer, the bits of a double, or whatever the machine uses for a reference.
pub type Word = u64;

/// A long string goes in and out of the heap in pieces of this size, between which other threads can collect.
pub const PIECE_BYTES: usize = 64 << 10;

/// What a built-in needs from whatever runs the program. `new_string`, `collect` and `blocking` are safepoints: after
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
    /// Calls a closure on a new thread.
    fn spawn(&mut self, closure: Word) -> Result<(), Stop>;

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

pub struct Builtin {
    pub name: &'static str,
    pub parameters: &'static [Type],
    pub result: Type,
    /// A null reference, and the result of a `void` function, are 0.
    pub run: fn(&mut dyn Machine, &[Word]) -> Result<Word, Stop>,
}

const INT: Type = Type::I64;
const FLOAT: Type = Type::F64;
const REF: Type = Type::REF;
const VOID: Type = Type::Void;

const fn builtin(
    name: &'static str,
    parameters: &'static [Type],
    result: Type,
    run: fn(&mut dyn Machine, &[Word]) -> Result<Word, Stop>,
) -> Builtin {
    Builtin { name, parameters, result, run }
}

pub const BUILTINS: [Builtin; 32] = [
    builtin("sidle_print", &[REF], VOID, |machine, words| output::print(machine, words[0], b"")),
    builtin("sidle_println", &[REF], VOID, |machine, words| output::print(machine, words[0], b"\n")),
    builtin("sidle_print_i64", &[INT], VOID, output::print_integer),
    builtin("sidle_eprint", &[REF], VOID, |machine, words| output::print_error(machine, words[0], b"").map(|_| 0)),
    builtin("sidle_eprintln", &[REF], VOID, |machine, words| output::print_error(machine, words[0], b"\n").map(|_| 0)),
    builtin("sidle_arg_count", &[], INT, |machine, _| Ok(machine.system().arguments.len() as Word)),
    builtin("sidle_arg", &[INT], REF, system::argument),
    builtin("sidle_read_line", &[], REF, reader::read_line),
    builtin("sidle_read_file", &[REF], REF, files::read_file),
    builtin("sidle_write_file", &[REF, REF], INT, files::write_file),
    builtin("sidle_clock_ns", &[], INT, system::clock_ns),
    builtin("sidle_exit", &[INT], VOID, |_, words| Err(Stop::Exit(words[0] as i64))),
    builtin("sidle_trap", &[REF], VOID, output::trap),
    builtin("sidle_trap_bounds", &[INT, INT], VOID, |_, words| Err(out_of_bounds(words[0], words[1]))),
    builtin("sidle_trap_slice", &[INT, INT, INT], VOID, |_, words| {
        let (from, to, length) = (words[0] as i64, words[1] as i64, words[2]);
        Err(Stop::Trap(format!("slice {from}..{to} is out of bounds for length {length}")))
    }),
    builtin("sidle_format_float", &[FLOAT, INT], REF, text::format_float),
    builtin("sidle_is_float", &[REF], INT, |machine, words| Ok(text::parse_float(machine, words[0])?.is_some().into())),
    builtin("sidle_parse_float", &[REF], FLOAT, |machine, words| {
        Ok(text::parse_float(machine, words[0])?.unwrap_or(f64::NAN).to_bits())
    }),
    builtin("sidle_compare_bytes", &[REF, REF], INT, text::compare_bytes),
    builtin("sidle_find_bytes", &[REF, REF, INT], INT, text::find_bytes),
    builtin("sidle_identity_hash", &[REF], INT, system::identity_hash),
    builtin("sidle_gc", &[], VOID, |machine, _| machine.collect().map(|()| 0)),
    builtin("sidle_gc_count", &[], INT, |machine, _| {
        machine.system().answer(Question::Collections, machine.collections())
    }),
    builtin("sidle_gc_live_bytes", &[], INT, |machine, _| {
        machine.system().answer(Question::LiveBytes, machine.live_bytes())
    }),
    builtin("sidle_weak_set", &[REF, REF], VOID, |machine, words| {
        let misused =
            || Stop::Trap("a weak reference needs an object whose first word is untraced and writable".into());
        machine.set_weak(words[0], words[1])?.then_some(0).ok_or_else(misused)
    }),
    builtin("sidle_weak_get", &[REF], REF, system::weak_target),
    builtin("sidle_spawn", &[REF], VOID, |machine, words| machine.spawn(words[0]).map(|()| 0)),
    builtin("sidle_new_key", &[], INT, monitors::new_key),
    builtin("sidle_lock", &[INT], VOID, monitors::lock),
    builtin("sidle_unlock", &[INT], VOID, monitors::unlock),
    builtin("sidle_wait", &[INT, INT], VOID, monitors::wait),
    builtin("sidle_wake", &[INT, INT], VOID, monitors::wake),
];

/// Whether this is a built-in that allocates or waits, so that no mark can make it a leaf.
pub fn may_collect(name: &str) -> bool {
    const LEAVES: &str = "arg_count clock_ns compare_bytes exit find_bytes gc_count gc_live_bytes identity_hash is_float \
                          new_key parse_float trap trap_bounds trap_slice unlock wake weak_get weak_set";
    let is_leaf = || LEAVES.split(' ').any(|leaf| name.strip_prefix("sidle_") == Some(leaf));
    BUILTINS.iter().any(|builtin| builtin.name == name) && !is_leaf()
}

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

fn out_of_bounds(index: Word, length: Word) -> Stop {
    Stop::Trap(format!("index {} is out of bounds for length {length}", index as i64))
}
