//! The threads of one call into a program, and how that call ends.
//!
//! It ends when the main thread returns, or when any thread exits or traps. The others are then interrupted: one that
//! runs unwinds at its next safepoint, one that waits is woken to do the same, and one in C is evicted.

use std::{io, mem, thread};

use crossbeam::sync::WaitGroup;
use parking_lot::Mutex;

use crate::builtins::{Ending, Word};
use crate::stop::Stopped;
use crate::{Runtime, backtrace};

pub type CallResult = Result<Vec<Word>, Stopped>;

/// The call waits until this is dropped.
pub type Ticket = WaitGroup;

#[derive(Clone, Copy)]
pub struct ThreadGroup<'scope, 'env> {
    pub runtime: &'env Runtime,
    members: &'scope Members,
}

/// It costs nothing in a call that starts no thread.
#[derive(Default)]
struct Members {
    /// Each thread's number and how it ended the call, first come first.
    endings: Mutex<Vec<(usize, CallResult)>>,
    started: Mutex<Option<WaitGroup>>,
}

/// Runs the first thread, and returns once every thread is gone. `main` either [ends](ThreadGroup::end) the call, or returns
/// true: it has started no thread, and has no words to give.
#[inline]
pub fn run(runtime: &Runtime, main: impl FnOnce(ThreadGroup<'_, '_>) -> bool) -> CallResult {
    let mut members = Members::default();
    runtime.interrupts.call_starts();
    let waiting = WaitOnPanic(runtime, &members);
    let is_done = main(ThreadGroup { runtime, members: &members });
    mem::forget(waiting);
    if !is_done {
        members.wait(runtime);
    }
    if runtime.interrupts.call_ends() || !is_done {
        runtime.heap.resume();
        let ending = runtime.system.monitors.reset();
        if !is_done {
            return result_of(mem::take(members.endings.get_mut()), ending);
        }
    }
    Ok(Vec::new())
}

impl Members {
    /// A thread may start another, or let one of C's in, before it ends.
    fn wait(&self, runtime: &Runtime) {
        let next = || {
            runtime.c.door.close();
            self.started.lock().take()
        };
        std::iter::from_fn(next).for_each(WaitGroup::wait);
    }
}

struct WaitOnPanic<'a>(&'a Runtime, &'a Members);

impl Drop for WaitOnPanic<'_> {
    fn drop(&mut self) {
        self.1.wait(self.0);
    }
}

/// The first ending, except that a deadlock shows where every thread was.
fn result_of(mut endings: Vec<(usize, CallResult)>, ending: Option<Ending>) -> CallResult {
    let (number, first) = endings.remove(0);
    let Stopped { stop, backtrace } = match first {
        Err(stopped) if !endings.is_empty() && (number > 0 || ending == Some(Ending::Deadlock)) => stopped,
        result => return result,
    };
    let others = endings.into_iter().filter(|_| ending == Some(Ending::Deadlock));
    let others = others.filter_map(|(number, result)| Some((number, result.err()?.backtrace)));
    Err(Stopped { stop, backtrace: backtrace::of_threads(others.chain([(number, backtrace)]).collect()) })
}

impl ThreadGroup<'static, 'static> {
    /// For threads that are in no call, since their own code is the program.
    pub fn lasting(runtime: &'static Runtime) -> Self {
        static MEMBERS: Members = Members { endings: Mutex::new(Vec::new()), started: Mutex::new(None) };
        ThreadGroup { runtime, members: &MEMBERS }
    }
}

impl<'scope> ThreadGroup<'scope, '_> {
    pub fn ticket(self) -> Ticket {
        self.members.started.lock().get_or_insert_default().clone()
    }

    pub fn spawn(self, builder: thread::Builder, work: impl FnOnce() + Send + 'scope) -> io::Result<()> {
        let running = self.ticket();
        let work = move || {
            work();
            drop(running);
        };
        // SAFETY: what `work` borrows outlives the members, and `run` waits for it to end before they go.
        unsafe { builder.spawn_unchecked(work) }.map(drop)
    }

    /// Ends the call, as the thread of this number. Returns whether other threads are still alive.
    pub fn end(self, number: usize, result: CallResult) -> bool {
        // An interrupt stops every thread at once, and the host wants to know where its own was.
        if number == 0 || !self.runtime.is_interrupted() {
            self.members.endings.lock().push((number, result));
        }
        let has_others = self.runtime.system.monitors.end();
        if has_others {
            self.runtime.interrupt();
        }
        has_others
    }
}
