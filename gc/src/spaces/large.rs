//! Old large objects. They take whole pages, and never move.

use std::collections::{BTreeMap, BTreeSet};

use sidle_abi::WORD;

use crate::address::{Address, MIB, PAGE, Span};
use crate::memory::{Access, Area, Bitmap, Room};
use crate::object::StoppedWorld;

/// Clearing pages that are still cached is several times cheaper than faulting them in again. More would not be cached.
const MOST_DIRTY_BYTES: usize = 32 * MIB;

pub(crate) struct LargeObjects {
    area: Area,
    /// The size of the object at each address.
    objects: BTreeMap<Address, usize>,
    /// The size and address of each run of free pages.
    gaps: BTreeSet<(usize, Address)>,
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
        let (objects, dirty) = Default::default();
        LargeObjects { area, objects, gaps, dirty, dirty_bytes: 0, committed: 0, guarded }
    }

    pub fn area(&self) -> Span {
        self.area.span()
    }

    pub fn committed_bytes(&self) -> usize {
        self.committed
    }

    pub fn objects(&self) -> impl Iterator<Item = Span> {
        self.objects.iter().map(|(&start, &bytes)| Span::at(start, bytes))
    }

    pub fn occupies(&self, address: Address) -> bool {
        self.objects.range(..=address).next_back().is_some_and(|(&start, &bytes)| address < start + bytes)
    }

    /// The bytes of all their traced slots.
    pub fn traced_bytes(&self, world: &StoppedWorld) -> usize {
        self.objects.keys().map(|&start| world.header_at(start).references() * WORD).sum()
    }

    /// Objects whose pages add up to this much are sure to fit.
    pub fn largest_gap(&self) -> usize {
        self.gaps.last().map_or(0, |&(bytes, _)| bytes)
    }

    /// Room in the smallest gap that fits.
    pub fn allocate(&mut self, bytes: usize) -> Option<Room> {
        let taken = bytes.next_multiple_of(PAGE);
        let (gap, start) = *self.gaps.range((taken, Address::NULL)..).next()?;
        if self.guarded {
            self.area.protect(Span::at(start, taken), Access::ReadWrite).ok()?;
        }
        self.gaps.remove(&(gap, start));
        self.add_gap(Span::at(start + taken, gap - taken));
        let unzeroed = self.take_dirty(Span::at(start, taken)).min(bytes);
        self.objects.insert(start, bytes);
        self.committed += taken;
        Some(Room { span: Span::at(start, bytes), unzeroed })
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
        let keep = keep.min(MOST_DIRTY_BYTES) / PAGE * PAGE;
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

    /// Frees the objects whose header is not marked, and clears the marks of the rest.
    pub fn sweep(&mut self, marks: &mut Bitmap) {
        let mut dead: Vec<Span> = Vec::new();
        self.objects.retain(|&start, bytes| {
            let alive = marks.take_block(start) != 0;
            let pages = Span::at(start, bytes.next_multiple_of(PAGE));
            match dead.last_mut() {
                _ if alive => {}
                Some(run) if run.end == start => run.end = pages.end,
                _ => dead.push(pages),
            }
            alive
        });
        for run in dead {
            self.committed -= run.bytes();
            self.dirty_bytes += run.bytes();
            self.dirty.insert(run.start, run.end);
            if self.guarded {
                // If the kernel has no mappings left, the pages merely go unguarded.
                _ = self.area.protect(run, Access::None);
            }
        }
        self.find_gaps();
    }

    fn find_gaps(&mut self) {
        self.gaps.clear();
        let mut start = self.area().start;
        for object in self.objects().collect::<Vec<_>>() {
            self.add_gap(Span { start, end: object.start });
            start = object.end.align_up(PAGE);
        }
        self.add_gap(Span { start, end: self.area().end });
    }

    fn add_gap(&mut self, gap: Span) {
        if gap.bytes() > 0 {
            self.gaps.insert((gap.bytes(), gap.start));
        }
    }
}
