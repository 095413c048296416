//! The locks of the stop protocol, and the headers that copying threads race for. This crate's unit tests get a model
//! checker's in their place.

#[cfg(not(test))]
pub(crate) mod barrier;
#[cfg(test)]
pub(crate) mod model;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

#[cfg(test)]
pub(crate) use model::{Condvar, Guard, Mutex, barrier, contested};
#[cfg(not(test))]
pub(crate) use parking_lot::{Condvar, Mutex, MutexGuard as Guard};

/// A few times what it costs to put a thread to sleep and wake it.
const LONGEST_SPIN: Duration = Duration::from_micros(if cfg!(test) { 0 } else { 150 });

/// A word that threads race for.
#[cfg(not(test))]
#[inline(always)]
pub(crate) fn contested<T>(word: T) -> T {
    word
}

/// Waits a moment for another thread, and returns the units of work that this counts as.
pub(crate) fn spin() -> usize {
    const SPINS: usize = 64;
    (0..SPINS).for_each(|_| std::hint::spin_loop());
    SPINS
}

/// Something that happens under a lock, and that threads wait for.
#[derive(Default)]
pub(crate) struct Event {
    sleepers: Condvar,
    occurrences: AtomicUsize,
}

impl Event {
    /// Reaches all that spin, but only the thread that has slept longest.
    pub fn announce(&self) {
        self.occurrences.fetch_add(1, Relaxed);
        self.wake_next();
    }

    pub fn wake_next(&self) {
        self.sleepers.notify_one();
    }

    /// Lets go of the lock until the event occurs, or for a short while at most.
    pub fn spin<T>(&self, guard: &mut Guard<'_, T>) {
        let (seen, started) = (self.occurrences.load(Relaxed), Instant::now());
        Guard::unlocked(guard, || {
            while self.occurrences.load(Relaxed) == seen && started.elapsed() < LONGEST_SPIN {
                std::hint::spin_loop();
            }
        });
    }

    /// Lets go of the lock until the event occurs.
    pub fn sleep<T>(&self, guard: &mut Guard<'_, T>) {
        self.sleepers.wait(guard);
    }
}

/// How many cores the process may use. Asking reads several files, so it waits until the answer matters.
#[derive(Default)]
pub(crate) struct Cores(OnceLock<usize>);

impl Cores {
    pub fn count(&self) -> usize {
        *self.0.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
    }
}
