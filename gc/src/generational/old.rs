//! The old generation and its collection: mark, free what is wholly dead, and evacuate what is sparse.

use std::io;

use super::evacuate::Forwarding;
use super::large::LargeObjects;
use super::regions::Regions;
use crate::memory::{Bitmap, Span, fill};
use crate::roots::{Roots, Task};
use crate::spaces::Outcome;
use crate::stats::Kind;
use crate::weak::WeakReferences;
use sidle_abi::WORD;

/// Which regions a full collection evacuates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evacuation {
    /// The sparse ones, if that frees enough to pay for updating every reference.
    Worthwhile,
    /// Whatever frees a region, because the heap is near its limit.
    Thorough,
    /// All of them, for stress.
    Everything,
    /// All of them, into regions that were free, so that every object moves.
    EverythingAway,
}

pub(super) struct Old {
    pub regions: Regions,
    pub large: LargeObjects,
    /// Clear between collections.
    pub marks: Bitmap,
}

/// A region with something alive in it.
struct Census {
    region: usize,
    objects: Span,
    live: usize,
}

impl Old {
    pub fn new(small: Span, large: Span, region_bytes: usize, stress: bool) -> io::Result<Old> {
        let marks = Bitmap::new(small.through(large))?;
        Ok(Old { regions: Regions::new(small, region_bytes), large: LargeObjects::new(large, stress), marks })
    }

    pub fn span(&self) -> Span {
        self.marks.covered()
    }

    /// What counts towards the heap limit.
    pub fn committed_bytes(&self) -> usize {
        self.regions.committed_bytes() + self.large.committed_bytes()
    }

    pub fn used_bytes(&self) -> usize {
        self.regions.filled_bytes() + self.large.committed_bytes()
    }

    pub fn occupied(&self) -> impl Iterator<Item = Span> {
        self.regions.in_use().map(|(_, objects)| objects).chain(self.large.objects())
    }

    /// Gives back the free memory beyond `keep` bytes. Returns whether any region was among it.
    pub fn trim(&mut self, keep: usize) -> bool {
        let kept_for_large = self.large.trim(keep);
        self.regions.trim(keep - kept_for_large)
    }

    pub fn release_marks(&mut self) {
        self.marks.release();
    }

    /// Frees what is not marked. `choose` is told how many bytes stay committed if nothing is evacuated.
    ///
    /// # Safety
    /// The world is stopped, no object is young, and everything reachable is marked.
    pub unsafe fn reclaim(
        &mut self,
        roots: &Roots<'_>,
        weak: &mut WeakReferences,
        poison: Option<usize>,
        workers: usize,
        choose: impl FnOnce(usize) -> Evacuation,
    ) -> Outcome {
        // SAFETY: the caller's promise.
        unsafe {
            let is_alive = |&reference: &usize| !self.span().holds(reference) || self.marks.get(reference - WORD);
            weak.update(Kind::Full, Span::default(), |reference| Some(reference).filter(is_alive));
            let census = self.free_dead_regions(poison);
            let large_live: usize = self.marked_large().map(Span::bytes).sum();
            let survived = large_live + census.iter().map(|entry| entry.live).sum::<usize>();
            let evacuation = choose(self.regions.committed_bytes() + large_live);
            let sources = self.select(&census, evacuation);
            let mut outcome = Outcome { survived, ..Outcome::new(Kind::Full) };
            if !sources.is_empty() {
                outcome.workers = workers;
                self.evacuate(roots, weak, &sources, evacuation == Evacuation::EverythingAway, poison, &mut outcome);
            }
            census.iter().for_each(|entry| self.marks.clear(entry.objects));
            self.large.sweep(&mut self.marks);
            outcome
        }
    }

    fn marked_large(&self) -> impl Iterator<Item = Span> {
        self.large.objects().filter(|object| self.marks.get(object.start))
    }

    /// Returns the other regions.
    ///
    /// # Safety
    /// Everything reachable is marked.
    unsafe fn free_dead_regions(&mut self, poison: Option<usize>) -> Vec<Census> {
        let count = |(region, objects)| {
            let words: usize = self.marks.blocks_of(objects).iter().map(|bits| bits.count_ones() as usize).sum();
            Census { region, objects, live: words * WORD }
        };
        let (dead, alive): (Vec<_>, _) = self.regions.in_use().map(count).partition(|entry| entry.live == 0);
        for entry in dead {
            // SAFETY: the caller's promise.
            unsafe { self.shorten(entry.region, None, poison) };
        }
        alive
    }

    /// The regions to evacuate, in ascending order.
    fn select(&self, census: &[Census], evacuation: Evacuation) -> Vec<usize> {
        let capacity = self.regions.region_bytes();
        let (least_waste, least_gain) = match evacuation {
            Evacuation::Worthwhile => (capacity / 8, census.len() / 4 + 1),
            Evacuation::Thorough => (capacity / 64, 1),
            Evacuation::Everything | Evacuation::EverythingAway => (0, 0),
        };
        let sparse = census.iter().filter(|entry| capacity - entry.live >= least_waste);
        let regions_freed = sparse.clone().map(|entry| capacity - entry.live).sum::<usize>() / capacity;
        if regions_freed >= least_gain { sparse.map(|entry| entry.region).collect() } else { Vec::new() }
    }

    /// # Safety
    /// As for `reclaim`.
    unsafe fn evacuate(
        &mut self,
        roots: &Roots<'_>,
        weak: &mut WeakReferences,
        sources: &[usize],
        away: bool,
        poison: Option<usize>,
        outcome: &mut Outcome,
    ) {
        let fresh: Vec<usize> = sources.iter().filter(|_| away).map(|_| self.regions.take()).collect();
        // SAFETY: the caller's promise. The sources ascend, like the regions in use.
        unsafe {
            let forwarding = Forwarding::plan(&self.regions, &self.marks, sources, &fresh);
            outcome.derived_relocated = roots.visit(self.span(), Task::Forward(&forwarding)).derived_relocated;
            let spans = self.regions.in_use().map(|(_, objects)| objects).chain(self.marked_large());
            outcome.objects_moved = forwarding.relocate_all(spans, outcome.workers);
            weak.update(Kind::Full, Span::default(), |reference| Some(forwarding.destination(reference)));

            let filled = forwarding.filled;
            for (index, &region) in fresh.iter().chain(sources).enumerate() {
                self.shorten(region, filled.get(index).map(|&(_, top)| top), poison);
            }
            if let Some(&(last, _)) = filled.last() {
                self.regions.open(last);
            }
        }
    }

    /// Gives a region a new top, or frees it.
    ///
    /// # Safety
    /// Nothing above the new top is alive.
    unsafe fn shorten(&mut self, region: usize, top: Option<usize>, poison: Option<usize>) {
        if let (Some(poison), Some(objects)) = (poison, self.regions.objects(region)) {
            let start = top.unwrap_or(objects.start).min(objects.end);
            // SAFETY: the caller's promise.
            unsafe { fill(Span { start, end: objects.end }, poison) };
        }
        match top {
            Some(top) => self.regions.set_top(region, top),
            None => self.regions.free(region),
        }
    }
}
