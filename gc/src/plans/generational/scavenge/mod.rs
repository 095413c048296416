//! Evacuating the young spaces. The parallel form follows Flood, Detlefs, Shavit and Zhang, "Parallel Garbage Collection
//! for Shared Memory Multiprocessors", 2001.
//!
//! What the roots reach in the nursery is *aged*: copied to a survivor space, for one more chance to die young. A
//! survivor is *promoted* to the old space, and so is all that an old object reaches, since the remembered set would
//! keep that alive anyway.
//!
//! Atomic forwarding is costly, so the work begins serially. If it turns out to be long and to have branches, the rest
//! is put off until all roots have been seen, and is then shared. Each slot is in one task, so threads meet only at
//! headers.

mod copier;
mod supply;

use sidle_abi::WORD;

use super::young::Young;
use crate::address::{KIB, Span};
use crate::object::{ObjectReference, Slot, StoppedWorld};
use crate::remembered::RememberedSet;
use crate::roots::{Roots, Scope};
use crate::sharing::{Tasks, Workers, share};
use crate::spaces::{LargeObjects, Regions};
use crate::sync::Mutex;
pub(super) use copier::Tally;
use copier::{BATCH_SLOTS, Bounds, Copier};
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

enum Task<'w> {
    Age(Vec<Slot<'w>>),
    Promote(Vec<Slot<'w>>),
    Remembered(Vec<Slot<'w>>),
}

pub(super) struct Scavenger<'a, 'w> {
    world: &'w StoppedWorld,
    copier: Copier<'w>,
    supply: Supply<'a>,
    workers: Workers,
    /// What was put off besides the copier's stacks; `None` while the work is done as it comes.
    deferred: Option<Vec<Task<'w>>>,
}

impl<'a, 'w> Scavenger<'a, 'w> {
    pub fn new(
        world: &'w StoppedWorld,
        young: &'a mut Young,
        regions: &'a mut Regions,
        large: &'a mut LargeObjects,
    ) -> Self {
        let (condemned, nursery) = (world.objects(young.condemned()), young.nursery.used());
        let nursery = Span::at(nursery.start + WORD, nursery.bytes());
        let near_bytes = if young.used_bytes() < CACHED_BYTES { 1 << 32 } else { NEAR_BYTES };
        let copier =
            Copier::new(Bounds { layouts: world.layouts(), condemned, nursery, young: young.span(), near_bytes });
        let supply = Supply::new(&mut young.spare, regions, large);
        Scavenger { world, copier, supply, workers: Workers::SERIAL, deferred: None }
    }

    /// Empties the remembered set, and promotes what it reaches.
    ///
    /// Gives up and returns false as soon as the old generation passes `ceiling` bytes. Shared work takes no notice of that.
    pub fn remembered(&mut self, remembered: &mut RememberedSet, ceiling: usize, workers: Workers) -> bool {
        self.allow(workers);
        let (mut batch, mut count) = (Vec::new(), 0);
        while self.deferred.is_none() && remembered.take_batch(self.world, &mut batch, BATCH_SLOTS) {
            count += batch.len();
            self.copier.add_remembered(&batch);
            if !self.drain_serially(ceiling) {
                return false;
            }
            if workers.is_parallel() && self.supply.issued + count * REMEMBERED_SLOT_BYTES >= SHARED_FROM_BYTES {
                self.deferred.get_or_insert_default();
            }
        }
        while remembered.take_batch(self.world, &mut batch, workers.grain(REMEMBERED_SLOTS_PER_TASK)) {
            count += batch.len();
            self.deferred.get_or_insert_default().push(Task::Remembered(std::mem::take(&mut batch)));
        }
        self.copier.tally.remembered_slots = count;
        true
    }

    /// Updates the roots. Up to `aging_bytes` of what they reach is aged, and the rest is promoted.
    pub fn roots(&mut self, roots: &dyn Roots, aging_bytes: usize, workers: Workers) {
        self.allow(workers);
        self.age_up_to(aging_bytes);
        self.copier.tally.roots = roots.trace(Scope::Young, self.copier.bounds.condemned, |object| self.trace(object));
    }

    pub fn age_up_to(&mut self, bytes: usize) {
        self.supply.survivors.set_capacity(bytes);
    }

    /// For a serial marker, or a pass over the roots that also sees old objects. It is not inlined, to keep their loops small.
    #[inline(never)]
    pub fn copy(&mut self, object: ObjectReference<'w>) -> ObjectReference<'w> {
        self.trace(object)
    }

    /// Returns the copy of a condemned object. What it reaches is copied at once if the work is serial, and otherwise by
    /// [`Self::drain`].
    #[inline(always)]
    fn trace(&mut self, object: ObjectReference<'w>) -> ObjectReference<'w> {
        let copy = self.copier.copy_root(object, &mut self.supply);
        if self.deferred.is_none() {
            self.drain_serially(usize::MAX);
        }
        copy
    }

    /// Shares out what was put off, and adds all that was copied to `tally`.
    pub fn drain(self, tally: &mut Tally) {
        let Scavenger { mut copier, mut supply, workers, deferred, .. } = self;
        copier.retire(&mut supply);
        let Copier { bounds, mut aging, mut promoting, tally: serial } = copier;
        tally.add(serial);
        let Some(deferred) = deferred else { return };
        let tasks =
            [Task::Promote(promoting.take_all())].into_iter().chain(deferred).chain([Task::Age(aging.take_all())]);
        let supply = Mutex::new(supply);
        let parts = share(workers, tasks, |tasks| work(bounds, &supply, tasks));
        tally.helpers = parts.len() - 1;
        parts.into_iter().for_each(|part| tally.add(part));
    }

    fn allow(&mut self, workers: Workers) {
        self.workers = workers;
        if workers.is_eager {
            self.supply.use_small_chunks();
            self.deferred.get_or_insert_default();
        }
    }

    /// Works until it is done or should share the rest. Returns false if it passed the ceiling instead.
    #[inline(always)]
    fn drain_serially(&mut self, ceiling: usize) -> bool {
        let Scavenger { copier, supply, workers, deferred, .. } = self;
        let is_done = copier.drain::<false>(|copier, destination, bytes| {
            copier.refill(supply, destination, bytes);
            let branches = copier.aging.pending() + copier.promoting.pending();
            if workers.is_parallel() && supply.issued >= SHARED_FROM_BYTES && branches >= LEAST_BRANCHES {
                *deferred = Some(Vec::new());
            }
            deferred.is_none() && supply.committed_bytes() <= ceiling
        });
        is_done || deferred.is_some()
    }
}

/// One thread's part of the shared work.
fn work<'w>(bounds: Bounds<'w>, supply: &Mutex<Supply<'_>>, tasks: &mut Tasks<'_, Task<'w>>) -> Tally {
    let mut copier = Copier::new(bounds);
    while let Some(task) = tasks.next() {
        match task {
            Task::Age(mut slots) => copier.aging.far.append(&mut slots),
            Task::Promote(mut slots) => copier.promoting.far.append(&mut slots),
            Task::Remembered(slots) => copier.add_remembered(&slots),
        }
        copier.drain::<true>(|copier, destination, bytes| {
            copier.refill(&mut supply.lock(), destination, bytes);
            tasks.offer(|| copier.promoting.split().map(Task::Promote).or_else(|| copier.aging.split().map(Task::Age)));
            true
        });
    }
    copier.retire(&mut supply.lock());
    copier.tally
}

#[cfg(test)]
mod tests;
