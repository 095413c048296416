//! Has a linked library call the [stand-ins](super::stand_ins) too, so that its `exit` ends only the program.
//!
//! The dynamic linker has filled a word with the address of each function that the library imports. The relocations in
//! its dynamic section say which word is whose: see "Dynamic Linking" in the System V ABI.

use std::ffi::{CStr, c_char, c_void};
use std::slice;

use libc::Elf64_Sym;
use sidle_abi::WORD;
use sidle_abi::artifact::PAGE;

use crate::signals::{self, Access};

const DT_PLTRELSZ: usize = 2;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_JMPREL: usize = 23;
const R_X86_64_GLOB_DAT: u32 = 6;
const R_X86_64_JUMP_SLOT: u32 = 7;

/// The start of `struct link_map`.
#[repr(C)]
struct Loaded {
    base: usize,
    name: *const c_char,
    /// Tags with their values, up to a tag of zero.
    dynamic: *const [usize; 2],
}

/// `Elf64_Rela`.
#[repr(C)]
struct Relocation {
    offset: usize,
    kind: u32,
    symbol: u32,
    addend: i64,
}

/// `replace` is given each import's name and address.
///
/// # Safety
/// The handle is open, and was opened with `RTLD_NOW`. A replacement does all that the original promises.
pub(super) unsafe fn rebind(handle: *mut c_void, replace: impl Fn(&CStr, usize) -> Option<usize>) {
    let mut loaded: *const Loaded = std::ptr::null();
    // SAFETY: the dynamic linker has read the same tables, and has made the addresses in the dynamic section absolute.
    unsafe {
        if libc::dlinfo(handle, libc::RTLD_DI_LINKMAP, (&raw mut loaded).cast()) != 0 {
            return;
        }
        let Loaded { base, dynamic, .. } = *loaded;
        let entries = (0..).map(|index| *dynamic.add(index)).take_while(|it| it[0] != 0);
        let value = |tag| entries.clone().find(|entry| entry[0] == tag).map(|entry| entry[1]);
        // It leaves them relative if the section is read-only.
        let address = |tag| value(tag).map(|address| if address < base { base + address } else { address });
        let Some((names, symbols)) = address(DT_STRTAB).zip(address(DT_SYMTAB)) else { return };
        let table = |(start, bytes)| {
            Some(slice::from_raw_parts(address(start)? as *const Relocation, value(bytes)? / size_of::<Relocation>()))
        };
        for relocation in [(DT_JMPREL, DT_PLTRELSZ), (DT_RELA, DT_RELASZ)].into_iter().filter_map(table).flatten() {
            if matches!(relocation.kind, R_X86_64_GLOB_DAT | R_X86_64_JUMP_SLOT) {
                let symbol = &*(symbols as *const Elf64_Sym).add(relocation.symbol as usize);
                let (name, word) = (CStr::from_ptr((names + symbol.st_name as usize) as _), base + relocation.offset);
                replace(name, *(word as *const usize)).into_iter().for_each(|address| overwrite(word, address));
            }
        }
    }
}

/// # Safety
/// The word is an import's, on a page that holds no code.
unsafe fn overwrite(word: usize, address: usize) {
    signals::install();
    let is_sealed = signals::first_inaccessible(word..word + WORD, Access::Write).is_some();
    // SAFETY: the page is left as it was found.
    unsafe {
        let protect = |protection| libc::mprotect((word / PAGE * PAGE) as *mut c_void, PAGE, protection) == 0;
        if !is_sealed || protect(libc::PROT_READ | libc::PROT_WRITE) {
            *(word as *mut usize) = address;
        }
        if is_sealed {
            protect(libc::PROT_READ);
        }
    }
}
