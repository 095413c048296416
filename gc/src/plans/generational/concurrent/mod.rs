//! The concurrent collector: the generational one, with its full collection spread over a *cycle* of short steps.
//!
//! | Step | Does | Where |
//! |---|---|---|
//! | Marking | Marks the old objects, and remembers the slots that refer into *candidate* regions | A helper thread, and slices |
//! | Clearing | Drops the weak references to the others | Stops |
//! | Purging | Forgets the remembered slots of dead objects | Slices |
//! | Sweeping | Frees empty regions and dead large objects, and lists the holes in other regions | Slices |
//! | Evacuating | Moves the objects out of the candidates, a few regions at a time | Stops |
//!
//! Marking is by incremental update (Dijkstra, Lamport, Martin, Scholten and Steffens, "On-the-Fly Garbage Collection: An
//! Exercise in Cooperation", 1978). It hears of each reference that is stored to an old object, scans each object that is
//! promoted, and sees each root that changes. So it has ended once a stop finds nothing more to mark.

#![expect(unsafe_code)]

mod candidates;
mod evacuation;
mod goal;
mod helper;
mod marking;
mod pacer;
mod paging;
mod stop;
mod sweep;

use std::io;
use std::ops::RangeInclusive;
use std::sync::Arc;

use sidle_abi::{BarrierSpec, MAX_INLINE_BYTES, WORD};

use super::Generational;
use super::policy::Policy;
use crate::address::{Address, PAGE, Span};
use crate::memory::{Bits, Room};
use crate::plan::{Allocation, BYTES_PER_SLICE, Barrier, Cycles, Outcome, Pause, Plan, Request, Setup, Slice};
use crate::spaces::{LargeObjects, MIN_REGION_BYTES, Regions};
use crate::stats::{Cause, Kind, Phase};
use candidates::Candidates;
use goal::Goal;
pub use helper::HeldHelpers;
use helper::Helper;
use marking::Marking;
use pacer::Pacer;

/// A moving collector whose pauses do not grow with the heap, the longest array or the depth of a stack.
pub struct Concurrent {
    /// It is dropped first, since it uses the memory of the rest.
    helper: Helper,
    base: Generational,
    goal: Goal,
    pacer: Pacer,
    step: Step,
    candidates: Arc<Candidates>,
    /// How many cycles have been started and completed, and how many the program has asked to be.
    started: u64,
    completed: u64,
    requested: u64,
    /// How many threads the last stop held up.
    active_threads: usize,
    /// The bytes of large objects and pinned arrays that were allocated since.
    born_old: usize,
    /// What has been allocated since the last slice that found nothing due, less what later ones have paid for.
    unpaid: usize,
    /// Whether the last large object or pinned array to be refused was so because of the heap limit.
    lacks_room: bool,
    /// Under stress, each stop is followed by one slice of this many units.
    stress_units: Option<usize>,
}

enum Step {
    Idle,
    Marking { marking: Arc<Marking>, is_reviewed: bool },
    Clearing { from: Address },
    Purging { region: usize },
    Sweeping { from: Address, live: usize },
    Evacuating { region: usize },
}

impl Concurrent {
    /// What the old objects take, with the holes that promotion has passed over.
    fn taken_bytes(&self) -> usize {
        self.base.old.committed_bytes() - self.base.old.regions.holes.closed_bytes()
    }

    fn is_cycle_due(&self) -> bool {
        self.requested > self.started || self.goal.is_stress || self.pacer.is_due(self.taken_bytes())
    }

    /// Whether the cycle cannot go on until the next stop.
    fn awaits_stop(&self) -> bool {
        match &self.step {
            Step::Idle => self.pacer.is_due(self.taken_bytes()),
            Step::Marking { marking, is_reviewed } => !is_reviewed || marking.was_drained(),
            Step::Purging { .. } | Step::Sweeping { .. } => false,
            Step::Clearing { .. } | Step::Evacuating { .. } => true,
        }
    }

    /// Marks objects that have just become old, unless no sweep will look at them.
    fn mark_new(&mut self, spans: impl Iterator<Item = Span>) {
        let unswept = match self.step {
            Step::Idle | Step::Evacuating { .. } => return,
            Step::Sweeping { from, .. } => from,
            _ => Address::NULL,
        };
        // SAFETY: markers use the bitmap in the same way, and nothing else does meanwhile.
        let mut marks = unsafe { self.base.old.marks.lend().share() };
        spans.filter(|span| span.start >= unswept).for_each(|span| marks.set_span(span));
    }

