//! The runtime's part in calls between compiled code and C.

mod callbacks;
mod cleanups;
mod door;
mod exits;
mod libraries;
mod rebinding;
mod signal_handlers;
mod stand_ins;
pub mod stdio;
mod thread_locals;
mod visitors;

use std::ops::Range;
use std::sync::Arc;

pub use callbacks::call_back;
pub use cleanups::forget_cleanups;
pub use libraries::{Found, Libraries, LibraryError, standard_address};
pub use stand_ins::undefined_function;

/// What a runtime keeps for C.
pub struct State {
    pub door: Arc<door::Door>,
    exit_handlers: exits::ExitHandlers,
}

impl State {
    pub fn new(code: Range<usize>) -> State {
        State { door: door::Door::new(code), exit_handlers: Default::default() }
    }
}

impl Drop for State {
    fn drop(&mut self) {
        signal_handlers::forget_those_in(&self.door.code);
        self.door.drop_lodgings();
    }
}

/// Keeps `errno` as it is until this is dropped. The runtime's own calls of the C library are none of the program's.
pub struct KeptErrno(*mut libc::c_int, libc::c_int);

impl KeptErrno {
    #[inline]
    pub fn new() -> KeptErrno {
        // SAFETY: the C library gives the address of this thread's own variable.
        unsafe {
            let errno = libc::__errno_location();
            KeptErrno(errno, *errno)
        }
    }
}

impl Drop for KeptErrno {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the raw pointer keeps this on the thread whose variable it is.
        unsafe { *self.0 = self.1 };
    }
}
