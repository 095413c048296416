//! Faults in a collector, made by wrapping its plan and the roots that the plan is lent. The verifier sees the real ones.

use std::cell::RefCell;
use std::io;
use std::marker::PhantomData;
use std::ops::RangeInclusive;

use sidle_abi::BarrierSpec;
use sidle_gc::{
    Address, Allocation, Barrier, Cause, Collector, Concurrent, Cycles, Generational, Kind, Outcome, Pause, Phase,
    Plan, Request, Review, Room, RootGroup, Roots, Scope, Semispace, Setup, Slice, Span, StoppedWorld,
};

type Visit<'a> = dyn FnMut(&RootGroup<'_>) + 'a;

pub trait Damage: Default + Send + 'static {
    /// Hands a group of roots on to the plan. Each pass over the roots has a new `self`.
    fn group(&mut self, group: &RootGroup<'_>, visit: &mut Visit<'_>) {
        visit(group);
    }

    /// Runs before each collection.
    fn barrier(_: Barrier<'_>, _: &StoppedWorld) {}

    /// Whether a cycle in this phase hears of the old references that are stored.
    fn hears_of_stores(_: Option<Phase>) -> bool {
        true
    }

    /// Whether a weak reference withholds a target that marking has ended without.
    const WITHHOLDS_DEAD: bool = true;
    /// Whether marking sees the frames that minor collections skip.
    const REVIEWS: bool = true;
}

/// The same collector with this fault.
pub fn with<D: Damage>(collector: Collector) -> Collector {
    let damaged = [
        Collector::of::<Damaged<Generational, D>>(Collector::GENERATIONAL.name),
        Collector::of::<Damaged<Semispace, D>>(Collector::SEMISPACE.name),
        Collector::of::<Damaged<Concurrent, D>>(Collector::CONCURRENT.name),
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

#[derive(Default)]
pub struct UnwatchedStore;

impl Damage for UnwatchedStore {
    fn hears_of_stores(phase: Option<Phase>) -> bool {
        phase != Some(Phase::Marking)
    }
}

/// After marking, the barrier only serves evacuation.
#[derive(Default)]
pub struct UnrememberedForEvacuation;

impl Damage for UnrememberedForEvacuation {
    fn hears_of_stores(phase: Option<Phase>) -> bool {
        phase == Some(Phase::Marking)
    }
}

#[derive(Default)]
pub struct RevivedTarget;

impl Damage for RevivedTarget {
    const WITHHOLDS_DEAD: bool = false;
}

#[derive(Default)]
pub struct UnreviewedFrames;

impl Damage for UnreviewedFrames {
    const REVIEWS: bool = false;
}

struct DamagedReview<'a, D>(&'a dyn Review, PhantomData<D>);

impl<D: Damage> Review for DamagedReview<'_, D> {
    fn restart(&self) {
        self.0.restart();
    }

    fn go_on(&self, watched: Span, groups: usize, visit: &mut Visit<'_>) -> bool {
        self.0.go_on(watched, groups, &mut |group| {
            if D::REVIEWS || group.is_global {
                visit(group);
            }
        })
    }

    fn show_again(&self, groups: usize) -> bool {
        self.0.show_again(groups)
    }
}

struct DamagedRoots<'a, D>(&'a dyn Roots, PhantomData<D>);

impl<D: Damage> Roots for DamagedRoots<'_, D> {
    fn scan(&self, scope: Scope, watched: Span, visit: &mut Visit<'_>) -> usize {
        let mut damage = D::default();
        self.0.scan(scope, watched, &mut |group| damage.group(group, visit))
    }
}

/// The plan is in a cell since only `&mut` leads to its cycles.
struct Damaged<P, D>(RefCell<P>, PhantomData<D>);

impl<P: Plan, D> Damaged<P, D> {
    fn with_cycles<T>(&self, work: impl FnOnce(&mut dyn Cycles) -> T) -> T {
        work(self.0.borrow_mut().cycles().expect("the plan has cycles"))
    }
}

