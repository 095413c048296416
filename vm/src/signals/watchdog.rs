//! A fault inside `malloc` may leave its lock held, and then the runtime could not even report the fault. So a timer runs
//! until the allocator has answered. If it goes off, the process ends as it would have natively, but with a message.

use std::cell::Cell;
use std::{mem, ptr};

use libc::{siginfo_t, timer_t};

const SECONDS: libc::time_t = 3;

/// More than a thread's own cache of blocks holds, so that asking for it takes the lock.
const TRIAL_BYTES: usize = 16 << 10;

static MESSAGE: &str = "trap: invalid memory access in C's allocator, whose memory the program has damaged\n";

thread_local! {
    static TIMER: Cell<Option<timer_t>> = const { Cell::new(None) };
}

/// For a signal handler.
pub(super) fn start() {
    // SAFETY: zeroes are valid for both structures, and the timer is used only once it is made.
    unsafe {
        let (mut event, mut due, mut timer): (libc::sigevent, libc::itimerspec, timer_t) = mem::zeroed();
        (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_SIGNAL, libc::SIGSEGV);
        (event.sigev_value.sival_ptr, due.it_value.tv_sec) = (MESSAGE.as_ptr().cast_mut().cast(), SECONDS);
        if TIMER.get().is_none() && libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer) == 0 {
            libc::timer_settime(timer, 0, &due, ptr::null_mut());
            TIMER.set(Some(timer));
        }
    }
}

/// Returns only if the allocator still works.
pub fn try_allocator() {
    if let Some(timer) = TIMER.take() {
        // SAFETY: the block is freed at once, and the timer is this thread's.
        unsafe {
            libc::free(std::hint::black_box(libc::malloc(TRIAL_BYTES)));
            libc::timer_delete(timer);
        }
    }
}

/// Ends the process if the signal is such a timer's.
pub(super) fn heed(info: &siginfo_t) {
    // SAFETY: a timer's signal has a value, and the rest take only numbers.
    unsafe {
        if info.si_code == libc::SI_TIMER && ptr::addr_eq(info.si_value().sival_ptr, MESSAGE.as_ptr()) {
            super::write_error(MESSAGE);
            libc::signal(libc::SIGSEGV, libc::SIG_DFL);
            libc::raise(libc::SIGSEGV);
        }
    }
}
