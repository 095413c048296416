//! What happens when a program exits: the destructors of the thread's own globals run, and then what it gave `atexit`, each
//! latest first.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use rustc_hash::FxHashMap;
use sidle_abi::crossing::C_ENTRY_BYTES;

use super::callbacks::NATIVE_RESERVE;
use super::stand_ins::stop_program;
use super::{stdio, visitors};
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

/// A thread may be evicted while it waits for this lock, which leaves no trace.
#[derive(Default)]
pub struct ExitHandlers(Mutex<Registered>);

#[derive(Default)]
struct Registered {
    of_program: Vec<Handler>,
    /// By the start of the thread's stack, since an embedder may make each call on another native thread.
    of_threads: FxHashMap<usize, Vec<Handler>>,
    /// The program has made a stream whose flush may call back.
    has_cookie_streams: bool,
    /// It has called `_exit`.
    is_cut_short: bool,
}

struct Handler {
    function: usize,
    argument: usize,
    /// As one of `on_exit` does, before its argument.
    takes_status: bool,
}

impl ExitHandlers {
    fn lock(&self) -> MutexGuard<'_, Registered> {
        self.0.lock().expect("nothing panics under the lock")
    }

    pub(super) fn were_skipped(&self) -> bool {
        self.lock().is_cut_short
    }
}

unsafe extern "C" {
    fn __cxa_atexit(function: usize, argument: usize, owner: *const u8) -> c_int;
    fn __cxa_thread_atexit_impl(function: usize, argument: usize, owner: *const u8) -> c_int;
    fn on_exit(function: usize, argument: usize) -> c_int;
}

pub(super) extern "C" fn exit(status: c_int) -> ! {
    stop_program(Stop::Exit(status.into()));
    std::process::exit(status)
}

pub(super) extern "C" fn exit_at_once(status: c_int) -> ! {
    // SAFETY: a stand-in is called by C or by compiled code, so the runtime is not using the thread.
    if let Some(thread) = unsafe { Thread::current() }.filter(|_| !IS_FORKED.load(Relaxed)) {
        *thread.runtime.c.exit_handlers.lock() = Registered { is_cut_short: true, ..Default::default() };
        thread.abandon_c(Stop::Exit(status.into()).into());
    }
    // SAFETY: it takes only a number.
    unsafe { libc::_exit(status) }
}

pub(super) extern "C" fn at_exit(function: usize) -> c_int {
    at_exit_with(function, 0, &PROGRAM)
}

/// This thread, if the function is the program's to run. What a library registers for itself is left to C.
fn registering<'a>(function: usize, owner: *const u8) -> Option<&'a mut Thread<'a, 'a>> {
    // SAFETY: a stand-in is called by C or by compiled code, so the runtime is not using the thread.
    let thread = unsafe { Thread::current() };
    thread.filter(|thread| owner == &PROGRAM || thread.runtime.code().code_range().contains(&function))
}

pub(super) extern "C" fn at_exit_with(function: usize, argument: usize, owner: *const u8) -> c_int {
    // SAFETY: the arguments are those that the caller has for C's function.
    let Some(thread) = registering(function, owner) else { return unsafe { __cxa_atexit(function, argument, owner) } };
    thread.runtime.c.exit_handlers.lock().of_program.push(Handler { function, argument, takes_status: false });
    0
}

pub(super) extern "C" fn at_exit_with_status(function: usize, argument: usize) -> c_int {
    // SAFETY: the arguments are those that the caller has for C's function.
    let Some(thread) = registering(function, std::ptr::null()) else { return unsafe { on_exit(function, argument) } };
    thread.runtime.c.exit_handlers.lock().of_program.push(Handler { function, argument, takes_status: true });
    0
}

/// Only C knows when a visitor's thread ends.
pub(super) extern "C" fn at_thread_exit(function: usize, argument: usize, owner: *const u8) -> c_int {
    let Some(thread) = registering(function, owner).filter(|thread| !visitors::is_visitor(thread)) else {
        // SAFETY: the arguments are those that the caller has for C's function.
        return unsafe { __cxa_thread_atexit_impl(function, argument, owner) };
    };
    let handler = Handler { function, argument, takes_status: false };
    thread.runtime.c.exit_handlers.lock().of_threads.entry(thread.stack.start).or_default().push(handler);
    0
}

