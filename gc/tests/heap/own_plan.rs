//! A collector that is written outside the crate: it copies depth first between two halves.

use std::io;
use std::ops::RangeInclusive;

use sidle_abi::{BarrierSpec, WORD};
use sidle_gc::{
    Address, Allocation, Area, Barrier, Bump, Cause, Collector, Config, Kind, Layouts, ObjectReference, Outcome, Pages,
    Pause, Pinned, Plan, Request, Room, Scope, Setup, Span, Traced,
};

use crate::embedder::{ALWAYS, MIB};
use crate::random_graphs::run_on;

struct DepthFirst {
    current: Bump,
    spare: Bump,
    pinned: Pinned,
    /// Pinned arrays get a fixed share of the heap limit.
    pinned_limit: usize,
}

/// Returns the object's copy. If that is new, its slots are left in `pending`.
fn copy<'w>(
    object: ObjectReference<'w>,
    layouts: &'w Layouts,
    to: &mut Bump,
    pending: &mut Vec<Traced<'w>>,
) -> ObjectReference<'w> {
    let forwarding = object.forwarding();
    if let Some(copy) = forwarding.copy() {
        return copy;
    }
    let header = forwarding.header();
    let bytes = layouts.object_bytes(header);
    let room = to.take(bytes, bytes).expect("the halves are equal");
    // SAFETY: the header was just read, and the room just taken.
    let copy = unsafe { object.copy_to(header, room) };
    object.forward(copy);
    pending.push(copy.measure(layouts).1);
    copy
}

// SAFETY: buffers are free parts of the current half, and `collect` copies all that the roots reach to the other.
unsafe impl Plan for DepthFirst {
    fn new(setup: &Setup) -> io::Result<DepthFirst> {
        let third = setup.limit / 3 / WORD * WORD;
        let [first, second, pinned] = Area::reserve([third + WORD; 3], Pages::Small)?;
        let [mut current, spare] = [first, second].map(Bump::new);
        current.set_capacity(third);
        Ok(DepthFirst { current, spare, pinned: Pinned::new(pinned, setup)?, pinned_limit: third })
    }

    fn barrier_spec() -> BarrierSpec {
        BarrierSpec::None
    }

    fn nursery_sizes(limit: usize) -> RangeInclusive<usize> {
        limit / 3..=limit / 3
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
        let wanted = allocation.buffer_bytes(self.current.capacity());
        self.current.take(allocation.bytes, wanted).map(Room::from).ok_or(Cause::Allocation)
    }

    fn allocate_pinned(&mut self, bytes: usize) -> Result<Room, Cause> {
        self.pinned.allocate(bytes, self.pinned_limit)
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

    fn collect(&mut self, mut pause: Pause<'_>, _: Request) -> io::Result<Outcome> {
        let Pause { world, roots, .. } = pause;
        let (from, mut pending, mut objects_moved) = (world.objects(self.current.area.span()), Vec::new(), 0);
        self.spare.set_capacity(self.current.capacity());
        let roots =
            roots.trace(Scope::All, from, |object| copy(object, world.layouts(), &mut self.spare, &mut pending));
        while let Some(slots) = pending.pop() {
            objects_moved += 1;
            slots.for_each(|slot| match from.referent(slot) {
                Some(child) => slot.store(copy(child, world.layouts(), &mut self.spare, &mut pending)),
                None => self.pinned.mark(slot),
            });
        }
        pause.weak.update(Scope::All, from, |object| object.forwarding().copy());
        let pinned = self.pinned.sweep(&mut pause);
        std::mem::swap(&mut self.current, &mut self.spare);
        self.spare.reset();
        let (live, nursery) = (self.current.used().bytes(), self.current.free().bytes());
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
        self.current.used().bytes() + self.pinned.committed_bytes()
    }

    fn occupied(&self, _: Kind) -> Vec<Span> {
        self.pinned.occupied().chain([self.current.used()]).collect()
    }

    fn occupies(&self, address: Address) -> bool {
        self.current.used().contains(address) || self.pinned.occupies(address)
    }
}

pub const DEPTH_FIRST: Collector = Collector::of::<DepthFirst>("depth-first");

#[test]
fn it_gets_stress_and_the_verifier_and_keeps_the_graph() {
    assert_eq!(DEPTH_FIRST.barrier_spec(), BarrierSpec::None);
    for (stress, steps) in [(None, 20_000), (ALWAYS, 1000)] {
        let config = Config { stress, heap_limit: Some(3 * MIB), verify: true, ..Config::default() };
        run_on(DEPTH_FIRST, &config, steps, 1000, |stats| assert_eq!(stats.full_collections, stats.collections));
    }
}
