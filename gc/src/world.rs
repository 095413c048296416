//! The stop protocol.
//!
//! One lock guards all that threads share. A thread is *running* from [`World::enter`] to [`World::leave`], except
//! while it waits in [`World::safepoint`]. To stop the world, a thread lowers everyone's limits, which sends them to a
//! safepoint, and waits until it is the only one running. It then holds the lock until it resumes the others.
//!
//! A thread that [crosses](sidle_abi::crossing) to C takes no lock, and so is still running. It sets a flag and then reads
//! its limit; the stop lowers that limit, fences every thread, and then reads the flag. So either the thread comes to the
//! lock by itself, or the stop finds it outside and leaves for it. Without such a fence, every crossing takes the lock.
//!
//! Resuming wakes one thread, which wakes the next, and so on. If the next stop comes soon, as it does in a small heap,
//! most threads sleep through both.

use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;
use std::time::Duration;

use crate::sync::{Cores, Event, Guard as LockGuard, Mutex, barrier};
use crate::thread::Thread;

/// Many ticks of the kernel's timer, whose interrupt empties a core's buffer of stores.
const TIME_TO_DRAIN: Duration = Duration::from_millis(100);

pub(crate) struct World<T> {
    shared: Mutex<Shared<T>>,
    others_stopped: Event,
    resumed: Event,
    cores: Cores,
}

pub(crate) struct Shared<T> {
    /// Every attached thread, running or not.
    pub threads: Vec<Arc<Thread>>,
    /// Those that have run since a collection last found them [settled](crate::RootVisitor::settle). The others'
    /// limits are low and their buffers empty, so a minor collection costs nothing for them.
    pub recent: Vec<Arc<Thread>>,
    pub state: T,
    /// Whether a crossing may go without the lock.
    pub may_cross_quickly: bool,
    running: usize,
    /// How many threads would be running, but for a stop.
    waiting: usize,
    stopping: bool,
}

pub(crate) type Guard<'a, T> = LockGuard<'a, Shared<T>>;

impl<T> Shared<T> {
    /// How many threads are not blocked.
    pub fn active(&self) -> usize {
        self.running + self.waiting
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping
    }

    /// Counts a new thread as running, on the word of one that is. No collection can have begun, so it need not wait.
    pub fn admit(&mut self) {
        self.running += 1;
    }

    /// To be called before a thread touches the heap again.
    pub fn note_recent(&mut self, thread: &Arc<Thread>) {
        if !thread.is_recent.replace(true) {
            self.recent.push(Arc::clone(thread));
        }
    }

    /// Sends every thread to a safepoint.
    pub fn lower_limits(&self) {
        self.recent.iter().for_each(|thread| thread.lower_limits());
    }

    /// No longer counts as running the threads that are outside. Their limits are low.
    fn leave_for_those_outside(&mut self) {
        // A sandbox may forbid the fence at any time.
        if self.may_cross_quickly && !barrier::fence_all_threads() {
            self.may_cross_quickly = false;
            std::thread::sleep(TIME_TO_DRAIN);
        }
        let outside = self.recent.iter().filter(|thread| thread.context.is_outside.load(Acquire));
        self.running -= outside.filter(|thread| !thread.was_found_outside.replace(true)).count();
    }
}

impl<T> World<T> {
    pub fn new(state: T) -> World<T> {
        let (threads, recent, may_cross_quickly, running, waiting, stopping) = Default::default();
        let shared = Mutex::new(Shared { threads, recent, state, may_cross_quickly, running, waiting, stopping });
        World { shared, others_stopped: Event::default(), resumed: Event::default(), cores: Cores::default() }
    }

    /// Takes the lock without being a safepoint. No collection runs while it is held, though one may be waiting.
    pub fn lock(&self) -> Guard<'_, T> {
        self.shared.lock()
    }

    /// Starts running, once no other thread is stopping the world.
    pub fn enter(&self, guard: &mut Guard<'_, T>) {
        guard.waiting += 1;
        self.wait_while(&self.resumed, guard, |shared| shared.stopping);
        guard.waiting -= 1;
        guard.running += 1;
        if guard.waiting > 0 {
            self.resumed.wake_next();
        }
    }

    /// Stops running.
    pub fn leave(&self, guard: &mut Guard<'_, T>) {
        guard.running -= 1;
        if guard.stopping && guard.running == 1 {
            self.others_stopped.announce();
        }
    }

    /// Takes the lock, after sitting out any collection that another thread has asked for.
    pub fn safepoint(&self) -> Guard<'_, T> {
        let mut guard = self.lock();
        self.sit_out(&mut guard);
        guard
    }

    pub fn sit_out(&self, guard: &mut Guard<'_, T>) {
        if guard.stopping {
            self.leave(guard);
            self.enter(guard);
        }
    }

    /// Runs `work` while every other thread is stopped. The guard must come from `safepoint`.
    pub fn stopped<R>(&self, guard: &mut Guard<'_, T>, work: impl FnOnce(&mut Shared<T>) -> R) -> R {
        guard.stopping = true;
        guard.lower_limits();
        if guard.running > 1 {
            guard.leave_for_those_outside();
        }
        self.wait_while(&self.others_stopped, guard, |shared| shared.running > 1);
        let result = work(guard);
        guard.stopping = false;
        self.resumed.announce();
        result
    }

    /// Most stops are shorter than a trip through the scheduler, so a thread that has a core to itself spins first.
    fn wait_while(&self, event: &Event, guard: &mut Guard<'_, T>, holds: impl Fn(&Shared<T>) -> bool) {
        if holds(guard) && guard.active() <= self.cores.count() {
            event.spin(guard);
        }
        while holds(guard) {
            event.sleep(guard);
        }
    }
}

#[cfg(test)]
mod tests;
