//! A program as a process: the options of its runtime, its interrupts, its reports and its exit status.
//!
//! `sidle run` and executables both use this crate, so they cannot differ in these. It knows no compiler.

#![deny(clippy::print_stdout, clippy::print_stderr)]

pub mod allocator;
pub mod executable;
pub mod failure;
pub mod interrupts;
pub mod options;
pub mod output;
pub mod run;

pub use allocator::ExitWhenFull;
pub use failure::Failure;
