//! The objects that never move: old large objects, which take whole pages, and pinned arrays, which share them.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use sidle_abi::WORD;

use super::cells::Cells;
use crate::address::{Address, MIB, PAGE, Span};
use crate::memory::{Access, Area, Bitmap, Room};
use crate::object::StoppedWorld;
use crate::roots::{Roots, RootsWithout, Scope};

/// Clearing pages that are still cached is several times cheaper than faulting them in again. More would not be cached.
const MOST_DIRTY_BYTES: usize = 32 * MIB;

/// Under stress, this fills a dead pinned array, so that C reads nothing plausible at its address.
const POISON: Address = Address(0xdbdb_dbdb_dbdb_dbdb);

pub(crate) struct LargeObjects {
    area: Area,
    /// The size of the object at each address.
    objects: BTreeMap<Address, usize>,
    pinned: Cells,
    /// Whether the program may know an address here as a plain pointer.
    has_ever_pinned: bool,
    /// The size and address of each run of free pages.
    gaps: BTreeSet<(usize, Address)>,
    /// The end of each, by its start.
    gap_ends: BTreeMap<Address, Address>,
    /// The start and end of each run of free pages that still holds dead objects. Other free pages are zero.
    dirty: BTreeMap<Address, Address>,
    dirty_bytes: usize,
    committed: usize,
    /// Whether the pages of dead objects are made inaccessible.
    guarded: bool,
}

impl LargeObjects {
    pub fn new(area: Area, guarded: bool) -> LargeObjects {
        let gaps = BTreeSet::from([(area.span().bytes(), area.span().start)]);
        let gap_ends = BTreeMap::from([(area.span().start, area.span().end)]);
        let (objects, pinned, dirty) = Default::default();
        LargeObjects {
            area,
            objects,
            pinned,
            has_ever_pinned: false,
            gaps,
            gap_ends,
            dirty,
            dirty_bytes: 0,
            committed: 0,
            guarded,
        }
    }

    pub fn area(&self) -> Span {
        self.area.span()
    }

    pub fn committed_bytes(&self) -> usize {
        self.committed
    }

    /// What the free pages that are backed by memory take.
    pub fn dirty_bytes(&self) -> usize {
        self.dirty_bytes
    }

    /// The part of what is committed that is for pinned arrays.
    pub fn pinned_bytes(&self) -> usize {
        self.pinned.blocks().map(Span::bytes).sum()
    }

    /// The large objects, without the pinned arrays.
    pub fn objects(&self) -> impl Iterator<Item = Span> {
        self.objects.iter().map(|(&start, &bytes)| Span::at(start, bytes))
    }

    pub fn occupied(&self) -> impl Iterator<Item = Span> {
        self.objects().chain(self.pinned.taken())
    }

    pub fn occupies(&self, address: Address) -> bool {
        self.object_around(address).is_some() || self.pinned.occupies(address)
    }

    /// Where the large object that has this address starts.
    pub fn object_around(&self, address: Address) -> Option<Address> {
        let (&start, &bytes) = self.objects.range(..=address).next_back()?;
        (address < start + bytes).then_some(start)
    }

    /// Whether a root that holds this address of the area holds no reference. A union may.
    pub fn is_plain_pointer(&self, value: Address) -> bool {
        self.has_ever_pinned && !self.objects.contains_key(&(value - WORD)) && !self.pinned.starts_at(value - WORD)
    }

