//! What happens when a program exits: the functions that it gave `atexit` run, latest first.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use sidle_abi::crossing::C_ENTRY_BYTES;

use super::callbacks::NATIVE_RESERVE;
use super::stand_ins::stop_program;
use super::stdio;
use crate::builtins::Word;
use crate::stop::{Stop, Stopped};
use crate::thread::Thread;
use crate::thread_group::CallResult;
use crate::{Runtime, signals};

/// As `sysexits.h` has it for an internal error, and the command for a trap.
const TRAPPED: c_int = 70;

/// What `__dso_handle` is to IR.
pub(super) static PROGRAM: u8 = 0;

static IS_FORKED: AtomicBool = AtomicBool::new(false);

/// Each function's address, with its argument. A thread may be evicted while it waits for this lock, which leaves no trace.
#[derive(Default)]
pub struct ExitHandlers(Mutex<Vec<(usize, usize)>>);

impl ExitHandlers {
    fn lock(&self) -> MutexGuard<'_, Vec<(usize, usize)>> {
        self.0.lock().expect("nothing panics under the lock")
    }
}

unsafe extern "C" {
    fn __cxa_atexit(function: usize, argument: usize, owner: *const u8) -> c_int;
}

pub(super) extern "C" fn exit(status: c_int) -> ! {
    stop_program(Stop::Exit(status.into()));
    std::process::exit(status)
}

pub(super) extern "C" fn exit_at_once(status: c_int) -> ! {
    // SAFETY: a stand-in is called by C or by compiled code, so the runtime is not using the thread.
    if let Some(thread) = unsafe { Thread::current() }.filter(|_| !IS_FORKED.load(Relaxed)) {
        thread.runtime.c.exit_handlers.lock().clear();
        thread.abandon_c(Stop::Exit(status.into()).into());
    }
    // SAFETY: it takes only a number.
    unsafe { libc::_exit(status) }
}

pub(super) extern "C" fn at_exit(function: usize) -> c_int {
    at_exit_with(function, 0, &PROGRAM)
}

/// What a library registers for itself runs when the process ends.
pub(super) extern "C" fn at_exit_with(function: usize, argument: usize, owner: *const u8) -> c_int {
    let is_own =
        |thread: &&mut Thread<'_, '_>| owner == &PROGRAM || thread.runtime.code().code_range().contains(&function);
    // SAFETY: as above; and the arguments are those that the caller has for C's function.
    unsafe {
        let Some(thread) = Thread::current().filter(is_own) else { return __cxa_atexit(function, argument, owner) };
        thread.runtime.c.exit_handlers.lock().push((function, argument));
    }
    0
}

pub(super) extern "C" fn fork() -> libc::pid_t {
    _ = stdio::flush();
    // SAFETY: the caller asked for it.
    let child = unsafe { libc::fork() };
    IS_FORKED.fetch_or(child == 0, Relaxed);
    child
}

impl Thread<'_, '_> {
    /// Runs them below any frames that the thread has just left. One that exits in turn runs the rest.
    pub fn run_exit_handlers(&mut self) -> Result<(), Stopped> {
        let (runtime, code) = (self.runtime, self.runtime.code());
        for (address, argument) in std::iter::from_fn(|| runtime.c.exit_handlers.lock().pop()) {
            if let Some((function, _)) = code.function_starting_at(address.wrapping_add(C_ENTRY_BYTES)) {
                self.nested(NATIVE_RESERVE, |thread| thread.call(function, &[argument as Word]))?;
            } else if address != 0 {
                // SAFETY: the program gave this as the address of a function, and it is not one of its own.
                let function = unsafe { std::mem::transmute::<usize, extern "C" fn(*mut c_void)>(address) };
                self.run_host_code(|_| {
                    function(argument as *mut c_void);
                    Ok(())
                })?;
            }
        }
        Ok(())
    }
}

impl Runtime {
    pub fn has_exit_handlers(&self) -> bool {
        !self.c.exit_handlers.lock().is_empty()
    }

    /// Forgets those that are in one artifact with the function of this number.
    pub fn forget_exit_handlers_beside(&self, function: usize) {
        let code = self.code();
        let unit_at =
            |address| Some(code.unit_at(address).filter(|_| code.code_range().contains(&address))?.0.address_of(0));
        let forgotten = unit_at(code.functions[function].0);
        self.c.exit_handlers.lock().retain(|&(address, _)| unit_at(address) != forgotten);
    }

    /// The child of a `fork` has only the thread that made it, so nobody is there to take the result.
    pub(crate) fn end_if_forked(&self, result: &CallResult) {
        if !IS_FORKED.load(Relaxed) {
            return;
        }
        stdio::flush_all();
        let status = match result {
            Ok(words) => words.first().map_or(0, |&status| status as c_int),
            Err(Stopped { stop: Stop::Exit(status), .. }) => *status as c_int,
            Err(Stopped { stop: Stop::Trap(message) | Stop::Fault(message), backtrace }) => {
                signals::write_error(&format!("trap: {message}\n{backtrace}"));
                TRAPPED
            }
            Err(Stopped { stop: Stop::Ended | Stop::Output(..) | Stop::Host(_), .. }) => TRAPPED,
        };
        // SAFETY: it takes only a number.
        unsafe { libc::_exit(status) }
    }
}
