//! The memory that an artifact's image, or one thread's `thread_local` globals, are loaded into.

use std::io;

use memmap2::{MmapMut, MmapRaw};
use sidle_abi::WORD;
use sidle_abi::artifact::{PAGE, Segment};

/// Zeroed, writable and not executable.
pub struct OpenMapping {
    memory: MmapMut,
    /// How far in the aligned start is.
    padding: usize,
}

/// Only compiled code and the collector touch it. No page of it is both writable and executable.
pub struct Mapping {
    _memory: MmapRaw,
    pub start: usize,
}

impl OpenMapping {
    pub fn new(bytes: usize, alignment: usize) -> io::Result<OpenMapping> {
        let memory = MmapMut::map_anon(alignment.saturating_sub(PAGE) + bytes)?;
        Ok(OpenMapping { padding: memory.as_ptr().align_offset(alignment.max(PAGE)), memory })
    }

    pub fn start(&self) -> usize {
        self.memory.as_ptr() as usize + self.padding
    }

    pub fn write(&mut self, offset: u32, bytes: &[u8]) {
        self.memory[self.padding + offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Adds `address` to the word at `offset`.
    pub fn relocate(&mut self, offset: u32, address: usize) {
        let word = self.memory[self.padding + offset as usize..].first_chunk_mut::<WORD>();
        let word = word.expect("a relocation lies within what it relocates");
        *word = usize::from_le_bytes(*word).wrapping_add(address).to_le_bytes();
    }

    /// Puts the segment at the start, for the image that is at `image_start`.
    pub fn fill(&mut self, segment: &Segment, image_start: usize) {
        segment.contents.iter().for_each(|(offset, bytes)| self.write(*offset, bytes));
        segment.relocations.iter().for_each(|&offset| self.relocate(offset, image_start));
    }

    /// Makes everything from `code_start` on executable, and no longer writable.
    pub fn seal(mut self, code_start: u32) -> io::Result<Mapping> {
        let code = &mut self.memory[self.padding + code_start as usize..];
        // SAFETY: `code` lies in this mapping, and `finish` gives up the only way to write to it from Rust.
        match unsafe { libc::mprotect(code.as_mut_ptr().cast(), code.len(), libc::PROT_READ | libc::PROT_EXEC) } {
            0 => Ok(self.finish()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    pub fn finish(self) -> Mapping {
        Mapping { start: self.start(), _memory: self.memory.into() }
    }
}
