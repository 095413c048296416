//! The generational collector (Ungar, "Generation Scavenging: A Non-disruptive High Performance Storage Reclamation
//! Algorithm", 1984).
//!
//! ```text
//! | guard | regions ... | large objects ... | survivors | nursery | survivors | spare |
//!         |<------------- old ------------->|<------------ young ------------>|
//! ```
//!
//! A minor collection copies the live young objects. A full one also marks the old ones and frees the rest.

#![expect(unsafe_code)]

mod collections;
mod concurrent;
mod evacuate;
mod mark;
mod old;
mod policy;
mod scavenge;
mod young;

use std::io;
use std::ops::RangeInclusive;

use sidle_abi::BarrierSpec;

use crate::address::{Address, MIB, PAGE, Span};
use crate::memory::{Access, Area, Pages, Prefaulter, Room};
use crate::plan::{Allocation, Barrier, Outcome, Pause, Plan, Request, Setup};
use crate::remembered::RememberedSet;
use crate::spaces::{MAX_REGION_BYTES, ROTATION_BYTES, Regions};
use crate::stats::{Cause, Kind};
use collections::Collecting;
pub use concurrent::{Concurrent, HeldHelpers};
use old::Old;
use policy::{ADAPTIVE_NURSERY, Policy, SMALLEST_NURSERY, Survival};
use scavenge::Tally;
use young::Young;

const GUARD_BYTES: usize = MIB;

/// A copying nursery, an old space of regions, and large objects apart.
pub struct Generational {
    young: Young,
    old: Old,
    remembered: RememberedSet,
    policy: Policy,
    prefaulter: Prefaulter,
    /// No less than the pages that the young large objects would take if they were promoted.
    young_large: usize,
    /// Under stress, what vacated memory is filled with: a reference that faults when it is followed.
    poison: Option<Address>,
}

impl Generational {
    fn with(setup: &Setup, region_bytes: usize, policy: Policy) -> io::Result<Generational> {
        let Setup { limit, address_space, stress, .. } = *setup;
        let slack = PAGE + if stress { ROTATION_BYTES } else { 0 };
        let (nursery, survivors) = (policy.most_nursery() + slack, policy.most_nursery() / 2 + slack);
        let small = limit + 2 * region_bytes;
        // Large objects never move, so they get spare addresses to find gaps in.
        let large = (address_space - 2 * limit).min(4 * limit) + PAGE;
        // A broken header can make a copier read a chunk's worth beyond the last object.
        let spare = MAX_REGION_BYTES;
        let sizes = [GUARD_BYTES, small, large, survivors, nursery, survivors, spare];
        let [mut guard, small, large, low, middle, high, _] =
            Area::reserve(sizes, if stress { Pages::Small } else { Pages::Huge })?;
        if stress {
            guard.protect(guard.span(), Access::None)?;
        }
        let (mut young, old) = (Young::new(low, middle, high), Old::new(small, large, region_bytes, stress)?);
        young.nursery.set_capacity(policy.nursery_beside(0, 0));
        Ok(Generational {
            remembered: RememberedSet::new(old.span(), young.span())?,
            young,
            old,
            policy,
            prefaulter: Prefaulter::default(),
            young_large: 0,
            poison: stress.then_some(guard.span().start + GUARD_BYTES / 2),
        })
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
            let room = self.young.nursery.take(bytes, bytes).ok_or(Cause::Allocation)?;
            self.young_large += pages;
            room.into()
        } else {
            let room = self.policy.allows(committed).then(|| self.old.large.allocate(bytes)).flatten();
            self.trim_old();
            room.ok_or(Cause::LargeObject)?
        };
        self.policy.note_large(bytes, is_young);
        Ok(room)
    }

    /// Returns whether there is room for these bytes among the large objects. The nursery gives way as they near the limit, or
    /// each new page of them would take a full collection.
    fn make_way_for(&mut self, new_pages: usize) -> bool {
        let (Young { nursery, survivors, .. }, pages) = (&mut self.young, new_pages + self.young_large);
        let capacity = self.policy.nursery_beside(self.old.committed_bytes() + pages, survivors.used().bytes());
        let capacity = capacity.min(nursery.capacity());
        let fits = capacity > 0 && capacity >= nursery.used().bytes() && pages <= self.old.large.largest_gap();
        if fits {
            nursery.set_capacity(capacity);
        }
        fits
    }

    /// Empties the spaces that were copied from, and tells the policy what survived. The old objects took `old_bytes` before.
    /// The outcome is that of a minor collection, with no nursery yet.
    fn flip(&mut self, request: Request, old_bytes: usize, tally: &Tally) -> Outcome {
        let Generational { young, old, remembered, policy, young_large, poison, .. } = self;
        let (allocated, aged) = (young.nursery.used().bytes(), young.survivors.used().bytes());
        remembered.insert(tally.still_young.iter().copied());
        young.flip(*poison);

        let (survivors, promoted) = (young.survivors.used().bytes(), old.used_bytes() - old_bytes);
        // No large object is smaller than a page, so its pages are less than twice its size.
        *young_large = (*young_large).min(2 * survivors);
        let (copied, threads) = (promoted + survivors, request.active_threads);
        policy.after_trace(request.cause, &Survival { allocated, aged, copied, promoted, threads, tally });
        let (objects_moved, roots, workers) = (tally.objects, tally.roots, 1 + tally.helpers);
        Outcome { kind: Kind::Minor, survived: copied, promoted, copied, objects_moved, roots, workers, nursery: 0 }
    }

    fn resize_after_minor(&mut self, request: Request) -> usize {
        let committed = self.old.committed_bytes();
        let nursery = self.policy.nursery_beside(committed + self.young_large, self.young.survivors.used().bytes());
        self.resize(request, committed, nursery)
    }

    /// Opens a nursery of this size, gives back the memory that the heap will not soon need, and returns what is free.
    fn resize(&mut self, request: Request, committed: usize, nursery: usize) -> usize {
        self.young.nursery.set_capacity(nursery);
        if self.policy.trims_young(request.cause, committed, self.young.resident_bytes(), nursery) {
            self.prefaulter.stop();
            self.young.trim();
        }
        if self.policy.prefaults(request) {
            let fresh = self.young.nursery.count_as_resident();
            self.prefaulter.start(&self.young.nursery.area, fresh);
        }
        if self.trim_old() && self.young.used_bytes() == 0 {
            self.old.marks.release();
            self.remembered.release();
        }
        self.young.nursery.free().bytes()
    }

    fn trim_old(&mut self) -> bool {
        let young = self.young.resident_bytes().max(self.young.nursery.capacity());
        self.old.trim(self.policy.free_to_keep(self.old.committed_bytes(), young))
    }
}

