//! `SIGINT`, `SIGTERM` and `SIGHUP` end the process, but one that has results first gets a moment to give them.
//!
//! In the command no handler runs. Every thread blocks these signals, so one that comes stays pending, where any thread
//! can see it. Unblocking it then kills the process in the way that a shell expects.
//!
//! An executable cannot afford a thread for this until it has something to lose, and by then may have others, which block
//! nothing. So it has a handler, which its program may replace, and which no child inherits.

use std::fs::File;
use std::io;
use std::mem::{self, MaybeUninit};
use std::os::fd::FromRawFd;
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, Ordering::SeqCst};
use std::time::Duration;
use std::{process, ptr, thread};

use libc::{c_int, sigset_t};
use sidle_vm::builtins::streams::is_ready;

const SIGNALS: [c_int; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];

/// How long an interrupted command may take to end by itself.
const GRACE: Duration = Duration::from_secs(5);

/// What a shell shows for a process that `SIGPIPE` has killed.
pub const CLOSED_PIPE: u8 = 128 + libc::SIGPIPE as u8;
const PANICKED: u8 = 101;
const WATCHER_STACK_BYTES: usize = 64 << 10;

/// Set a moment after an interrupt, for loops that cannot afford [`has_come`].
pub static NOTICED: AtomicBool = AtomicBool::new(false);
static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static IS_PIPE_CLOSED: AtomicBool = AtomicBool::new(false);
static IS_DEBUGGED: AtomicBool = AtomicBool::new(false);
/// The signals that the command blocks.
static BLOCKED: OnceLock<sigset_t> = OnceLock::new();
/// The signal that an executable has caught, or zero.
static CAUGHT: AtomicI32 = AtomicI32::new(0);
static WATCHED_PROCESS: AtomicU32 = AtomicU32::new(0);
static LISTENER: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();

/// Runs `work` on `worker`, and exits with the status that it gives. Only for the process's first thread, while it is
/// alone. It returns only if it cannot start.
pub fn supervise(worker: thread::Builder, work: impl FnOnce() -> u8 + Send + 'static) -> io::Error {
    let blocked = BLOCKED.get_or_init(heeded_signals);
    // SAFETY: the set is initialised, and is only read.
    let arrivals = match unsafe { libc::signalfd(-1, blocked, libc::SFD_CLOEXEC) } {
        -1 => return io::Error::last_os_error(),
        // SAFETY: the descriptor is new, so nothing else owns it.
        descriptor => unsafe { File::from_raw_fd(descriptor) },
    };
    mask(libc::SIG_BLOCK);
    if let Err(error) = worker.spawn(|| exit(panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or(PANICKED))) {
        return error;
    }
    while !is_ready(&arrivals, libc::POLLIN, None) {}
    give_a_moment()
}

/// A debugger cannot see a signal that is blocked, so Ctrl-C would end the program and not pause it. Only before
/// [`supervise`].
pub fn leave_to_debugger() {
    IS_DEBUGGED.store(true, SeqCst);
}

/// Does for an executable what [`supervise`] does for the command, unless no thread can be started. The work must end in
/// [`exit`].
pub(crate) fn watch() {
    let wait = || {
        while CAUGHT.load(SeqCst) == 0 {
            futex(libc::FUTEX_WAIT, 0);
        }
        give_a_moment()
    };
    // The watcher inherits a full mask, so a signal that the program blocks stays pending for its `sigwait`.
    // SAFETY: all zeroes is a valid set, and both are this function's own.
    let started = unsafe {
        let [mut all, mut before]: [sigset_t; 2] = mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let started = thread::Builder::new().stack_size(WATCHER_STACK_BYTES).spawn(wait);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        started
    };
    WATCHED_PROCESS.store(process::id(), SeqCst);
    for signal in SIGNALS.into_iter().filter(|signal| started.is_ok() && is_heeded(signal)) {
        // SAFETY: all zeroes is a valid action, and the handler does only what a handler may.
        unsafe {
            let (sa_sigaction, sa_flags) = (catch as *const () as usize, libc::SA_SIGINFO | libc::SA_RESTART);
            libc::sigaction(signal, &libc::sigaction { sa_sigaction, sa_flags, ..mem::zeroed() }, ptr::null_mut());
        }
    }
}

