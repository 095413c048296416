//! The four kinds of generational collection, each as its phases.
//!
//! | Phase | Does |
//! |---|---|
//! | remembered | Promotes what the remembered slots refer to |
//! | roots | Copies the young objects that the roots refer to |
//! | drain | Copies what those lead to, in parallel if that pays |
//! | weak | Updates or clears the weak references that young objects are part of |
//! | flip | Empties the spaces that were copied from |
//! | mark | Marks the old objects that the roots reach |
//! | reclaim | Frees the other old objects, and evacuates sparse regions |

use super::policy::Findings;
use super::scavenge::{Scavenger, Tally};
use super::{Generational, mark};
use crate::address::PAGE;
use crate::plan::{Outcome, Pause, Request};
use crate::roots::Scope;
use crate::sharing::Workers;
use crate::stats::{Cause, Kind};

/// One collection, from its request to its outcome.
pub(super) struct Collecting<'a, 'w> {
    plan: &'a mut Generational,
    pause: Pause<'w>,
    request: Request,
    /// The bytes of old objects when it began.
    old_bytes: usize,
    /// How many threads may copy the young objects.
    copiers: Workers,
    /// All that it has copied.
    tally: Tally,
}

impl<'a, 'w> Collecting<'a, 'w> {
    pub fn new(plan: &'a mut Generational, pause: Pause<'w>, request: Request) -> Self {
        let (old_bytes, copiers) = (plan.old.used_bytes(), plan.policy.workers(plan.young.used_bytes()));
        Collecting { plan, pause, request, old_bytes, copiers, tally: Tally::default() }
    }

    /// Collects the young objects. It takes every remembered slot for a root, whether or not its object is alive.
    pub fn minor(mut self) -> Outcome {
        let Generational { young, old, remembered, policy, .. } = self.plan;
        let ceiling = policy.minor_ceiling(young.used_bytes());
        // Only a serial trace can stop at the ceiling.
        let promoters =
            if old.committed_bytes() + young.used_bytes() > ceiling { Workers::SERIAL } else { self.copiers };
        let aging_bytes = if policy.ages() { young.aging_bytes() } else { 0 };
        let mut scavenger = Scavenger::new(self.pause.world, young, &mut old.regions, &mut old.large);

        if !scavenger.remembered(remembered, ceiling, promoters) {
            scavenger.drain(&mut self.tally);
            return self.overflowed_minor();
        }
        scavenger.roots(self.pause.roots, aging_bytes, self.copiers);
        scavenger.drain(&mut self.tally);
        self.weak();
        let outcome = self.flip();

        self.plan.policy.after_minor();
        Outcome { nursery: self.plan.resize_after_minor(self.request), ..outcome }
    }

    /// Goes on from a minor collection that the remembered set has led to promote too much. One dead old object can do
    /// that, as the old tail of a linked queue leads to every node added since. Old objects still refer to condemned
    /// ones, so only a trace that promotes as it marks can finish.
    fn overflowed_minor(self) -> Outcome {
        self.serial_full()
    }

    /// Collects everything on one thread. It ignores the remembered set, and promotes the young objects that it meets.
    pub fn serial_full(mut self) -> Outcome {
        let Generational { young, old, remembered, .. } = self.plan;
        let Pause { world, roots, .. } = self.pause;
        let (condemned, large) = (world.objects(young.condemned()), old.large.area());
        let to_objects = old.large.without_plain_pointers(roots);
        let mut scavenger = Scavenger::new(world, young, &mut old.regions, &mut old.large);

        remembered.clear();
        scavenger.roots(roots, 0, Workers::SERIAL);
        let frames =
            mark::serial(world, &to_objects, &mut old.marks, large, condemned, |object| scavenger.copy(object));
        scavenger.drain(&mut self.tally);
        self.weak();
        let outcome = self.flip();
        self.reclaim(outcome, frames)
    }

    /// Collects everything on several threads. These cannot promote as they mark, so the young spaces are emptied first.
    pub fn parallel_full(mut self, markers: Workers) -> Outcome {
        let Generational { young, old, remembered, .. } = self.plan;
        let Pause { world, roots, .. } = self.pause;
        let mut scavenger = Scavenger::new(world, young, &mut old.regions, &mut old.large);

        scavenger.remembered(remembered, usize::MAX, self.copiers);
        scavenger.roots(roots, 0, self.copiers);
        scavenger.drain(&mut self.tally);
        self.weak();
        let outcome = self.flip();
        let old = &mut self.plan.old;
        let to_objects = old.large.without_plain_pointers(roots);
        let (frames, workers) = mark::parallel(world, &to_objects, &mut old.marks, old.large.area(), markers);
        self.reclaim(Outcome { workers: outcome.workers.max(workers), ..outcome }, frames)
    }

    /// A condemned object that has no copy by now is dead.
    fn weak(&mut self) {
        let condemned = self.pause.world.objects(self.plan.young.condemned());
        self.pause.weak.update(Scope::Young, condemned, |object| object.forwarding().copy());
    }

    fn flip(&mut self) -> Outcome {
        self.plan.flip(self.request, self.old_bytes, &self.tally)
    }

    /// Also sizes the heap for what is left, and for the large object that is waiting, if any. `frames` were marked from.
    fn reclaim(self, mut outcome: Outcome, frames: usize) -> Outcome {
        let Collecting { plan, mut pause, request, .. } = self;
        let Generational { old, policy, poison, .. } = plan;
        let waiting = if request.cause == Cause::LargeObject { request.bytes.next_multiple_of(PAGE) } else { 0 };
        let (before, workers) = (old.used_bytes(), policy.workers(old.committed_bytes()));
        let newly_live =
            old.reclaim(&mut pause, *poison, workers, |kept| policy.evacuation(kept, waiting), &mut outcome);

        let (live, kept) = (outcome.survived, old.committed_bytes());
        let large = old.large.committed_bytes() - old.large.pinned_bytes();
        let planned = [kept + waiting, kept].into_iter().find(|&committed| policy.is_viable(committed));
        let traced = live.saturating_sub(large) + old.large.traced_bytes(pause.world);
        policy.after_full(
            request,
            planned.unwrap_or(kept),
            &Findings { before, live, newly_live, traced, frames, large },
        );
        let nursery = planned.map_or(0, |committed| policy.nursery_beside(committed, 0));
        Outcome { kind: Kind::Full, nursery: plan.resize(request, planned.unwrap_or(kept), nursery), ..outcome }
    }
}
