//! Locks and wait queues, from which the prelude builds `Mutex`, `Channel` and `join`.
//!
//! Each is known by a number, its *key*, and takes memory only while it is held or waited on, so it needs no finaliser.
//! A thread counts as awake from the moment it is told to wake, which makes the test for deadlock exact.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, Thread, ThreadId};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Machine, Word, blocking};
use crate::stop::Stop;

/// A thread takes five of the 65,530 mappings that Linux allows a process by default.
const MAX_THREADS: usize = 12_000;

/// A few microseconds, in which a short critical section on another core ends.
const SPINS_BEFORE_SLEEP: usize = 200;

/// A thread that has been woken this often, only to find the lock taken again, is handed it.
const MOST_TIMES_OVERTAKEN: usize = 8;

#[derive(Default)]
pub struct Monitors {
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    keys_issued: Word,
    owners: FxHashMap<Word, ThreadId>,
    queues: FxHashMap<Word, VecDeque<Arc<Sleeper>>>,
    /// These counts leave out the first thread.
    started: usize,
    alive: usize,
    asleep: usize,
    ending: Option<Ending>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Finished,
    Deadlock,
}

struct Sleeper {
    thread: Thread,
    woken: AtomicBool,
    is_starving: bool,
}

impl Sleeper {
    fn wake(&self) {
        self.woken.store(true, Ordering::Release);
        self.thread.unpark();
    }

    fn is_woken(&self) -> bool {
        self.woken.load(Ordering::Acquire)
    }

    fn sleep(&self) {
        while !self.is_woken() {
            thread::park();
        }
    }
}

impl State {
    fn new_key(&mut self) -> Word {
        self.keys_issued += 1;
        self.keys_issued
    }

    fn check_ending(&self) -> Result<(), Stop> {
        match self.ending {
            None => Ok(()),
            Some(Ending::Finished) => Err(Stop::Ended),
            Some(Ending::Deadlock) => Err(Stop::Trap("deadlock: every thread is blocked".into())),
        }
    }

    fn check_room_for_thread(&self) -> Result<(), Stop> {
        match self.alive {
            ..MAX_THREADS => Ok(()),
            _ => Err(Stop::Trap(format!("out of memory: too many threads; the limit is {MAX_THREADS}"))),
        }
    }

    fn enqueue(&mut self, key: Word, is_starving: bool) -> Result<Arc<Sleeper>, Stop> {
        self.check_ending()?;
        let sleeper = Arc::new(Sleeper { thread: thread::current(), woken: AtomicBool::new(false), is_starving });
        self.queues.entry(key).or_default().push_back(sleeper.clone());
        Ok(sleeper)
    }

    fn fall_asleep(&mut self, key: Word, is_starving: bool) -> Result<Arc<Sleeper>, Stop> {
        let sleeper = self.enqueue(key, is_starving)?;
        self.asleep += 1;
        self.detect_deadlock();
        Ok(sleeper)
    }

    fn detect_deadlock(&mut self) {
        if self.asleep > self.alive {
            self.end(Ending::Deadlock);
        }
    }

    fn wake(&mut self, key: Word, most: usize) {
        let Entry::Occupied(mut queue) = self.queues.entry(key) else { return };
        let count = most.min(queue.get().len());
        queue.get_mut().drain(..count).for_each(|sleeper| sleeper.wake());
        self.asleep = self.asleep.saturating_sub(count);
        if queue.get().is_empty() {
            queue.remove();
        }
    }

    /// The woken thread competes with any that come meanwhile, unless it is starving. Always handing it the lock would
    /// make them all wait for the scheduler in turn.
    fn unlock(&mut self, key: Word) -> Result<(), Stop> {
        match self.owners.entry(key) {
            Entry::Occupied(owner) if *owner.get() == thread::current().id() => owner.remove(),
            _ => return Err(Stop::Trap("released a lock that this thread does not hold".into())),
        };
        if let Some(next) = self.queues.get(&key).and_then(VecDeque::front).filter(|next| next.is_starving) {
            self.owners.insert(key, next.thread.id());
        }
        self.wake(key, 1);
        Ok(())
    }