impl<P: Plan, D: Damage> Cycles for Damaged<P, D> {
    fn stored(&mut self, stores: &[(Address, Address)]) {
        let is_heard = D::hears_of_stores(self.phase());
        let Barrier::Generational(remembered) = self.barrier() else { unreachable!("cycles need that barrier") };
        let young = remembered.young();
        let heard = Vec::from_iter(stores.iter().copied().filter(|&(_, value)| is_heard || young.holds(value)));
        self.with_cycles(|cycles| cycles.stored(&heard));
    }

    fn is_dead(&self, reference: Address) -> bool {
        D::WITHHOLDS_DEAD && self.with_cycles(|cycles| cycles.is_dead(reference))
    }

    fn phase(&self) -> Option<Phase> {
        self.with_cycles(|cycles| cycles.phase())
    }

    fn is_watching(&self) -> bool {
        self.with_cycles(|cycles| cycles.is_watching())
    }

    fn is_overdue(&self) -> bool {
        self.with_cycles(|cycles| cycles.is_overdue())
    }

    fn stack_growth(&self) -> usize {
        self.with_cycles(|cycles| cycles.stack_growth())
    }

    fn slice(&mut self, is_waiting: bool) -> Option<Slice> {
        self.with_cycles(|cycles| cycles.slice(is_waiting))
    }

    fn request(&mut self) -> u64 {
        self.with_cycles(|cycles| cycles.request())
    }

    fn has_completed(&self, count: u64) -> bool {
        self.with_cycles(|cycles| cycles.has_completed(count))
    }
}

// SAFETY: this breaks the contract on purpose. It runs only in a fuzzer's worker, whose crash is a result.
unsafe impl<P: Plan, D: Damage> Plan for Damaged<P, D> {
    fn collect(&mut self, pause: Pause<'_>, request: Request) -> io::Result<Outcome> {
        D::barrier(self.0.get_mut().barrier(), pause.world);
        let (roots, review) =
            (&DamagedRoots::<D>(pause.roots, PhantomData), &DamagedReview::<D>(pause.review, PhantomData));
        self.0.get_mut().collect(Pause { roots, review, ..pause }, request)
    }

    fn cycles(&mut self) -> Option<&mut dyn Cycles> {
        self.0.get_mut().cycles()?;
        Some(self)
    }

    fn new(setup: &Setup) -> io::Result<Self> {
        Ok(Damaged(P::new(setup)?.into(), PhantomData))
    }

    fn barrier_spec() -> BarrierSpec {
        P::barrier_spec()
    }

    fn nursery_sizes(limit: usize) -> RangeInclusive<usize> {
        P::nursery_sizes(limit)
    }

    fn barrier(&mut self) -> Barrier<'_> {
        self.0.get_mut().barrier()
    }

    fn reservation(&self) -> Span {
        self.0.borrow_mut().reservation()
    }

    fn is_large(&self, bytes: usize) -> bool {
        self.0.borrow_mut().is_large(bytes)
    }

    fn allocate(&mut self, allocation: Allocation) -> Result<Room, Cause> {
        self.0.borrow_mut().allocate(allocation)
    }

    fn allocate_pinned(&mut self, bytes: usize) -> Result<Room, Cause> {
        self.0.borrow_mut().allocate_pinned(bytes)
    }

    fn pinned_span(&self) -> Span {
        self.0.borrow_mut().pinned_span()
    }

    fn give_back(&mut self, unused: Span) {
        self.0.borrow_mut().give_back(unused);
    }

    fn next_kind(&self, cause: Cause) -> Kind {
        self.0.borrow_mut().next_kind(cause)
    }

    fn used_bytes(&self) -> usize {
        self.0.borrow_mut().used_bytes()
    }

    fn occupied(&self, kind: Kind) -> Vec<Span> {
        self.0.borrow_mut().occupied(kind)
    }

    fn occupies(&self, address: Address) -> bool {
        self.0.borrow_mut().occupies(address)
    }
}
