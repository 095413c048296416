//! Calls back into compiled code, from C or from a host function.
//!
//! Such a call goes on with the same mutator, and the rest of the same stack. The frames that wait for it are linked into
//! the thread's context, so a collection or a backtrace meets each stretch of compiled frames in turn, and never has to step
//! over a native one. A throw stays within its stretch.

use std::iter;

use sidle_abi::{ThreadContext, WORD};

use crate::stack;
use crate::stop::{Stop, Stopped};
use crate::thread::Thread;

/// A stretch of frames that waits. It lies on the native stack, in the frame of [`Thread::nested`].
struct OuterFrames {
    /// Where the innermost one's return address is.
    link: usize,
    outer: *const OuterFrames,
}

/// Where each stretch of frames that waits has its innermost return address, from the innermost stretch out.
///
/// # Safety
/// The thread is this one or is stopped, and stays in its innermost call meanwhile.
pub unsafe fn outer_links(context: &ThreadContext) -> impl Iterator<Item = usize> + use<> {
    // SAFETY: a stretch is linked only while the call that it waits for runs.
    let follow = |frames: *const OuterFrames| unsafe { frames.as_ref() };
    let first = follow(context.outer_frames.get() as *const OuterFrames);
    iter::successors(first, move |frames| follow(frames.outer)).map(|frames| frames.link)
}

impl Thread<'_, '_> {
    /// Runs `work`, which may call compiled code, while the thread is in a call out of compiled code. It needs
    /// `native_reserve` bytes of the native stack.
    #[inline]
    pub(super) fn nested<T>(
        &mut self,
        native_reserve: usize,
        work: impl FnOnce(&mut Self) -> Result<T, Stopped>,
    ) -> Result<T, Stopped> {
        let (link, outer) = (self.context().exit_stack.get(), self.context().outer_frames.get());
        // A frame pointer may be saved below the link.
        let free_stack = self.stack.start..if self.stack.contains(&link) { link - WORD } else { self.stack.end };
        if stack::native_bytes_left() < native_reserve || free_stack.end < stack::limit(&free_stack) {
            return Err(Stop::Trap("stack overflow: too little is left to call back".into()).into());
        }
        let dynamic_bytes = self.context().dynamic_bytes.get();
        let frames = OuterFrames { link, outer: outer as *const OuterFrames };
        let whole_stack = std::mem::replace(&mut self.stack, free_stack);
        self.context().outer_frames.set(&raw const frames as usize);
        self.forget_frames();
        let restore = |thread: &mut Self| {
            thread.stack = whole_stack.clone();
            thread.context().outer_frames.set(outer);
            thread.context().exit_stack.set(link);
            thread.context().dynamic_bytes.set(dynamic_bytes);
            thread.context().unwinding.set(0);
        };
        let restoring = Restoring(self, restore);
        work(restoring.0)
    }
}

/// Runs its function when it is dropped, so after a panic too.
struct Restoring<'a, T, F: Fn(&mut T)>(&'a mut T, F);

impl<T, F: Fn(&mut T)> Drop for Restoring<'_, T, F> {
    #[inline]
    fn drop(&mut self) {
        (self.1)(self.0);
    }
}
