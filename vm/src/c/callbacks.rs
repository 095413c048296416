//! Calls from C into compiled code, and the way out of C when the program stops there.

use std::arch::asm;

use sidle_abi::ThreadContext;

use crate::signals;
use crate::stop::{Stop, Stopped};
use crate::thread::Thread;

/// What must be left of the native stack for a callback: enough for the runtime and the collector.
const NATIVE_RESERVE: usize = 96 << 10;

/// A stub that takes the arguments from the save area, and leaves the result there.
type WayIn = extern "C" fn(&ThreadContext, function: usize, stack_top: usize, save_area: usize);

/// What every C entry leads to.
pub extern "C" fn call_back(save_area: usize, function: usize, way_in: Option<WayIn>) {
    // SAFETY: C is running, so the runtime is not using the thread.
    let thread = unsafe { Thread::current() }.filter(|thread| thread.runtime.code().code_range().contains(&function));
    let thread = thread.expect("the thread is the program's");
    if let Err(stopped) = thread.answer_c(save_area, function, way_in) {
        thread.abandon_c(stopped);
    }
}

impl Thread<'_, '_> {
    #[inline]
    fn answer_c(&mut self, save_area: usize, function: usize, way_in: Option<WayIn>) -> Result<(), Stopped> {
        if !self.is_outside() {
            return Err(Stop::Trap(CALLED_FROM_A_LEAF.into()).into());
        }
        self.cross(false)?;
        let way_in = way_in.ok_or_else(|| Stop::Trap("C called a function whose result it cannot take".into()))?;
        self.nested(NATIVE_RESERVE, |thread| {
            let (context, stack_top) = thread.context_for_call();
            way_in(context, function, stack_top, save_area);
            if context.unwinding.get() == 0 { Ok(()) } else { Err(thread.stopped(signals::take_caught())) }
        })?;
        Ok(self.cross(true)?)
    }

    /// Returns from the innermost call into compiled code, past whatever C is doing for it. A backtrace is added if it is
    /// missing.
    pub(super) fn abandon_c(&mut self, stopped: Stopped) -> ! {
        self.stop_with(stopped);
        // SAFETY: the stub needs only the context. The frames that it passes are C's, or hold nothing to drop.
        unsafe {
            asm!("jmp {}", in(reg) self.runtime.code().unwind_address(), in("r15") self.context(), options(noreturn))
        }
    }
}

const CALLED_FROM_A_LEAF: &str = "C called back during a leaf call: one that is marked \"gc-leaf-function\", or takes a \
                                  pointer into the heap; pass a handle or a pinned address instead";
