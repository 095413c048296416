//! An artifact as an ELF object with symbols, line tables and unwind tables: for a linker to make an executable of, or
//! for a debugger to learn of code that is already loaded.
//!
//! This crate knows neither the compiler nor the runtime.

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod frames;
mod inlining;
mod lines;
mod linkable;
mod writer;

use std::path::Path;

use object::elf::{FileHeader64, SectionHeader64};
use object::read::elf::{ElfFile64, FileHeader};
use object::{LittleEndian, elf, pod};
use sidle_abi::Artifact;

pub use linkable::{Linkable, for_linker};
use writer::Writer;

/// Describes an artifact whose code is loaded at `address`, and has none of its bytes. Relative names of source files
/// count from `folder`.
pub fn for_debugger(artifact: &Artifact, address: u64, folder: &Path) -> Vec<u8> {
    let mut bytes = Writer::new(artifact, Some(address), folder).finish();
    // `object` writes only sections that have no address yet. The image's two are the first.
    let header = FileHeader64::<LittleEndian>::parse(&bytes[..]).expect("it was just written");
    let table = header.e_shoff(LittleEndian) as usize;
    let (sections, _) = pod::slice_from_bytes_mut::<SectionHeader64<_>>(&mut bytes[table..], 3).expect("it has them");
    sections[1].sh_addr.set(LittleEndian, address - u64::from(artifact.code_start));
    sections[2].sh_addr.set(LittleEndian, address);
    bytes
}

/// An object that describes nothing.
pub fn blank() -> Vec<u8> {
    writer::new_object().write().expect("there is nothing to refuse")
}

/// The name by which the dynamic linker knows a shared library, if that states one.
pub fn library_name(library: &[u8]) -> Option<&[u8]> {
    let table = ElfFile64::<LittleEndian>::parse(library).ok()?.elf_dynamic_table().ok()?;
    table.string(table.iter().find(|entry| entry.tag == elf::DT_SONAME)?).ok()
}