    fn end(&mut self, ending: Ending) {
        self.ending.get_or_insert(ending);
        self.queues.drain().flat_map(|(_, queue)| queue).for_each(|sleeper| sleeper.wake());
        self.asleep = 0;
    }
}

impl Monitors {
    /// Counts a new thread, and returns its number. The first thread's is 0.
    pub fn thread_starts(&self) -> Result<usize, Stop> {
        let mut state = self.state.lock();
        state.check_ending()?;
        state.check_room_for_thread()?;
        state.alive += 1;
        state.started += 1;
        Ok(state.started)
    }

    pub fn thread_ends(&self) {
        let mut state = self.state.lock();
        state.alive -= 1;
        state.detect_deadlock();
    }

    /// Wakes every thread, and makes each wait fail from now on. Returns whether more than one thread is alive.
    pub fn end(&self) -> bool {
        let mut state = self.state.lock();
        state.end(Ending::Finished);
        state.alive > 0
    }

    /// Once only the first thread is left, makes ready for it to run again. Returns how the last run ended.
    pub fn reset(&self) -> Option<Ending> {
        let mut state = self.state.lock();
        let keys_issued = state.keys_issued;
        std::mem::replace(&mut *state, State { keys_issued, ..State::default() }).ending
    }

    /// Fails once the program has ended.
    pub(super) fn check_ending(&self) -> Result<(), Stop> {
        self.state.lock().check_ending()
    }

    /// Whether a thread other than the caller may yet end the program.
    pub(super) fn has_other_threads(&self) -> Result<bool, Stop> {
        let state = self.state.lock();
        // The thread that ended the program may be gone already.
        state.check_ending().map(|()| state.alive > 0)
    }
}

fn state(machine: &dyn Machine) -> parking_lot::MutexGuard<'_, State> {
    machine.system().monitors.state.lock()
}

fn sleep(machine: &mut dyn Machine, sleeper: &Sleeper) -> Result<(), Stop> {
    let mut spins = (0..SPINS_BEFORE_SLEEP).inspect(|_| std::hint::spin_loop());
    if !spins.any(|_| sleeper.is_woken()) {
        blocking(machine, |_| sleeper.sleep());
    }
    state(machine).check_ending()
}

pub fn new_key(machine: &mut dyn Machine, _: &[Word]) -> Result<Word, Stop> {
    Ok(state(machine).new_key())
}

pub fn lock(machine: &mut dyn Machine, words: &[Word]) -> Result<Word, Stop> {
    let (key, this_thread) = (words[0], thread::current().id());
    let mut times_woken = 0;
    loop {
        let mut state = state(machine);
        let sleeper = match state.owners.get(&key) {
            None => {
                state.owners.insert(key, this_thread);
                return Ok(0);
            }
            Some(&owner) if owner == this_thread && times_woken > 0 => return Ok(0),
            Some(&owner) if owner == this_thread => {
                return Err(Stop::Trap("deadlock: re-entered a `Mutex` that this thread holds".into()));
            }
            Some(_) => state.fall_asleep(key, times_woken >= MOST_TIMES_OVERTAKEN)?,
        };
        drop(state);
        sleep(machine, &sleeper)?;
        times_woken += 1;
    }
}

pub fn unlock(machine: &mut dyn Machine, words: &[Word]) -> Result<Word, Stop> {
    state(machine).unlock(words[0]).map(|()| 0)
}

/// Releases a lock and joins a queue in one step, and takes the lock again when woken.
pub fn wait(machine: &mut dyn Machine, words: &[Word]) -> Result<Word, Stop> {
    let mut state = state(machine);
    state.unlock(words[0])?;
    let sleeper = state.fall_asleep(words[1], false)?;
    drop(state);
    sleep(machine, &sleeper)?;
    lock(machine, words)
}

pub fn wake(machine: &mut dyn Machine, words: &[Word]) -> Result<Word, Stop> {
    state(machine).wake(words[0], words[1] as usize);
    Ok(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_thread_starts_no_wait_once_another_has_ended_the_program() {
        let monitors = Monitors::default();
        monitors.thread_starts().unwrap();
        monitors.end();
        monitors.thread_ends();
        assert!(matches!(monitors.has_other_threads(), Err(Stop::Ended)));
    }
}
