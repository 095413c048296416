//! The entry point of what `sidle build` writes.

use std::ffi::{c_char, c_int};
use std::slice;

use sidle_launch::executable::Saved;

/// # Safety
/// Only the `main` of an object of `sidle build` calls this.
#[unsafe(no_mangle)]
unsafe extern "C" fn sidle_run_saved(
    argc: c_int,
    argv: *const *const c_char,
    description: *const u8,
    length: usize,
    text: usize,
) -> ! {
    // SAFETY: that `main` passes its own arguments, its description and its code.
    unsafe { Saved::run(argc, argv, slice::from_raw_parts(description, length), text) }
}
