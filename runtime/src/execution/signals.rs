//! Turns a hardware fault in compiled code into a value. Correct source programs never cause one: this is for stale
//! pointers under stress, and for IR that misuses memory.
//!
//! Signal handlers belong to the process, so this is the one piece of global state. A signal that is not ours goes to
//! the handler that was there before.

use std::cell::Cell;
use std::sync::OnceLock;
use std::{mem, ptr};

use libc::{c_int, c_void, siginfo_t};
use sidle_gc::abi::ThreadContext;
use sidle_jit::Code;

#[derive(Clone, Copy)]
pub struct Signal {
    pub number: c_int,
    /// The memory that was touched.
    pub address: usize,
    pub instruction: usize,
    pub stack_pointer: usize,
}

const CAUGHT: [c_int; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL];

static PREVIOUS_HANDLERS: OnceLock<[libc::sigaction; CAUGHT.len()]> = OnceLock::new();

thread_local! {
    static RUNNING: Cell<Option<(*const Code, *const ThreadContext)>> = const { Cell::new(None) };
    static CAUGHT_SIGNAL: Cell<Option<Signal>> = const { Cell::new(None) };
}

/// Runs `enter`, which calls into `code`. A fault meanwhile unwinds that call, and is returned.
pub fn catching<T>(code: &Code, context: &ThreadContext, enter: impl FnOnce() -> T) -> (T, Option<Signal>) {
    PREVIOUS_HANDLERS.get_or_init(|| CAUGHT.map(install));
    let outer = RUNNING.replace(Some((code, context)));
    let result = enter();
    RUNNING.set(outer);
    (result, CAUGHT_SIGNAL.take())
}

/// Runs an embedder's code, whose faults are none of the runtime's.
pub fn not_catching<T>(work: impl FnOnce() -> T) -> T {
    let running = RUNNING.take();
    let result = work();
    RUNNING.set(running);
    result
}

fn install(number: c_int) -> libc::sigaction {
    // SAFETY: all zeroes is a valid `sigaction`, and `handle` has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = (mem::zeroed(), mem::zeroed());
        action.sa_sigaction = handle as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(number, &action, &mut previous);
        previous
    }
}

extern "C" fn handle(number: c_int, info: *mut siginfo_t, interrupted: *mut c_void) {
    // SAFETY: the kernel passes a valid pointer.
    let was_sent = unsafe { (*info).si_code } <= 0;
    let running = if was_sent { None } else { RUNNING.take() };
    let Some((code, context)) = running else { return pass_on(number, info, interrupted, was_sent) };
    // SAFETY: the kernel passes valid pointers, and `catching` keeps the code and the context borrowed.
    let (code, context, address, registers) = unsafe {
        (
            &*code,
            &*context,
            (*info).si_addr() as usize,
            &mut (*interrupted.cast::<libc::ucontext_t>()).uc_mcontext.gregs,
        )
    };
    let register = |name: c_int| registers[name as usize] as usize;
    let signal =
        Signal { number, address, instruction: register(libc::REG_RIP), stack_pointer: register(libc::REG_RSP) };
    if code.link_at(signal.instruction, signal.stack_pointer).is_some() {
        context.cursor.set(register(libc::REG_R14));
    }
    CAUGHT_SIGNAL.set(Some(signal));
    context.unwinding.set(1);
    registers[libc::REG_R15 as usize] = ptr::from_ref(context) as i64;
    registers[libc::REG_RIP as usize] = code.unwind_address() as i64;
}

fn pass_on(number: c_int, info: *mut siginfo_t, interrupted: *mut c_void, was_sent: bool) {
    let position = CAUGHT.iter().position(|&caught| caught == number);
    let Some(previous) = PREVIOUS_HANDLERS.get().zip(position).map(|(all, position)| all[position]) else { return };
    // SAFETY: this is what the kernel would have done.
    unsafe {
        match previous.sa_sigaction {
            libc::SIG_IGN if was_sent => {}
            libc::SIG_IGN | libc::SIG_DFL => {
                libc::signal(number, libc::SIG_DFL);
                libc::raise(number);
            }
            handler if previous.sa_flags & libc::SA_SIGINFO != 0 => {
                let handler: extern "C" fn(c_int, *mut siginfo_t, *mut c_void) = mem::transmute(handler);
                handler(number, info, interrupted);
            }
            handler => mem::transmute::<usize, extern "C" fn(c_int)>(handler)(number),
        }
    }
}
