//! The process's runtime, and this thread's place in it. The first call starts the one and attaches the other.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use sidle_gc::{Collector, HeldHelpers};
use sidle_launch::Failure;
use sidle_launch::executable::Hosted;
use sidle_vm::foreign::{self, Guest};
use sidle_vm::{Stop, Stopped};

use super::{Link, walk};

struct Process {
    hosted: Hosted,
    /// Its destructor detaches a thread that ends. Rust's would also run in `exit`, before the program's own handlers.
    key: libc::pthread_key_t,
}

static PROCESS: OnceLock<Process> = OnceLock::new();

static ATTACHED: AtomicUsize = AtomicUsize::new(0);
/// A collection in this child of a `fork` would wait for threads that only the parent has.
static HAS_LOST_THREADS: AtomicBool = AtomicBool::new(false);

thread_local! {
    static HELD: Cell<Option<HeldHelpers>> = const { Cell::new(None) };
    static GUEST: Cell<*mut Guest> = const { Cell::new(ptr::null_mut()) };
}

/// The code has the barrier of this collector. Returns false if the runtime has been started before.
pub fn start(built_for: Collector) -> bool {
    let mut is_new = false;
    PROCESS.get_or_init(|| {
        is_new = true;
        Process::new(built_for).unwrap_or_else(|failure| Hosted::abort(failure))
    });
    is_new
}

impl Process {
    fn new(built_for: Collector) -> Result<Process, Failure> {
        extern "C" fn thread_ends(_: *mut c_void) {
            detach();
        }
        extern "C" fn process_ends() {
            if !HAS_LOST_THREADS.load(Relaxed) {
                // A thread's allocations are counted when it leaves.
                detach();
                PROCESS.wait().hosted.report();
            }
        }
        crate::claim_process()?;
        walk::prepare().map_err(Failure::usage)?;
        // SAFETY: the program has said which barrier it has, and `prepare` has checked what the walk needs.
        let code = unsafe { foreign::load(built_for.barrier_spec(), walk::roots) }.map_err(Failure::usage)?;
        let (hosted, mut key) = (Hosted::start(code, built_for)?, 0);
        // SAFETY: these functions take what they are given.
        match unsafe {
            libc::pthread_key_create(&mut key, Some(thread_ends))
                | libc::atexit(process_ends)
                | libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(in_child))
        } {
            0 => Ok(Process { hosted, key }),
            _ => Err(Failure::usage("cannot start: the C library has no room for another handler")),
        }
    }
}

extern "C" fn before_fork() {
    _ = HELD.try_with(|held| held.set(Some(HeldHelpers::wait())));
}

extern "C" fn after_fork() {
    _ = HELD.try_with(Cell::take);
}

extern "C" fn in_child() {
    after_fork();
    if ATTACHED.load(Relaxed) > usize::from(!GUEST.get().is_null()) {
        HAS_LOST_THREADS.store(true, Relaxed);
        GUEST.set(ptr::null_mut());
    }
}

#[cold]
fn attach(link: Link) -> *mut Guest {
    if HAS_LOST_THREADS.load(Relaxed) {
        Hosted::abort(Failure::usage("the runtime was called after a `fork` at which other threads were attached"));
    }
    start(Collector::SEMISPACE);
    ATTACHED.fetch_add(1, Relaxed);
    let Process { hosted, key } = PROCESS.wait();
    let guest = Box::into_raw(Guest::attach(&hosted.runtime).unwrap_or_else(|why| stop(link, why)));
    // SAFETY: the key has been made, and its value is only tested for null.
    unsafe { libc::pthread_setspecific(*key, guest.cast()) };
    GUEST.set(guest);
    guest
}

pub fn detach() {
    let guest = GUEST.replace(ptr::null_mut());
    if !guest.is_null() {
        // SAFETY: it came from a box, and no call that is using it will go on.
        drop(unsafe { Box::from_raw(guest) });
        ATTACHED.fetch_sub(1, Relaxed);
    }
}

#[inline]
pub fn call<T>(link: Link, is_leaf: bool, work: impl FnOnce(&mut Guest) -> Result<T, Stop>) -> T {
    let guest = Some(GUEST.get()).filter(|guest| !guest.is_null()).unwrap_or_else(|| attach(link));
    // SAFETY: the guest is this thread's, `work` calls no code of the program's, and only `enter` makes links.
    unsafe { (*guest).call(link.0, is_leaf, work) }.unwrap_or_else(|why| stop(link, why))
}

/// Runs `work` with the thread counted as stopped.
pub fn outside<T>(link: Link, work: impl FnOnce() -> T) -> T {
    call(link, false, |guest| guest.cross(true));
    let result = work();
    // SAFETY: the guest is this thread's, and any call that could detach it has trapped.
    unsafe { (*GUEST.get()).cross(false) }.map_or_else(|why| stop(link, why), |()| result)
}

#[cold]
pub fn stop(link: Link, stop: Stop) -> ! {
    if let Stop::Exit(status) = stop {
        std::process::exit(status as i32);
    }
    let backtrace = walk::backtrace(link);
    detach();
    let failure = Failure::stopped(Stopped { stop, backtrace }).expect_err("only `exit` is no failure");
    match PROCESS.get() {
        Some(process) => process.hosted.fail(failure),
        None => Hosted::abort(failure),
    }
}
