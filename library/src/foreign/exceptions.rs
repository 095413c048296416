//! Throws, which take the walk of a collection to the first landing pad.

use std::arch::asm;
use std::cell::Cell;
use std::ffi::c_int;

use sidle_vm::Stop;
use sidle_vm::builtins::Word;

use super::walk::Frames;
use super::{Link, PRESERVED, export, threads};

/// `_URC_CONTINUE_UNWIND` of the Itanium C++ ABI.
const CONTINUE_UNWIND: c_int = 8;

thread_local! {
    /// It is no root: a landing pad reads it before any safepoint.
    static THROWN: Cell<Word> = const { Cell::new(0) };
}

/// Only another language's unwinder calls this, whose exceptions no pad of this personality catches.
#[unsafe(no_mangle)]
pub extern "C" fn sidle_personality() -> c_int {
    CONTINUE_UNWIND
}

struct Landing {
    pad: usize,
    stack_pointer: usize,
    registers: [usize; PRESERVED.len()],
}

/// A frame that is at no statepoint is C's, unless it has made the throw itself.
fn find_landing(link: Link) -> Result<Landing, Stop> {
    for (depth, frame) in Frames::new(link).enumerate() {
        let frame = frame.map_err(Stop::Fault)?;
        match frame.site.pad {
            Some((pad, personality)) if personality == sidle_personality as *const () as usize => {
                let stack_pointer = frame.stack_pointer + frame.site.rule.pushed_bytes as usize;
                return Ok(Landing { pad, stack_pointer, registers: PRESERVED.map(|register| frame.value(register)) });
            }
            None if frame.site.roots.is_some() || depth == 0 => {}
            _ => break,
        }
    }
    Err(Stop::Trap("uncaught exception".into()))
}

export! {
    fn throw(link: Link, value: Word) {
        let Landing { pad, stack_pointer, registers } = threads::call(link, true, |_| find_landing(link));
        THROWN.set(value);
        // SAFETY: the pad expects this stack pointer and these registers, and no frame on the way has anything to drop.
        unsafe {
            asm!(
                ".irp register, rbx, rbp, r12, r13, r14, r15",
                "mov (%rdi), %\\register",
                "add $8, %rdi",
                ".endr",
                "mov %rsi, %rsp",
                "jmp *%rcx",
                in("rdi") &registers, in("rsi") stack_pointer, in("rcx") pad,
                options(att_syntax, noreturn),
            )
        }
    }

    fn caught(_: Link) -> Word {
        THROWN.get()
    }
}
