//! How threads that C made come into a running program, and how those that C keeps are got out of it.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Once, Weak};
use std::time::{Duration, Instant};

use libc::pthread_t;
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;

use super::visitors::Lodging;
use crate::Runtime;
use crate::signals::eviction;
use crate::thread_group::{ThreadGroup, Ticket};

/// How long a thread may take to leave by itself, and how often it is told to after that.
const EVICTION_INTERVAL: Duration = Duration::from_millis(20);

/// How long a callback waits for the process to end. After that, whoever ends it may be waiting for the callback.
const TIME_TO_EXIT: Duration = Duration::from_millis(200);

/// One for each runtime, since a function's address is all that C has.
static DOORS: Mutex<Vec<Weak<Door>>> = Mutex::new(Vec::new());

pub struct Door {
    pub(super) code: Range<usize>,
    /// Spares a call that has nothing to do with C the lock.
    is_open: AtomicBool,
    state: Mutex<State>,
    opened: Condvar,
}

#[derive(Default)]
struct State {
    /// The running call. It is taken away before what it borrows is.
    call: Option<ThreadGroup<'static, 'static>>,
    /// The thread that opened the door last.
    opener: pthread_t,
    /// The threads that are running the program, and so may be in C.
    residents: Vec<pthread_t>,
    /// Counts evictions, and is odd during one.
    evictions: u64,
    /// What each visitor keeps between its visits.
    lodgings: FxHashMap<pthread_t, Lodging>,
    /// When the process began to end. No call is to be expected after that.
    shut_at: Option<Instant>,
    /// The thread that ends the process, if its callbacks are to be calls of their own.
    last_caller: Option<(pthread_t, &'static Runtime)>,
}

/// A thread's leave to run in the call, which counts it among its own.
pub struct Admission {
    pub group: ThreadGroup<'static, 'static>,
    pub number: usize,
    pub ticket: Ticket,
}

/// Keeps this thread among the residents.
pub struct Resident<'a>(&'a Door);

pub fn this_thread() -> pthread_t {
    // SAFETY: it cannot fail.
    unsafe { libc::pthread_self() }
}

impl Door {
    pub fn new(code: Range<usize>) -> Arc<Door> {
        let (is_open, state, opened) = Default::default();
        let (door, mut doors) = (Arc::new(Door { code, is_open, state, opened }), DOORS.lock());
        doors.retain(|door| door.strong_count() > 0);
        doors.push(Arc::downgrade(&door));
        door
    }

    /// That of the runtime whose code holds this address. A later one may have taken the place of one that is gone.
    pub fn of(function: usize) -> Option<Arc<Door>> {
        DOORS.lock().iter().rev().filter_map(Weak::upgrade).find(|door| door.code.contains(&function))
    }

    pub(super) fn all() -> Vec<Arc<Door>> {
        DOORS.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// Lets visitors into this call.
    ///
    /// # Safety
    /// The door is [closed](Self::close) before the call's first thread stops waiting for the others.
    #[inline]
    pub unsafe fn open(&self, group: ThreadGroup<'_, '_>) {
        if !self.is_open.load(Relaxed) {
            shut_all_at_exit();
            let mut state = self.state.lock();
            // SAFETY: only an admission uses it, whose ticket the call waits for.
            state.call = Some(unsafe { std::mem::transmute::<ThreadGroup<'_, '_>, ThreadGroup<'_, '_>>(group) });
            state.opener = this_thread();
            self.is_open.store(true, Relaxed);
            self.opened.notify_all();
        }
    }

    #[inline]
    pub fn close(&self) {
        if self.is_open.load(Relaxed) {
            let mut state = self.state.lock();
            state.call = None;
            self.is_open.store(false, Relaxed);
        }
    }

    /// For a process that this thread is ending.
    pub(super) fn shut(&self, still_answering: Option<&'static Runtime>) {
        let mut state = self.state.lock();
        if state.shut_at.is_none() {
            (state.shut_at, state.opener) = (Some(Instant::now()), this_thread());
            state.last_caller = still_answering.map(|runtime| (this_thread(), runtime));
            self.opened.notify_all();
        }
    }

    pub(super) fn is_shut(&self) -> bool {
        self.state.lock().shut_at.is_some()
    }

    /// The runtime, if this thread is to call it now.
    pub(super) fn left_to_this_thread(&self) -> Option<&'static Runtime> {
        self.state.lock().last_caller.filter(|&(thread, _)| thread == this_thread()).map(|(_, runtime)| runtime)
    }

    /// Waits until a call is running. `None` for a thread that the next call has to wait for, or that would make it, and
    /// if no call will come.
    pub(super) fn admit(&self, may_wait: bool) -> Option<Admission> {
        let mut state = self.state.lock();
        loop {
            if let Some(group) = state.call
                && state.last_caller.is_none_or(|(thread, _)| thread == this_thread())
                && let Ok(number) = group.runtime.system.monitors.thread_starts(usize::MAX)
            {
                return Some(Admission { group, number, ticket: group.ticket() });
            }
            if !may_wait || state.opener == this_thread() {
                return None;
            }
            match state.shut_at.map(|shut_at| shut_at + TIME_TO_EXIT) {
                None => self.opened.wait(&mut state),
                Some(deadline) if Instant::now() < deadline => _ = self.opened.wait_until(&mut state, deadline),
                Some(_) => return None,
            }
        }
    }

    pub(super) fn take_lodging(&self) -> Option<Lodging> {
        self.state.lock().lodgings.remove(&this_thread())
    }

    pub(super) fn keep_lodging(&self, lodging: Lodging) {
        self.state.lock().lodgings.insert(this_thread(), lodging);
    }

    /// For a runtime that is going away.
    pub(super) fn drop_lodgings(&self) {
        drop(std::mem::take(&mut self.state.lock().lodgings));
    }

    pub fn reside(&self) -> Resident<'_> {
        self.state.lock().residents.push(this_thread());
        Resident(self)
    }

    /// Sees to it that no thread stays in C, now that the call has ended.
    pub fn evict(self: &Arc<Door>) {
        let mut state = self.state.lock();
        if state.residents.iter().all(|&thread| thread == this_thread()) || !state.evictions.is_multiple_of(2) {
            return;
        }
        state.evictions += 1;
        let (door, own, started) = (Arc::clone(self), state.evictions, Instant::now());
        let insist = move || {
            loop {
                std::thread::sleep(EVICTION_INTERVAL);
                let state = door.state.lock();
                if state.evictions != own {
                    return;
                }
                // SAFETY: a resident is alive, since it takes the lock to leave.
                state.residents.iter().for_each(|&thread| unsafe { eviction::send(thread, started.elapsed()) });
            }
        };
        _ = std::thread::Builder::new().spawn(insist);
    }
}

/// An embedder may end its process with a runtime alive, on any thread.
fn shut_all_at_exit() {
    static ARRANGED: Once = Once::new();
    extern "C" fn shut_all() {
        Door::all().iter().for_each(|door| door.shut(None));
    }
    // SAFETY: the function lasts as long as the process.
    ARRANGED.call_once(|| _ = unsafe { libc::atexit(shut_all) });
}

impl Drop for Resident<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        let position = state.residents.iter().rposition(|&thread| thread == this_thread());
        state.residents.swap_remove(position.expect("it has not left its thread"));
        if state.residents.is_empty() {
            state.evictions = state.evictions.next_multiple_of(2);
        }
    }
}
