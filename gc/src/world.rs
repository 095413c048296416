//! The stop protocol.
//!
//! One lock guards all that threads share. A thread is *running* from [`World::enter`] to [`World::leave`], except
//! while it waits in [`World::safepoint`]. To stop the world, a thread lowers everyone's limits, which sends them to a
//! safepoint, and waits until it is the only one running. It then holds the lock until it resumes the others.

use std::sync::Arc;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::thread::Thread;

pub(crate) struct World<T> {
    shared: Mutex<Shared<T>>,
    others_stopped: Condvar,
    resumed: Condvar,
}

pub(crate) struct Shared<T> {
    /// Every attached thread, running or not.
    pub threads: Vec<Arc<Thread>>,
    pub state: T,
    running: usize,
    stopping: bool,
}

pub(crate) type Guard<'a, T> = MutexGuard<'a, Shared<T>>;

impl<T> World<T> {
    pub fn new(state: T) -> World<T> {
        let shared = Mutex::new(Shared { threads: Vec::new(), state, running: 0, stopping: false });
        World { shared, others_stopped: Condvar::new(), resumed: Condvar::new() }
    }

    /// Takes the lock without being a safepoint. No collection runs while it is held, though one may be waiting.
    pub fn lock(&self) -> Guard<'_, T> {
        self.shared.lock()
    }

    /// Starts running, once no other thread is stopping the world.
    pub fn enter(&self, guard: &mut Guard<'_, T>) {
        self.resumed.wait_while(guard, |shared| shared.stopping);
        guard.running += 1;
    }

    /// Stops running.
    pub fn leave(&self, guard: &mut Guard<'_, T>) {
        guard.running -= 1;
        if guard.stopping && guard.running == 1 {
            self.others_stopped.notify_one();
        }
    }

    /// Takes the lock, after sitting out any collection that another thread has asked for.
    pub fn safepoint(&self) -> Guard<'_, T> {
        let mut guard = self.lock();
        if guard.stopping {
            self.leave(&mut guard);
            self.enter(&mut guard);
        }
        guard
    }

    /// Runs `work` while every other thread is stopped. The guard must come from `safepoint`.
    pub fn stopped<R>(&self, guard: &mut Guard<'_, T>, work: impl FnOnce(&mut Shared<T>) -> R) -> R {
        guard.stopping = true;
        guard.threads.iter().for_each(|thread| thread.lower_limits());
        self.others_stopped.wait_while(guard, |shared| shared.running > 1);
        let result = work(guard);
        guard.stopping = false;
        self.resumed.notify_all();
        result
    }
}
