//! The generational collector.
//!
//! ```text
//! | guard | regions ... | large objects ... | survivors | nursery | survivors | spare |
//!         |<------------- old ------------->|<------------ young ------------>|
//! ```
//!
//! A minor collection copies the live young objects. A full one also marks the old ones and frees the rest.

mod evacuate;
mod large;
mod mark;
mod old;
mod policy;
mod regions;
mod remembered;
mod scavenge;
mod young;

use std::cell::Cell;
use std::io;

pub(crate) use evacuate::Forwarding;

use crate::config::Config;
use crate::memory::{Access, Budget, Bump, MIB, PAGE, Prefaulter, ROTATION_BYTES, Reservation, Span, protect};
use crate::object;
use crate::roots::{Roots, Task};
use crate::spaces::{Outcome, Request, Room, Spaces};
use crate::stats::{Cause, Kind};
use crate::weak::WeakReferences;
use old::Old;
use policy::{Findings, Policy, Survival};
use regions::{MAX_REGION_BYTES, Regions};
use remembered::RememberedSet;
use scavenge::Scavenger;
use young::Young;

const GUARD_BYTES: usize = MIB;

pub(crate) struct Generational {
    /// Dropped before the reservation that it works on.
    prefaulter: Prefaulter,
    reservation: Reservation,
    young: Young,
    old: Old,
    remembered: RememberedSet,
    policy: Policy,
    /// No less than the pages that the young large objects would take if they were promoted.
    young_large: usize,
    /// Under stress, what vacated memory is filled with: a reference that faults when it is followed.
    poison: Option<usize>,
}

impl Generational {
    pub fn new(config: &Config, budget: Budget) -> io::Result<Generational> {
        let stress = config.stress.is_some();
        let region_bytes = Regions::size_for(budget.limit);
        let policy = Policy::new(config, budget.limit, region_bytes);
        let slack = PAGE + if stress { ROTATION_BYTES } else { 0 };
        let (nursery, survivors) = (policy.most_nursery() + slack, policy.most_nursery() / 2 + slack);
        let small = budget.limit + 2 * region_bytes;
        // Large objects never move, so they get spare addresses to find gaps in.
        let large = (budget.address_space - 2 * budget.limit).min(4 * budget.limit) + PAGE;
        // A broken header can make a copier read a chunk's worth beyond the last object.
        let spare = MAX_REGION_BYTES;
        let (reservation, [guard, small, large, low, middle, high, _]) =
            Reservation::with_areas([GUARD_BYTES, small, large, survivors, nursery, survivors, spare], !stress)?;
        if stress {
            // SAFETY: the guard never holds anything.
            unsafe { protect(guard, Access::None) }?;
        }
        let old = Old::new(small, large, region_bytes, stress)?;
        let mut generational = Generational {
            prefaulter: Prefaulter::default(),
            reservation,
            young: Young::new(low, middle, high),
            remembered: RememberedSet::new(old.span())?,
            old,
            policy,
            young_large: 0,
            poison: stress.then_some(guard.start + GUARD_BYTES / 2),
        };
        generational.young.nursery.set_capacity(generational.policy.nursery_beside(0, 0));
        Ok(generational)
    }

