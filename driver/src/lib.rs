//! The compiler's stages in order, and their diagnostics. It prints nothing.

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::print_stderr)]

#[cfg(feature = "llvm")]
pub mod backend;
pub mod diagnostics;
mod error;
pub mod input;
pub mod pipeline;
