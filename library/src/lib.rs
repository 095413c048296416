//! `libsidle.a`: the runtime without the compiler, behind entry points of C's.
//!
//! It has no `main`, and nothing in it runs unless it is called. So a linker leaves out what a program does not use.

mod emitted;
mod foreign;
mod images;
mod saved;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use sidle_launch::Failure;

#[global_allocator]
static ALLOCATOR: sidle_launch::ExitWhenFull = sidle_launch::ExitWhenFull;

/// A second runtime would have a heap and handles of its own, which the program would mix up with those of the first.
fn claim_process() -> Result<(), Failure> {
    static IS_CLAIMED: AtomicBool = AtomicBool::new(false);
    let message = "this program has both code from `emit --stage llvm` and calls of `sidle.h`; have the emitted code make those calls";
    if IS_CLAIMED.swap(true, Relaxed) { Err(Failure::usage(message)) } else { Ok(()) }
}
