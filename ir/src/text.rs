//! The IR as LLVM's text. [`crate::vocabulary`] says what is understood, carried, dropped or refused.

pub use crate::print::{FunctionText, print, type_name};
pub use crate::read::{MAX_BYTES, MAX_FILES, read, read_linked, span_at};
