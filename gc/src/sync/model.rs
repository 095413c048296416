//! Shuttle's locks, behind the part of `parking_lot`'s interface that this crate uses, and its atomics in the
//! place of contested words.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64 as Word, Ordering::Relaxed};

use shuttle::scheduler::Scheduler;
use shuttle::sync::atomic::AtomicU64;

use crate::address::MIB;

/// Runs `scenario` under each schedule, and returns how many there were.
pub(crate) fn check(scheduler: impl Scheduler + 'static, scenario: impl Fn() + Send + Sync + 'static) -> usize {
    let mut config = shuttle::Config::new();
    config.stack_size = MIB;
    config.failure_persistence = shuttle::FailurePersistence::Print;
    shuttle::Runner::new(scheduler, config).run(scenario)
}

thread_local! {
    /// By address. All of shuttle's threads run on one of the system's.
    static CONTESTED: RefCell<HashMap<usize, Rc<AtomicU64>>> = RefCell::default();
}

/// What an access that is not atomic finds in a contested word.
pub(crate) const RACY: u64 = 0xbad0_bad0_bad0_bad0;

/// Moves a word into the model. Shuttle does not see plain accesses, so they get [`RACY`] and spoil the result.
pub(crate) fn contest(word: &Word) {
    let modelled = Rc::new(AtomicU64::new(word.swap(RACY, Relaxed)));
    CONTESTED.with_borrow_mut(|words| words.insert(word.as_ptr().addr(), modelled));
}

pub(crate) fn contested(word: &Word) -> Rc<AtomicU64> {
    CONTESTED.with_borrow(|words| words[&word.as_ptr().addr()].clone())
}

pub(crate) struct Mutex<T>(shuttle::sync::Mutex<T>);

pub(crate) struct Guard<'a, T> {
    mutex: &'a Mutex<T>,
    held: Option<shuttle::sync::MutexGuard<'a, T>>,
}

#[derive(Default)]
pub(crate) struct Condvar(shuttle::sync::Condvar);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Mutex<T> {
        Mutex(shuttle::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> Guard<'_, T> {
        Guard { mutex: self, held: self.0.lock().ok() }
    }
}

impl<T> Guard<'_, T> {
    pub fn unlocked(guard: &mut Self, work: impl FnOnce()) {
        guard.held = None;
        work();
        *guard = guard.mutex.lock();
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.held.as_ref().unwrap()
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.held.as_mut().unwrap()
    }
}

impl Condvar {
    pub fn wait<T>(&self, guard: &mut Guard<'_, T>) {
        guard.held = self.0.wait(guard.held.take().unwrap()).ok();
    }

    pub fn notify_one(&self) {
        self.0.notify_one();
    }
}

/// The worst that a core's buffer of stores can do: it holds a flag back until a fence, or the thread's own lock.
pub(crate) mod barrier {
    use std::cell::RefCell;
    use std::collections::HashMap;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    thread_local! {
        static HELD_BACK: RefCell<HashMap<*const AtomicBool, bool>> = RefCell::default();
    }

    pub(crate) fn is_available() -> bool {
        true
    }

    pub fn prepare_for_crossings() {}

    #[expect(unsafe_code)]
    pub(crate) fn fence_all_threads() -> bool {
        shuttle::thread::yield_now();
        // SAFETY: a test's thread takes its flag before it ends.
        HELD_BACK.take().into_iter().for_each(|(flag, value)| unsafe { (*flag).store(value, Relaxed) });
        shuttle::thread::yield_now();
        true
    }

    pub(crate) fn store_unfenced(flag: &AtomicBool, value: bool) {
        HELD_BACK.with_borrow_mut(|held| held.insert(flag, value));
        shuttle::thread::yield_now();
    }

    pub(crate) fn take_own(flag: &AtomicBool) -> bool {
        let stored = flag.swap(false, Relaxed);
        HELD_BACK.with_borrow_mut(|held| held.remove(&std::ptr::from_ref(flag))).unwrap_or(stored)
    }
}
