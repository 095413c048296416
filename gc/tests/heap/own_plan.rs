//! A collector that is written outside the crate: it copies depth first between two halves.

use std::io;
use std::ops::RangeInclusive;

use sidle_abi::{BarrierSpec, WORD};
use sidle_gc::{
    Address, Allocation, Area, Barrier, Bump, Cause, Collector, Config, Kind, ObjectReference, Outcome, Pages, Pause,
    Plan, Request, Room, Scope, Setup, Slots, Span,
};

use crate::embedder::{ALWAYS, MIB};
use crate::random_graphs::run_on;

struct DepthFirst {
    current: Bump,
    spare: Bump,
}

/// Returns the object's copy. If that is new, its slots are left in `pending`.
fn copy<'w>(object: ObjectReference<'w>, to: &mut Bump, pending: &mut Vec<Slots<'w>>) -> ObjectReference<'w> {
    let forwarding = object.forwarding();
    if let Some(copy) = forwarding.copy() {
        return copy;
    }
    let header = forwarding.header();
    let room = to.take(header.allocation_bytes(), header.allocation_bytes()).expect("the halves are equal");
    // SAFETY: the header was just read, and the room just taken.
    let copy = unsafe { object.copy_to(header, room) };
    object.forward(copy);
    pending.push(copy.measure().1);
    copy
}

// SAFETY: buffers are free parts of the current half, and `collect` copies all that the roots reach to the other.
unsafe impl Plan for DepthFirst {
    fn new(setup: &Setup) -> io::Result<DepthFirst> {
        let [mut current, spare] = Area::reserve([setup.limit / 2 + WORD; 2], Pages::Small)?.map(Bump::new);
        current.set_capacity(setup.limit / 2);
        Ok(DepthFirst { current, spare })
    }

    fn barrier_spec() -> BarrierSpec {
        BarrierSpec::None
    }

    fn nursery_sizes(limit: usize) -> RangeInclusive<usize> {
        limit / 2..=limit / 2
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

    fn give_back(&mut self, unused: Span) {
        self.current.give_back(unused);
    }

    fn next_kind(&self, _: Cause) -> Kind {
        Kind::Full
    }

    fn collect(&mut self, Pause { world, roots, weak }: Pause<'_>, _: Request) -> io::Result<Outcome> {
        let (from, mut pending, mut objects_moved) = (world.objects(self.current.area.span()), Vec::new(), 0);
        self.spare.set_capacity(self.current.capacity());
        let roots = roots.trace(Scope::All, from, |object| copy(object, &mut self.spare, &mut pending));
        while let Some(slots) = pending.pop() {
            objects_moved += 1;
            for slot in slots {
                if let Some(child) = from.referent(slot) {
                    slot.store(copy(child, &mut self.spare, &mut pending));
                }
            }
        }
        weak.update(Scope::All, from, |object| object.forwarding().copy());
        std::mem::swap(&mut self.current, &mut self.spare);
        self.spare.reset();
        let (live, nursery) = (self.used_bytes(), self.current.free().bytes());
        Ok(Outcome {
            kind: Kind::Full,
            survived: live,
            promoted: 0,
            copied: live,
            objects_moved,
            roots,
            workers: 1,
            nursery,
        })
    }

    fn used_bytes(&self) -> usize {
        self.current.used().bytes()
    }

    fn occupied(&self, _: Kind) -> Vec<Span> {
        vec![self.current.used()]
    }

    fn occupies(&self, address: Address) -> bool {
        self.current.used().contains(address)
    }
}

#[test]
fn it_gets_stress_and_the_verifier_and_keeps_the_graph() {
    let collector = Collector::of::<DepthFirst>("depth-first");
    assert_eq!(collector.barrier_spec(), BarrierSpec::None);
    for (stress, steps) in [(None, 20_000), (ALWAYS, 1000)] {
        let config = Config { stress, heap_limit: Some(2 * MIB), verify: true, ..Config::default() };
        run_on(collector, &config, steps, 1000, |stats| assert_eq!(stats.full_collections, stats.collections));
    }
}
