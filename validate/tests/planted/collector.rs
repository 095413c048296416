//! Faults in a collector, made by wrapping its plan and the roots that the plan is lent. The verifier sees the real ones.

use std::io;
use std::marker::PhantomData;
use std::ops::RangeInclusive;

use sidle_abi::BarrierSpec;
use sidle_gc::{
    Address, Allocation, Barrier, Cause, Collector, Generational, Kind, Outcome, Pause, Plan, Request, Room, RootGroup,
    Roots, Scope, Semispace, Setup, Span, StoppedWorld,
};

type Visit<'a> = dyn FnMut(&RootGroup<'_>) + 'a;

pub trait Damage: Default + Send + 'static {
    /// Hands a group of roots on to the plan. Each pass over the roots has a new `self`.
    fn group(&mut self, group: &RootGroup<'_>, visit: &mut Visit<'_>) {
        visit(group);
    }

    /// Runs before each collection.
    fn barrier(_: Barrier<'_>, _: &StoppedWorld) {}
}

/// The same collector with this fault.
pub fn with<D: Damage>(collector: Collector) -> Collector {
    let damaged = [
        Collector::of::<Damaged<Generational, D>>(Collector::GENERATIONAL.name),
        Collector::of::<Damaged<Semispace, D>>(Collector::SEMISPACE.name),
    ];
    damaged.into_iter().find(|damaged| damaged.name == collector.name).expect("the fuzzer uses one of these")
}

/// A frame's bases move before its derived pointers are looked at.
#[derive(Default)]
pub struct BaseMovedFirst;

impl Damage for BaseMovedFirst {
    fn group(&mut self, group: &RootGroup<'_>, visit: &mut Visit<'_>) {
        visit(&RootGroup { derived: &[], ..*group });
        visit(&RootGroup { bases: &[], ..*group });
    }
}

/// The first global that the plan cares about is not visited.
#[derive(Default)]
pub struct MissedGlobal {
    has_missed: bool,
}

impl Damage for MissedGlobal {
    fn group(&mut self, group: &RootGroup<'_>, visit: &mut Visit<'_>) {
        let missed = usize::from(group.is_global && !std::mem::replace(&mut self.has_missed, true));
        visit(&RootGroup { bases: &group.bases[missed..], ..*group });
    }
}

/// The second frame that the plan cares about is not visited.
#[derive(Default)]
pub struct SkippedFrame {
    frames: usize,
}

impl Damage for SkippedFrame {
    fn group(&mut self, group: &RootGroup<'_>, visit: &mut Visit<'_>) {
        self.frames += usize::from(!group.is_global);
        if self.frames != 2 {
            visit(group);
        }
    }
}

/// One slot goes missing from the remembered set.
#[derive(Default)]
pub struct LostRememberedSlot;

impl Damage for LostRememberedSlot {
    fn barrier(barrier: Barrier<'_>, world: &StoppedWorld) {
        let Barrier::Generational(remembered) = barrier else { return };
        let mut taken = Vec::new();
        remembered.take_batch(world, &mut taken, 1);
        remembered.insert(taken.iter().skip(1).map(|slot| slot.address()));
    }
}

struct DamagedRoots<'a, D>(&'a dyn Roots, PhantomData<D>);

impl<D: Damage> Roots for DamagedRoots<'_, D> {
    fn scan(&self, scope: Scope, watched: Span, visit: &mut Visit<'_>) -> usize {
        let mut damage = D::default();
        self.0.scan(scope, watched, &mut |group| damage.group(group, visit))
    }
}

struct Damaged<P, D>(P, PhantomData<D>);

// SAFETY: this breaks the contract on purpose. It runs only in a fuzzer's worker, whose crash is a result.
unsafe impl<P: Plan, D: Damage> Plan for Damaged<P, D> {
    fn collect(&mut self, pause: Pause<'_>, request: Request) -> io::Result<Outcome> {
        D::barrier(self.0.barrier(), pause.world);
        self.0.collect(Pause { roots: &DamagedRoots::<D>(pause.roots, PhantomData), ..pause }, request)
    }

    fn new(setup: &Setup) -> io::Result<Self> {
        Ok(Damaged(P::new(setup)?, PhantomData))
    }

    fn barrier_spec() -> BarrierSpec {
        P::barrier_spec()
    }

    fn nursery_sizes(limit: usize) -> RangeInclusive<usize> {
        P::nursery_sizes(limit)
    }

    fn barrier(&mut self) -> Barrier<'_> {
        self.0.barrier()
    }

    fn reservation(&self) -> Span {
        self.0.reservation()
    }

    fn is_large(&self, bytes: usize) -> bool {
        self.0.is_large(bytes)
    }

    fn allocate(&mut self, allocation: Allocation) -> Result<Room, Cause> {
        self.0.allocate(allocation)
    }

    fn allocate_pinned(&mut self, bytes: usize) -> Result<Room, Cause> {
        self.0.allocate_pinned(bytes)
    }

    fn pinned_span(&self) -> Span {
        self.0.pinned_span()
    }

    fn give_back(&mut self, unused: Span) {
        self.0.give_back(unused);
    }

    fn next_kind(&self, cause: Cause) -> Kind {
        self.0.next_kind(cause)
    }

    fn used_bytes(&self) -> usize {
        self.0.used_bytes()
    }

    fn occupied(&self, kind: Kind) -> Vec<Span> {
        self.0.occupied(kind)
    }

    fn occupies(&self, address: Address) -> bool {
        self.0.occupies(address)
    }
}
