//! Cheney's collector, kept plain because it is the oracle for stress runs: every collection moves every object.
//!
//! Under stress only the pages in use are accessible, each half goes on at fresh addresses, and the gaps between
//! copies change from one collection to the next, so that neighbours move by different distances.

use std::io;

use crate::config::Config;
use crate::error::corrupt;
use crate::memory::{Access, Budget, Bump, MIB, PAGE, ROTATION_BYTES, Reservation, Span, load, protect, store};
use crate::object;
use crate::roots::{Roots, Task};
use crate::spaces::{Outcome, Request, Spaces, least_free};
use crate::stats::Kind;
use crate::weak::WeakReferences;
use sidle_abi::WORD;

/// The least that may be allocated between collections, unless a nursery size is given.
const DEFAULT_ROOM: usize = 4 * MIB;

/// The gaps that stress leaves after each copy, in turn. Neither is zero, which is the gap between new objects.
const STRESS_GAPS: [usize; 2] = [WORD, 2 * WORD];

/// The smallest object is one word, so gaps make a space at most this many times larger.
const STRESS_GROWTH: usize = 3;

pub(crate) struct Semispace {
    reservation: Reservation,
    current: Bump,
    spare: Bump,
    /// The most bytes of objects in one half.
    half_limit: usize,
    least_room: usize,
    stress: bool,
    collections: usize,
    /// The gaps between the objects that the last collection copied, which count towards nothing.
    gap_bytes: usize,
    /// Under stress, the current half is inaccessible from here on.
    accessible_end: usize,
}

impl Semispace {
    pub fn new(config: &Config, budget: Budget) -> io::Result<Semispace> {
        let stress = config.stress.is_some();
        let half_limit = budget.limit / 2 / WORD * WORD;
        let half = PAGE + if stress { half_limit * STRESS_GROWTH + ROTATION_BYTES } else { half_limit };
        let (reservation, [first, second]) = Reservation::with_areas([half; 2], !stress)?;
        if stress {
            // SAFETY: the reservation is empty.
            unsafe { protect(reservation.span(), Access::None) }?;
        }
        let mut semispace = Semispace {
            reservation,
            current: Bump::new(first),
            spare: Bump::new(second),
            half_limit,
            least_room: config.nursery.unwrap_or(DEFAULT_ROOM).clamp(PAGE, half_limit.max(PAGE)) / WORD * WORD,
            stress,
            collections: 0,
            gap_bytes: 0,
            accessible_end: first.start,
        };
        semispace.resize(0);
        Ok(semispace)
    }

    /// Leaves room in proportion to what is alive, and for an allocation of `waiting` bytes if that fits.
    fn resize(&mut self, waiting: usize) {
        let live = self.used_bytes();
        let free = self.half_limit - live;
        let fits = |bytes: usize| bytes + least_free(self.half_limit) <= free;
        let wanted = self.least_room.max(2 * live) + if fits(waiting) { waiting } else { 0 };
        let room = if fits(0) { wanted.min(free) } else { 0 };
        self.current.set_capacity(self.current.used().bytes() + room);
        if !self.stress {
            // Twice what is needed may stay, so that a heap of steady size does not keep faulting its pages in.
            let keep = 2 * self.current.capacity();
            self.current.trim(keep);
            self.spare.trim(keep);
        }
    }

    /// Under stress, makes the current half accessible up to `end`.
    fn open_to(&mut self, end: usize) -> io::Result<()> {
        if self.stress && end > self.accessible_end {
            let opened = Span { start: self.accessible_end, end: end.next_multiple_of(PAGE) };
            // SAFETY: these are pages of the current half, and access is only added.
            unsafe { protect(opened, Access::ReadWrite) }?;
            self.accessible_end = opened.end;
        }
        Ok(())
    }
}

impl Spaces for Semispace {
    fn reservation(&self) -> Span {
        self.reservation.span()
    }

    fn nursery(&mut self) -> &mut Bump {
        &mut self.current
    }

