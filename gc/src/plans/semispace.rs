//! A semispace collector (Cheney, "A Nonrecursive List Compacting Algorithm", 1970). It is kept plain because it is the
//! oracle for stress runs: every collection moves every object that is not pinned.
//!
//! Under stress only the pages in use are accessible, each half goes on at fresh addresses, and the gaps between
//! copies change from one collection to the next, so that neighbours move by different distances.

#![expect(unsafe_code)]

use std::io;
use std::ops::RangeInclusive;

use sidle_abi::{BarrierSpec, WORD};

use crate::address::{Address, MIB, PAGE, Span};
use crate::error::corrupt;
use crate::layouts::Layouts;
use crate::memory::{Access, Area, Pages, Room};
use crate::object::{ObjectReference, Objects};
use crate::pinned::Pinned;
use crate::plan::{Allocation, Barrier, Outcome, Pause, Plan, Request, Setup, least_free};
use crate::roots::Scope;
use crate::spaces::{Bump, ROTATION_BYTES};
use crate::stats::{Cause, Kind};

/// The least that may be allocated between collections, unless a nursery size is given.
const DEFAULT_ROOM: usize = 4 * MIB;

/// The gaps that stress leaves after each copy, in turn. Neither is zero, which is the gap between new objects.
const STRESS_GAPS: [usize; 2] = [WORD, 2 * WORD];

/// The smallest object is one word, so gaps make a space at most this many times larger.
const STRESS_GROWTH: usize = 3;

/// Moves every object in every collection.
pub struct Semispace {
    current: Bump,
    spare: Bump,
    pinned: Pinned,
    limit: usize,
    /// Whether the last collection left too little free to go on.
    is_exhausted: bool,
    least_room: usize,
    stress: bool,
    collections: usize,
    /// The gaps between the objects that the last collection copied, which count towards nothing.
    gap_bytes: usize,
    /// Under stress, the current half is inaccessible from here on.
    accessible_end: Address,
}

impl Semispace {
    /// The most bytes of objects in one half.
    fn half_limit(&self) -> usize {
        (self.limit - self.pinned.committed_bytes()) / 2 / WORD * WORD
    }

    /// The bytes of the objects in the current half.
    fn moving_bytes(&self) -> usize {
        self.current.used().bytes() - self.gap_bytes
    }

    /// Leaves room in proportion to what is alive, and for an allocation of `waiting` bytes if that fits.
    fn resize(&mut self, waiting: usize) {
        let live = self.moving_bytes();
        let (free, least_free) = (self.half_limit() - live, least_free(self.limit / 2));
        let fits = |bytes: usize| bytes + least_free <= free;
        let wanted = self.least_room.max(2 * live) + if fits(waiting) { waiting } else { 0 };
        self.is_exhausted = !fits(0);
        let room = if self.is_exhausted { 0 } else { wanted.min(free) };
        self.current.set_capacity(self.current.used().bytes() + room);
        if !self.stress {
            // Twice what is needed may stay, so that a heap of steady size does not keep faulting its pages in.
            let keep = 2 * self.current.capacity();
            self.current.trim(keep);
            self.spare.trim(keep);
        }
    }

    /// Under stress, makes the current half accessible up to `end`.
    fn open_to(&mut self, end: Address) -> io::Result<()> {
        if self.stress && end > self.accessible_end {
            let opened = Span { start: self.accessible_end, end: end.align_up(PAGE) };
            self.current.area.protect(opened, Access::ReadWrite)?;
            self.accessible_end = opened.end;
        }
        Ok(())
    }

    /// Under stress, makes enough of the spare half accessible for any copies. Returns the gap to leave after each.
    fn open_spare(&mut self) -> io::Result<usize> {
        if !self.stress {
            return Ok(0);
        }
        let most = (self.moving_bytes() * STRESS_GROWTH + PAGE).next_multiple_of(PAGE);
        let opened = Span::at(self.spare.used().start, most);
        self.spare.area.protect(opened, Access::ReadWrite)?;
        self.accessible_end = opened.end;
        Ok(STRESS_GAPS[self.collections % STRESS_GAPS.len()])
    }

    /// Makes the spare half, which is filled up to `top`, the current one.
    fn flip(&mut self, top: Address, gap_bytes: usize) {
        std::mem::swap(&mut self.current, &mut self.spare);
        self.current.fill_to(top);
        self.gap_bytes = gap_bytes;
        self.collections += 1;
        if self.stress { self.spare.rotate(PAGE) } else { self.spare.reset() }
    }
}

// SAFETY: buffers come from above the top of the current half. `collect` copies all that the roots reach to the other
// half, on one thread, and updates every slot of every copy.
unsafe impl Plan for Semispace {
    fn new(setup: &Setup) -> io::Result<Semispace> {
        let half_limit = setup.limit / 2 / WORD * WORD;
        let (half, pages) = match setup.stress {
            true => (PAGE + half_limit * STRESS_GROWTH + ROTATION_BYTES, Pages::Inaccessible),
            false => (PAGE + half_limit, Pages::Huge),
        };
        let pinned = (setup.address_space.saturating_sub(2 * half) / 2).min(2 * setup.limit).max(ROTATION_BYTES);
        let [first, second, pinned] = Area::reserve([half, half, pinned], pages)?;
        let mut semispace = Semispace {
            accessible_end: first.span().start,
            current: Bump::new(first),
            spare: Bump::new(second),
            pinned: Pinned::new(pinned, setup)?,
            limit: setup.limit,
            is_exhausted: false,
            least_room: setup.nursery.unwrap_or(DEFAULT_ROOM).clamp(PAGE, half_limit.max(PAGE)) / WORD * WORD,
            stress: setup.stress,
            collections: 0,
            gap_bytes: 0,
        };
        semispace.resize(0);
        Ok(semispace)
    }