// SAFETY: each space hands out only what is free in it, and buffers come from the nursery. `collections` frees a space
// only after the phases that take every live object out of it or mark it. `scavenge`, `mark` and `evacuate` each say how
// their threads keep out of each other's way.
unsafe impl Plan for Generational {
    fn new(setup: &Setup) -> io::Result<Generational> {
        let region_bytes = Regions::size_for(setup.limit);
        Generational::with(setup, region_bytes, Policy::new(setup, region_bytes, ADAPTIVE_NURSERY))
    }

    fn barrier_spec() -> BarrierSpec {
        BarrierSpec::Generational
    }

    fn nursery_sizes(limit: usize) -> RangeInclusive<usize> {
        SMALLEST_NURSERY..=limit / 4
    }

    fn barrier(&mut self) -> Barrier<'_> {
        Barrier::Generational(&mut self.remembered)
    }

    fn reservation(&self) -> Span {
        self.young.nursery.area.reservation()
    }

    fn is_large(&self, bytes: usize) -> bool {
        bytes > self.policy.largest_small_object()
    }

    fn allocate(&mut self, allocation: Allocation) -> Result<Room, Cause> {
        if self.is_large(allocation.bytes) {
            return self.allocate_large(allocation.bytes);
        }
        let wanted = allocation.buffer_bytes(self.young.nursery.capacity());
        self.young.nursery.take(allocation.bytes, wanted).map(Room::from).ok_or(Cause::Allocation)
    }

    fn allocate_pinned(&mut self, bytes: usize) -> Result<Room, Cause> {
        let new_pages = self.old.large.pages_to_pin(bytes);
        if !self.make_way_for(new_pages) {
            return Err(Cause::LargeObject);
        }
        let room = self.old.large.allocate_pinned(bytes);
        if new_pages > 0 {
            self.trim_old();
        }
        room.ok_or(Cause::LargeObject)
    }

    fn pinned_span(&self) -> Span {
        self.old.large.area()
    }

    fn give_back(&mut self, unused: Span) {
        self.young.nursery.give_back(unused);
    }

    fn next_kind(&self, cause: Cause) -> Kind {
        match self.young.nursery.capacity() {
            0 => Kind::Full,
            _ => self.policy.next_kind(cause, self.old.committed_bytes()),
        }
    }

    fn collect(&mut self, pause: Pause<'_>, request: Request) -> io::Result<Outcome> {
        let markers = self.policy.markers(self.young.used_bytes());
        let collecting = Collecting::new(self, pause, request);
        Ok(match request.kind {
            Kind::Minor => collecting.minor(),
            Kind::Full if markers.is_parallel() => collecting.parallel_full(markers),
            Kind::Full => collecting.serial_full(),
        })
    }

    fn used_bytes(&self) -> usize {
        self.young.used_bytes() + self.old.used_bytes()
    }

    fn occupied(&self, kind: Kind) -> Vec<Span> {
        let old = (kind == Kind::Full).then(|| self.old.occupied());
        old.into_iter().flatten().chain(self.young.occupied()).collect()
    }

    fn occupies(&self, address: Address) -> bool {
        self.young.occupied().iter().any(|span| span.contains(address))
            || self.old.regions.occupies(address)
            || self.old.large.occupies(address)
    }
}
