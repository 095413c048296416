//! One wait of one thread.

use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicU8, AtomicUsize};
use std::thread::{self, Thread, ThreadId};

use super::CallBack;

/// A few microseconds, in which a short critical section on another core ends.
const SPINS_BEFORE_PARKING: usize = 200;

// A sleeper's states before it has a verdict.
const SPINNING: u8 = 0;
const PARKED: u8 = 1;

#[derive(Clone, Copy)]
pub enum Verdict {
    Woken = 2,
    Deadlock = 3,
}

/// Who holds a lock, or wants to.
#[derive(Clone, Copy)]
pub struct Owner {
    pub thread: ThreadId,
    pub call_back: CallBack,
}

thread_local! {
    static THIS_THREAD: ThreadId = thread::current().id();
}

impl Owner {
    pub fn current(call_back: CallBack) -> Owner {
        Owner { thread: THIS_THREAD.with(|&id| id), call_back }
    }

    pub fn is_this_thread(self) -> bool {
        THIS_THREAD.with(|&id| id == self.thread)
    }
}

pub struct Sleeper {
    pub owner: Owner,
    pub is_starving: bool,
    thread: Thread,
    state: AtomicU8,
}

impl Sleeper {
    pub fn new(owner: Owner, is_starving: bool) -> Arc<Sleeper> {
        Arc::new(Sleeper { owner, is_starving, thread: thread::current(), state: SPINNING.into() })
    }

    /// For whoever has taken it out of its queue. A parked sleeper is counted among the `awake` before it can run.
    pub fn wake(&self, verdict: Verdict, awake: &AtomicUsize) {
        if self.state.compare_exchange(SPINNING, verdict as u8, AcqRel, Acquire).is_err() {
            awake.fetch_add(1, AcqRel);
            self.state.store(verdict as u8, Release);
            self.thread.unpark();
        }
    }

    /// Returns whether it was woken meanwhile.
    pub fn spin(&self) -> bool {
        (0..SPINS_BEFORE_PARKING).inspect(|_| std::hint::spin_loop()).any(|_| self.state.load(Acquire) != SPINNING)
    }

    /// Waits until it is woken, after `count_as_asleep` unless that has happened already.
    pub fn park(&self, count_as_asleep: impl FnOnce()) {
        if self.state.compare_exchange(SPINNING, PARKED, AcqRel, Acquire).is_ok() {
            count_as_asleep();
            while self.state.load(Acquire) == PARKED {
                thread::park();
            }
        }
    }

    pub fn verdict(&self) -> Verdict {
        if self.state.load(Acquire) == Verdict::Deadlock as u8 { Verdict::Deadlock } else { Verdict::Woken }
    }
}