    /// The roots, without those that hold a plain pointer into a pinned array, alive or not.
    pub fn without_plain_pointers<'r>(&self, roots: &'r dyn Roots) -> RootsWithout<'r> {
        let mut slots = FxHashSet::default();
        if self.has_ever_pinned {
            roots.scan(Scope::All, self.area(), &mut |group| {
                slots.extend(
                    group.bases.iter().filter(|slot| self.is_plain_pointer(slot.load())).map(|it| it.address()),
                );
            });
        }
        RootsWithout { roots, slots }
    }

    /// The bytes of all their traced slots.
    pub fn traced_bytes(&self, world: &StoppedWorld) -> usize {
        self.objects.keys().map(|&start| world.layouts().slot_count(world.header_at(start)) * WORD).sum()
    }

    /// Objects whose pages add up to this much are sure to fit.
    pub fn largest_gap(&self) -> usize {
        self.gaps.last().map_or(0, |&(bytes, _)| bytes)
    }

    pub fn allocate(&mut self, bytes: usize) -> Option<Room> {
        let pages = self.take_pages(bytes.next_multiple_of(PAGE))?;
        self.objects.insert(pages.span.start, bytes);
        Some(Room { span: Span::at(pages.span.start, bytes), unzeroed: pages.unzeroed.min(bytes) })
    }

    /// How much more would be committed after a pinned array of this size.
    pub fn pages_to_pin(&self, bytes: usize) -> usize {
        self.pinned.block_needed(bytes)
    }

    pub fn allocate_pinned(&mut self, bytes: usize) -> Option<Room> {
        let mut unzeroed = bytes;
        self.has_ever_pinned = true;
        if let needed @ 1.. = self.pages_to_pin(bytes) {
            let pages = self.take_pages(needed)?;
            self.pinned.add_block(pages.span, bytes);
            unzeroed = pages.unzeroed.min(bytes);
        }
        let cell = self.pinned.take(bytes)?;
        self.area.write_filler(Span { start: cell.start + bytes, ..cell });
        Some(Room { span: Span::at(cell.start, bytes), unzeroed })
    }

    /// Takes them from the smallest gap that fits.
    fn take_pages(&mut self, taken: usize) -> Option<Room> {
        let (gap, start) = *self.gaps.range((taken, Address::NULL)..).next()?;
        if self.guarded {
            self.area.protect(Span::at(start, taken), Access::ReadWrite).ok()?;
        }
        self.remove_gap(Span::at(start, gap));
        self.add_gap(Span::at(start + taken, gap - taken));
        let unzeroed = self.take_dirty(Span::at(start, taken));
        self.committed += taken;
        Some(Room { span: Span::at(start, taken), unzeroed })
    }

    /// Forgets the dirty pages among these, which start a gap. Returns how far into them the last one ends.
    fn take_dirty(&mut self, pages: Span) -> usize {
        let mut reach = 0;
        while let Some((&start, &end)) = self.dirty.range(pages.start..pages.end).next() {
            self.dirty.remove(&start);
            if end > pages.end {
                self.dirty.insert(pages.end, end);
            }
            self.dirty_bytes -= end.min(pages.end) - start;
            reach = end - pages.start;
        }
        reach
    }

    /// Gives back the dirty pages beyond the first `keep` bytes of them. Returns how many bytes stay.
    pub fn trim(&mut self, keep: usize) -> usize {
        self.trim_by(keep, usize::MAX)
    }

    /// Does so for at most this many bytes.
    pub fn trim_by(&mut self, keep: usize, most_bytes: usize) -> usize {
        let keep = keep.min(MOST_DIRTY_BYTES).max(self.dirty_bytes.saturating_sub(most_bytes)) / PAGE * PAGE;
        while self.dirty_bytes > keep
            && let Some((start, end)) = self.dirty.pop_last()
        {
            let surplus = Span { start: end - (end - start).min(self.dirty_bytes - keep), end };
            if surplus.start > start {
                self.dirty.insert(start, surplus.start);
            }
            self.dirty_bytes -= surplus.bytes();
            self.area.release(surplus);
        }
        self.dirty_bytes
    }

    /// A span from this address on in which at most `count` objects and as many blocks start, and which cuts none.
    pub fn portion(&self, start: Address, count: usize) -> Span {
        let beyond =
            [self.objects.range(start..).map(|(&start, _)| start).nth(count), self.pinned.starts(start).nth(count)];
        Span { start, end: beyond.into_iter().flatten().min().unwrap_or(self.area().end) }
    }

    /// Frees the large objects of `within` whose header is not marked, and clears the marks of the rest. Returns their bytes.
    pub fn sweep(&mut self, within: Span, marks: &mut Bitmap) -> usize {
        let mut live = 0;
        let dead = self.objects.extract_if(within.start..within.end, |&start, bytes| {
            let is_dead = marks.take_block(start) == 0;
            live += if is_dead { 0 } else { *bytes };
            is_dead
        });
        let dead = Vec::from_iter(dead.map(|(start, bytes)| Span::at(start, bytes.next_multiple_of(PAGE))));
        self.free_pages(&dead);
        live
    }

    /// Does the same for the pinned arrays.
    pub fn sweep_pinned(&mut self, within: Span, marks: &mut Bitmap) -> usize {
        let mut dead = Vec::new();
        let poison = |cell| {
            if self.guarded {
                self.area.fill(cell, POISON);
            }
        };
        let live = self.pinned.sweep(within, marks, poison, |block| dead.push(block));
        self.free_pages(&dead);
        live
    }

    /// `dead` is in ascending order.
    fn free_pages(&mut self, dead: &[Span]) {
        for neighbours in dead.chunk_by(|lower, higher| lower.end == higher.start) {
            let run = neighbours[0].through(neighbours[neighbours.len() - 1]);
            self.committed -= run.bytes();
            self.dirty_bytes += run.bytes();
            self.dirty.insert(run.start, run.end);
            if self.guarded {
                // If the kernel has no mappings left, the pages merely go unguarded.
                _ = self.area.protect(run, Access::None);
            }
            let below = self.gap_ends.range(..run.start).next_back().filter(|&(_, &end)| end == run.start);
            let joined = Span {
                start: below.map_or(run.start, |(&start, _)| start),
                end: self.gap_ends.get(&run.end).copied().unwrap_or(run.end),
            };
            self.remove_gap(Span { end: run.start, ..joined });
            self.remove_gap(Span { start: run.end, ..joined });
            self.add_gap(joined);
        }
    }

    fn add_gap(&mut self, gap: Span) {
        if gap.bytes() > 0 {
            self.gaps.insert((gap.bytes(), gap.start));
            self.gap_ends.insert(gap.start, gap.end);
        }
    }

    fn remove_gap(&mut self, gap: Span) {
        self.gaps.remove(&(gap.bytes(), gap.start));
        self.gap_ends.remove(&gap.start);
    }
}
