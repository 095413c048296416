//! The IR as LLVM's text. [`vocabulary`] says what is understood, carried, dropped or refused.

pub(crate) mod keywords;
mod print;
mod read;
pub mod vocabulary;

pub use print::{FunctionText, print, type_name};
pub(crate) use read::unescape_text;
pub use read::{MOST_BYTES, read, span_at};
