//! The old space of small objects: equal regions, each filled from its start and freed as a whole. A plan that
//! sweeps them also has their [holes](super::holes) filled.

use std::collections::BTreeSet;

use super::holes::Holes;
use crate::address::{Address, KIB, Span};
use crate::error::corrupt;
use crate::memory::Area;

pub(crate) const MIN_REGION_BYTES: usize = 32 * KIB;
pub(crate) const MAX_REGION_BYTES: usize = 512 * KIB;

/// A region holds at least this many objects, which bounds what is lost at its end.
pub(crate) const MIN_OBJECTS_PER_REGION: usize = 8;

/// Regions are known by their index. Low ones are used first, so that high ones can be given back together.
pub(crate) struct Regions {
    area: Area,
    shift: u32,
    /// Where the objects of each region end, or `None` if it is free.
    tops: Vec<Option<Address>>,
    /// Free regions that are still backed by memory.
    resident: BTreeSet<usize>,
    released: BTreeSet<usize>,
    /// The region that promotion is filling.
    open: Option<usize>,
    /// What the objects of each region take, but for those that a sweep found dead.
    used: Vec<usize>,
    /// The sum of that.
    filled: usize,
    pub holes: Holes,
    /// If it is there, it gets the part of each chunk that was used. Only one may be out at a time then.
    pub log: Option<Vec<Span>>,
}

impl Regions {
    /// Small heaps get small regions.
    pub fn size_for(limit: usize) -> usize {
        (limit / 256).next_power_of_two().clamp(MIN_REGION_BYTES, MAX_REGION_BYTES)
    }

    pub fn new(area: Area, region_bytes: usize) -> Regions {
        let (tops, resident, released, used, holes) = Default::default();
        let shift = region_bytes.ilog2();
        Regions { area, shift, tops, resident, released, open: None, used, filled: 0, holes, log: None }
    }

    pub fn region_bytes(&self) -> usize {
        1 << self.shift
    }

    /// Every region that has ever been used.
    pub fn extent(&self) -> Span {
        Span { start: self.start(0), end: self.start(self.tops.len()) }
    }

    pub fn start(&self, region: usize) -> Address {
        self.area.span().start + (region << self.shift)
    }

    pub fn index_of(&self, address: Address) -> usize {
        (address - self.start(0)) >> self.shift
    }

    pub fn is_open(&self, region: usize) -> bool {
        self.open == Some(region)
    }

    pub fn used_bytes(&self, region: usize) -> usize {
        self.used[region]
    }

    pub fn set_used_bytes(&mut self, region: usize, bytes: usize) {
        self.filled = self.filled + bytes - std::mem::replace(&mut self.used[region], bytes);
    }

    /// What the free regions that are backed by memory take.
    pub fn resident_bytes(&self) -> usize {
        self.resident.len() << self.shift
    }

    /// The memory that the regions in use take.
    pub fn committed_bytes(&self) -> usize {
        (self.tops.len() - self.resident.len() - self.released.len()) << self.shift
    }

    pub fn filled_bytes(&self) -> usize {
        self.filled
    }

    /// The objects of a region, if it is in use.
    pub fn objects(&self, region: usize) -> Option<Span> {
        self.tops.get(region)?.map(|top| Span { start: self.start(region), end: top })
    }

    /// Each region in use, with its objects.
    pub fn in_use(&self) -> impl Iterator<Item = (usize, Span)> {
        (0..self.tops.len()).filter_map(|region| Some((region, self.objects(region)?)))
    }

    pub fn occupies(&self, address: Address) -> bool {
        self.objects(self.index_of(address)).is_some_and(|span| span.contains(address))
    }

    /// Takes an empty region. The policy keeps enough of them in reserve.
    pub fn take(&mut self) -> usize {
        // The copy reserve covers every promotion of a sound heap.
        let region = self.resident.pop_first().or_else(|| self.take_unbacked()).unwrap_or_else(|| corrupt());
        self.tops[region] = Some(self.start(region));
        region
    }

