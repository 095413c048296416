//! Sharing one phase of a collection among threads, by work stealing.
//!
//! A worker keeps its work on a private stack, and now and then offers half of it if its last offer is gone. So the
//! inner loops touch nothing shared. Helpers live for one phase: starting a thread costs little more than waking one.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use crossbeam::deque::{Injector, Steal, Stealer, Worker};
use crossbeam::utils::Backoff;

use crate::memory::KIB;

const HELPER_STACK_BYTES: usize = 256 * KIB;
const IDLE_NAP: Duration = Duration::from_micros(20);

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

/// Runs `work` on this thread and on up to `workers - 1` others, until no task is left. `tasks` are begun in order.
pub(crate) fn share<T: Send, R: Send>(
    workers: usize,
    tasks: impl IntoIterator<Item = T>,
    work: impl Fn(&mut Tasks<'_, T>) -> R + Sync,
) -> Vec<R> {
    let mut queues: Vec<Worker<T>> = (0..workers).map(|_| Worker::new_lifo()).collect();
    let initial = Injector::new();
    tasks.into_iter().for_each(|task| initial.push(task));
    let pool = Pool { unfinished: initial.len().into(), initial, offers: queues.iter().map(Worker::stealer).collect() };
    let run = &|own| work(&mut Tasks { pool: &pool, own, is_busy: false });
    let own = queues.pop().expect("there is a worker");
    thread::scope(|scope| {
        // A helper that the system refuses only makes the phase slower.
        let start = |own| thread::Builder::new().stack_size(HELPER_STACK_BYTES).spawn_scoped(scope, move || run(own));
        let helpers: Vec<_> = queues.into_iter().flat_map(start).collect();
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
pub(crate) fn split_off_bottom(stack: &mut Vec<usize>) -> Option<Vec<usize>> {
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
