//! Signal handlers that are compiled functions.
//!
//! One can start only where a callback can. So the kernel is given a relay, which calls it at once if the thread is in a
//! system call of C's, as in `raise`, `pause` or `read`. Otherwise it runs on a thread of its own, as a visitor.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicUsize};
use std::{mem, ptr, thread};

use libc::{SIG_DFL, SIG_ERR, SIG_IGN, sigaction, siginfo_t};

use super::KeptErrno;
use super::door::Door;
use crate::signals;

/// The handler of each signal that is relayed, by its number.
static HANDLERS: [Handler; 65] = [const { Handler::none() }; 65];

/// Counts the signals that were put off. Their thread sleeps on it.
static PUT_OFF: AtomicU32 = AtomicU32::new(0);

struct Handler {
    function: AtomicUsize,
    /// The thread that installed it. It stands for the main thread, which the kernel prefers and the program lacks.
    thread: AtomicI32,
    is_put_off: AtomicBool,
}

impl Handler {
    const fn none() -> Handler {
        Handler { function: AtomicUsize::new(0), thread: AtomicI32::new(0), is_put_off: AtomicBool::new(false) }
    }

    /// # Safety
    /// The function is still mapped, and `info` and `context` are as for any handler.
    unsafe fn call(&self, number: c_int, info: *mut siginfo_t, context: *mut c_void) {
        // SAFETY: it is a C entry or null. One that takes fewer arguments ignores the rest.
        let function = unsafe { mem::transmute::<usize, Option<signals::Handler>>(self.function.load(SeqCst)) };
        function.into_iter().for_each(|function| function(number, info, context));
    }
}

fn handler_of(number: c_int) -> Option<&'static Handler> {
    HANDLERS.get(number as usize)
}

pub(super) unsafe extern "C" fn set_action(number: c_int, new: *const sigaction, old: *mut sigaction) -> c_int {
    // SAFETY: the pointers are those that the caller has for C's function.
    unsafe {
        let Some(handler) = handler_of(number) else { return libc::sigaction(number, new, old) };
        let (mut action, before) = (new.as_ref().copied(), handler.function.load(SeqCst));
        if let Some(action) = action.as_mut().filter(|action| Door::of(action.sa_sigaction).is_some()) {
            handler.function.store(mem::replace(&mut action.sa_sigaction, relay_address()), SeqCst);
            handler.thread.store(libc::gettid(), SeqCst);
            action.sa_flags = (action.sa_flags | libc::SA_SIGINFO) & !libc::SA_ONSTACK;
            signals::unblock_one(number);
            start_thread();
        }
        // A fault stays a trap, unless a handler of C's takes it over.
        let is_of_c = |action: &&sigaction| ![SIG_DFL, SIG_IGN, relay_address()].contains(&action.sa_sigaction);
        let action = action.as_ref().filter(|action| !signals::is_fault(number) || is_of_c(action));
        let status = libc::sigaction(number, action.map_or(ptr::null(), ptr::from_ref), old);
        if let Some(old) = old.as_mut().filter(|old| status == 0 && old.sa_sigaction == relay_address()) {
            old.sa_sigaction = before;
        }
        status
    }
}

/// `signal`, whose meaning is given by the flags.
pub(super) extern "C" fn set_handler<const FLAGS: c_int>(number: c_int, function: usize) -> usize {
    // SAFETY: all zeroes is a valid action, with an empty mask.
    unsafe {
        let mut old: sigaction = mem::zeroed();
        let new = sigaction { sa_sigaction: function, sa_flags: FLAGS, ..old };
        if set_action(number, &new, &mut old) == 0 { old.sa_sigaction } else { SIG_ERR }
    }
}

