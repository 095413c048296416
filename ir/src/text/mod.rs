//! The IR as LLVM's text. `docs/ir.md` says what is understood, what is carried and what is dropped.

pub(crate) mod keywords;
mod print;
mod read;

pub use print::{FunctionText, print, type_name};
pub use read::{MOST_BYTES, read, span_at};
