//! Locks and wait queues, from which the prelude builds `Mutex`, `Channel` and `join`.
//!
//! Each is known by a number, its *key*, and takes memory only while it is held or waited on, so it needs no finaliser.
//! A thread counts as awake from the moment it is told to wake, which makes the test for deadlock exact.

mod sleeper;
mod table;

use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use parking_lot::Mutex;

use super::{Machine, Word, blocking};
use crate::stop::Stop;
use sleeper::{Owner, Sleeper, Verdict};
use table::Table;

/// A thread that has been woken this often, only to find the lock taken again, is handed it.
const MOST_TIMES_OVERTAKEN: usize = 8;

pub struct Monitors {
    table: Table,
    keys_issued: AtomicU64,
    call_backs_issued: AtomicU64,
    /// The threads that are alive and not parked. Only one that is awake wakes another, so zero is a deadlock.
    awake: AtomicUsize,
    /// A thread that nothing counts may yet come and wake one.
    expects_visitors: AtomicBool,
    census: Mutex<Census>,
    /// Whether the census has counted a thread.
    has_started_any: AtomicBool,
    /// Whether the census has an ending.
    has_ended: AtomicBool,
    /// A deadlock has failed a call back, whose host function has yet to deal with that.
    is_deadlock_pending: AtomicBool,
}

/// The counts leave out the first thread.
#[derive(Default)]
struct Census {
    started: usize,
    alive: usize,
    ending: Option<Ending>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Finished,
    Deadlock,
}

/// A call from a host function back into the program. Later ones are greater, and the default stands for none.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallBack(u64);

fn deadlock() -> Stop {
    Stop::Trap("deadlock: every thread is blocked".into())
}

impl Default for Monitors {
    fn default() -> Monitors {
        let (table, keys_issued, call_backs_issued, census) = Default::default();
        let (has_started_any, has_ended, is_deadlock_pending, awake) =
            (false.into(), false.into(), false.into(), 1.into());
        Monitors {
            table,
            keys_issued,
            call_backs_issued,
            awake,
            expects_visitors: false.into(),
            census,
            has_started_any,
            has_ended,
            is_deadlock_pending,
        }
    }
}

impl Monitors {
    /// Counts a new thread, unless there are `most` already, and returns its number. The first thread's is 0.
    pub fn thread_starts(&self, most: usize) -> Result<usize, Stop> {
        self.check_ending()?;
        let mut census = self.census.lock();
        if census.alive >= most {
            return Err(Stop::Trap(format!("out of memory: too many threads; the limit is {most}")));
        }
        self.awake.fetch_add(1, AcqRel);
        census.alive += 1;
        census.started += 1;
        self.has_started_any.store(true, Relaxed);
        Ok(census.started)
    }

    /// From now on no deadlock is certain, so none is reported.
    pub fn expect_visitors(&self) {
        self.expects_visitors.store(true, Relaxed);
    }

    pub fn thread_ends(&self) {
        self.census.lock().alive -= 1;
        self.count_as_asleep();
    }

    /// Wakes every thread, and makes each wait fail from now on. Returns whether more than one thread is alive.
    pub fn end(&self) -> bool {
        self.end_with(if self.is_deadlock_pending.load(Relaxed) { Ending::Deadlock } else { Ending::Finished })
    }

    fn end_with(&self, ending: Ending) -> bool {
        let mut census = self.census.lock();
        census.ending.get_or_insert(ending);
        self.has_ended.store(true, SeqCst);
        let has_others = census.alive > 0;
        drop(census);
        for mut shard in self.table.shards_in_use() {
            self.wake(shard.take_sleepers());
        }
        has_others
    }

    /// Once only the first thread is left, makes ready for it to run again. Returns how the last run ended.
    pub fn reset(&self) -> Option<Ending> {
        let mut census = self.census.lock();
        self.table.clear();
        self.has_started_any.store(false, Relaxed);
        self.has_ended.store(false, Relaxed);
        self.is_deadlock_pending.store(false, Relaxed);
        std::mem::take(&mut *census).ending
    }

    /// Like [`Self::end`] and then [`Self::reset`], with no lock, if the first thread has run alone and unhindered.
    /// Returns whether it has.
    #[inline]
    pub fn reset_if_alone(&self) -> bool {
        let is_alone =
            [&self.has_started_any, &self.has_ended, &self.is_deadlock_pending].iter().all(|it| !it.load(Relaxed));
        if is_alone {
            self.table.clear();
        }
        is_alone
    }

    pub fn call_back_starts(&self) -> CallBack {
        CallBack(self.call_backs_issued.fetch_add(1, Relaxed) + 1)
    }

    /// Releases the locks that this thread took in that call and still holds, since the program may go on.
    pub fn call_back_fails(&self, call_back: CallBack) {
        let this = Owner::current(call_back);
        for mut shard in self.table.shards_in_use() {
            let is_left = |owner: &Owner| owner.thread == this.thread && owner.call_back >= call_back;
            let left: Vec<Word> =
                shard.owners.iter().filter(|(_, owner)| is_left(owner)).map(|(&key, _)| key).collect();
            self.wake(left.into_iter().filter_map(|key| shard.release(key)));
        }
    }

    /// A host function has returned, so any deadlock that it met is dealt with.
    pub fn host_function_returns(&self) {
        if self.is_deadlock_pending.load(Relaxed) {
            self.is_deadlock_pending.store(false, Relaxed);
        }
    }

