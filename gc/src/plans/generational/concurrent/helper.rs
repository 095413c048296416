//! The thread that marks, and backs memory with pages, on a core that the program leaves idle. No stop waits for its work.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard};
use std::thread::{self, JoinHandle};

use crossbeam::queue::ArrayQueue;

use super::goal::QUANTUM;
use super::marking::{Marking, Turn};
use crate::address::KIB;
use crate::memory::yield_to_running_threads;

const STACK_BYTES: usize = 256 * KIB;
const MOST_JOBS: usize = 64;

/// Each helper holds this while it has work that others may wait for.
static AT_WORK: RwLock<()> = RwLock::new(());

/// While this lasts, no collector's helper is in the middle of anything, as `fork` needs. The child then does without them.
pub struct HeldHelpers(#[expect(dead_code, reason = "it is only dropped")] RwLockWriteGuard<'static, ()>);

impl HeldHelpers {
    pub fn wait() -> HeldHelpers {
        HeldHelpers(AT_WORK.write().unwrap_or_else(PoisonError::into_inner))
    }
}

enum Job {
    Mark(Arc<Marking>),
    /// Backs this many bytes with pages.
    Back(usize, Box<dyn FnOnce() + Send>),
}

struct Inbox {
    jobs: ArrayQueue<Job>,
    /// What the jobs have yet to back, and whether one of those is running.
    unbacked: AtomicUsize,
    is_backing: AtomicBool,
    is_closed: AtomicBool,
}

/// It starts with its first job. That is `None` inside if the system refused, and the threads that allocate then do it all.
#[derive(Default)]
pub(super) struct Helper(Option<Option<(JoinHandle<()>, Arc<Inbox>)>>);

impl Helper {
    /// Has it mark until it finds nothing to do. Returns whether it will.
    pub fn mark(&mut self, marking: &Arc<Marking>) -> bool {
        self.give(Job::Mark(marking.clone()))
    }

    /// The job is dropped if the helper is far behind.
    pub fn back(&mut self, bytes: usize, job: impl FnOnce() + Send + 'static) {
        let Some((_, inbox)) = self.0.get_or_insert_with(start) else { return };
        let inbox = inbox.clone();
        inbox.unbacked.fetch_add(bytes, Relaxed);
        if !self.give(Job::Back(bytes, Box::new(job))) {
            inbox.unbacked.fetch_sub(bytes, Relaxed);
        }
    }

    /// How much it has yet to back, if it is at that.
    pub fn backlog(&self) -> Option<usize> {
        let (_, inbox) = self.0.as_ref()?.as_ref()?;
        inbox.is_backing.load(Relaxed).then(|| inbox.unbacked.load(Relaxed))
    }

    pub fn has_started(&self) -> bool {
        self.0.is_some()
    }

    fn give(&mut self, job: Job) -> bool {
        let Some((thread, inbox)) = self.0.get_or_insert_with(start) else { return false };
        let is_taken = inbox.jobs.push(job).is_ok();
        thread.thread().unpark();
        is_taken
    }
}

fn start() -> Option<(JoinHandle<()>, Arc<Inbox>)> {
    let (unbacked, is_backing, is_closed) = Default::default();
    let inbox = Arc::new(Inbox { jobs: ArrayQueue::new(MOST_JOBS), unbacked, is_backing, is_closed });
    let (builder, its_inbox) =
        (thread::Builder::new().name("sidle marker".into()).stack_size(STACK_BYTES), inbox.clone());
    Some((builder.spawn(move || serve(&its_inbox)).ok()?, inbox))
}

fn serve(inbox: &Inbox) {
    yield_to_running_threads();
    let mut current: Option<Arc<Marking>> = None;
    while !inbox.is_closed.load(Relaxed) {
        let at_work = AT_WORK.read();
        match (inbox.jobs.pop(), &current) {
            (Some(Job::Mark(marking)), _) => current = Some(marking),
            (Some(Job::Back(bytes, job)), _) => {
                inbox.is_backing.store(true, Relaxed);
                job();
                inbox.unbacked.fetch_sub(bytes, Relaxed);
                inbox.is_backing.store(false, Relaxed);
            }
            (None, Some(marking)) if matches!(marking.take_turn(QUANTUM), Turn::Worked(_)) => {}
            (None, _) => {
                current = None;
                drop(at_work);
                thread::park();
            }
        }
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        if let Some((thread, inbox)) = self.0.take().flatten() {
            inbox.is_closed.store(true, Relaxed);
            thread.thread().unpark();
            _ = thread.join();
        }
    }
}
