//! The functions of the C library that the runtime supplies itself, since theirs would go behind its back.

use std::arch::naked_asm;
use std::ffi::{CStr, c_char, c_int, c_uint};

use super::exits::note_cookie_stream;
use super::{KeptErrno, exits, signal_handlers, stdio, visitors};
use crate::stop::Stop;
use crate::thread::Thread;

/// The address of a function that calls `$first` with its first argument, and goes on to C's `$name`.
macro_rules! after {
    ($name:ident, $first:ident) => {{
        #[allow(clashing_extern_declarations, reason = "only the address is used")]
        unsafe extern "C" {
            fn $name();
        }
        #[unsafe(naked)]
        unsafe extern "C" fn stand_in() {
            naked_asm!("lea r10, [rip + {}]", "call {}", "jmp [rip + {}@GOTPCREL]", sym $first, sym keeping_arguments, sym $name)
        }
        stand_in as *const ()
    }};
}

/// It is the C++ library's, but needs none.
pub const THREAD_AT_EXIT: &str = "__cxa_thread_atexit";

pub fn find(name: &str) -> Option<usize> {
    let function = match name {
        "exit" => exits::exit as *const (),
        "_exit" | "_Exit" => exits::exit_at_once as *const (),
        "atexit" => exits::at_exit as *const (),
        "__cxa_atexit" => exits::at_exit_with as *const (),
        "on_exit" => exits::at_exit_with_status as *const (),
        THREAD_AT_EXIT | "__cxa_thread_atexit_impl" => exits::at_thread_exit as *const (),
        "fopencookie" => after!(fopencookie, note_cookie_stream),
        "__dso_handle" => (&raw const exits::PROGRAM).cast(),
        "fork" => exits::fork as *const (),
        "pthread_exit" | "thrd_exit" => exit_thread as *const (),
        "sigaction" => signal_handlers::set_action as *const (),
        "signal" => signal_handlers::set_handler::<{ libc::SA_RESTART }> as *const (),
        "__sysv_signal" => signal_handlers::set_handler::<{ libc::SA_RESETHAND | libc::SA_NODEFER }> as *const (),
        "kill" => signal_handlers::kill as *const (),
        // The shared C library lacks these two, and `atexit`.
        "pthread_atfork" => libc::pthread_atfork as *const (),
        "at_quick_exit" => at_quick_exit as *const (),
        "abort" => abort as *const (),
        "__assert_fail" => assert_fail as *const (),
        "write" => after!(write, flush_if_standard),
        "writev" => after!(writev, flush_if_standard),
        "dprintf" => after!(dprintf, flush_if_standard),
        "vdprintf" => after!(vdprintf, flush_if_standard),
        "system" => after!(system, flush),
        "popen" => after!(popen, flush),
        "posix_spawn" => after!(posix_spawn, flush),
        "posix_spawnp" => after!(posix_spawnp, flush),
        "execl" => after!(execl, flush),
        "execlp" => after!(execlp, flush),
        "execv" => after!(execv, flush),
        "execve" => after!(execve, flush),
        "execvp" => after!(execvp, flush),
        _ => return None,
    };
    Some(function as usize)
}

/// Whether a program that uses this function of the C library may be called on a thread that it knows nothing of.
pub fn may_bring_visitors(name: &str) -> bool {
    const NAMES: &str = "pthread_create thrd_create clone timer_create mq_notify aio_read aio_write lio_listio dlopen \
                         sigaction signal __sysv_signal";
    NAMES.split(' ').any(|known| known == name)
}

unsafe extern "C" {
    fn at_quick_exit(function: extern "C" fn()) -> c_int;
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
pub(super) fn stop_program(stop: Stop) {
    // SAFETY: a stand-in is called by C or by compiled code, so the runtime is not using the thread.
    if let Some(thread) = unsafe { Thread::current() } {
        thread.abandon_c(stop.into());
    }
}

extern "C" fn exit_thread(value: usize) -> ! {
    stop_program(visitors::exit_thread(value));
    // SAFETY: the thread is not running the program, so its frames are C's.
    unsafe { visitors::end_thread(value) }
}

extern "C" fn abort() -> ! {
    signal_handlers::announce_abort();
    stop_program(Stop::aborted());
    std::process::abort()
}

unsafe extern "C" fn assert_fail(assertion: *const c_char, file: *const c_char, line: c_uint, _: *const c_char) -> ! {
    // SAFETY: the `assert` macro passes two strings.
    let [assertion, file] = [assertion, file].map(|text| unsafe { CStr::from_ptr(text) }.to_bytes());
    signal_handlers::announce_abort();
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