/// The child of a `fork` has no watcher, and a program that signals itself counts on going no further.
extern "C" fn catch(signal: c_int, info: &libc::siginfo_t) {
    // SAFETY: a signal with one of these codes has a sender.
    let is_own = matches!(info.si_code, libc::SI_USER | libc::SI_TKILL) && unsafe { info.si_pid() == libc::getpid() };
    if is_own || process::id() != WATCHED_PROCESS.load(SeqCst) {
        return die_of(signal);
    }
    CAUGHT.store(signal, SeqCst);
    futex(libc::FUTEX_WAKE, 1);
}

fn futex(operation: c_int, value: c_int) {
    // SAFETY: the word is static, and a null pointer sets no time limit.
    unsafe { libc::syscall(libc::SYS_futex, CAUGHT.as_ptr(), operation, value, ptr::null::<libc::timespec>()) };
}

fn die_of(signal: c_int) {
    // SAFETY: all zeroes is an empty set, and the rest are numbers.
    unsafe {
        let mut only = mem::zeroed();
        libc::sigaddset(&mut only, signal);
        libc::signal(signal, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &only, ptr::null_mut());
        libc::raise(signal);
    }
}

fn give_a_moment() -> ! {
    if notice() {
        thread::sleep(GRACE);
    }
    exit(PANICKED)
}

/// From now on an interrupt does not end the command at once. The command must look for one, and end soon.
pub fn defer() {
    IS_DEFERRED.store(true, SeqCst);
}

/// Like [`defer`], for the one part of a command that sleeps and must be woken.
pub fn listen(listener: impl Fn() + Send + Sync + 'static) {
    let listener = LISTENER.get_or_init(|| Box::new(listener));
    defer();
    if has_come() {
        listener();
    }
}

/// If a child has died of a signal to the whole job, this is true by the time that the child has been waited for.
pub fn has_come() -> bool {
    signal().is_some()
}

/// The signal to pass on to a child.
pub fn signal() -> Option<c_int> {
    let mut pending = MaybeUninit::zeroed();
    // SAFETY: the set is a valid place for the result.
    let is_pending = |&signal: &c_int| unsafe {
        libc::sigpending(pending.as_mut_ptr()) == 0 && libc::sigismember(pending.as_ptr(), signal) == 1
    };
    SIGNALS.into_iter().find(is_pending).or(IS_PIPE_CLOSED.load(SeqCst).then_some(libc::SIGTERM))
}

/// Nobody reads the command's results or messages any more, which counts as an interrupt.
pub fn pipe_is_closed() {
    IS_PIPE_CLOSED.store(true, SeqCst);
    if !notice() {
        exit(CLOSED_PIPE);
    }
}

/// Returns whether the command will end by itself.
fn notice() -> bool {
    NOTICED.store(true, SeqCst);
    LISTENER.get().iter().for_each(|listener| listener());
    IS_DEFERRED.load(SeqCst)
}

/// An interrupt takes the place of the status.
pub(crate) fn exit(status: u8) -> ! {
    mask(libc::SIG_UNBLOCK);
    Some(CAUGHT.load(SeqCst)).filter(|&signal| signal != 0).into_iter().for_each(die_of);
    process::exit(if IS_PIPE_CLOSED.load(SeqCst) { CLOSED_PIPE } else { status }.into())
}

fn mask(how: c_int) {
    // SAFETY: the set is initialised, and a null pointer declines the old mask.
    BLOCKED.get().into_iter().for_each(|set| unsafe { _ = libc::pthread_sigmask(how, set, ptr::null_mut()) });
}

fn heeded_signals() -> sigset_t {
    // SAFETY: all zeroes is an empty set.
    unsafe {
        let mut signals = mem::zeroed();
        SIGNALS.into_iter().filter(is_heeded).for_each(|signal| _ = libc::sigaddset(&mut signals, signal));
        signals
    }
}

/// One that is ignored, as under `nohup`, stays so, and one that a library handles is left to that.
fn is_heeded(&signal: &c_int) -> bool {
    // SAFETY: all zeroes is a valid action, and the process's is only read.
    let is_default = unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_DFL
    };
    is_default && (signal != libc::SIGINT || !IS_DEBUGGED.load(SeqCst))
}