    /// Room among the large objects, which has `pages` more committed.
    fn allocate_old(
        &mut self,
        bytes: usize,
        pages: usize,
        has_run_cycle: bool,
        allocate: impl FnOnce(&mut LargeObjects, usize) -> Option<Room>,
    ) -> Result<Room, Cause> {
        self.lacks_room = false;
        if !has_run_cycle && self.pacer.is_too_much(bytes, self.taken_bytes()) {
            return Err(Cause::LargeObject);
        }
        if self.born_old > self.base.young.nursery.capacity() >> self.pacer.lateness() && self.awaits_stop() {
            return Err(Cause::Allocation);
        }
        let fits = self.base.policy.is_viable(self.base.old.committed_bytes() + pages) && self.base.make_way_for(pages);
        let room = fits.then(|| allocate(&mut self.base.old.large, bytes)).flatten();
        self.lacks_room = room.is_none();
        let room = room.ok_or(Cause::LargeObject)?;
        self.mark_new([Span::at(room.span.start, WORD)].into_iter());
        self.born_old += bytes;
        self.unpaid += bytes;
        self.pacer.note_allocation(bytes, bytes);
        Ok(room)
    }

    /// Gives up the cycle, and collects everything in this stop.
    fn collect_fully(&mut self, pause: Pause<'_>, request: Request) -> io::Result<Outcome> {
        if let Step::Marking { marking, .. } = &self.step {
            marking.cancel();
        }
        let old = &mut self.base.old;
        if !matches!(std::mem::replace(&mut self.step, Step::Idle), Step::Idle) {
            old.regions.in_use().for_each(|(_, objects)| old.marks.clear(objects));
            old.large.occupied().for_each(|object| _ = old.marks.take_block(object.start));
        }
        (self.candidates, old.regions.holes, self.born_old) = Default::default();
        self.started = self.started.max(self.requested);
        self.completed = self.started;
        let outcome = self.base.collect(pause, request)?;
        self.pacer.restart(outcome.survived, self.taken_bytes());
        Ok(outcome)
    }

    /// Unless it `is_forced` to, it marks only if the helper has left that late.
    fn work(&mut self, is_forced: bool) -> Option<Slice> {
        if let Some(slice) = self.back_ahead() {
            return Some(slice);
        }
        let (budget, taken) = (self.goal.slice(self.stress_units.take()), self.taken_bytes());
        let has_helper = !matches!(self.step, Step::Idle) && self.has_idle_core();
        match &self.step {
            Step::Marking { marking, .. } => {
                let is_helped = has_helper && self.helper.mark(marking);
                let is_late = self.pacer.keep_marking_pace(marking.traced(), taken, is_helped);
                if (is_forced || is_late) && !marking.is_drained() {
                    let marking = marking.clone();
                    return Some(Box::new(move || _ = marking.work(budget)));
                }
            }
            Step::Purging { .. } | Step::Sweeping { .. } if is_forced || !self.goal.is_stress => {
                self.sweep(budget);
                return Some(Box::new(|| ()));
            }
            _ => _ = self.pacer.keep_pace(taken),
        }
        self.tend_memory()
    }

    fn has_idle_core(&self) -> bool {
        self.base.policy.workers(usize::MAX).count > if self.goal.is_stress { 1 } else { self.active_threads }
    }
}

// SAFETY: the young spaces are the generational plan's. An old object is freed only if marking has ended without it, and `stop`
// says why that misses none. One moves only in a stop, and `evacuation` says how each reference to it is found.
unsafe impl Plan for Concurrent {
    fn new(setup: &Setup) -> io::Result<Concurrent> {
        let goal = Goal::new(setup);
        // Small regions have more references between them.
        let region_bytes = if setup.stress { MIN_REGION_BYTES } else { Regions::size_for(setup.limit) };
        Ok(Concurrent {
            helper: Helper::default(),
            base: Generational::with(setup, region_bytes, Policy::new(setup, region_bytes, goal.nursery_sizes()))?,
            goal,
            pacer: Pacer::new(setup.limit),
            step: Step::Idle,
            candidates: Arc::default(),
            started: 0,
            completed: 0,
            requested: 0,
            active_threads: 1,
            born_old: 0,
            unpaid: 0,
            lacks_room: false,
            stress_units: None,
        })
    }

    fn barrier_spec() -> BarrierSpec {
        Generational::barrier_spec()
    }

    fn nursery_sizes(limit: usize) -> RangeInclusive<usize> {
        Generational::nursery_sizes(limit)
    }