/// A process that signals itself finds that the handler has run.
pub(super) extern "C" fn kill(process: libc::pid_t, number: c_int) -> c_int {
    let is_relayed = handler_of(number).is_some_and(|handler| handler.function.load(SeqCst) != 0);
    // SAFETY: these take only numbers.
    unsafe { if is_relayed && process == libc::getpid() { libc::raise(number) } else { libc::kill(process, number) } }
}

/// Runs the program's handler of `SIGABRT`, if it has one, as `abort` does first.
pub(super) fn announce_abort() {
    if is_relayed(libc::SIGABRT) {
        signals::unblock_one(libc::SIGABRT);
        // SAFETY: it takes only a number.
        unsafe { libc::raise(libc::SIGABRT) };
    }
}

/// Whether the signal's action is now a function of a program's.
fn is_relayed(number: c_int) -> bool {
    // SAFETY: all zeroes is a valid action, and a null pointer sets no new one.
    unsafe {
        let mut current: sigaction = mem::zeroed();
        libc::sigaction(number, ptr::null(), &mut current);
        current.sa_sigaction == relay_address()
    }
}

/// For a runtime that is going away.
pub(super) fn forget_those_in(code: &Range<usize>) {
    for (number, handler) in (0..).zip(&HANDLERS).filter(|(_, it)| code.contains(&it.function.load(SeqCst))) {
        handler.function.store(0, SeqCst);
        if is_relayed(number) {
            // SAFETY: the default action replaces only the relay.
            unsafe { libc::signal(number, SIG_DFL) };
        }
    }
}

fn relay_address() -> usize {
    relay as *const () as usize
}

extern "C" fn relay(number: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let (_errno, handler) = (KeptErrno::new(), &HANDLERS[number as usize]);
    // SAFETY: the kernel's pointers are valid, a handler is forgotten before its code goes, and the rest are numbers.
    unsafe {
        if signals::may_call_back(context) {
            return handler.call(number, info, context);
        }
        let preferred = handler.thread.load(SeqCst);
        let is_stray = signals::current_context().is_none() && preferred != libc::gettid();
        if is_stray && libc::syscall(libc::SYS_tgkill, libc::getpid(), preferred, number) == 0 {
            return;
        }
        handler.is_put_off.store(true, SeqCst);
        PUT_OFF.fetch_add(1, SeqCst);
        libc::syscall(libc::SYS_futex, &PUT_OFF, libc::FUTEX_WAKE, 1);
    }
}

/// Starts the thread that runs what was put off, unless it is there. It ends with any handler that stops the program.
fn start_thread() {
    static THREAD: AtomicI32 = AtomicI32::new(0);
    extern "C" fn serve(_: *mut c_void) -> *mut c_void {
        // SAFETY: zeroes are a valid set, description and context; the rest is as in `relay`.
        unsafe {
            let (mut all, mut info, mut context): (libc::sigset_t, siginfo_t, libc::ucontext_t) = mem::zeroed();
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_SETMASK, &all, ptr::null_mut());
            THREAD.store(libc::gettid(), SeqCst);
            loop {
                let seen = PUT_OFF.load(SeqCst);
                for (number, handler) in (0..).zip(&HANDLERS).filter(|(_, it)| it.is_put_off.swap(false, SeqCst)) {
                    info.si_signo = number;
                    handler.call(number, &mut info, (&raw mut context).cast());
                }
                libc::syscall(libc::SYS_futex, &PUT_OFF, libc::FUTEX_WAIT, seen, 0usize);
            }
        }
    }
    // SAFETY: signal 0 only asks whether the thread is there, and `serve` takes no argument.
    unsafe {
        let mut started = 0;
        if libc::syscall(libc::SYS_tgkill, libc::getpid(), THREAD.load(SeqCst), 0) != 0 {
            THREAD.store(0, SeqCst);
            if libc::pthread_create(&mut started, ptr::null(), serve, ptr::null_mut()) == 0 {
                libc::pthread_detach(started);
                while THREAD.load(SeqCst) == 0 {
                    thread::yield_now();
                }
            }
        }
    }
}
