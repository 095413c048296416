//! Calls from compiled code to an embedder's functions, and from those back in.
//!
//! While a host function runs, its thread is outside and counts as stopped, so it may block without holding up a
//! collection. A call back in is [nested](crate::nesting).

use crate::builtins::Word;
use crate::code::Words;
use crate::signals;
use crate::stop::Stop;
use crate::thread::{Thread, Work};
use crate::thread_group::CallResult;

const MAX_NESTING: usize = 1000;

/// What must be left of the native stack for a call back in: enough for the runtime, and the next host function.
const NATIVE_RESERVE: usize = 256 << 10;

/// The embedder's functions, each known by its index among the artifact's.
pub trait HostFunctions: Send + Sync {
    /// The references among the arguments mean nothing after a safepoint. Those among the results must be current.
    fn call(&self, thread: &mut Thread<'_, '_>, function: usize, arguments: &[Word]) -> Result<Words, Stop>;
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
        // SAFETY: `thread_group::run` closes it.
        unsafe { self.runtime.c.door.open(self.group) };
        self.cross(true)?;
        self.host_depth += 1;
        let result = signals::in_host_function(|| {
            self.runtime.system.flush_pending()?;
            host(&mut |work| self.run_call_back(work))
        });
        self.host_depth -= 1;
        let crossed = self.cross(false);
        result.and_then(|result| crossed.map(|()| result))
    }

    fn run_call_back(&mut self, work: &mut Work<'_>) -> CallResult {
        if self.host_depth > MAX_NESTING {
            return Err(Stop::Trap(format!("stack overflow: host functions nest more than {MAX_NESTING} deep")).into());
        }
        let monitors = &self.runtime.system.monitors;
        let outer = std::mem::replace(&mut self.call_back, monitors.call_back_starts());
        let result = self.cross(false).map_err(Into::into).and_then(|()| self.nested(NATIVE_RESERVE, |it| work(it)));
        let call_back = std::mem::replace(&mut self.call_back, outer);
        let result = result.inspect_err(|_| monitors.call_back_fails(call_back));
        // A failure to leave comes again when the host function returns.
        _ = self.cross(true);
        self.runtime.flushed(result)
    }
}
