//! Turns a hardware fault in compiled code, or in C that it called, into a value. Correct source programs never cause one: this is for stale
//! pointers under stress, and for IR that misuses memory.
//!
//! Only compiled frames and C's are ever left that way. The runtime's own code [probes](probe) what IR hands it first, and any
//! other signal goes to the [handler that was there before](chain).

mod chain;
mod probe;

use std::cell::Cell;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use libc::{c_int, c_void, siginfo_t};
use sidle_abi::crossing::LEAF_TAG;
use sidle_abi::{ThreadContext, WORD};

use crate::code::Code;
use crate::stack;
pub use probe::{Access, first_inaccessible};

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

type Registers = [libc::greg_t; 23];

#[derive(Clone, Copy)]
struct Running {
    code: *const Code,
    context: *const ThreadContext,
    stack: *const Range<usize>,
}

thread_local! {
    static RUNNING: Cell<Option<Running>> = const { Cell::new(None) };
    static CAUGHT_SIGNAL: Cell<Option<Signal>> = const { Cell::new(None) };
}

/// Installs the handlers, or installs them again where they have given way to the default action.
pub fn install() {
    chain::CAUGHT.into_iter().for_each(|number| chain::hook(number, handle));
}

/// Runs `enter`, which calls into `code` on `stack`. A fault meanwhile unwinds that call, and is returned.
pub fn catching<T>(
    code: &Code,
    context: &ThreadContext,
    stack: &Range<usize>,
    enter: impl FnOnce() -> T,
) -> (T, Option<Signal>) {
    stack::provide_signal_stack();
    let outer = RUNNING.replace(Some(Running { code, context, stack }));
    let result = enter();
    RUNNING.set(outer);
    (result, take_caught())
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

/// Runs an embedder's code, whose faults are none of the runtime's.
pub fn not_catching<T>(work: impl FnOnce() -> T) -> T {
    let running = RUNNING.take();
    let result = work();
    RUNNING.set(running);
    result
}

extern "C" fn handle(number: c_int, info: *mut siginfo_t, interrupted: *mut c_void) {
    // SAFETY: the kernel passes valid pointers, and `errno` is the thread's own.
    unsafe {
        let (errno, was_sent) = (*libc::__errno_location(), (*info).si_code <= 0);
        let registers = &mut (*interrupted.cast::<libc::ucontext_t>()).uc_mcontext.gregs;
        if !was_sent && (probe::recover(registers) || unwind(number, (*info).si_addr() as usize, registers)) {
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
    let (instruction, link) = match code.link_at(instruction, stack_pointer) {
        _ if is_in_c => (None, exit_stack & !LEAF_TAG),
        Some(link) => (Some(instruction), link),
        // A call of an address where there is no code.
        None if address == instruction && stack.contains(&stack_pointer) => (None, stack_pointer),
        // C's `memmove` or `memset`: the native stack holds nothing but the way back to compiled code.
        None if stack_pointer + WORD == context.host_stack.get() => (None, exit_stack),
        None => return false,
    };
    CAUGHT_SIGNAL.set(Some(Signal { number, address, instruction, link, is_in_c }));
    // A call of C has stored it, and may be using the register.
    if !is_in_c {
        context.cursor.set(cursor);
    }
    context.unwinding.set(1);
    registers[libc::REG_R15 as usize] = ptr::from_ref(context) as i64;
    registers[libc::REG_RIP as usize] = code.unwind_address() as i64;
    true
}