    /// Evacuates the young spaces, and in a full collection marks the old objects too.
    ///
    /// A minor collection takes every remembered slot for a root. One dead old object can so keep a whole chain of
    /// young ones alive, as in a linked queue. A full collection follows no slot that it has not reached, so a minor
    /// one that promotes too much turns into that. Several markers cannot promote as they go, so in a heap that is large
    /// enough for them, the young spaces are evacuated first, as in a minor collection.
    ///
    /// Also returns how many frames were marked from.
    ///
    /// # Safety
    /// As for [`Spaces::collect`].
    unsafe fn trace(&mut self, roots: &Roots<'_>, weak: &mut WeakReferences, request: Request) -> (Outcome, usize) {
        let Generational { young, old, remembered, policy, .. } = self;
        let (allocated, aged) = (young.nursery.used().bytes(), young.survivors.used().bytes());
        let (old_before, large_area) = (old.used_bytes(), old.large.area());
        let (condemned, condemned_bytes, aging_bytes) = (young.condemned(), young.used_bytes(), young.aging_bytes());
        let (copiers, markers) = (policy.workers(condemned_bytes), policy.markers(condemned_bytes));
        let ceiling = if markers > 1 { usize::MAX } else { policy.minor_ceiling() };
        let stays_below = old.committed_bytes() + condemned_bytes <= ceiling;

        let mut scavenger = Scavenger::new(young, &mut old.regions, &mut old.large);
        scavenger.workers = if stays_below { copiers } else { 1 };
        let uses_remembered = request.kind == Kind::Minor || markers > 1;
        // SAFETY: the caller's promise.
        let remembered_slots =
            uses_remembered.then(|| unsafe { scavenger.trace_remembered(remembered, ceiling) }).flatten();
        let kind = if remembered_slots.is_some() { request.kind } else { Kind::Full };
        scavenger.workers = if remembered_slots.is_some() { copiers } else { 1 };
        scavenger.age_up_to(if kind == Kind::Minor && policy.ages() { aging_bytes } else { 0 });
        // SAFETY: the caller's promise.
        let mut trace_root = |slot| unsafe { scavenger.trace_root(slot) };
        let visited = roots.visit(condemned, Task::Scavenge(&mut trace_root));
        // SAFETY: the caller's promise. Marking begins once the roots have been promoted.
        let (tally, workers, marked_frames) = unsafe {
            let mut frames = 0;
            if remembered_slots.is_none() {
                remembered.clear();
                frames = mark::alone(roots, &mut old.marks, large_area, condemned, trace_root);
            }
            let (tally, workers) = scavenger.finish();
            if remembered_slots.is_some() && kind == Kind::Full {
                let (frames, markers) = mark::together(roots, &old.marks, large_area, markers);
                (tally, workers.max(markers), frames)
            } else {
                (tally, workers, frames)
            }
        };
        remembered.insert(tally.still_young.iter().copied());
        // SAFETY: every young object that is reachable has been copied.
        unsafe {
            weak.update(Kind::Minor, young.span(), |reference| object::after_leaving(condemned, reference));
            young.flip(self.poison);
        }

        // No large object is smaller than a page, so its pages are less than twice its size.
        self.young_large = self.young_large.min(2 * young.survivors.used().bytes());
        let promoted = old.used_bytes() - old_before;
        let copied = promoted + young.survivors.used().bytes();
        let (frames, threads, survived_twice) = (visited.frames, request.active_threads, tally.survived_twice);
        let remembered_slots = remembered_slots.unwrap_or(0);
        let survival = Survival {
            allocated,
            copied,
            copied_large: tally.large_bytes,
            promoted,
            frames,
            remembered_slots,
            threads,
            aged,
            survived_twice,
        };
        policy.after_trace(request.cause, &survival);
        let (objects_moved, derived_relocated) = (tally.objects, visited.derived_relocated);
        let outcome = Outcome {
            kind,
            survived: copied,
            promoted,
            copied,
            objects_moved,
            derived_relocated,
            frames_scanned: frames,
            workers,
        };
        (outcome, marked_frames)
    }

    /// Frees the unmarked old objects, and sizes the heap for what is left and the large object that is waiting, if any.
    ///
    /// # Safety
    /// As for [`Spaces::collect`], after the trace of a full collection.
    unsafe fn reclaim(
        &mut self,
        roots: &Roots<'_>,
        weak: &mut WeakReferences,
        request: Request,
        frames: usize,
    ) -> Outcome {
        let before = self.old.used_bytes();
        let waiting = if request.cause == Cause::LargeObject { request.bytes.next_multiple_of(PAGE) } else { 0 };
        let workers = self.policy.workers(self.old.committed_bytes());
        let choose = |kept| self.policy.evacuation(kept, waiting);
        // SAFETY: the caller's promise.
        let outcome = unsafe { self.old.reclaim(roots, weak, self.poison, workers, choose) };
        let kept = self.old.committed_bytes();
        let planned = [kept + waiting, kept].into_iter().find(|&committed| self.policy.is_viable(committed));
        let (live, large) = (outcome.survived, self.old.large.committed_bytes());
        let traced = live.saturating_sub(large) + self.old.large.traced_bytes();
        self.policy.after_full(request, planned.unwrap_or(kept), &Findings { before, live, traced, frames, large });
        let nursery = planned.map_or(0, |committed| self.policy.nursery_beside(committed, 0));
        self.resize(request, planned.unwrap_or(kept), nursery);
        outcome
    }

