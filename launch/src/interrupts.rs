//! `SIGINT`, `SIGTERM` and `SIGHUP` end the command, but one that has results first gets a moment to give them.
//!
//! No handler runs. Every thread blocks these signals, so one that comes stays pending, where any thread can see it.
//! Unblocking it then kills the process in the way that a shell expects.

use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::FromRawFd;
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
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

/// Set a moment after an interrupt, for loops that cannot afford [`has_come`].
pub static NOTICED: AtomicBool = AtomicBool::new(false);
static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static IS_PIPE_CLOSED: AtomicBool = AtomicBool::new(false);
static IS_DEBUGGED: AtomicBool = AtomicBool::new(false);
static LISTENER: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();

/// Runs `work` on `worker`, and exits with the status that it gives. Only for the process's first thread, while it is
/// alone. It returns only if it cannot start.
pub fn supervise(worker: thread::Builder, work: impl FnOnce() -> u8 + Send + 'static) -> io::Error {
    let work = || exit(panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or(PANICKED));
    match hold_back().and_then(|arrivals| worker.spawn(work).map(|_| arrivals)) {
        Ok(arrivals) => wait(arrivals),
        Err(error) => error,
    }
}

/// A debugger cannot see a signal that is blocked, so Ctrl-C would end the program and not pause it. Only before
/// [`supervise`].
pub fn leave_to_debugger() {
    IS_DEBUGGED.store(true, SeqCst);
}

/// Like [`supervise`], but the work goes on in this thread, and ends in [`exit`].
pub(crate) fn watch() -> io::Result<()> {
    let arrivals = hold_back()?;
    thread::Builder::new().spawn(|| wait(arrivals)).map(drop)
}

/// The file can be read once a signal is pending.
fn hold_back() -> io::Result<File> {
    // SAFETY: the set is initialised, and is only read.
    let arrivals = match unsafe { libc::signalfd(-1, &heeded_signals(), libc::SFD_CLOEXEC) } {
        -1 => return Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, so nothing else owns it.
        descriptor => unsafe { File::from_raw_fd(descriptor) },
    };
    mask(libc::SIG_BLOCK);
    Ok(arrivals)
}

fn wait(arrivals: File) -> ! {
    while !is_ready(&arrivals, libc::POLLIN, None) {}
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

/// A pending signal takes the place of the status.
pub(crate) fn exit(status: u8) -> ! {
    mask(libc::SIG_UNBLOCK);
    process::exit(if IS_PIPE_CLOSED.load(SeqCst) { CLOSED_PIPE } else { status }.into())
}

fn mask(how: c_int) {
    // SAFETY: the set is initialised, and a null pointer declines the old mask.
    unsafe { libc::pthread_sigmask(how, &heeded_signals(), ptr::null_mut()) };
}

/// One that is ignored, as under `nohup`, stays so.
fn heeded_signals() -> sigset_t {
    // SAFETY: all zeroes is a valid set and a valid action, and the actions are only read.
    unsafe {
        let (mut signals, mut action): (sigset_t, libc::sigaction) = std::mem::zeroed();
        libc::sigemptyset(&mut signals);
        for signal in SIGNALS.into_iter().filter(|&it| it != libc::SIGINT || !IS_DEBUGGED.load(SeqCst)) {
            if libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction != libc::SIG_IGN {
                libc::sigaddset(&mut signals, signal);
            }
        }
        signals
    }
}
