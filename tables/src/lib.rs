//! Reads the tables that LLVM's code generator writes beside its code, once they are linked.
//!
//! | Section | Says | Module |
//! |---|---|---|
//! | `.llvm_stackmaps` | Where each statepoint has its references | [`stack_maps`] |
//! | `.eh_frame` | How large a frame is at each instruction, and which registers it has saved | [`frames`] |
//! | `.gcc_except_table` | Where a throw from each call goes on | [`pads`] |
//! | `.debug_*` | The file, the line and the inlined calls of each instruction | [`lines`] |
//!
//! A [`Description`] holds what LLVM cannot know of a program, and makes an artifact of the two.

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod description;
pub mod frames;
pub mod lines;
pub mod pads;
pub mod stack_maps;

use sidle_abi::convention::Register;

pub use description::{Addresses, Description, Patch};

type Reader<'a> = gimli::EndianSlice<'a, gimli::LittleEndian>;

/// A section that has been relocated, and the address that it has been given.
#[derive(Clone, Copy, Default)]
pub struct Section<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
}

/// Finds a section by its name. One that is missing is empty.
pub type Sections<'a, 'b> = &'b dyn Fn(&str) -> Section<'a>;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("a table of LLVM's is malformed: {0}")]
    Malformed(#[from] gimli::Error),
    #[error("`.llvm_stackmaps` is in version {0} of its format, and Sidle reads version 3")]
    Version(u8),
    #[error("the code at {address:#x} cannot run: {reason}")]
    Unusable { address: u64, reason: &'static str },
    #[error("the object is from another version of Sidle than libsidle.a; emit it again")]
    OtherVersion,
}

/// The integer register with this number in DWARF, as figure 3.36 of the System V ABI has them.
fn register(dwarf: u16) -> Option<Register> {
    [0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15].get(usize::from(dwarf)).map(|&number| Register(number))
}
