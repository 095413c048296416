//! One mapping for a module's data and code, so that 32-bit distances reach everything.

use std::io;

use memmap2::{MmapMut, MmapRaw};

use super::data::Extent;

const PAGE: usize = 4096;

/// Writable and not executable.
pub struct OpenMemory {
    mapping: MmapMut,
    data_start: usize,
    code_start: usize,
}

/// The data is writable and the code executable; no page is ever both.
pub struct SealedMemory {
    mapping: MmapRaw,
    data_start: usize,
    code_start: usize,
}

impl SealedMemory {
    pub fn data(&mut self) -> &mut [u8] {
        let (start, bytes) = (self.data_start, self.code_start - self.data_start);
        // SAFETY: the data lies in the mapping and stays writable. No code runs while its owner is borrowed mutably.
        unsafe { std::slice::from_raw_parts_mut(self.mapping.as_mut_ptr().add(start), bytes) }
    }
}

impl OpenMemory {
    pub fn new(data: Extent, code: Extent) -> io::Result<OpenMemory> {
        let alignment = data.alignment.max(code.alignment).max(PAGE);
        let data_bytes = data.bytes.next_multiple_of(code.alignment.max(PAGE));
        let mapping = MmapMut::map_anon(alignment - PAGE + data_bytes + code.bytes)?;
        let data_start = mapping.as_ptr().align_offset(alignment);
        Ok(OpenMemory { mapping, data_start, code_start: data_start + data_bytes })
    }

    pub fn data_and_code(&mut self) -> (&mut [u8], &mut [u8]) {
        self.mapping[self.data_start..].split_at_mut(self.code_start - self.data_start)
    }

    pub fn seal(mut self) -> io::Result<SealedMemory> {
        let (_, code) = self.data_and_code();
        // SAFETY: `code` starts on a page of our own mapping, and no reference to it is used from here on.
        match unsafe { libc::mprotect(code.as_mut_ptr().cast(), code.len(), libc::PROT_READ | libc::PROT_EXEC) } {
            0 => {
                let OpenMemory { mapping, data_start, code_start } = self;
                Ok(SealedMemory { mapping: mapping.into(), data_start, code_start })
            }
            _ => Err(io::Error::last_os_error()),
        }
    }
}
