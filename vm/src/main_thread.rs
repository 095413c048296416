//! The thread that calls into a program, and what it keeps from one call to the next to make a call cheap.

use std::sync::Arc;
use std::{io, mem};

use sidle_gc::Mutator;

use crate::Runtime;
use crate::code::ThreadLocals;
use crate::second_stack::SecondStack;
use crate::stack::{self, Stack};
use crate::stop::Stop;
use crate::thread::{Thread, Work};
use crate::thread_group::{self, CallResult, ThreadGroup};

/// The runtime and the collector run on the native stack, where an overflow cannot be caught.
const NATIVE_RESERVE: usize = 96 << 10;

/// A runtime has at most one at a time.
pub struct MainThread {
    /// It counts as running between calls, when no other thread is there to wait for it.
    mutator: Option<Mutator>,
    stack: Stack,
    second_stack: SecondStack,
    thread_locals: Option<Arc<ThreadLocals>>,
    /// Whether a collection has found the heap broken.
    is_broken: bool,
}

impl MainThread {
    pub fn new(runtime: &Runtime) -> io::Result<MainThread> {
        let stack = Stack::for_main_thread(runtime.stack_bytes)?;
        let (second_stack, thread_locals) = (SecondStack::default(), runtime.roots.new_thread_locals()?);
        Ok(MainThread { mutator: None, stack, second_stack, thread_locals, is_broken: false })
    }

    /// Runs `work` on this thread, and returns once the threads that it started are gone too.
    #[inline]
    pub(crate) fn run(&mut self, runtime: &Runtime, work: &mut Work<'_>) -> CallResult {
        if self.is_broken {
            return Err(Stop::Fault("an earlier fault has left the runtime unusable".into()).into());
        }
        if stack::native_bytes_left() < NATIVE_RESERVE {
            return Err(Stop::Trap("stack overflow: too little of the native stack is left for a call".into()).into());
        }
        thread_group::run(runtime, |group| {
            let mut thread = match self.mutator.take() {
                Some(mutator) => Thread::new(group, mutator, self.stack.addresses()),
                None => Thread::attach(group, self.stack.addresses()),
            };
            thread.use_thread_locals(self.thread_locals.as_deref());
            thread.second_stack = mem::take(&mut self.second_stack);
            let resident = let_in_c(group);
            let result = work(&mut thread);
            runtime.c.door.close();
            drop(resident);
            let is_done = result.as_ref().is_ok_and(Vec::is_empty) && runtime.system.monitors.reset_if_alone();
            let has_returned = result.is_ok();
            let goes_on = is_done || !group.end(0, result) && has_returned;
            if goes_on {
                (self.mutator, self.second_stack) = (Some(thread.mutator), thread.second_stack);
            }
            is_done
        })
    }

    /// Must follow a call that has failed.
    #[cold]
    pub(crate) fn recover(&mut self, runtime: &Runtime) {
        self.stack.release();
        self.is_broken = runtime.heap.is_broken();
    }
}

/// Lets C's threads into the call, until the door is closed.
#[inline]
fn let_in_c<'env>(group: ThreadGroup<'_, 'env>) -> Option<impl Drop + use<'env>> {
    let door = &group.runtime.c.door;
    group.runtime.code().uses_c().then(|| {
        // SAFETY: `thread_group::run` closes it, if the first thread does not.
        unsafe { door.open(group) };
        door.reside()
    })
}
