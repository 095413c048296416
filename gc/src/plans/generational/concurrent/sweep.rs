//! Purging and sweeping, whose slices run under the lock.

use sidle_abi::WORD;

use super::super::Generational;
use super::goal::Budget;
use super::{Concurrent, Step};
use crate::address::{Address, Span};
use crate::memory::{BLOCK_BYTES, Bits};
use crate::spaces::find_holes;

/// How many large objects, and blocks of pinned arrays, are swept between readings of the clock.
const LARGE_AT_ONCE: usize = 32;

impl Concurrent {
    pub(super) fn sweep(&mut self, mut budget: Budget) {
        let first = if let Step::Sweeping { from, .. } = self.step { from } else { Address::NULL };
        loop {
            let units = match self.step {
                Step::Purging { region } => self.purge(region),
                Step::Sweeping { from, live } => self.sweep_from(from, live),
                _ => break,
            };
            if !budget.spend(units) {
                break;
            }
        }
        // The regions that were swept have had these holes found again.
        let end = match self.step {
            Step::Purging { .. } => first,
            Step::Sweeping { from, .. } => from,
            _ => Address(usize::MAX),
        };
        self.base.old.regions.holes.forget_open(|hole| (first..end).contains(&hole));
    }

    /// The barrier has logged slots of objects that have died since, and other objects may soon have their place.
    fn purge(&mut self, from: usize) -> usize {
        let old = &self.base.old;
        let Some(region) = self.candidates.first_from(from) else {
            self.step = Step::Sweeping { from: old.span().start, live: 0 };
            return 0;
        };
        self.step = Step::Purging { region: region + 1 };
        self.candidates.retain_slots(region, |&slot| match old.large.area().contains(slot) {
            true => old.large.object_around(slot).is_some_and(|start| old.marks.get(start)),
            false => !old.span().contains(slot) || old.marks.get(slot),
        })
    }

    /// Sweeps one region, or a few large objects. Returns the units of that.
    fn sweep_from(&mut self, from: Address, live: usize) -> usize {
        let old = &mut self.base.old;
        let (swept, marked) = if old.regions.extent().contains(from) {
            (Span::at(from, old.regions.region_bytes()), self.sweep_region(self.base.old.regions.index_of(from)))
        } else {
            let portion = old.large.portion(from.max(old.large.area().start), LARGE_AT_ONCE);
            (portion, old.large.sweep_pinned(portion, &mut old.marks) + old.large.sweep(portion, &mut old.marks))
        };
        self.step = Step::Sweeping { from: swept.end, live: live + marked };
        if swept.end == self.base.old.large.area().end {
            self.step = Step::Evacuating { region: 0 };
            self.pacer.after_sweep(live + marked, self.taken_bytes(), self.active_threads);
        }
        self.base.old.regions.region_bytes() / BLOCK_BYTES
    }

    /// Returns its live bytes. A candidate keeps its marks until its turn.
    fn sweep_region(&mut self, region: usize) -> usize {
        let Generational { old, poison, .. } = &mut self.base;
        let Some(objects) = old.regions.objects(region) else { return 0 };
        let (live, is_candidate) = (old.marks.count(objects) * WORD, self.candidates.contains(region));
        old.regions.holes.forget_closed(objects.start);
        old.regions.set_used_bytes(region, live);
        if live == 0 {
            old.regions.shorten(region, None, *poison);
            if is_candidate {
                self.candidates.remove(region);
            }
        } else if !is_candidate {
            self.recycle(region, objects);
        }
        live
    }

    /// Lets promotion fill a region's holes, and clears its marks. One that would still be half empty is left to be evacuated.
    pub(super) fn recycle(&mut self, region: usize, objects: Span) {
        let Generational { old, poison, .. } = &mut self.base;
        let holes = find_holes(&old.marks, objects);
        old.marks.clear(objects);
        poison.iter().for_each(|&poison| holes.iter().for_each(|&hole| old.regions.poison(hole, poison)));
        if old.regions.used_bytes(region) + holes.iter().map(|hole| hole.bytes()).sum::<usize>() > objects.bytes() / 2 {
            old.regions.holes.add(objects.start, &holes);
        }
    }
}