pub(super) extern "C" fn note_cookie_stream() {
    if let Some(thread) = registering(0, &PROGRAM) {
        thread.runtime.c.exit_handlers.lock().has_cookie_streams = true;
    }
}

pub(super) extern "C" fn fork() -> libc::pid_t {
    _ = stdio::flush();
    let _held = sidle_gc::HeldHelpers::wait();
    // SAFETY: the caller asked for it.
    let child = unsafe { libc::fork() };
    IS_FORKED.fetch_or(child == 0, Relaxed);
    child
}

impl Thread<'_, '_> {
    /// Runs them below any frames that the thread has just left. One that exits in turn runs the rest.
    pub fn run_exit_handlers(&mut self, status: Word) -> Result<(), Stopped> {
        let handlers = &self.runtime.c.exit_handlers;
        self.run_destructors()?;
        std::iter::from_fn(|| handlers.lock().of_program.pop()).try_for_each(|it| self.run_handler(it, status))?;
        if handlers.lock().has_cookie_streams {
            self.run_host_code(|_| {
                stdio::flush_all();
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Ends a thread that the program has started, whose function has given this result.
    pub(crate) fn finish(&mut self, result: CallResult) -> CallResult {
        let result = result.and_then(|words| self.run_destructors().map(|()| words));
        self.runtime.c.exit_handlers.lock().of_threads.remove(&self.stack.start);
        result
    }

    fn run_destructors(&mut self) -> Result<(), Stopped> {
        let (handlers, own) = (&self.runtime.c.exit_handlers, self.stack.start);
        std::iter::from_fn(|| handlers.lock().of_threads.get_mut(&own)?.pop())
            .try_for_each(|it| self.run_handler(it, 0))
    }

    fn run_handler(&mut self, handler: Handler, status: Word) -> Result<(), Stopped> {
        let argument = handler.argument as Word;
        let arguments = if handler.takes_status { [Word::from(status as u32), argument] } else { [argument, 0] };
        let address = handler.function;
        if let Some((function, _)) = self.runtime.code().function_starting_at(address.wrapping_add(C_ENTRY_BYTES)) {
            self.nested(NATIVE_RESERVE, |thread| thread.call(function, &arguments))?;
        } else if address != 0 {
            // SAFETY: the program gave this as the address of a function, and it is not one of its own. One that takes
            // fewer arguments ignores the rest.
            let function = unsafe { std::mem::transmute::<usize, extern "C" fn(Word, Word)>(address) };
            self.run_host_code(|_| {
                function(arguments[0], arguments[1]);
                Ok(())
            })?;
        }
        Ok(())
    }
}

impl Runtime {
    pub fn has_exit_handlers(&self) -> bool {
        let registered = self.c.exit_handlers.lock();
        registered.has_cookie_streams
            || registered.of_threads.values().chain([&registered.of_program]).any(|it| !it.is_empty())
    }

    /// Says that no call follows the one that gave this result, and that this thread is about to end the process. The
    /// callbacks that it then makes, as from a library's destructor, still run if the program ended in good order.
    pub fn end_with_process(&'static self, result: &CallResult) {
        let is_orderly = matches!(result, Ok(_) | Err(Stopped { stop: Stop::Exit(_), .. }));
        self.c.door.shut((is_orderly && !self.c.exit_handlers.were_skipped()).then_some(self));
    }

    /// Forgets those that are in one artifact with the function of this number.
    pub fn forget_exit_handlers_beside(&self, function: usize) {
        let code = self.code();
        let unit_at =
            |address| Some(code.unit_at(address).filter(|_| code.code_range().contains(&address))?.0.address_of(0));
        let forgotten = unit_at(code.functions[function].0);
        let Registered { of_program, of_threads, .. } = &mut *self.c.exit_handlers.lock();
        for handlers in of_threads.values_mut().chain([of_program]) {
            handlers.retain(|handler| unit_at(handler.function) != forgotten);
        }
    }

    /// The child of a `fork` has only the thread that made it, so nobody is there to take the result.
    pub(crate) fn end_if_forked(&self, result: &CallResult) {
        if IS_FORKED.load(Relaxed) {
            end_process(result);
        }
    }
}

pub(super) fn end_process(result: &CallResult) -> ! {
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