    /// Fails once the program has ended.
    pub(super) fn check_ending(&self) -> Result<(), Stop> {
        match self.has_ended.load(SeqCst).then(|| self.census.lock().ending).flatten() {
            None => Ok(()),
            Some(Ending::Finished) => Err(Stop::Ended),
            Some(Ending::Deadlock) => Err(deadlock()),
        }
    }

    /// Whether a thread other than the caller may yet end the program.
    pub(super) fn has_other_threads(&self) -> Result<bool, Stop> {
        let has_others = self.census.lock().alive > 0;
        // The thread that ended the program may be gone already.
        self.check_ending().map(|()| has_others)
    }

    fn count_as_asleep(&self) {
        if self.awake.fetch_sub(1, AcqRel) == 1 && !self.expects_visitors.load(Relaxed) {
            self.break_deadlock();
        }
    }

    /// A host function can deal with the failure of its call back, so the latest of those fails alone, and the other
    /// threads sleep on. With none, the program ends.
    fn break_deadlock(&self) {
        let latest =
            self.table.shards_in_use().filter_map(|shard| shard.sleepers().map(|it| it.owner.call_back).max()).max();
        let victim = latest.filter(|&latest| latest != CallBack::default()).and_then(|latest| {
            self.table.shards_in_use().find_map(|mut shard| shard.take_sleeper(|it| it.owner.call_back == latest))
        });
        match victim {
            Some(victim) => {
                self.is_deadlock_pending.store(true, Relaxed);
                victim.wake(Verdict::Deadlock, &self.awake);
            }
            None => _ = self.end_with(Ending::Deadlock),
        }
    }

    fn wake(&self, sleepers: impl IntoIterator<Item = Arc<Sleeper>>) {
        sleepers.into_iter().for_each(|sleeper| sleeper.wake(Verdict::Woken, &self.awake));
    }

    fn unlock(&self, key: Word) -> Result<(), Stop> {
        let mut shard = self.table.shard(key);
        if shard.owners.get(&key).is_none_or(|owner| !owner.is_this_thread()) {
            return Err(Stop::Trap("released a lock that this thread does not hold".into()));
        }
        let next = shard.release(key);
        // It may run at once, and in this thread's place.
        drop(shard);
        self.wake(next);
        Ok(())
    }
}

fn sleep(machine: &mut dyn Machine, sleeper: &Sleeper) -> Result<(), Stop> {
    if !sleeper.spin() {
        blocking(machine, |system| sleeper.park(|| system.monitors.count_as_asleep()));
    }
    match sleeper.verdict() {
        Verdict::Woken => machine.system().monitors.check_ending(),
        Verdict::Deadlock => Err(deadlock()),
    }
}

pub fn spawn(machine: &mut dyn Machine, closure: Word) -> Result<(), Stop> {
    machine.spawn(closure)
}

pub fn new_key(machine: &mut dyn Machine) -> Result<Word, Stop> {
    Ok(machine.system().monitors.keys_issued.fetch_add(1, Relaxed) + 1)
}

pub fn lock(machine: &mut dyn Machine, key: Word) -> Result<(), Stop> {
    let this = Owner::current(machine.call_back());
    let mut times_woken = 0;
    loop {
        let monitors = &machine.system().monitors;
        let mut shard = monitors.table.shard(key);
        match shard.owners.get(&key).map(|owner| owner.thread == this.thread) {
            None => {
                shard.owners.insert(key, this);
                return Ok(());
            }
            Some(true) if times_woken > 0 => return Ok(()),
            Some(true) => return Err(Stop::Trap("deadlock: re-entered a `Mutex` that this thread holds".into())),
            Some(false) => monitors.check_ending()?,
        }
        let sleeper = Sleeper::new(this, times_woken >= MOST_TIMES_OVERTAKEN);
        shard.contenders.push(key, sleeper.clone());
        drop(shard);
        sleep(machine, &sleeper)?;
        times_woken += 1;
    }
}

pub fn unlock(machine: &mut dyn Machine, key: Word) -> Result<(), Stop> {
    machine.system().monitors.unlock(key)
}

/// Joins a queue before it releases the lock, so that no call to wake is missed, and takes the lock again when woken.
pub fn wait(machine: &mut dyn Machine, key: Word, queue: Word) -> Result<(), Stop> {
    let monitors = &machine.system().monitors;
    let sleeper = Sleeper::new(Owner::current(machine.call_back()), false);
    monitors.table.shard(queue).queues.push(queue, sleeper.clone());
    if let Err(stop) = monitors.unlock(key).and_then(|()| monitors.check_ending()) {
        monitors.table.shard(queue).take_sleeper(|other| Arc::ptr_eq(other, &sleeper));
        return Err(stop);
    }
    sleep(machine, &sleeper)?;
    lock(machine, key)
}

pub fn wake(machine: &mut dyn Machine, queue: Word, most: Word) -> Result<(), Stop> {
    let monitors = &machine.system().monitors;
    let mut shard = monitors.table.shard(queue);
    let sleepers: Vec<_> = std::iter::from_fn(|| shard.queues.pop(queue)).take(most as usize).collect();
    drop(shard);
    monitors.wake(sleepers);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_thread_starts_no_wait_once_another_has_ended_the_program() {
        let monitors = Monitors::default();
        monitors.thread_starts(1).unwrap();
        monitors.end();
        monitors.thread_ends();
        assert!(matches!(monitors.has_other_threads(), Err(Stop::Ended)));
    }
}
