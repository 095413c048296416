//! The runtime's part in calls between compiled code and C.

mod callbacks;
mod libraries;
mod stand_ins;
pub mod stdio;

pub use callbacks::call_back;
pub use libraries::{Found, Libraries, LibraryError};
pub use stand_ins::undefined_function;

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
