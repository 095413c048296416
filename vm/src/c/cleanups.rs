//! The C library keeps a list of cleanups that runs through its own frames, as while `printf` holds a stream.

use std::ffi::c_int;
use std::ops::Range;
use std::ptr;

/// `struct _pthread_cleanup_buffer`.
#[repr(C)]
struct Cleanup {
    routine: usize,
    argument: usize,
    cancel_type: c_int,
    outer: *mut Cleanup,
}

unsafe extern "C" {
    fn _pthread_cleanup_push(cleanup: *mut Cleanup, routine: usize, argument: usize);
    fn _pthread_cleanup_pop(cleanup: *mut Cleanup, runs: c_int);
}

/// Takes those off the list that lie in frames which are about to be abandoned. None is run, since one may wait for a lock.
/// A signal handler may call this.
pub fn forget_cleanups(frames: Range<usize>) {
    let mut own = Cleanup { routine: 0, argument: 0, cancel_type: 0, outer: ptr::null_mut() };
    // SAFETY: each entry's frame is still there, and taking one off makes the next the list's head.
    unsafe {
        _pthread_cleanup_push(&mut own, 0, 0);
        while frames.contains(&(own.outer as usize)) {
            own.outer = (*own.outer).outer;
        }
        _pthread_cleanup_pop(&mut own, 0);
    }
}
