//! Evacuating the young spaces.
//!
//! What the roots reach in the nursery is *aged*: copied to a survivor space, for one more chance to die young. A
//! survivor is *promoted* to the old space, and so is all that an old object reaches, since the remembered set would
//! keep that alive anyway.
//!
//! Atomic forwarding is costly, so one thread begins alone. If the work turns out to be long and to have branches, it
//! puts off the rest until it has seen all roots, and then shares it.

mod copier;
mod supply;

use super::large::LargeObjects;
use super::regions::Regions;
use super::remembered::RememberedSet;
use super::young::Young;
use crate::memory::{KIB, Span};
use crate::sharing::{Tasks, share};
use crate::sync::Mutex;
use copier::{BATCH_SLOTS, Bounds, Copier, Tally};
use sidle_abi::WORD;
use supply::Supply;

/// Copying this much takes a few times as long as starting a helper.
const SHARED_FROM_BYTES: usize = 768 * KIB;
/// A remembered slot takes as long as copying this many bytes.
const REMEMBERED_SLOT_BYTES: usize = 16;
/// With fewer slots pending, the work is a list, which helpers would only slow down.
const LEAST_BRANCHES: usize = 4;
const NEAR_BYTES: usize = 32 * KIB;
/// Young spaces with less in them are in the cache, so nothing is far.
const CACHED_BYTES: usize = 2048 * KIB;
const REMEMBERED_SLOTS_PER_TASK: usize = 1024;

enum Task {
    Age(Vec<usize>),
    Promote(Vec<usize>),
    Remembered(Vec<usize>),
}

pub(super) struct Scavenger<'a> {
    copier: Copier,
    supply: Supply<'a>,
    /// How many threads may share the work.
    pub workers: usize,
    /// What was put off besides the copier's stacks; `None` while the work is done as it comes.
    deferred: Option<Vec<Task>>,
}

impl<'a> Scavenger<'a> {
    /// Nothing is aged until [`Self::age_up_to`].
    pub fn new(young: &'a mut Young, regions: &'a mut Regions, large: &'a mut LargeObjects) -> Scavenger<'a> {
        let nursery = young.nursery.used();
        let nursery = Span::at(nursery.start + WORD, nursery.bytes());
        let near_bytes = if young.used_bytes() < CACHED_BYTES { 1 << 32 } else { NEAR_BYTES };
        let copier = Copier::new(Bounds { condemned: young.condemned(), nursery, young: young.span(), near_bytes });
        let supply = Supply { survivors: &mut young.spare, regions, large, issued: 0 };
        Scavenger { copier, supply, workers: 1, deferred: None }
    }

    pub fn age_up_to(&mut self, bytes: usize) {
        self.supply.survivors.set_capacity(bytes);
    }

    /// Empties the remembered set, promotes all that it reaches, and returns how many slots it had.
    ///
    /// Returns `None` as soon as the old generation passes `ceiling` bytes. Old objects may then still refer to condemned ones,
    /// so only marking can finish the collection. Shared work takes no notice of the ceiling.
    ///
    /// # Safety
    /// The remembered slots are those of old objects, and all objects are sound.
    pub unsafe fn trace_remembered(&mut self, remembered: &mut RememberedSet, ceiling: usize) -> Option<usize> {
        let (mut batch, mut count) = (Vec::new(), 0);
        while self.deferred.is_none() && remembered.take_batch(&mut batch, BATCH_SLOTS) {
            count += batch.len();
            // SAFETY: the caller's promise.
            unsafe {
                self.copier.add_remembered(&batch);
                self.drain(ceiling)?;
            }
            if self.workers > 1 && self.supply.issued + count * REMEMBERED_SLOT_BYTES >= SHARED_FROM_BYTES {
                self.deferred.get_or_insert_default();
            }
        }
        while remembered.take_batch(&mut batch, REMEMBERED_SLOTS_PER_TASK) {
            count += batch.len();
            self.deferred.get_or_insert_default().push(Task::Remembered(std::mem::take(&mut batch)));
        }
        Some(count)
    }

    /// Updates a root at once. What it reaches is copied by the time that [`Self::finish`] returns, and at once if
    /// there is one worker.
    ///
    /// # Safety
    /// `slot` refers to a condemned object, and all objects are sound.
    #[inline]
    pub unsafe fn trace_root(&mut self, slot: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            self.copier.copy_root(slot, &mut self.supply);
            if self.deferred.is_none() {
                self.drain(usize::MAX);
            }
        }
    }

    /// Works alone until it is done, or should share the rest, or has passed the ceiling.
    ///
    /// # Safety
    /// All objects are sound.
    #[inline]
    unsafe fn drain(&mut self, ceiling: usize) -> Option<()> {
        let Scavenger { copier, supply, workers, deferred } = self;
        let on_full = |copier: &mut Copier, destination, bytes| {
            copier.refill(supply, destination, bytes);
            let branches = copier.aging.pending() + copier.promoting.pending();
            if *workers > 1 && supply.issued >= SHARED_FROM_BYTES && branches >= LEAST_BRANCHES {
                *deferred = Some(Vec::new());
            }
            deferred.is_none() && supply.committed_bytes() <= ceiling
        };
        // SAFETY: the caller's promise.
        if unsafe { copier.drain::<false>(on_full) } || deferred.is_some() {
            return Some(());
        }
        copier.promoting.take_all();
        None
    }

    /// Does what was put off. Returns what was copied, and how many threads took part.
    ///
    /// # Safety
    /// All objects are sound.
    pub unsafe fn finish(self) -> (Tally, usize) {
        let Scavenger { mut copier, mut supply, workers, deferred } = self;
        copier.retire(&mut supply);
        let Copier { bounds, mut aging, mut promoting, mut tally } = copier;
        let Some(deferred) = deferred else { return (tally, 1) };
        let tasks =
            [Task::Promote(promoting.take_all())].into_iter().chain(deferred).chain([Task::Age(aging.take_all())]);
        let supply = Mutex::new(supply);
        // SAFETY: the caller's promise.
        let parts = share(workers, tasks, |tasks| unsafe { work(bounds, &supply, tasks) });
        for part in &parts {
            tally.objects += part.objects;
            tally.survived_twice += part.survived_twice;
            tally.large_bytes += part.large_bytes;
            tally.still_young.extend(&part.still_young);
        }
        (tally, parts.len())
    }
}

/// # Safety
/// All objects are sound.
unsafe fn work(bounds: Bounds, supply: &Mutex<Supply<'_>>, tasks: &mut Tasks<'_, Task>) -> Tally {
    let mut copier = Copier::new(bounds);
    while let Some(task) = tasks.next() {
        let on_full = |copier: &mut Copier, destination, bytes| {
            copier.refill(&mut supply.lock(), destination, bytes);
            tasks.offer(|| copier.promoting.split().map(Task::Promote).or_else(|| copier.aging.split().map(Task::Age)));
            true
        };
        // SAFETY: the caller's promise, and each slot is in one task.
        unsafe {
            match task {
                Task::Age(mut slots) => copier.aging.far.append(&mut slots),
                Task::Promote(mut slots) => copier.promoting.far.append(&mut slots),
                Task::Remembered(slots) => copier.add_remembered(&slots),
            }
            copier.drain::<true>(on_full);
        }
    }
    copier.retire(&mut supply.lock());
    copier.tally
}

#[cfg(test)]
mod tests;
