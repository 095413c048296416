//! Pinned arrays, for a plan that has no space of its own in which objects stay put.

use std::io;

use sidle_abi::WORD;

use crate::address::{Address, Span};
use crate::memory::{Area, Bitmap, Bits, Room};
use crate::object::Slot;
use crate::plan::{Pause, Setup};
use crate::roots::{Roots, Scope};
use crate::spaces::LargeObjects;
use crate::stats::Cause;

/// A mark-and-sweep space of pinned arrays. They hold no references, so marking one leads nowhere.
pub struct Pinned {
    space: LargeObjects,
    /// Clear between collections.
    marks: Bitmap,
    /// How much free memory it keeps rather than gives back.
    free_to_keep: usize,
}

impl Pinned {
    /// `area` is part of the plan's reservation. Arrays never move, so it should have addresses to spare.
    pub fn new(area: Area, setup: &Setup) -> io::Result<Pinned> {
        let marks = Bitmap::new(area.span())?;
        Ok(Pinned { space: LargeObjects::new(area, setup.stress), marks, free_to_keep: setup.limit / 8 })
    }

    pub fn span(&self) -> Span {
        self.space.area()
    }

    /// What counts towards the heap limit.
    pub fn committed_bytes(&self) -> usize {
        self.space.committed_bytes()
    }

    pub fn occupied(&self) -> impl Iterator<Item = Span> {
        self.space.occupied()
    }

    pub fn occupies(&self, address: Address) -> bool {
        self.space.occupies(address)
    }

    /// Room for an array, unless the space would then have committed more than `most_bytes`.
    pub fn allocate(&mut self, bytes: usize, most_bytes: usize) -> Result<Room, Cause> {
        let fits = self.committed_bytes() + self.space.pages_to_pin(bytes) <= most_bytes;
        fits.then(|| self.space.allocate_pinned(bytes)).flatten().ok_or(Cause::LargeObject)
    }

    /// A full collection calls this for each slot of a live object, unless it knows that to refer elsewhere.
    #[inline(always)]
    pub fn mark(&mut self, slot: Slot<'_>) {
        if self.marks.covered().holds(slot.load()) {
            self.marks.set(slot.load() - WORD);
        }
    }

    /// Ends a full collection, once the plan has updated the roots and the weak references for its own objects. Frees the
    /// arrays that neither a root nor a marked slot refers to, and returns the bytes of the others.
    pub fn sweep(&mut self, pause: &mut Pause<'_>) -> usize {
        if self.committed_bytes() == 0 {
            return 0;
        }
        let roots = self.space.without_plain_pointers(pause.roots);
        roots.scan(Scope::All, self.span(), &mut |group| group.bases.iter().for_each(|&slot| self.mark(slot)));
        let arrays = pause.world.objects(self.span());
        pause.weak.update(Scope::All, arrays, |array| self.marks.get(array.start()).then_some(array));
        let live = self.space.sweep_pinned(self.span(), &mut self.marks);
        self.space.trim(self.free_to_keep);
        live
    }
}
