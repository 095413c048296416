//! Who holds each lock and who waits in each queue, spread over shards so that unrelated keys do not contend.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use super::sleeper::{Owner, Sleeper};
use crate::builtins::Word;

const SHARDS: usize = 1024;
const SHARDS_PER_GROUP: usize = u64::BITS as usize;

#[derive(Default)]
pub struct Table {
    is_in_use: AtomicBool,
    groups: [Group; SHARDS / SHARDS_PER_GROUP],
}

/// Most programs use a few keys, and each call into a program clears the table, so only shards in use cost anything.
#[derive(Default)]
struct Group {
    in_use: AtomicU64,
    shards: OnceLock<Box<[Padded]>>,
}

/// Keeps shards off each other's cache lines, which are fetched in pairs.
#[derive(Default)]
#[repr(align(128))]
struct Padded(Mutex<Shard>);

#[derive(Default)]
pub struct Shard {
    pub owners: FxHashMap<Word, Owner>,
    /// Those that wait for a lock.
    pub contenders: Queues,
    pub queues: Queues,
}

/// None of the queues is empty.
#[derive(Default)]
pub struct Queues(FxHashMap<Word, VecDeque<Arc<Sleeper>>>);

impl Table {
    pub fn shard(&self, key: Word) -> MutexGuard<'_, Shard> {
        let index = shard_of(key);
        let (group, index) = (&self.groups[index / SHARDS_PER_GROUP], index % SHARDS_PER_GROUP);
        if group.in_use.load(SeqCst) & 1 << index == 0 {
            group.in_use.fetch_or(1 << index, SeqCst);
            self.is_in_use.store(true, SeqCst);
        }
        group.lock(index)
    }

    /// Locks each in its turn.
    pub fn shards_in_use(&self) -> impl Iterator<Item = MutexGuard<'_, Shard>> {
        self.groups.iter().flat_map(|group| set_bits(group.in_use.load(SeqCst)).map(|index| group.lock(index)))
    }

    /// No other thread is using the table.
    #[inline]
    pub fn clear(&self) {
        if self.is_in_use.load(SeqCst) {
            self.clear_groups();
        }
    }

    fn clear_groups(&self) {
        self.is_in_use.store(false, SeqCst);
        for group in self.groups.iter().filter(|group| group.in_use.load(SeqCst) != 0) {
            set_bits(group.in_use.swap(0, SeqCst)).for_each(|index| group.lock(index).owners.clear());
        }
    }
}

impl Group {
    fn lock(&self, index: usize) -> MutexGuard<'_, Shard> {
        self.shards.get_or_init(|| (0..SHARDS_PER_GROUP).map(|_| Padded::default()).collect())[index].0.lock()
    }
}

/// Fibonacci hashing: keys that are less than some 600 apart never share a shard.
fn shard_of(key: Word) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (Word::BITS - SHARDS.ilog2())) as usize
}

fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(index)
    })
}

impl Shard {
    /// Frees a lock, and returns whom to wake. That thread competes with any that come meanwhile, unless it is starving.
    /// Always handing it the lock would make them all wait for the scheduler in turn.
    pub fn release(&mut self, key: Word) -> Option<Arc<Sleeper>> {
        self.owners.remove(&key);
        let next = self.contenders.pop(key)?;
        if next.is_starving {
            self.owners.insert(key, next.owner);
        }
        Some(next)
    }

    pub fn sleepers(&self) -> impl Iterator<Item = &Arc<Sleeper>> {
        self.contenders.0.values().chain(self.queues.0.values()).flatten()
    }

    pub fn take_sleepers(&mut self) -> impl Iterator<Item = Arc<Sleeper>> {
        self.contenders.0.drain().chain(self.queues.0.drain()).flat_map(|(_, queue)| queue)
    }

    pub fn take_sleeper(&mut self, is_wanted: impl Fn(&Arc<Sleeper>) -> bool) -> Option<Arc<Sleeper>> {
        [&mut self.contenders, &mut self.queues].into_iter().find_map(|queues| {
            let (key, position) =
                queues.0.iter().find_map(|(&key, queue)| Some((key, queue.iter().position(&is_wanted)?)))?;
            queues.remove(key, position)
        })
    }
}

impl Queues {
    pub fn push(&mut self, key: Word, sleeper: Arc<Sleeper>) {
        self.0.entry(key).or_default().push_back(sleeper);
    }

    #[inline]
    pub fn pop(&mut self, key: Word) -> Option<Arc<Sleeper>> {
        if self.0.is_empty() { None } else { self.remove(key, 0) }
    }

    fn remove(&mut self, key: Word, position: usize) -> Option<Arc<Sleeper>> {
        let Entry::Occupied(mut queue) = self.0.entry(key) else { return None };
        let sleeper = queue.get_mut().remove(position);
        if queue.get().is_empty() {
            queue.remove();
        }
        sleeper
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_were_issued_together_share_no_lock() {
        for first in [1, 1000, 1 << 40] {
            let shards: std::collections::HashSet<usize> = (first..first + 600).map(shard_of).collect();
            assert_eq!(shards.len(), 600);
        }
    }
}
