//! The runs of dead objects in regions that are still in use. Promotion fills them, as in Blackburn and McKinley, "Immix: A
//! Mark-Region Garbage Collector with Space Efficiency, Fast Collection, and Mutator Performance", 2008.
//!
//! Few regions are *open* at a time, so that what is promoted together lies together. Their holes are in bins by size.

use std::collections::BTreeMap;

use sidle_abi::WORD;

use crate::address::{Address, Span};
use crate::memory::{BLOCK_BYTES, Bitmap};

/// A smaller one would cost more to find than to do without.
const LEAST_HOLE_BYTES: usize = 256;
/// No region is opened while the bins have this much.
const MOST_OPEN_BYTES: usize = 512 << 10;
/// How many regions one request may open.
const MOST_OPENED: usize = 4;
/// What a request that nothing fits drops from full bins. Holes that the program has no use for thus make way.
const DROPPED_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(crate) struct Holes {
    /// By the start of each region that is not open: the offsets and sizes of its holes, in descending order.
    closed: BTreeMap<Address, Vec<(u32, u32)>>,
    closed_bytes: usize,
    /// By the logarithm of their size.
    bins: [Vec<Span>; 20],
    open_bytes: usize,
}

/// The holes between the marked words of a region's objects. It looks only at the ends of blocks, which is quick and misses
/// few.
pub(crate) fn find_holes(marks: &Bitmap, objects: Span) -> Vec<Span> {
    let (mut holes, mut start) = (Vec::new(), objects.start);
    let mut add = |hole: Span| holes.extend((hole.bytes() >= LEAST_HOLE_BYTES).then_some(hole));
    for (block, &bits) in objects.step_by(BLOCK_BYTES).zip(marks.blocks_of(objects)).filter(|&(_, &bits)| bits != 0) {
        add(Span { start, end: block + bits.trailing_zeros() as usize * WORD });
        start = block + (bits.ilog2() as usize + 1) * WORD;
    }
    add(Span { start, ..objects });
    holes
}

impl Holes {
    /// What the regions that are not open have.
    pub fn closed_bytes(&self) -> usize {
        self.closed_bytes
    }

    pub fn has_closed(&self, region: Address) -> bool {
        self.closed.contains_key(&region)
    }

    /// Adds the holes of the region that starts here.
    pub fn add(&mut self, region: Address, holes: &[Span]) {
        if !holes.is_empty() {
            self.closed_bytes += holes.iter().map(|hole| hole.bytes()).sum::<usize>();
            let brief = |hole: &Span| ((hole.start - region) as u32, hole.bytes() as u32);
            self.closed.insert(region, holes.iter().rev().map(brief).collect());
        }
    }

    pub fn forget_closed(&mut self, region: Address) {
        let holes = self.closed.remove(&region).unwrap_or_default();
        self.closed_bytes -= holes.iter().map(|&(_, bytes)| bytes as usize).sum::<usize>();
    }

    pub fn forget_open(&mut self, is_forgotten: impl Fn(Address) -> bool) {
        self.bins.iter_mut().for_each(|bin| bin.retain(|hole| !is_forgotten(hole.start)));
        self.open_bytes = self.bins.iter().flatten().map(|hole| hole.bytes()).sum();
    }

    /// Takes a whole hole of at least this size.
    #[inline]
    pub fn take(&mut self, bytes: usize) -> Option<Span> {
        if self.open_bytes + self.closed_bytes == 0 {
            return None;
        }
        for _ in 0..MOST_OPENED {
            let mut bins = self.bins.iter_mut().skip(bytes.max(LEAST_HOLE_BYTES).ilog2() as usize);
            if let Some(hole) = bins.find_map(|bin| bin.pop_if(|hole| hole.bytes() >= bytes)) {
                self.open_bytes -= hole.bytes();
                return Some(hole);
            }
            if self.open_bytes >= MOST_OPEN_BYTES {
                self.drop_smallest();
                return None;
            }
            let (region, holes) = self.closed.pop_first()?;
            for (offset, bytes) in holes {
                self.closed_bytes -= bytes as usize;
                self.put(Span::at(region + offset as usize, bytes as usize));
            }
        }
        None
    }

    /// Adds a hole of an open region, unless it is too small.
    pub fn put(&mut self, hole: Span) {
        if hole.bytes() >= LEAST_HOLE_BYTES {
            self.open_bytes += hole.bytes();
            self.bins[hole.bytes().ilog2() as usize].push(hole);
        }
    }

    fn drop_smallest(&mut self) {
        let kept = self.open_bytes - DROPPED_BYTES;
        while self.open_bytes > kept {
            self.open_bytes -= self.bins.iter_mut().find_map(Vec::pop).expect("the bins have that much").bytes();
        }
    }
}