    fn barrier(&mut self) -> Barrier<'_> {
        self.base.barrier()
    }

    fn reservation(&self) -> Span {
        self.base.reservation()
    }

    fn is_large(&self, bytes: usize) -> bool {
        self.base.is_large(bytes)
    }

    /// The later the cycle is, the less is allocated for each slice and each stop.
    fn allocate(&mut self, allocation: Allocation) -> Result<Room, Cause> {
        let Allocation { bytes, .. } = allocation;
        if self.is_large(bytes) {
            return self.allocate_old(
                bytes,
                bytes.next_multiple_of(PAGE),
                allocation.has_run_cycle,
                LargeObjects::allocate,
            );
        }
        let (lateness, capacity) = (self.pacer.lateness(), self.base.young.nursery.capacity());
        if self.base.young.nursery.used().bytes() > capacity >> lateness && self.awaits_stop() {
            return Err(Cause::Allocation);
        }
        let wanted = (allocation.buffer_bytes(capacity) >> lateness).max(MAX_INLINE_BYTES) / WORD * WORD;
        self.unpaid += wanted.min(BYTES_PER_SLICE);
        self.base.young.nursery.take(bytes, wanted).map(Room::from).ok_or(Cause::Allocation)
    }

    fn allocate_pinned(&mut self, bytes: usize) -> Result<Room, Cause> {
        self.allocate_old(bytes, self.base.old.large.pages_to_pin(bytes), false, LargeObjects::allocate_pinned)
    }

    fn pinned_span(&self) -> Span {
        self.base.pinned_span()
    }

    fn give_back(&mut self, unused: Span) {
        self.base.give_back(unused);
    }

    fn next_kind(&self, cause: Cause) -> Kind {
        let is_full = match cause {
            Cause::Requested => matches!(self.step, Step::Idle) && self.goal.fits_one_stop(self.used_bytes()),
            Cause::Allocation => self.base.young.nursery.capacity() == 0,
            Cause::LargeObject => self.lacks_room,
            Cause::Roots | Cause::Stress => false,
        };
        if is_full { Kind::Full } else { Kind::Minor }
    }

    fn collect(&mut self, pause: Pause<'_>, request: Request) -> io::Result<Outcome> {
        match request.kind {
            Kind::Minor => Ok(self.stop(pause, request)),
            Kind::Full => self.collect_fully(pause, request),
        }
    }

    fn used_bytes(&self) -> usize {
        self.base.used_bytes()
    }

    fn occupied(&self, kind: Kind) -> Vec<Span> {
        self.base.occupied(kind)
    }

    fn occupies(&self, address: Address) -> bool {
        self.base.occupies(address)
    }

    fn cycles(&mut self) -> Option<&mut dyn Cycles> {
        Some(self)
    }
}

impl Cycles for Concurrent {
    fn phase(&self) -> Option<Phase> {
        Some(match self.step {
            Step::Idle => return None,
            Step::Marking { .. } => Phase::Marking,
            Step::Clearing { .. } => Phase::Clearing,
            Step::Purging { .. } | Step::Sweeping { .. } => Phase::Sweeping,
            Step::Evacuating { .. } => Phase::Evacuating,
        })
    }

    fn is_watching(&self) -> bool {
        matches!(self.step, Step::Marking { .. }) || !self.candidates.is_empty()
    }

    fn stored(&mut self, stores: &[(Address, Address)]) {
        let (young, old) = (self.base.young.span(), self.base.old.span());
        self.base.remembered.insert(stores.iter().filter(|&&(_, value)| young.holds(value)).map(|&(slot, _)| slot));
        self.candidates.remember(stores.iter().copied());
        if let Step::Marking { marking, .. } = &self.step {
            marking.shade(stores.iter().map(|&(_, value)| value).filter(|&value| old.holds(value)));
            marking.work_off_backlog();
        }
    }

    fn is_overdue(&self) -> bool {
        self.base.remembered.added() > self.goal.slots()
    }

    fn stack_growth(&self) -> usize {
        self.goal.stack_growth()
    }

    fn is_dead(&self, reference: Address) -> bool {
        let unswept = match self.step {
            Step::Clearing { .. } | Step::Purging { .. } => Address::NULL,
            Step::Sweeping { from, .. } => from,
            _ => return false,
        };
        let (old, start) = (&self.base.old, reference - WORD);
        old.span().holds(start) && start >= unswept && !old.marks.get(start)
    }

    fn slice(&mut self, is_waiting: bool) -> Option<Slice> {
        // A slice and the stop after it would be one long stall.
        let is_stop_next = self.base.young.nursery.free().bytes() < MAX_INLINE_BYTES && self.born_old == 0;
        let is_forced = is_waiting || self.stress_units.is_some();
        if !is_forced && (is_stop_next || self.unpaid < MAX_INLINE_BYTES) {
            return None;
        }
        let slice = self.work(is_forced);
        self.unpaid = if slice.is_some() { self.unpaid.saturating_sub(BYTES_PER_SLICE) } else { 0 };
        slice
    }

    fn request(&mut self) -> u64 {
        self.requested = self.started + 1;
        self.requested
    }

    fn has_completed(&self, cycles: u64) -> bool {
        self.completed >= cycles
    }
}
