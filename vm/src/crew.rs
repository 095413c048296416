//! The threads of one call into a program, and how that call ends.
//!
//! It ends when the first thread returns, or when any thread exits or traps. The others are then interrupted: one that
//! runs unwinds at its next safepoint, and one that waits is woken to do the same.

use std::io;
use std::sync::Arc;
use std::thread::{self, Scope};

use parking_lot::Mutex;
use sidle_gc::Mutator;
use sidle_jit::ThreadLocals;

use super::host_calls::Work;
use super::stack::{self, Stack};
use super::thread::Thread;
use super::{Runtime, Stopped};
use crate::backtrace::Backtrace;
use crate::builtins::{Ending, Word};
use crate::stop::Stop;

/// The runtime and the collector run on the native stack, where an overflow cannot be caught.
const NATIVE_RESERVE: usize = 96 << 10;

pub type CallResult = Result<Vec<Word>, Stopped>;

/// Each thread's number and how it ended the call, first come first.
type Endings = Mutex<Vec<(usize, CallResult)>>;

#[derive(Clone, Copy)]
pub struct Crew<'scope, 'env> {
    pub runtime: &'env Runtime,
    scope: &'scope Scope<'scope, 'env>,
    endings: &'env Endings,
}

/// What the first thread keeps from one call to the next, which makes a call cheap.
pub struct Seat {
    /// It counts as running between calls, when no other thread is there to wait for it.
    mutator: Option<Mutator>,
    stack: Stack,
    thread_locals: Option<Arc<ThreadLocals>>,
    /// Whether a collection has found the heap broken.
    is_broken: bool,
}

impl Seat {
    pub fn new(runtime: &Runtime) -> io::Result<Seat> {
        let (stack, thread_locals) =
            (Stack::for_first_thread(runtime.stack_bytes)?, runtime.roots.new_thread_locals()?);
        Ok(Seat { mutator: None, stack, thread_locals, is_broken: false })
    }
}

/// Runs `first` on this thread, and returns once every thread is gone.
pub fn run(runtime: &Runtime, seat: &mut Seat, first: &mut Work<'_>) -> CallResult {
    if seat.is_broken {
        return Err(Stop::Fault("an earlier fault has left the runtime unusable".into()).into());
    }
    if stack::native_bytes_left() < NATIVE_RESERVE {
        return Err(Stop::Trap("stack overflow: too little of the native stack is left for a call".into()).into());
    }
    let endings = Endings::default();
    thread::scope(|scope| {
        let (crew, stack) = (Crew { runtime, scope, endings: &endings }, seat.stack.addresses());
        let mut thread = match seat.mutator.take() {
            Some(mutator) => Thread::new(crew, mutator, stack),
            None => Thread::attach(crew, stack),
        };
        thread.use_thread_locals(seat.thread_locals.as_deref());
        let result = first(&mut thread);
        let has_returned = result.is_ok();
        let is_alone = !crew.end(0, result);
        if is_alone && has_returned {
            seat.mutator = Some(thread.mutator);
        }
    });
    runtime.heap.resume();
    let result = verdict(endings.into_inner(), runtime.system.monitors.reset());
    if result.is_err() {
        seat.stack.release();
        seat.is_broken = runtime.heap.is_broken();
    }
    result
}

/// The first ending, except that a deadlock shows where every thread was.
fn verdict(mut endings: Vec<(usize, CallResult)>, ending: Option<Ending>) -> CallResult {
    let (number, first) = endings.remove(0);
    let Stopped { stop, backtrace } = match first {
        Err(stopped) if !endings.is_empty() && (number > 0 || ending == Some(Ending::Deadlock)) => stopped,
        result => return result,
    };
    let others = endings.into_iter().filter(|_| ending == Some(Ending::Deadlock));
    let others = others.filter_map(|(number, result)| Some((number, result.err()?.backtrace)));
    Err(Stopped { stop, backtrace: Backtrace::of_threads(others.chain([(number, backtrace)]).collect()) })
}

impl<'scope, 'env> Crew<'scope, 'env> {
    /// Starts a thread that calls the function at `entry` with `argument`, which may be a reference.
    pub fn spawn(self, parent: &Thread<'scope, 'env>, entry: usize, argument: Word) -> Result<(), Stop> {
        let monitors = &self.runtime.system.monitors;
        let (stack, most_threads) =
            Stack::for_further_thread(self.runtime.stack_bytes).map_err(Stop::cannot_start_thread)?;
        let function = self.runtime.code().function_starting_at(entry).filter(|&function| self.takes_closure(function));
        let function =
            function.ok_or_else(|| Stop::Trap("a thread must start at a function of one reference".into()))?;
        let thread_locals = self.runtime.roots.new_thread_locals().map_err(Stop::cannot_start_thread)?;
        let number = monitors.thread_starts(most_threads)?;
        let mut child = parent.fork(stack.addresses());
        child.use_thread_locals(thread_locals.as_deref());
        let started = thread::Builder::new().spawn_scoped(self.scope, move || {
            if let result @ Err(_) = child.call(function, &[argument]) {
                self.end(number, result);
            }
            drop((child, stack, thread_locals));
            monitors.thread_ends();
        });
        started.map(drop).inspect_err(|_| monitors.thread_ends()).map_err(Stop::cannot_start_thread)
    }

    fn takes_closure(self, function: sidle_ir::Symbol) -> bool {
        self.runtime.code().context().signature(function).is_some_and(|it| it.parameters == [sidle_ir::Type::REF])
    }

    /// Returns whether other threads are still alive.
    fn end(self, number: usize, result: CallResult) -> bool {
        self.endings.lock().push((number, result));
        let has_others = self.runtime.system.monitors.end();
        if has_others {
            self.runtime.heap.interrupt();
        }
        has_others
    }
}
