//! Turns a hardware fault in compiled code, or in C that it called, into a value. Correct source programs never cause one: this is for stale
//! pointers under stress, and for IR that misuses memory.
//!
//! Only compiled frames and C's are ever left that way. The runtime's own code [probes](probe) what IR hands it first, and any
//! other signal goes to the [handler that was there before](chain).

mod chain;
pub mod eviction;
mod probe;
mod watchdog;

use std::cell::Cell;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use libc::{c_int, c_void, siginfo_t};
use sidle_abi::crossing::LEAF_TAG;
use sidle_abi::{ThreadContext, WORD};

use crate::code::Code;
use crate::{c, stack};
pub use chain::Handler;
pub use probe::{Access, first_inaccessible};
pub use watchdog::try_allocator;

#[derive(Clone, Copy)]
pub struct Signal {
    pub number: c_int,
    /// The memory that was touched.
    pub address: usize,
    /// The instruction that did so, if it is the module's.
    pub instruction: Option<usize>,
    /// Where the innermost return address is.
    pub link: usize,
    pub is_in_c: bool,
}

impl Signal {
    pub fn is_eviction(self) -> bool {
        self.number == eviction::SIGNAL
    }
}

type Registers = [libc::greg_t; 23];

#[derive(Clone, Copy)]
struct Running {
    code: *const Code,
    context: *const ThreadContext,
    stack: *const Range<usize>,
}

thread_local! {
    static RUNNING: Cell<Option<Running>> = const { Cell::new(None) };
    static IS_IN_HOST_FUNCTION: Cell<bool> = const { Cell::new(false) };
    static CAUGHT_SIGNAL: Cell<Option<Signal>> = const { Cell::new(None) };
}

/// Installs the handlers, or installs them again where they have given way to the default action.
pub fn install() {
    chain::CAUGHT.into_iter().for_each(|number| chain::hook(number, handle));
}

/// Runs `enter`, which calls into `code` on `stack`. A fault meanwhile unwinds that call, and is left for [`take_caught`].
#[inline]
pub fn catching(code: &Code, context: &ThreadContext, stack: &Range<usize>, enter: impl FnOnce()) {
    stack::provide_signal_stack();
    let outer = RUNNING.replace(Some(Running { code, context, stack }));
    enter();
    RUNNING.set(outer);
}

/// The fault that has just unwound a call, if one did.
pub fn take_caught() -> Option<Signal> {
    CAUGHT_SIGNAL.take()
}

/// The context of the call that this thread is [`catching`] for.
#[inline]
pub fn current_context() -> Option<*const ThreadContext> {
    RUNNING.get().map(|running| running.context)
}

/// Runs code that no signal may unwind.
#[inline]
pub fn not_catching<T>(work: impl FnOnce() -> T) -> T {
    let running = RUNNING.take();
    let result = work();
    RUNNING.set(running);
    result
}

/// Runs an embedder's code, whose faults are none of the runtime's.
#[inline]
pub fn in_host_function<T>(work: impl FnOnce() -> T) -> T {
    let outer = IS_IN_HOST_FUNCTION.replace(true);
    let result = not_catching(work);
    IS_IN_HOST_FUNCTION.set(outer);
    result
}

pub fn is_in_host_function() -> bool {
    IS_IN_HOST_FUNCTION.get()
}

pub fn is_fault(number: c_int) -> bool {
    chain::CAUGHT.contains(&number)
}

/// Lets the runtime's signals reach a thread that C made, which often blocks them all.
pub fn unblock() {
    chain::CAUGHT.into_iter().chain([eviction::SIGNAL]).for_each(unblock_one);
}

pub fn unblock_one(number: c_int) {
    // SAFETY: all zeroes is an empty set, and a null pointer declines the old mask.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigaddset(&mut set, number);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, ptr::null_mut());
    }
}

