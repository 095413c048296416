//! Calls from compiled code to an embedder's functions, and from those back in.
//!
//! While a host function runs, its thread counts as stopped, so it may block without holding up a collection. A call
//! back in gets a mutator of its own, and the rest of the same stack. The collector thus meets each stretch of compiled
//! frames as a thread, and never has to step over a native frame.

use std::ops::Range;
use std::sync::Arc;

use sidle_abi::WORD;

use crate::builtins::Word;
use crate::stop::Stop;
use crate::thread::{OuterFrames, Thread, Work};
use crate::thread_group::CallResult;
use crate::{signals, stack};

/// Each level holds a mutator, of about 40 KiB.
const MAX_NESTING: usize = 1000;

/// What must be left of the native stack for a call back in: enough for the runtime, and the next host function.
const NATIVE_RESERVE: usize = 256 << 10;

/// The embedder's functions, each known by its index among the artifact's.
pub trait HostFunctions: Send + Sync {
    /// The references among the arguments mean nothing after a safepoint. Those among the results must be current.
    fn call(&self, thread: &mut Thread<'_, '_>, function: usize, arguments: &[Word]) -> Result<Vec<Word>, Stop>;
}

/// Runs work on a thread that may touch the heap and call compiled code. It is not `Send`, since the program's locks
/// belong to the native thread.
pub type WithThread<'a> = dyn FnMut(&mut Work<'_>) -> CallResult + 'a;

impl Thread<'_, '_> {
    pub(super) fn call_host(&mut self, function: usize) -> Result<(), Stop> {
        let (code, host) = (self.runtime.code(), self.runtime.host_functions.as_ref());
        if !self.is_at_statepoint() {
            return Err(Stop::Trap("a host function may collect, so a call of one cannot be a leaf".into()));
        }
        let arguments = code.arguments(self.context(), function);
        let results = host.expect("code that calls a host has one").call(self, function, &arguments)?;
        self.runtime.system.monitors.host_function_returns();
        code.set_results(self.context(), function, &results);
        Ok(())
    }

    /// Runs an embedder's code, which must not unwind. A safepoint.
    pub fn run_host_code<T>(&mut self, host: impl FnOnce(&mut WithThread<'_>) -> Result<T, Stop>) -> Result<T, Stop> {
        let (group, link, thread_locals) =
            (self.group, self.context().exit_stack.get(), self.context().thread_locals.get());
        let depth = self.outer.as_ref().map_or(0, |outer| outer.depth) + 1;
        let outer = Arc::new(OuterFrames { link, outer: self.outer.clone(), depth });
        // A frame pointer may be saved below the link.
        let free_stack = self.stack.start..link - WORD;
        let mut call_back = |work: &mut Work<'_>| {
            check_room(depth, &free_stack)?;
            let mut thread = Thread::attach(group, free_stack.clone());
            thread.outer = Some(outer.clone());
            thread.context().thread_locals.set(thread_locals);
            thread.run_call_back(work)
        };
        let result = self.mutator.blocking(|| {
            self.runtime.system.flush_pending()?;
            signals::not_catching(|| host(&mut call_back))
        })?;
        self.mutator.poll()?;
        Ok(result)
    }

    fn run_call_back(mut self, work: &mut Work<'_>) -> CallResult {
        let (runtime, monitors) = (self.runtime, &self.runtime.system.monitors);
        self.call_back = monitors.call_back_starts();
        let result = work(&mut self).inspect_err(|_| monitors.call_back_fails(self.call_back));
        drop(self);
        runtime.flushed(result)
    }
}

fn check_room(depth: usize, free_stack: &Range<usize>) -> Result<(), Stop> {
    if depth > MAX_NESTING {
        return Err(Stop::Trap(format!("stack overflow: host functions nest more than {MAX_NESTING} deep")));
    }
    if stack::native_bytes_left() < NATIVE_RESERVE || free_stack.end < stack::limit(free_stack) {
        return Err(Stop::Trap("stack overflow: too little is left for a host function to call back".into()));
    }
    Ok(())
}
