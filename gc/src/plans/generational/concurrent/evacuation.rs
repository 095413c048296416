//! Moving the objects out of a few candidate regions, at the start of a stop.
//!
//! | A reference to one of them is | And is found |
//! |---|---|
//! | In an old object, or is weak | Among the region's [remembered slots](super::candidates) |
//! | In an object that this stop copies, which every young one that lives is | By `update_copies` |
//! | A root | By the stop's pass over the roots: one that this would skip has pinned the region |

#![expect(unsafe_code)]

use sidle_abi::WORD;

use super::super::Generational;
use super::candidates::Candidates;
use super::goal::Budget;
use super::{Concurrent, Step};
use crate::address::{Address, Span};
use crate::error::corrupt;
use crate::memory::Bitmap;
use crate::object::{ObjectReference, Slot, StoppedWorld, prefetch};
use crate::traced::{Traced, take_first_object};

/// How many remembered slots are on their way into the cache.
const PREFETCHED_SLOTS: usize = 16;

/// A cycle that need not shrink the heap evacuates only if that frees this share of it.
const LEAST_GAIN_SHARE: usize = 16;

/// The candidates whose turn has come in this stop.
#[derive(Default)]
pub(super) struct Evacuated {
    /// Each region, and whether it is vacated.
    pub regions: Vec<(usize, bool)>,
    /// All candidates before this one are vacated.
    end: usize,
    pub objects: u64,
    pub bytes: usize,
}

impl Evacuated {
    /// Where an object in this candidate is now, if it has moved.
    #[inline]
    pub fn copy_of<'w>(&self, object: ObjectReference<'w>, region: usize) -> Option<ObjectReference<'w>> {
        (region < self.end).then(|| object.forwarding().copy().unwrap_or_else(|| corrupt()))
    }
}

impl Concurrent {
    /// The regions that are at least half empty, and few enough bytes to copy in one stop.
    pub(super) fn sparse_regions(&self) -> impl Iterator<Item = usize> {
        let regions = &self.base.old.regions;
        let most = (regions.region_bytes() / 2).min(self.goal.evacuated_bytes());
        regions
            .in_use()
            .map(|(region, _)| region)
            .filter(move |&it| regions.used_bytes(it) <= most && !regions.is_open(it))
    }

    pub(super) fn freed_by_evacuating(&self, regions: impl Iterator<Item = usize>) -> usize {
        regions.map(|region| self.base.old.regions.region_bytes() - self.base.old.regions.used_bytes(region)).sum()
    }

    /// Those whose holes are still to be filled are left alone, unless the heap is to shrink. Stress takes every region and
    /// moves it for sure, or else every other one.
    pub(super) fn choose_candidates(&mut self, is_shrinking: bool) -> Candidates {
        let (regions, moves_all) = (&self.base.old.regions, self.goal.is_stress && self.started % 2 == 1);
        let mut chosen = Vec::new();
        if self.goal.is_stress {
            let parity = self.started as usize / 2 % 2;
            chosen.extend(regions.in_use().map(|(region, _)| region).filter(|it| moves_all || it % 2 == parity));
        } else {
            chosen.extend(
                self.sparse_regions().filter(|&it| is_shrinking || !regions.holes.has_closed(regions.start(it))),
            );
            if self.freed_by_evacuating(chosen.iter().copied()) < regions.committed_bytes() / LEAST_GAIN_SHARE {
                chosen.clear();
            }
        }
        let most_slots = (!moves_all).then(|| self.goal.slots());
        let candidates = Candidates::new(regions, &chosen, self.base.young.span(), most_slots);
        let (regions, first) = (&mut self.base.old.regions, self.base.old.marks.covered().start);
        let region_bytes = regions.region_bytes();
        regions.holes.forget_open(|hole| candidates.contains((hole - first) / region_bytes));
        for region in chosen {
            regions.holes.forget_closed(regions.start(region));
            regions.close(region);
        }
        candidates
    }

    /// Gives the next candidates their turn. What it copies goes in the regions' log.
    pub(super) fn evacuate(&mut self, world: &StoppedWorld, mut budget: Budget) -> Evacuated {
        let mut done = Evacuated::default();
        let Step::Evacuating { region: next } = self.step else { return done };
        done.end = next;
        while let Some(region) = self.candidates.first_from(done.end) {
            let Generational { young, old, policy, .. } = &self.base;
            let (live, slots) = (old.regions.used_bytes(region), self.candidates.take_slots(region));
            let has_room =
                policy.has_room(old.committed_bytes() + 2 * old.regions.region_bytes(), WORD + young.used_bytes());
            let is_vacated = has_room && !self.candidates.is_pinned(region);
            done.end = region + 1;
            done.regions.push((region, is_vacated));
            if is_vacated {
                done.objects += self.copy_objects(world, region);
                done.bytes += live;
                self.update_slots(world, &slots, &done);
            } else {
                self.keep_in_place(world, region);
            }
            if !budget.spend(live / WORD + slots.len()) {
                break;
            }
        }
        self.step = Step::Evacuating { region: done.end };
        done
    }