    fn take_unbacked(&mut self) -> Option<usize> {
        let next = self.tops.len();
        self.released.pop_first().or_else(|| {
            (self.start(next + 1) <= self.area.span().end).then(|| {
                self.tops.push(None);
                self.used.push(0);
                next
            })
        })
    }

    /// Counts one more free region as backed by memory, and returns it for the caller to see to that.
    pub fn count_as_resident(&mut self) -> Option<Span> {
        let region = self.take_unbacked()?;
        self.resident.insert(region);
        Some(Span::at(self.start(region), self.region_bytes()))
    }

    pub fn populator(&self) -> impl Fn(Span) + Send + use<> {
        self.area.populator()
    }

    /// Makes a hole a filler that is full of `poison`.
    pub fn poison(&mut self, hole: Span, poison: Address) {
        self.area.fill(hole, poison);
        self.area.write_filler(hole);
    }

    /// Gives a region a new top, or frees it. What was above is filled with `poison`, if there is any.
    pub fn shorten(&mut self, region: usize, top: Option<Address>, poison: Option<Address>) {
        let objects = self.objects(region).expect("the region is in use");
        let end = top.unwrap_or(objects.start);
        if let Some(poison) = poison {
            self.area.fill(Span { start: end.min(objects.end), ..objects }, poison);
        }
        self.tops[region] = top;
        self.set_used_bytes(region, end - objects.start);
        if top.is_none() {
            self.resident.insert(region);
            self.close(region);
        }
    }

    /// Has promotion take no more from the top of this region.
    pub fn close(&mut self, region: usize) {
        self.open.take_if(|open| *open == region);
    }

    /// Lets promotion go on at the top of this region.
    pub fn open(&mut self, region: usize) {
        self.open = Some(region);
    }

    /// Takes at least `needed` bytes: a hole, or else up to `wanted` from the top of a region.
    pub fn take_chunk(&mut self, needed: usize, wanted: usize) -> Span {
        let chunk = self.holes.take(needed).unwrap_or_else(|| self.take_from_top(needed, wanted));
        let region = self.index_of(chunk.start);
        self.set_used_bytes(region, self.used[region] + chunk.bytes());
        self.log.iter_mut().for_each(|log| log.push(chunk));
        chunk
    }

    fn take_from_top(&mut self, needed: usize, wanted: usize) -> Span {
        let open = self.open.filter(|&region| self.free_space(region).bytes() >= needed);
        let region = open.unwrap_or_else(|| self.take());
        let free = self.free_space(region);
        let chunk = Span::at(free.start, wanted.min(free.bytes()));
        (self.open, self.tops[region]) = (Some(region), Some(chunk.end));
        chunk
    }

    /// Takes back the unused end of a chunk. Unless it is at the open top, it becomes a filler.
    pub fn give_back(&mut self, unused: Span) {
        if unused.bytes() == 0 {
            return;
        }
        let region = self.index_of(unused.start);
        self.set_used_bytes(region, self.used[region] - unused.bytes());
        if let Some(chunk) = self.log.as_mut().and_then(|log| log.last_mut()) {
            chunk.end = unused.start;
        }
        if self.is_open(region) && self.tops[region] == Some(unused.end) {
            self.tops[region] = Some(unused.start);
        } else {
            self.area.write_filler(unused);
            if self.log.is_some() {
                self.holes.put(unused);
            }
        }
    }

    fn free_space(&self, region: usize) -> Span {
        Span { start: self.tops[region].expect("the region is in use"), end: self.start(region + 1) }
    }

    /// Gives back the free regions beyond the first `keep` bytes of them, and returns those.
    pub fn trim(&mut self, keep: usize) -> Vec<Span> {
        let excess = self.resident.len().saturating_sub(keep >> self.shift);
        let surplus: Vec<usize> = (0..excess).filter_map(|_| self.resident.pop_last()).collect();
        let runs = surplus.chunk_by(|higher, lower| lower + 1 == *higher);
        let spans =
            Vec::from_iter(runs.map(|run| Span { start: self.start(run[run.len() - 1]), end: self.start(run[0] + 1) }));
        spans.iter().for_each(|&span| self.area.release(span));
        self.released.extend(surplus);
        spans
    }
}