    fn take_buffer(&mut self, needed: usize, wanted: usize) -> Option<Span> {
        let buffer = self.current.take(needed, wanted)?;
        if self.open_to(buffer.end).is_err() {
            self.current.give_back(buffer);
            return None;
        }
        Some(buffer)
    }

    unsafe fn collect(
        &mut self,
        roots: &Roots<'_>,
        weak: &mut WeakReferences,
        request: Request,
    ) -> io::Result<Outcome> {
        let (from, start) = (self.current.area(), self.spare.used().start);
        let vacated = Span { start: self.current.used().start, end: self.accessible_end };
        let mut gap = 0;
        if self.stress {
            gap = STRESS_GAPS[self.collections % STRESS_GAPS.len()];
            let most = (self.used_bytes() * STRESS_GROWTH + PAGE).next_multiple_of(PAGE);
            // SAFETY: these are pages of the spare half, and access is only added.
            unsafe { protect(Span::at(start, most), Access::ReadWrite) }?;
            self.accessible_end = start + most;
        }
        let mut cheney = Cheney { from, top: start, end: self.spare.area().end, gap, objects: 0 };
        let visited = roots.visit(from, Task::Copy(&mut cheney));
        // SAFETY: the caller's promise.
        unsafe {
            cheney.scan(start);
            weak.update(Kind::Full, Span::default(), |reference| object::after_leaving(from, reference));
        }

        std::mem::swap(&mut self.current, &mut self.spare);
        self.current.fill_to(cheney.top);
        self.gap_bytes = cheney.objects * gap;
        self.collections += 1;
        if self.stress {
            self.spare.rotate(PAGE)
        } else {
            self.spare.reset()
        }
        self.resize(request.bytes);
        if self.stress {
            // SAFETY: everything alive has left these pages.
            unsafe { protect(vacated, Access::None) }?;
        }
        let (live, derived_relocated) = (self.used_bytes(), visited.derived_relocated);
        Ok(Outcome {
            kind: Kind::Full,
            survived: live,
            promoted: 0,
            copied: live,
            objects_moved: cheney.objects as u64,
            derived_relocated,
            frames_scanned: visited.frames,
            workers: 1,
        })
    }

    fn used_bytes(&self) -> usize {
        self.current.used().bytes() - self.gap_bytes
    }

    fn occupied(&self, _kind: Kind) -> Vec<Span> {
        vec![self.current.used()]
    }

    fn occupies(&self, address: usize) -> bool {
        self.current.used().contains(address)
    }
}

/// The copies made so far, which are also the queue of objects to scan.
pub(crate) struct Cheney {
    from: Span,
    top: usize,
    end: usize,
    gap: usize,
    objects: usize,
}

impl Cheney {
    /// Returns the object's new reference, copying it if this is the first visit.
    ///
    /// # Safety
    /// `reference` is that of an object in the half being vacated.
    pub unsafe fn copy(&mut self, reference: usize) -> usize {
        // SAFETY: the caller's promise. The other half has room for all of this one, gaps included.
        unsafe {
            let header = object::header(reference);
            object::forwarded(header).unwrap_or_else(|| {
                let (start, bytes) = (self.top, header.allocation_bytes());
                if reference - WORD + bytes > self.from.end || start + bytes > self.end {
                    corrupt();
                }
                std::ptr::copy_nonoverlapping((reference - WORD) as *const u8, start as *mut u8, bytes);
                object::write_filler(Span::at(start + bytes, self.gap));
                object::forward(reference, start + WORD);
                self.top += bytes + self.gap;
                self.objects += 1;
                start + WORD
            })
        }
    }

    /// Copies whatever the copies from `next` on refer to, until there are no more.
    ///
    /// # Safety
    /// `next` is the address of the first copy, and the objects are sound.
    unsafe fn scan(&mut self, mut next: usize) {
        while next < self.top {
            // SAFETY: the caller's promise.
            unsafe {
                let header = object::header(next + WORD);
                for slot in object::slots(next + WORD, header).words() {
                    if self.from.holds(load(slot)) {
                        store(slot, self.copy(load(slot)));
                    }
                }
                next += header.allocation_bytes() + self.gap;
            }
        }
    }
}