    /// Returns how many there were.
    fn copy_objects(&mut self, world: &StoppedWorld, region: usize) -> u64 {
        let Generational { young, old, remembered, .. } = &mut self.base;
        let (objects, young) = (old.regions.objects(region).expect("a candidate is in use"), young.span());
        let (mut chunk, mut count, mut to_young) = (Span::default(), 0, Vec::new());
        each_marked(world, &old.marks, objects, |object, bytes, slots| {
            if chunk.bytes() < bytes {
                old.regions.give_back(chunk);
                chunk = old.regions.take_chunk(bytes, usize::MAX);
            }
            // SAFETY: the header was just read, and the chunk is free memory that only this loop has.
            let copy = unsafe { object.copy_to(object.header(), Span::at(chunk.start, bytes)) };
            let in_copy = |slot: Slot<'_>| copy.address() + (slot.address() - object.address());
            slots.for_each(|slot| to_young.extend(young.holds(slot.load()).then(|| in_copy(slot))));
            object.forward(copy);
            (chunk.start, count) = (chunk.start + bytes, count + 1);
        });
        old.regions.give_back(chunk);
        old.marks.clear(objects);
        remembered.insert(to_young.into_iter());
        count
    }

    fn update_slots(&self, world: &StoppedWorld, slots: &[Address], done: &Evacuated) {
        for (index, &slot) in slots.iter().enumerate() {
            slots.get(index + PREFETCHED_SLOTS).into_iter().for_each(|&later| prefetch(later));
            // SAFETY: a remembered slot is a word of an object that is alive and has not moved, or of a static holder.
            self.update(world, unsafe { Slot::new(slot) }, done);
        }
    }

    /// Returns false if the slot refers into a candidate whose turn is yet to come.
    #[inline(always)]
    fn update(&self, world: &StoppedWorld, slot: Slot<'_>, done: &Evacuated) -> bool {
        let Some(region) = self.candidates.region_of(slot.load()) else { return true };
        let object = world.objects(self.base.old.span()).referent(slot).expect("a candidate is old");
        done.copy_of(object, region).map(|copy| slot.store(copy)).is_some()
    }

    /// Its slots were not remembered for later candidates, and must be now.
    fn keep_in_place(&mut self, world: &StoppedWorld, region: usize) {
        self.candidates.remove(region);
        let objects = self.base.old.regions.objects(region).expect("a candidate is in use");
        let mut stores = Vec::new();
        each_marked(world, &self.base.old.marks, objects, |_, _, slots| {
            slots.for_each(|slot| stores.push((slot.address(), slot.load())));
        });
        self.candidates.remember(stores.into_iter());
        self.recycle(region, objects);
    }

    /// Updates or remembers each reference to a candidate in these runs of objects.
    pub(super) fn update_copies(&self, world: &StoppedWorld, copies: impl Iterator<Item = Span>, done: &Evacuated) {
        let mut stores = Vec::new();
        for mut span in copies {
            while span.start < span.end {
                // SAFETY: this stop has filled the span with objects.
                unsafe { take_first_object(&mut span, world.layouts()) }.for_each(|slot| {
                    if !self.update(world, slot, done) {
                        stores.push((slot.address(), slot.load()));
                    }
                });
            }
        }
        self.candidates.remember(stores.into_iter());
    }

    /// Under stress they stay empty until the next sweep, so that a stale reference meets only poison.
    pub(super) fn free_vacated(&mut self, done: &Evacuated) {
        let Generational { old, poison, .. } = &mut self.base;
        for &(region, _) in done.regions.iter().filter(|&&(_, is_vacated)| is_vacated) {
            self.candidates.remove(region);
            old.regions.shorten(region, poison.map(|_| old.regions.start(region)), *poison);
        }
    }
}

/// Shows each marked object among those of a region, with its size and slots.
fn each_marked<'w>(
    world: &'w StoppedWorld,
    marks: &Bitmap,
    mut objects: Span,
    mut visit: impl FnMut(ObjectReference<'w>, usize, Traced<'w>),
) {
    while let Some(start) = marks.first_set(objects) {
        objects.start = start;
        // SAFETY: every word of a live object is marked, so the first after a dead word or an object is a header.
        let (object, slots) =
            unsafe { (ObjectReference::new(start + WORD), take_first_object(&mut objects, world.layouts())) };
        visit(object, objects.start - start, slots);
    }
}
