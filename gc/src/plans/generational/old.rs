//! The old generation and its collection: mark, free what is wholly dead, and evacuate what is sparse.

use std::io;

use sidle_abi::WORD;

use super::evacuate::Compaction;
use crate::address::{Address, Span};
use crate::memory::{Area, Bitmap, Bits};
use crate::plan::{Outcome, Pause};
use crate::roots::Scope;
use crate::sharing::Workers;
use crate::spaces::{LargeObjects, Regions};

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
    /// The regions that the last full collection left in use, in ascending order.
    kept: Vec<usize>,
}

/// A region with something alive in it.
struct Census {
    region: usize,
    objects: Span,
    live: usize,
}

impl Old {
    pub fn new(small: Area, large: Area, region_bytes: usize, stress: bool) -> io::Result<Old> {
        let marks = Bitmap::new(small.span().through(large.span()))?;
        Ok(Old {
            regions: Regions::new(small, region_bytes),
            large: LargeObjects::new(large, stress),
            marks,
            kept: Vec::new(),
        })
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
        self.regions.in_use().map(|(_, objects)| objects).chain(self.large.occupied())
    }

    /// Gives back the free memory beyond `keep` bytes. Returns whether any region was among it.
    pub fn trim(&mut self, keep: usize) -> bool {
        let kept_for_large = self.large.trim(keep);
        !self.regions.trim(keep - kept_for_large).is_empty()
    }

    /// Frees what is not marked, once no object is young, and adds that to `outcome`. `choose` is told how many bytes
    /// stay committed if nothing is evacuated. Returns what is alive in the regions that were taken since last time.
    pub fn reclaim(
        &mut self,
        pause: &mut Pause<'_>,
        poison: Option<Address>,
        workers: Workers,
        choose: impl FnOnce(usize) -> Evacuation,
        outcome: &mut Outcome,
    ) -> usize {
        let objects = pause.world.objects(self.span());
        pause.weak.update(Scope::All, objects, |object| self.marks.get(object.start()).then_some(object));
        let census = self.free_dead_regions(poison);
        let pinned_live = self.large.sweep_pinned(self.large.area(), &mut self.marks);
        let large_live: usize = self.marked_large().map(Span::bytes).sum();
        outcome.survived = large_live + pinned_live + census.iter().map(|entry| entry.live).sum::<usize>();
        let evacuation = choose(self.regions.committed_bytes() + large_live + self.large.pinned_bytes());
        let (sources, away) = (self.select(&census, evacuation), evacuation == Evacuation::EverythingAway);
        if !sources.is_empty() {
            self.evacuate(pause, &sources, away, poison, workers, outcome);
        }
        census.iter().for_each(|entry| self.marks.clear(entry.objects));
        self.large.sweep(self.large.area(), &mut self.marks);
        let kept = std::mem::replace(&mut self.kept, self.regions.in_use().map(|(region, _)| region).collect());
        census.iter().filter(|entry| kept.binary_search(&entry.region).is_err()).map(|entry| entry.live).sum()
    }

    fn marked_large(&self) -> impl Iterator<Item = Span> {
        self.large.objects().filter(|object| self.marks.get(object.start))
    }

    /// Returns the other regions.
    fn free_dead_regions(&mut self, poison: Option<Address>) -> Vec<Census> {
        let count = |(region, objects)| Census { region, objects, live: self.marks.count(objects) * WORD };
        let (dead, alive): (Vec<_>, _) = self.regions.in_use().map(count).partition(|entry| entry.live == 0);
        dead.iter().for_each(|entry| self.regions.shorten(entry.region, None, poison));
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

    fn evacuate(
        &mut self,
        pause: &mut Pause<'_>,
        sources: &[usize],
        away: bool,
        poison: Option<Address>,
        workers: Workers,
        outcome: &mut Outcome,
    ) {
        let fresh: Vec<usize> = sources.iter().filter(|_| away).map(|_| self.regions.take()).collect();
        let objects = pause.world.objects(self.span());
        let compaction = Compaction::new(pause.world, &self.regions, &self.marks, sources, &fresh);
        let visited = pause.roots.trace(Scope::All, objects, |object| compaction.destination(object.address()));
        outcome.roots.derived_relocated += visited.derived_relocated;
        outcome.workers = outcome.workers.max(workers.count);
        outcome.objects_moved += compaction.relocate_all(&self.regions, self.marked_large(), workers);
        pause.weak.update(Scope::All, objects, |object| Some(compaction.destination(object.address())));

        let filled = compaction.filled;
        for (index, &region) in fresh.iter().chain(sources).enumerate() {
            self.regions.shorten(region, filled.get(index).map(|&(_, top)| top), poison);
        }
        if let Some(&(last, _)) = filled.last() {
            self.regions.open(last);
        }
    }
}
