//! One mapping for a module's data and code, so that 32-bit distances reach everything.

use std::io;

use memmap2::{MmapMut, MmapRaw};

const PAGE: usize = 4096;

/// Writable and not executable.
pub struct OpenMemory {
    mapping: MmapMut,
    code_start: usize,
}

/// The data is writable and the code executable; no page is ever both.
pub struct SealedMemory {
    mapping: MmapRaw,
    data_bytes: usize,
}

impl SealedMemory {
    pub fn data(&mut self) -> &mut [u8] {
        // SAFETY: the data starts the mapping and stays writable. No code runs while its owner is borrowed mutably.
        unsafe { std::slice::from_raw_parts_mut(self.mapping.as_mut_ptr(), self.data_bytes) }
    }
}

impl OpenMemory {
    pub fn new(data_bytes: usize, code_bytes: usize) -> io::Result<OpenMemory> {
        let code_start = data_bytes.next_multiple_of(PAGE);
        Ok(OpenMemory { mapping: MmapMut::map_anon(code_start + code_bytes)?, code_start })
    }

    pub fn data_and_code(&mut self) -> (&mut [u8], &mut [u8]) {
        self.mapping.split_at_mut(self.code_start)
    }

    pub fn seal(mut self) -> io::Result<SealedMemory> {
        let (_, code) = self.data_and_code();
        // SAFETY: `code` starts on a page of our own mapping, and no reference to it is used from here on.
        match unsafe { libc::mprotect(code.as_mut_ptr().cast(), code.len(), libc::PROT_READ | libc::PROT_EXEC) } {
            0 => Ok(SealedMemory { mapping: self.mapping.into(), data_bytes: self.code_start }),
            _ => Err(io::Error::last_os_error()),
        }
    }
}
