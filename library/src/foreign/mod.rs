//! The functions of `sidle.h`, for code that another compiler has made, and for a C host.
//!
//! `functions` has each of them. They reach the runtime through `threads`, and the runtime finds the roots through `walk`.

mod exceptions;
mod functions;
mod threads;
mod walk;

use std::arch::{global_asm, naked_asm};

use sidle_abi::convention::Register;

/// The registers that C preserves, in the order in which [`enter`] pushes them below its return address.
const PRESERVED: [Register; 6] = [Register(3), Register(5), Register(12), Register(13), Register(14), Register(15)];

/// Where a call of the library has its return address.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Link(usize);

/// Calls `r11` with the link before the integer arguments. The caller's registers are on the stack meanwhile, where a walk
/// finds them, and a collection may change them.
#[unsafe(naked)]
unsafe extern "C" fn enter() {
    naked_asm!(
        // This brings the object that has the table below into the link, but does not refer to the table.
        ".reloc ., R_X86_64_NONE, sidle_canary_object",
        ".cfi_startproc",
        ".irp register, rbx, rbp, r12, r13, r14, r15",
        "push %\\register",
        ".cfi_adjust_cfa_offset 8",
        ".cfi_rel_offset %\\register, 0",
        ".endr",
        "push %rax",
        ".cfi_adjust_cfa_offset 8",
        "mov %rcx, %r8",
        "mov %rdx, %rcx",
        "mov %rsi, %rdx",
        "mov %rdi, %rsi",
        "lea 56(%rsp), %rdi",
        "call *%r11",
        ".irp register, rcx, r15, r14, r13, r12, rbp, rbx",
        "pop %\\register",
        ".cfi_adjust_cfa_offset -8",
        ".endr",
        "ret",
        ".cfi_endproc",
        options(att_syntax),
    )
}

/// The id of the one record below.
const CANARY: u64 = u64::from_be_bytes(*b"libsidle");

// A table of stack maps that nothing refers to, like those of LLVM's objects. If it is missing, the linker has dropped
// theirs too. Since it is writable, the whole section is, and its addresses need no relocation of text.
global_asm!(
    ".pushsection .text.sidle_canary_object, \"ax\", @progbits",
    ".globl sidle_canary_object",
    ".hidden sidle_canary_object",
    "sidle_canary_object:",
    ".popsection",
    ".pushsection .llvm_stackmaps, \"aw\", @progbits, unique, 1",
    ".p2align 3",
    ".long 3, 1, 0, 1",
    ".quad 0, 0, 1",
    ".quad {CANARY}, 0, 0",
    ".popsection",
    CANARY = const CANARY,
);

/// Defines `sidle_NAME` for each function, whose first parameter is the link, and which has at most four more.
macro_rules! export {
    ($(fn $name:ident($($parameter:tt: $ty:ty),*) $(-> $result:ty)? $body:block)*) => {
        $(const _: () = {
            extern "C" fn body($($parameter: $ty),*) $(-> $result)? $body

            #[unsafe(naked)]
            #[unsafe(export_name = concat!("sidle_", stringify!($name)))]
            unsafe extern "C" fn entry() {
                std::arch::naked_asm!("lea r11, [rip + {}]", "jmp {}", sym body, sym super::enter)
            }
        };)*
    };
}
use export;
