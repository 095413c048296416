//! The compiler's stages in order, and their diagnostics. It prints nothing.

#![forbid(unsafe_code)]

pub mod diagnostics;
pub mod input;
pub mod pipeline;
