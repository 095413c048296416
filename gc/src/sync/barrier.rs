//! An asymmetric fence: threads that cross often pay nothing, and the one that stops them has the kernel run a fence on
//! every core. See `membarrier(2)`, and Dice, Huang and Yang, "Asymmetric Dekker Synchronization", 2001.

#![expect(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering, compiler_fence};

use libc::{MEMBARRIER_CMD_PRIVATE_EXPEDITED, MEMBARRIER_CMD_QUERY, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED};

fn membarrier(command: libc::c_int) -> libc::c_long {
    // SAFETY: the call takes only numbers.
    unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) }
}

pub(crate) fn is_available() -> bool {
    let commands = membarrier(MEMBARRIER_CMD_QUERY);
    commands > 0 && commands & libc::c_long::from(MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0
}

/// Spares the first collection that meets a thread in C some milliseconds. It is free while the process has one thread.
pub fn prepare_for_crossings() {
    membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

/// Returns false if the kernel refuses.
pub(crate) fn fence_all_threads() -> bool {
    let fence = || membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0;
    fence() || {
        prepare_for_crossings();
        fence()
    }
}

/// A store that later loads may overtake, until a fence.
#[inline(always)]
pub(crate) fn store_unfenced(flag: &AtomicBool, value: bool) {
    flag.store(value, Ordering::Release);
    compiler_fence(Ordering::SeqCst);
}

/// Clears a flag that only this thread sets, and returns what it held.
pub(crate) fn take_own(flag: &AtomicBool) -> bool {
    let value = flag.load(Ordering::Relaxed);
    flag.store(false, Ordering::Relaxed);
    value
}
