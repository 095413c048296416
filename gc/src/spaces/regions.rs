//! The old space of small objects: equal regions, each filled from its start and freed as a whole.

use std::collections::BTreeSet;

use crate::address::{Address, KIB, Span};
use crate::error::corrupt;
use crate::memory::Area;

const MIN_REGION_BYTES: usize = 32 * KIB;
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
    /// The bytes up to the tops.
    filled: usize,
}

impl Regions {
    /// Small heaps get small regions.
    pub fn size_for(limit: usize) -> usize {
        (limit / 256).next_power_of_two().clamp(MIN_REGION_BYTES, MAX_REGION_BYTES)
    }

    pub fn new(area: Area, region_bytes: usize) -> Regions {
        let (resident, released) = Default::default();
        Regions { area, shift: region_bytes.ilog2(), tops: Vec::new(), resident, released, open: None, filled: 0 }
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
        self.objects((address - self.start(0)) >> self.shift).is_some_and(|span| span.contains(address))
    }

    /// Takes an empty region. The policy keeps enough of them in reserve.
    pub fn take(&mut self) -> usize {
        let region = self.resident.pop_first().or_else(|| self.released.pop_first()).unwrap_or_else(|| {
            self.tops.push(None);
            self.tops.len() - 1
        });
        // The copy reserve covers every promotion of a sound heap.
        if self.start(region + 1) > self.area.span().end {
            corrupt();
        }
        self.tops[region] = Some(self.start(region));
        region
    }

    /// Gives a region a new top, or frees it. What was above is filled with `poison`, if there is any.
    pub fn shorten(&mut self, region: usize, top: Option<Address>, poison: Option<Address>) {
        let objects = self.objects(region).expect("the region is in use");
        let end = top.unwrap_or(objects.start);
        if let Some(poison) = poison {
            self.area.fill(Span { start: end.min(objects.end), ..objects }, poison);
        }
        self.set_top(region, end);
        if top.is_none() {
            self.tops[region] = None;
            self.resident.insert(region);
            self.open.take_if(|open| *open == region);
        }
    }

    fn set_top(&mut self, region: usize, top: Address) {
        let before = self.tops[region].replace(top).expect("the region is in use");
        self.filled = self.filled + top.0 - before.0;
    }

    /// Lets promotion go on at the top of this region.
    pub fn open(&mut self, region: usize) {
        self.open = Some(region);
    }

    /// Takes `wanted` bytes from the open region, or what is left if that is at least `needed`, or else opens another.
    pub fn take_chunk(&mut self, needed: usize, wanted: usize) -> Span {
        let open = self.open.filter(|&region| self.free_space(region).bytes() >= needed);
        let region = open.unwrap_or_else(|| self.take());
        let free = self.free_space(region);
        let chunk = Span::at(free.start, wanted.min(free.bytes()));
        self.open(region);
        self.set_top(region, chunk.end);
        chunk
    }

    /// Takes back the unused end of a chunk. Only that of the last one is free again, and any other becomes a filler.
    pub fn give_back(&mut self, unused: Span) {
        let is_at_top = |&region: &usize| {
            self.objects(region).is_some_and(|objects| objects.end == unused.end && objects.start <= unused.start)
        };
        match self.open.filter(is_at_top) {
            Some(region) => self.set_top(region, unused.start),
            None => self.area.write_filler(unused),
        }
    }

    fn free_space(&self, region: usize) -> Span {
        Span { start: self.tops[region].expect("the region is in use"), end: self.start(region + 1) }
    }

    /// Gives back the free regions beyond the first `keep` bytes of them. Returns whether there were any.
    pub fn trim(&mut self, keep: usize) -> bool {
        let excess = self.resident.len().saturating_sub(keep >> self.shift);
        let surplus: Vec<usize> = (0..excess).filter_map(|_| self.resident.pop_last()).collect();
        for run in surplus.chunk_by(|higher, lower| lower + 1 == *higher) {
            self.area.release(Span { start: self.start(run[run.len() - 1]), end: self.start(run[0] + 1) });
        }
        self.released.extend(surplus);
        excess > 0
    }
}
