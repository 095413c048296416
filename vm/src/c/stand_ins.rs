//! The functions of the C library that the runtime supplies itself, since theirs would go behind its back.

use std::arch::naked_asm;
use std::ffi::{CStr, c_char, c_int, c_uint};

use super::{KeptErrno, stdio};
use crate::stop::Stop;
use crate::thread::Thread;

/// The address of a function that flushes `stdout` if `$when` holds of its first argument, and goes on to C's `$name`.
macro_rules! after_flush {
    ($name:ident, $when:ident) => {{
        #[allow(clashing_extern_declarations, reason = "only the address is used")]
        unsafe extern "C" {
            fn $name();
        }
        #[unsafe(naked)]
        unsafe extern "C" fn stand_in() {
            naked_asm!("lea r10, [rip + {}]", "call {}", "jmp [rip + {}@GOTPCREL]", sym $when, sym keeping_arguments, sym $name)
        }
        stand_in as *const ()
    }};
}

pub fn find(name: &str) -> Option<usize> {
    let function = match name {
        "exit" | "_exit" | "_Exit" => exit as *const (),
        "abort" => abort as *const (),
        "__assert_fail" => assert_fail as *const (),
        "write" => after_flush!(write, flush_if_standard),
        "writev" => after_flush!(writev, flush_if_standard),
        "dprintf" => after_flush!(dprintf, flush_if_standard),
        "vdprintf" => after_flush!(vdprintf, flush_if_standard),
        "system" => after_flush!(system, flush),
        "popen" => after_flush!(popen, flush),
        "posix_spawn" => after_flush!(posix_spawn, flush),
        "posix_spawnp" => after_flush!(posix_spawnp, flush),
        _ => return None,
    };
    Some(function as usize)
}

/// Calls `r10`, and keeps every register that may hold an argument.
#[unsafe(naked)]
unsafe extern "C" fn keeping_arguments() {
    naked_asm!(
        ".irp register, rdi, rsi, rdx, rcx, r8, r9, rax; push \\register; .endr",
        "sub rsp, 136",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movups [rsp + 16 * \\n], xmm\\n; .endr",
        "call r10",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movups xmm\\n, [rsp + 16 * \\n]; .endr",
        "add rsp, 136",
        ".irp register, rax, r9, r8, rcx, rdx, rsi, rdi; pop \\register; .endr",
        "ret",
    )
}

/// A failure stays in the stream, for the program to find.
extern "C" fn flush() {
    let _errno = KeptErrno::new();
    _ = stdio::flush();
}

extern "C" fn flush_if_standard(descriptor: c_int) {
    if matches!(descriptor, libc::STDOUT_FILENO | libc::STDERR_FILENO) {
        flush();
    }
}

/// Ends the program that called C on this thread, and returns only if there is none.
fn stop_program(stop: Stop) {
    // SAFETY: a stand-in is called by C or by compiled code, so the runtime is not using the thread.
    if let Some(thread) = unsafe { Thread::current() } {
        thread.abandon_c(stop.into());
    }
}

extern "C" fn exit(status: c_int) -> ! {
    stop_program(Stop::Exit(status.into()));
    std::process::exit(status)
}

extern "C" fn abort() -> ! {
    stop_program(Stop::aborted());
    std::process::abort()
}

unsafe extern "C" fn assert_fail(assertion: *const c_char, file: *const c_char, line: c_uint, _: *const c_char) -> ! {
    // SAFETY: the `assert` macro passes two strings.
    let [assertion, file] = [assertion, file].map(|text| unsafe { CStr::from_ptr(text) }.to_bytes());
    stop_program(Stop::failed_assertion(assertion, file, line));
    std::process::abort()
}

/// Stands for a function that the runtime was told to keep the program from.
pub extern "C" fn withheld_function() -> ! {
    stop_program(Stop::Trap(
        "called a function of C's that is not safe to repeat, and that the first run did not call".into(),
    ));
    std::process::abort()
}

/// Stands for a declared function that nothing defines, and whose address is taken.
pub extern "C" fn undefined_function() -> ! {
    stop_program(Stop::Trap("called a function that is declared but never defined".into()));
    std::process::abort()
}
