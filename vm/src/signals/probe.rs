//! Tries memory with one instruction, whose fault the signal handler turns into a result.

use std::arch::naked_asm;
use std::ops::Range;

use super::Registers;

const PAGE: usize = 4096;

#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write,
}

/// An address in `range` that would fault, if there is one. The handlers are installed.
pub fn first_inaccessible(range: Range<usize>, access: Access) -> Option<usize> {
    let probe = match access {
        Access::Read => can_read,
        Access::Write => can_write,
    };
    let later_pages = (range.start / PAGE + 1..range.end.div_ceil(PAGE)).map(|page| page * PAGE);
    range.take(1).chain(later_pages).find(|&address| !probe(address))
}

#[unsafe(naked)]
extern "C" fn can_read(_address: usize) -> bool {
    naked_asm!("mov al, [rdi]", "mov eax, 1", "ret")
}

/// Atomic, so that it undoes no other thread's store.
#[unsafe(naked)]
extern "C" fn can_write(_address: usize) -> bool {
    naked_asm!("lock or byte ptr [rdi], 0", "mov eax, 1", "ret")
}

extern "C" fn cannot() -> bool {
    false
}

/// If it is a probe that faulted, has it return false.
pub(super) fn recover(registers: &mut Registers) -> bool {
    let instruction = &mut registers[libc::REG_RIP as usize];
    let is_probe = [can_read as *const (), can_write as *const ()].contains(&(*instruction as *const ()));
    if is_probe {
        *instruction = cannot as *const () as i64;
    }
    is_probe
}