/// For a process that cannot report in any better way. It takes no lock.
pub fn write_error(message: &str) {
    // SAFETY: the bytes are valid.
    unsafe { libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len()) };
}

/// Whether a handler has interrupted a call of C that is no leaf, at a system call.
///
/// # Safety
/// `interrupted` is what the kernel gave the handler.
pub unsafe fn may_call_back(interrupted: *mut c_void) -> bool {
    // SAFETY: it is a `ucontext_t`, and a current context is alive.
    unsafe {
        current_context().is_some_and(|context| (*context).is_outside.load(Relaxed))
            && is_at_system_call(&(*interrupted.cast::<libc::ucontext_t>()).uc_mcontext.gregs)
    }
}

/// The `syscall` instruction leaves the address after it in `rcx`. One that will be restarted is two bytes before that.
fn is_at_system_call(registers: &Registers) -> bool {
    matches!(registers[libc::REG_RCX as usize].wrapping_sub(registers[libc::REG_RIP as usize]), 0 | 2)
}

extern "C" fn handle(number: c_int, info: *mut siginfo_t, interrupted: *mut c_void) {
    // SAFETY: the kernel passes valid pointers, and `errno` is the thread's own.
    unsafe {
        let (errno, was_sent) = (*libc::__errno_location(), (*info).si_code <= 0);
        let registers = &mut (*interrupted.cast::<libc::ucontext_t>()).uc_mcontext.gregs;
        watchdog::heed(&*info);
        if let Some(is_due) = eviction::is_due(&*info, registers) {
            _ = is_due && unwind(number, 0, registers);
        } else if !was_sent && (probe::recover(registers) || unwind(number, (*info).si_addr() as usize, registers)) {
            chain::hook(number, handle);
        } else {
            chain::pass_on(number, info, interrupted, handle);
        }
        *libc::__errno_location() = errno;
    }
}

/// Makes the thread resume where its call into compiled code returns, unless a frame of Rust's is in the way.
fn unwind(number: c_int, address: usize, registers: &mut Registers) -> bool {
    let Some(running) = RUNNING.get() else { return false };
    // SAFETY: `RUNNING` is set only while `catching` borrows the code, the context and the stack.
    let (code, context, stack) = unsafe { (&*running.code, &*running.context, &*running.stack) };
    let [instruction, stack_pointer, cursor] =
        [libc::REG_RIP, libc::REG_RSP, libc::REG_R14].map(|name| registers[name as usize] as usize);
    let exit_stack = context.exit_stack.get();
    let is_in_c = !stack.contains(&stack_pointer) && (context.is_outside.load(Relaxed) || exit_stack & LEAF_TAG != 0);
    if number == eviction::SIGNAL && (!is_in_c || code.code_range().contains(&instruction)) {
        return false;
    }
    let (instruction, link) = match code.link_at(instruction, stack_pointer) {
        _ if is_in_c => (None, exit_stack & !LEAF_TAG),
        Some(link) => (Some(instruction), link),
        // A call of an address where there is no code.
        None if address == instruction && stack.contains(&stack_pointer) => (None, stack_pointer),
        // A stub has pushed a register onto the guard page.
        None if stack::is_guard(stack, address) && code.code_range().contains(&instruction) => (None, stack_pointer),
        // C's `memmove` or `memset`: the native stack holds nothing but the way back to compiled code.
        None if stack_pointer + WORD == context.host_stack.get() => (None, exit_stack),
        None => return false,
    };
    CAUGHT_SIGNAL.set(Some(Signal { number, address, instruction, link, is_in_c }));
    // A call of C has stored it, and may be using the register.
    if is_in_c {
        c::forget_cleanups(stack_pointer..context.host_stack.get());
        watchdog::start();
    } else {
        context.cursor.set(cursor);
    }
    context.unwinding.set(1);
    registers[libc::REG_R15 as usize] = ptr::from_ref(context) as i64;
    registers[libc::REG_RIP as usize] = code.unwind_address() as i64;
    true
}