    /// Opens a nursery of this size, and gives back the memory that the heap will not soon need.
    fn resize(&mut self, request: Request, committed: usize, nursery: usize) {
        self.young.nursery.set_capacity(nursery);
        if self.policy.trims_young(request.cause, committed, self.young.resident_bytes(), nursery) {
            self.prefaulter.stop();
            self.young.trim();
        }
        if self.policy.prefaults(request) {
            self.prefaulter.start(self.young.nursery.count_as_resident());
        }
        if self.trim_old() && self.young.used_bytes() == 0 {
            self.old.release_marks();
            self.remembered.release();
        }
    }

    fn trim_old(&mut self) -> bool {
        let young = self.young.resident_bytes().max(self.young.nursery.capacity());
        self.old.trim(self.policy.free_to_keep(self.old.committed_bytes(), young))
    }
}

impl Spaces for Generational {
    fn reservation(&self) -> Span {
        self.reservation.span()
    }

    fn nursery(&mut self) -> &mut Bump {
        &mut self.young.nursery
    }

    fn is_large(&self, bytes: usize) -> bool {
        bytes > self.policy.largest_small_object()
    }

    fn allocate_large(&mut self, bytes: usize) -> Result<Room, Cause> {
        let (pages, nursery) = (bytes.next_multiple_of(PAGE), self.young.nursery.capacity());
        let committed = self.old.committed_bytes() + pages;
        let young = nursery + self.young.survivors.used().bytes();
        // A collection cannot fail, so each young large object must have its place among the old ones.
        let fits = young > 0
            && self.policy.has_room(committed + self.young_large, young)
            && self.young_large + pages <= self.old.large.largest_gap();
        if !fits {
            return Err(Cause::LargeObject);
        }
        let is_young = self.policy.keeps_young(bytes, nursery);
        let room = if is_young {
            let start = self.young.nursery.take(bytes, bytes).ok_or(Cause::Allocation)?.start;
            self.young_large += pages;
            Room { start, unzeroed: bytes }
        } else {
            let room = self.policy.allows(committed).then(|| self.old.large.allocate(bytes)).flatten();
            self.trim_old();
            room.ok_or(Cause::LargeObject)?
        };
        self.policy.note_large(bytes, is_young);
        Ok(room)
    }

    fn next_kind(&self, cause: Cause) -> Kind {
        match self.young.nursery.capacity() {
            0 => Kind::Full,
            _ => self.policy.next_kind(cause, self.old.committed_bytes()),
        }
    }

    unsafe fn collect(
        &mut self,
        roots: &Roots<'_>,
        weak: &mut WeakReferences,
        request: Request,
    ) -> io::Result<Outcome> {
        // SAFETY: the caller's promise.
        let (young, frames) = unsafe { self.trace(roots, weak, request) };
        if young.kind == Kind::Minor {
            self.policy.after_minor();
            let committed = self.old.committed_bytes();
            let nursery = self.policy.nursery_beside(committed + self.young_large, self.young.survivors.used().bytes());
            self.resize(request, committed, nursery);
            return Ok(young);
        }
        // SAFETY: as above.
        let old = unsafe { self.reclaim(roots, weak, request, frames) };
        Ok(Outcome {
            survived: old.survived,
            objects_moved: young.objects_moved + old.objects_moved,
            derived_relocated: young.derived_relocated + old.derived_relocated,
            workers: young.workers.max(old.workers),
            ..young
        })
    }

    fn used_bytes(&self) -> usize {
        self.young.used_bytes() + self.old.used_bytes()
    }

    fn occupied(&self, kind: Kind) -> Vec<Span> {
        let old = (kind == Kind::Full).then(|| self.old.occupied());
        old.into_iter().flatten().chain(self.young.occupied()).collect()
    }

    fn occupies(&self, address: usize) -> bool {
        self.young.occupied().iter().any(|span| span.contains(address))
            || self.old.regions.occupies(address)
            || self.old.large.occupies(address)
    }

    fn young(&self) -> Option<Span> {
        Some(self.young.span())
    }

    fn remember(&mut self, slots: &[Cell<usize>]) {
        self.remembered.insert(slots.iter().map(Cell::get));
    }

    fn remember_span(&mut self, slots: Span) {
        self.remembered.insert_span(slots);
    }

    fn remembered(&self) -> Vec<usize> {
        self.remembered.sorted()
    }
}
