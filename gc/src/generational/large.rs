//! Old large objects. They take whole pages, and never move.

use std::collections::{BTreeMap, BTreeSet};

use crate::memory::{Access, Bitmap, MIB, PAGE, Span, protect, release};
use crate::object;
use crate::spaces::Room;
use sidle_abi::WORD;

/// Clearing pages that are still cached is several times cheaper than faulting them in again. More would not be cached.
const MOST_DIRTY_BYTES: usize = 32 * MIB;

pub(super) struct LargeObjects {
    area: Span,
    /// The size of the object at each address.
    objects: BTreeMap<usize, usize>,
    /// The size and address of each run of free pages.
    gaps: BTreeSet<(usize, usize)>,
    /// The start and end of each run of free pages that still holds dead objects. Other free pages are zero.
    dirty: BTreeMap<usize, usize>,
    dirty_bytes: usize,
    committed: usize,
    /// Whether the pages of dead objects are made inaccessible.
    guarded: bool,
}

impl LargeObjects {
    pub fn new(area: Span, guarded: bool) -> LargeObjects {
        let gaps = BTreeSet::from([(area.bytes(), area.start)]);
        LargeObjects {
            area,
            objects: BTreeMap::new(),
            gaps,
            dirty: BTreeMap::new(),
            dirty_bytes: 0,
            committed: 0,
            guarded,
        }
    }

    pub fn area(&self) -> Span {
        self.area
    }

    pub fn committed_bytes(&self) -> usize {
        self.committed
    }

    pub fn objects(&self) -> impl Iterator<Item = Span> {
        self.objects.iter().map(|(&start, &bytes)| Span::at(start, bytes))
    }

    pub fn occupies(&self, address: usize) -> bool {
        self.objects.range(..=address).next_back().is_some_and(|(start, bytes)| address < start + bytes)
    }

    /// The bytes of all their traced slots. The world is stopped.
    pub fn traced_bytes(&self) -> usize {
        // SAFETY: each object has its header by the next safepoint after its allocation.
        self.objects.keys().map(|start| unsafe { object::header(start + WORD) }.references() * WORD).sum()
    }

    /// Objects whose pages add up to this much are sure to fit.
    pub fn largest_gap(&self) -> usize {
        self.gaps.last().map_or(0, |&(bytes, _)| bytes)
    }

    /// Room in the smallest gap that fits.
    pub fn allocate(&mut self, bytes: usize) -> Option<Room> {
        let taken = bytes.next_multiple_of(PAGE);
        let (gap, start) = *self.gaps.range((taken, 0)..).next()?;
        if self.guarded {
            // SAFETY: these are free pages of the area, and access is only added.
            unsafe { protect(Span::at(start, taken), Access::ReadWrite) }.ok()?;
        }
        self.gaps.remove(&(gap, start));
        self.add_gap(Span::at(start + taken, gap - taken));
        let unzeroed = self.take_dirty(Span::at(start, taken)).min(bytes);
        self.objects.insert(start, bytes);
        self.committed += taken;
        Some(Room { start, unzeroed })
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
            let surplus = Span { start: start.max(end.saturating_sub(self.dirty_bytes - keep)), end };
            if surplus.start > start {
                self.dirty.insert(start, surplus.start);
            }
            self.dirty_bytes -= surplus.bytes();
            // SAFETY: these pages are free.
            unsafe { release(surplus) };
        }
        self.dirty_bytes
    }

    /// Frees the objects whose header is not marked, and clears the marks of the rest.
    ///
    /// # Safety
    /// Every reachable object is marked.
    pub unsafe fn sweep(&mut self, marks: &mut Bitmap) {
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
                // SAFETY: the caller's promise. If the kernel has no mappings left, the pages merely go unguarded.
                let _ = unsafe { protect(run, Access::None) };
            }
        }
        self.find_gaps();
    }

    fn find_gaps(&mut self) {
        self.gaps.clear();
        let mut start = self.area.start;
        for object in self.objects().collect::<Vec<_>>() {
            self.add_gap(Span { start, end: object.start });
            start = object.end.next_multiple_of(PAGE);
        }
        self.add_gap(Span { start, end: self.area.end });
    }

    fn add_gap(&mut self, gap: Span) {
        if gap.bytes() > 0 {
            self.gaps.insert((gap.bytes(), gap.start));
        }
    }
}
