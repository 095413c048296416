//! The reference interpreter, on IR text.

mod harness;
mod limits;
mod misuse;
mod relocation;
mod values;
