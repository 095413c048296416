//! C's `stdout`. A program that uses C prints through its buffer, so that all output stays in order.

use std::cell::Cell;
use std::io;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use libc::{FILE, c_int, c_void};

unsafe extern "C" {
    static stdout: *mut FILE;
    fn ftrylockfile(stream: *mut FILE) -> c_int;
    fn funlockfile(stream: *mut FILE);
    fn fwrite_unlocked(bytes: *const c_void, size: usize, count: usize, stream: *mut FILE) -> usize;
    fn fflush_unlocked(stream: *mut FILE) -> c_int;
    fn _IO_list_lock();
    fn _IO_list_unlock();
    fn _IO_iter_begin() -> *mut FILE;
    fn _IO_iter_next(stream: *mut FILE) -> *mut FILE;
    fn __fpending(stream: *mut FILE) -> usize;
}

const RETRY_AFTER: Duration = Duration::from_micros(20);
/// How long to wait for a lock that may never be released.
const PATIENCE: Duration = Duration::from_millis(100);

static MAY_BE_STUCK: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_FLUSHING_ALL: Cell<bool> = const { Cell::new(false) };
}

pub fn is_flushing_all() -> bool {
    IS_FLUSHING_ALL.get()
}

/// Says that a thread has been taken out of a C function, which may have held a stream's lock.
pub fn distrust_locks() {
    MAY_BE_STUCK.store(true, Relaxed);
}

fn with_stdout<T>(work: impl FnOnce(*mut FILE) -> T) -> T {
    let mut started = None;
    // SAFETY: `stdout` is always a stream, and is unlocked only after it was locked.
    unsafe {
        while ftrylockfile(stdout) != 0 {
            if MAY_BE_STUCK.load(Relaxed) && started.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                return work(stdout);
            }
            std::thread::sleep(RETRY_AFTER);
        }
        let result = work(stdout);
        funlockfile(stdout);
        result
    }
}

fn outcome(has_succeeded: bool) -> io::Result<()> {
    if has_succeeded { Ok(()) } else { Err(io::Error::last_os_error()) }
}

pub fn write(bytes: &[u8]) -> io::Result<()> {
    with_stdout(|stream| {
        // SAFETY: the stream is this thread's meanwhile, and the bytes are valid.
        outcome(unsafe { fwrite_unlocked(bytes.as_ptr().cast(), 1, bytes.len(), stream) } == bytes.len())
    })
}

pub fn flush() -> io::Result<()> {
    // SAFETY: the stream is this thread's meanwhile.
    if is_pending() { with_stdout(|stream| outcome(unsafe { fflush_unlocked(stream) } == 0)) } else { Ok(()) }
}

/// Like `fflush(NULL)`, but it passes over a stream that another thread has, perhaps to wait for input.
pub fn flush_all() {
    // A stream's own function may exit.
    if IS_FLUSHING_ALL.replace(true) {
        return;
    }
    // SAFETY: the list's lock keeps each stream open, and the list ends in null.
    unsafe {
        _IO_list_lock();
        let streams =
            std::iter::successors(NonNull::new(_IO_iter_begin()), |it| NonNull::new(_IO_iter_next(it.as_ptr())));
        for stream in streams.map(NonNull::as_ptr).filter(|&it| __fpending(it) > 0 && ftrylockfile(it) == 0) {
            fflush_unlocked(stream);
            funlockfile(stream);
        }
        _IO_list_unlock();
    }
    IS_FLUSHING_ALL.set(false);
}

pub fn is_pending() -> bool {
    // SAFETY: this only reads the stream's pointers.
    unsafe { __fpending(stdout) > 0 }
}
