//! Sharing one phase of a collection among threads, by work stealing (Blumofe and Leiserson, "Scheduling
//! Multithreaded Computations by Work Stealing", 1999).
//!
//! A worker keeps its work on a private stack, and now and then offers half of it if its last offer is gone. So the
//! inner loops touch nothing shared. Helpers live for one phase: starting a thread costs little more than waking one.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use crossbeam::deque::{Injector, Steal, Stealer, Worker};
use crossbeam::utils::Backoff;

use crate::address::KIB;

const HELPER_STACK_BYTES: usize = 256 * KIB;
const IDLE_NAP: Duration = Duration::from_micros(20);

/// The threads that may share a phase.
#[derive(Clone, Copy)]
pub(crate) struct Workers {
    pub count: usize,
    /// For stress: they start together and share however little there is, so that they meet often.
    pub is_eager: bool,
}

impl Workers {
    pub const SERIAL: Workers = Workers { count: 1, is_eager: false };

    pub fn is_parallel(self) -> bool {
        self.count > 1
    }

    /// How much work to do between chances to share.
    pub fn grain(self, usual: usize) -> usize {
        if self.is_eager { 1 } else { usual }
    }
}

struct Pool<T> {
    initial: Injector<T>,
    offers: Vec<Stealer<T>>,
    /// The tasks that are waiting or being worked on. Only a worker with a task can add one, so zero is final.
    unfinished: AtomicUsize,
}

/// One worker's supply of tasks. Asking for the next says that the last is done.
pub(crate) struct Tasks<'a, T> {
    pool: &'a Pool<T>,
    own: Worker<T>,
    is_busy: bool,
}

/// Runs `work` on each worker, of which this thread is one, until no task is left. `tasks` are begun in order.
pub(crate) fn share<T: Send, R: Send>(
    workers: Workers,
    tasks: impl IntoIterator<Item = T>,
    work: impl Fn(&mut Tasks<'_, T>) -> R + Sync,
) -> Vec<R> {
    let mut queues: Vec<Worker<T>> = (0..workers.count).map(|_| Worker::new_lifo()).collect();
    let initial = Injector::new();
    tasks.into_iter().for_each(|task| initial.push(task));
    let pool = Pool { unfinished: initial.len().into(), initial, offers: queues.iter().map(Worker::stealer).collect() };
    let started = AtomicUsize::new(0);
    let run = &|own| {
        started.fetch_add(1, Ordering::Relaxed);
        work(&mut Tasks { pool: &pool, own, is_busy: false })
    };
    let own = queues.pop().expect("there is a worker");
    thread::scope(|scope| {
        // A helper that the system refuses only makes the phase slower.
        let start = |own| thread::Builder::new().stack_size(HELPER_STACK_BYTES).spawn_scoped(scope, move || run(own));
        let helpers: Vec<_> = queues.into_iter().flat_map(start).collect();
        if workers.is_eager {
            wait_for(|| (started.load(Ordering::Relaxed) == helpers.len()).then_some(()));
        }
        let result = run(own);
        helpers
            .into_iter()
            .map(|helper| helper.join().unwrap_or_else(|panic| resume_unwind(panic)))
            .chain([result])
            .collect()
    })
}

/// Waits for something that another worker is about to do.
pub(crate) fn wait_for<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let backoff = Backoff::new();
    loop {
        match attempt() {
            Some(result) => return result,
            None if backoff.is_completed() => thread::sleep(IDLE_NAP),
            None => backoff.snooze(),
        }
    }
}

/// Takes the older half of a stack, which leads to the most work. `None` if there is nothing to spare.
pub(crate) fn split_off_bottom<T>(stack: &mut Vec<T>) -> Option<Vec<T>> {
    (stack.len() > 1).then(|| stack.drain(..stack.len() / 2).collect())
}

impl<T> Tasks<'_, T> {
    /// Offers what `split` gives, unless an earlier offer still stands.
    pub fn offer(&self, split: impl FnOnce() -> Option<T>) {
        if self.own.is_empty()
            && let Some(task) = split()
        {
            self.pool.unfinished.fetch_add(1, Ordering::Relaxed);
            self.own.push(task);
        }
    }

    fn finish_task(&mut self) {
        if std::mem::take(&mut self.is_busy) {
            self.pool.unfinished.fetch_sub(1, Ordering::Release);
        }
    }

    fn steal(&self) -> Steal<T> {
        self.pool.initial.steal().or_else(|| self.pool.offers.iter().map(Stealer::steal).collect())
    }
}

impl<T> Iterator for Tasks<'_, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.finish_task();
        let task = wait_for(|| match self.own.pop().or_else(|| self.steal().success()) {
            Some(task) => Some(Some(task)),
            None => (self.pool.unfinished.load(Ordering::Acquire) == 0).then_some(None),
        });
        self.is_busy = task.is_some();
        task
    }
}

/// A worker that panics must not leave the others waiting.
impl<T> Drop for Tasks<'_, T> {
    fn drop(&mut self) {
        self.finish_task();
    }
}
