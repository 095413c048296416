//! The threads of one call into a program, and how that call ends.
//!
//! It ends when the main thread returns, or when any thread exits or traps. The others are then interrupted: one that
//! runs unwinds at its next safepoint, and one that waits is woken to do the same.

use std::thread::{self, Scope};

use parking_lot::Mutex;

use crate::builtins::{Ending, Word};
use crate::stop::Stopped;
use crate::{Runtime, backtrace};

pub type CallResult = Result<Vec<Word>, Stopped>;

#[derive(Clone, Copy)]
pub struct ThreadGroup<'scope, 'env> {
    pub runtime: &'env Runtime,
    pub scope: &'scope Scope<'scope, 'env>,
    /// Each thread's number and how it ended the call, first come first.
    endings: &'env Mutex<Vec<(usize, CallResult)>>,
}

/// Runs `main`, which must [end](ThreadGroup::end) the call, and returns once every thread is gone.
pub fn run(runtime: &Runtime, main: impl FnOnce(ThreadGroup<'_, '_>)) -> CallResult {
    let endings = Mutex::default();
    thread::scope(|scope| main(ThreadGroup { runtime, scope, endings: &endings }));
    runtime.heap.resume();
    result_of(endings.into_inner(), runtime.system.monitors.reset())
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

impl ThreadGroup<'_, '_> {
    /// Ends the call, as the thread of this number. Returns whether other threads are still alive.
    pub fn end(self, number: usize, result: CallResult) -> bool {
        self.endings.lock().push((number, result));
        let has_others = self.runtime.system.monitors.end();
        if has_others {
            self.runtime.heap.interrupt();
        }
        has_others
    }
}
