//! Calls from C into compiled code, and the way out of C when the program stops there.

use std::arch::asm;

use sidle_abi::ThreadContext;

use super::visitors;
use crate::signals;
use crate::stop::{Stop, Stopped};
use crate::thread::Thread;

/// What must be left of the native stack for a callback: enough for the runtime and the collector.
pub(super) const NATIVE_RESERVE: usize = 48 << 10;

/// The part of the save area that C reads a result from.
const RESULT_BYTES: usize = 80;

const CALLED_FROM_A_LEAF: &str = "C called back during a leaf call: one that is marked \"gc-leaf-function\", or takes a \
                                  pointer into the heap; pass a handle or a pinned address instead";

/// A stub that takes the arguments from the save area, and leaves the result there.
type WayIn = extern "C" fn(&ThreadContext, function: usize, stack_top: usize, save_area: *mut u8);

/// One call from C.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub function: usize,
    save_area: *mut u8,
    way_in: Option<WayIn>,
}

/// What every C entry leads to.
pub extern "C" fn call_back(save_area: *mut u8, function: usize, way_in: Option<WayIn>) {
    let request = Request { function, save_area, way_in };
    // SAFETY: C is running, so the runtime is not using the thread.
    let thread = unsafe { Thread::current() }.filter(|thread| thread.runtime.code().code_range().contains(&function));
    let Some(thread) = thread else { return visitors::visit(request) };
    if let Err(stopped) = thread.answer_c(request) {
        thread.abandon_c(stopped);
    }
}

impl Request {
    /// The context is that of a thread which is inside, and ready for a call.
    #[inline]
    pub fn run(self, context: &ThreadContext, stack_top: usize) {
        match self.way_in {
            Some(way_in) => way_in(context, self.function, stack_top, self.save_area),
            // SAFETY: nothing else is using the thread during its call.
            None => unsafe { Thread::of(context) }
                .stop(Stop::Trap("C called a function whose result it cannot take".into())),
        }
    }

    pub fn give_zero(self) {
        // SAFETY: the save area is in the frame of the stub that is waiting for the result.
        unsafe { self.save_area.write_bytes(0, RESULT_BYTES) };
    }
}

impl Thread<'_, '_> {
    #[inline]
    fn answer_c(&mut self, request: Request) -> Result<(), Stopped> {
        if !self.is_outside() {
            return Err(Stop::Trap(CALLED_FROM_A_LEAF.into()).into());
        }
        self.cross(false)?;
        self.nested(NATIVE_RESERVE, |thread| {
            let (context, stack_top) = thread.context_for_call();
            request.run(context, stack_top);
            if context.unwinding.get() == 0 { Ok(()) } else { Err(thread.stopped(signals::take_caught())) }
        })?;
        Ok(self.cross(true)?)
    }

    /// Returns from the innermost call into compiled code, past whatever C is doing for it. A backtrace is added if it is
    /// missing.
    pub(super) fn abandon_c(&mut self, stopped: Stopped) -> ! {
        self.stop_with(stopped);
        let here = 0;
        super::forget_cleanups(&raw const here as usize..self.context().host_stack.get());
        // SAFETY: the stub needs only the context. The frames that it passes are C's, or hold nothing to drop.
        unsafe {
            asm!("jmp {}", in(reg) self.runtime.code().unwind_address(), in("r15") self.context(), options(noreturn))
        }
    }
}
