//! Calls from compiled code to an embedder's functions, and from those back in.
//!
//! While a host function runs, its thread counts as stopped, so it may block without holding up a collection. A call
//! back in gets a mutator of its own, and the rest of the same stack. The collector thus meets each stretch of compiled
//! frames as a thread, and never has to step over a native frame.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use sidle_abi::WORD;

use crate::builtins::Word;
use crate::stop::Stop;
use crate::thread::{OuterFrames, Thread, Work};
use crate::thread_group::{CallResult, ThreadGroup};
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

/// A way to get a thread that may touch the heap and call compiled code.
pub trait ThreadProvider {
    fn with_thread(&mut self, work: &mut Work<'_>) -> CallResult;
}

struct Reentry<'scope, 'env> {
    group: ThreadGroup<'scope, 'env>,
    free_stack: Range<usize>,
    outer: Arc<OuterFrames>,
    thread_locals: usize,
    /// Locks belong to the native thread.
    not_send: PhantomData<*const ()>,
}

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
    pub fn run_host_code<T>(
        &mut self,
        work: impl FnOnce(&mut dyn ThreadProvider) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let (link, outer) = (self.context().exit_stack.get(), self.outer.clone());
        let depth = outer.as_ref().map_or(0, |outer| outer.depth) + 1;
        let mut reentry = Reentry {
            group: self.group,
            // A frame pointer may be saved below the link.
            free_stack: self.stack.start..link - WORD,
            outer: Arc::new(OuterFrames { link, outer, depth }),
            thread_locals: self.context().thread_locals.get(),
            not_send: PhantomData,
        };
        let result = self.mutator.blocking(|| {
            self.runtime.system.flush_pending()?;
            signals::not_catching(|| work(&mut reentry))
        })?;
        self.mutator.poll()?;
        Ok(result)
    }
}

impl ThreadProvider for Reentry<'_, '_> {
    fn with_thread(&mut self, work: &mut Work<'_>) -> CallResult {
        if self.outer.depth > MAX_NESTING {
            return Err(Stop::Trap(format!("stack overflow: host functions nest more than {MAX_NESTING} deep")).into());
        }
        if stack::native_bytes_left() < NATIVE_RESERVE || self.free_stack.end < stack::limit(&self.free_stack) {
            return Err(Stop::Trap("stack overflow: too little is left for a host function to call back".into()).into());
        }
        let mut thread = Thread::attach(self.group, self.free_stack.clone());
        thread.outer = Some(self.outer.clone());
        thread.context().thread_locals.set(self.thread_locals);
        let monitors = &self.group.runtime.system.monitors;
        thread.call_back = monitors.call_back_starts();
        let result = work(&mut thread).inspect_err(|_| monitors.call_back_fails(thread.call_back));
        drop(thread);
        self.group.runtime.flushed(result)
    }
}