    fn barrier_spec() -> BarrierSpec {
        BarrierSpec::None
    }

    fn nursery_sizes(limit: usize) -> RangeInclusive<usize> {
        PAGE..=limit / 2
    }

    fn barrier(&mut self) -> Barrier<'_> {
        Barrier::None
    }

    fn reservation(&self) -> Span {
        self.current.area.reservation()
    }

    fn is_large(&self, _: usize) -> bool {
        false
    }

    fn allocate(&mut self, allocation: Allocation) -> Result<Room, Cause> {
        let (wanted, top) = (allocation.buffer_bytes(self.current.capacity()), self.current.used().end);
        let buffer = self.current.take(allocation.bytes, wanted).ok_or(Cause::Allocation)?;
        if self.open_to(buffer.end).is_err() {
            self.current.fill_to(top);
            return Err(Cause::Allocation);
        }
        Ok(buffer.into())
    }

    fn allocate_pinned(&mut self, bytes: usize) -> Result<Room, Cause> {
        let most_bytes = if self.is_exhausted { 0 } else { self.limit - 2 * self.moving_bytes() };
        let room = self.pinned.allocate(bytes, most_bytes)?;
        self.current.set_capacity(self.current.capacity().min(self.half_limit() + self.gap_bytes));
        Ok(room)
    }

    fn pinned_span(&self) -> Span {
        self.pinned.span()
    }

    fn give_back(&mut self, unused: Span) {
        self.current.give_back(unused);
    }

    fn next_kind(&self, _: Cause) -> Kind {
        Kind::Full
    }

    fn collect(&mut self, mut pause: Pause<'_>, request: Request) -> io::Result<Outcome> {
        let Pause { world, roots, .. } = pause;
        let vacated = Span { start: self.current.used().start, end: self.accessible_end };
        let (from, start, gap) = (world.objects(self.current.area.span()), self.spare.used().start, self.open_spare()?);
        let (layouts, to) = (world.layouts(), &mut self.spare.area);
        let mut cheney = Cheney { layouts, from, to, scanned: start, top: start, gap, objects: 0 };

        let roots = roots.trace(Scope::All, from, |object| cheney.copy(object));
        cheney.drain(&mut self.pinned);
        pause.weak.update(Scope::All, from, |object| object.forwarding().copy());
        let pinned = self.pinned.sweep(&mut pause);
        let Cheney { top, objects, .. } = cheney;
        self.flip(top, objects * gap);

        self.resize(if request.cause == Cause::Allocation { request.bytes } else { 0 });
        if self.stress {
            self.spare.area.protect(vacated, Access::None)?;
        }
        let (live, objects_moved, nursery) = (self.moving_bytes(), objects as u64, self.current.free().bytes());
        Ok(Outcome {
            kind: Kind::Full,
            survived: live + pinned,
            promoted: 0,
            copied: live,
            objects_moved,
            roots,
            workers: 1,
            nursery,
        })
    }

    fn used_bytes(&self) -> usize {
        self.moving_bytes() + self.pinned.committed_bytes()
    }

    fn occupied(&self, _: Kind) -> Vec<Span> {
        self.pinned.occupied().chain([self.current.used()]).collect()
    }

    fn occupies(&self, address: Address) -> bool {
        self.current.used().contains(address) || self.pinned.occupies(address)
    }
}

/// The copies made so far. Those from `scanned` to `top` are the queue of objects to scan, and all above is free.
struct Cheney<'a, 'w> {
    layouts: &'w Layouts,
    from: Objects<'w>,
    to: &'a mut Area,
    scanned: Address,
    top: Address,
    gap: usize,
    objects: usize,
}

impl<'w> Cheney<'_, 'w> {
    /// Returns the object's copy, making it if this is the first visit.
    #[inline]
    fn copy(&mut self, object: ObjectReference<'w>) -> ObjectReference<'w> {
        let forwarding = object.forwarding();
        if let Some(copy) = forwarding.copy() {
            return copy;
        }
        let header = forwarding.header();
        let bytes = self.layouts.object_bytes(header);
        if object.start() + bytes > self.from.span().end || self.top + bytes > self.to.span().end {
            corrupt();
        }
        // SAFETY: the header was just read, and the copy fits between `top` and the end of the half.
        let copy = unsafe { object.copy_to(header, Span::at(self.top, bytes)) };
        object.forward(copy);
        if self.gap > 0 {
            self.to.write_filler(Span::at(self.top + bytes, self.gap));
        }
        self.top += bytes + self.gap;
        self.objects += 1;
        copy
    }

    /// Copies whatever the queue refers to, until it is empty.
    fn drain(&mut self, pinned: &mut Pinned) {
        while self.scanned < self.top {
            // SAFETY: `copy` lays objects out one after the other, each with a gap, and `scanned` takes the same steps.
            let (bytes, slots) = unsafe { ObjectReference::new(self.scanned + WORD) }.measure(self.layouts);
            slots.for_each(|slot| match self.from.referent(slot) {
                Some(child) => slot.store(self.copy(child)),
                None => pinned.mark(slot),
            });
            self.scanned += bytes + self.gap;
        }
    }
}
