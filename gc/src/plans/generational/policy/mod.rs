//! When to collect, how large a nursery to keep, and whether to age objects.
//!
//! Every decision follows from counts of bytes, slots and frames, never from a clock, so a run repeats exactly.

mod backoff;
mod pretenuring;

use std::ops::RangeInclusive;

use sidle_abi::WORD;

use super::old::Evacuation;
use super::scavenge::Tally;
use crate::address::{KIB, MIB};
use crate::plan::{Request, Setup, least_free};
use crate::sharing::Workers;
use crate::spaces::MIN_OBJECTS_PER_REGION;
use crate::stats::{Cause, Kind};
use crate::sync::Cores;
use backoff::Backoff;
use pretenuring::Pretenuring;

pub(super) const SMALLEST_NURSERY: usize = 16 * KIB;
/// An adaptive nursery starts in the cache, and stays there while little survives.
pub(super) const ADAPTIVE_NURSERY: RangeInclusive<usize> = 512 * KIB..=256 * MIB;
/// Only a heap with twice as much alive gets a larger nursery than this for each thread.
const LARGE_NURSERY: usize = 64 * MIB;
/// Where growth stops while everything survives and lasts. It goes so far because such a phase may end at any time.
const LASTING_NURSERY: usize = 32 * MIB;
/// What it shrinks to once that has outlasted the largest nursery, since size then only makes pauses longer.
const OUTLASTED_NURSERY: usize = 8 * MIB;

// A nursery's target is `min(NURSERY_PER_COST × cost, sqrt(cost × NURSERY_BALANCE × threads))`. The first term bounds the
// share of time that collections take, and the second takes over where the memory would cost more than it saves.
const NURSERY_PER_COST: usize = 64;
const NURSERY_BALANCE: usize = 512 * MIB;

// The cost of a collection is in bytes copied. These are worth as much.
const FRAME_COST: usize = 16;
const REMEMBERED_SLOT_COST: usize = 16;
const OTHER_THREAD_COST: usize = 128 * KIB;

/// A nursery holds at least this many of any large object in it.
const LARGE_OBJECTS_PER_NURSERY: usize = 4;

/// The old generation may always grow by this much between full collections.
const LEAST_HEADROOM: usize = 8 * MIB;

/// A phase that may have to go through `bytes` gets up to `bytes / BYTES_PER_WORKER` threads.
const BYTES_PER_WORKER: usize = MIB;
/// With less alive than this, one thread marks.
const PARALLEL_MARKING_FROM: usize = 8 * MIB;

/// Under stress, a full collection follows `STRESS_MINORS + live / STRESS_BYTES_PER_MINOR` minor ones.
const STRESS_MINORS: usize = 16;
const STRESS_BYTES_PER_MINOR: usize = 4 * KIB;

/// What a minor collection found.
pub(super) struct Survival<'a> {
    /// What the nursery and the survivor space held.
    pub allocated: usize,
    pub aged: usize,
    pub copied: usize,
    pub promoted: usize,
    pub threads: usize,
    pub tally: &'a Tally,
}

/// What a full collection found.
pub(super) struct Findings {
    /// The bytes of old objects, before and after.
    pub before: usize,
    pub live: usize,
    /// How much of that is in the regions that were filled since the last full collection.
    pub newly_live: usize,
    /// The live bytes that marking had to go through, and the frames.
    pub traced: usize,
    pub frames: usize,
    /// What the large objects take now.
    pub large: usize,
}

#[derive(Default)]
pub(super) struct Policy {
    limit: usize,
    region_bytes: usize,
    stress: bool,
    threads: Option<usize>,
    cores: Cores,
    /// The nursery's least and greatest size, which are equal if it is fixed.
    least_nursery: usize,
    most_nursery: usize,
    /// The nursery's size if the limit allows.
    nursery: usize,
    /// The cost of recent collections. It rises at once and falls slowly.
    recent_cost: usize,
    last_promoted: usize,
    /// The cost of the collections since the nursery last changed its size.
    cost_at_this_size: usize,
    /// Whether nearly all of the nursery survived last time.
    all_survived: bool,
    /// Where growth stops, if that has been so since a full collection found that what is promoted lasts.
    lasting_nursery: Option<usize>,
    pretenuring: Pretenuring,
    aging: Backoff,
    minors: Backoff,
    /// A full collection is due when the old generation would pass this.
    full_at: usize,
    live: usize,
    minors_since_full: usize,
    fulls: usize,
}

impl Policy {
    pub fn new(setup: &Setup, region_bytes: usize, adaptive: RangeInclusive<usize>) -> Policy {
        let Setup { limit, nursery, stress, threads, .. } = *setup;
        let bounded = |bytes: usize, share: usize| bytes.min(limit / share).max(SMALLEST_NURSERY) / WORD * WORD;
        let (least_nursery, most_nursery) = match nursery {
            Some(fixed) => (bounded(fixed, 4), bounded(fixed, 4)),
            None => (bounded(*adaptive.start(), 8), bounded(*adaptive.end(), 8)),
        };
        let mut policy = Policy {
            limit,
            region_bytes,
            stress,
            threads,
            least_nursery,
            most_nursery,
            nursery: least_nursery,
            ..Policy::default()
        };
        policy.schedule_full(0, 0);
        policy
    }

    pub fn most_nursery(&self) -> usize {
        self.most_nursery
    }

    /// Keeps an adaptive nursery from being larger than this for now. That may be down to half of its least size.
    pub fn cap_nursery(&mut self, bytes: usize) {
        if self.least_nursery < self.most_nursery {
            self.nursery = self.nursery.min(bytes.max(self.least_nursery / 2) / WORD * WORD).max(SMALLEST_NURSERY);
        }
    }

    pub fn largest_small_object(&self) -> usize {
        (self.region_bytes / MIN_OBJECTS_PER_REGION).min(self.least_nursery / 4)
    }

    /// Whether a large object had better go in a nursery of this size.
    pub fn keeps_young(&self, bytes: usize, nursery: usize) -> bool {
        self.pretenuring.prefers_young() && bytes <= nursery / LARGE_OBJECTS_PER_NURSERY
    }

    pub fn note_large(&mut self, bytes: usize, is_young: bool) {
        self.pretenuring.note_birth(bytes, is_young);
    }

    pub fn next_kind(&self, cause: Cause, committed: usize) -> Kind {
        let full = match cause {
            Cause::Requested | Cause::LargeObject => true,
            Cause::Allocation | Cause::Roots => {
                self.minors.is_paused() || committed + self.last_promoted > self.full_at
            }
            Cause::Stress => self.minors_since_full >= STRESS_MINORS + self.live / STRESS_BYTES_PER_MINOR,
        };
        if full { Kind::Full } else { Kind::Minor }
    }

    /// The threads that should share work on this many bytes. Stress is serial, so that it repeats, unless it is asked for
    /// more threads.
    pub fn workers(&self, bytes: usize) -> Workers {
        match (self.stress, self.threads, bytes / BYTES_PER_WORKER) {
            (true, Some(count @ 2..), _) => Workers { count, is_eager: true },
            (false, threads, useful @ 2..) => {
                Workers { count: threads.unwrap_or_else(|| self.cores.count()).clamp(1, useful), is_eager: false }
            }
            _ => Workers::SERIAL,
        }
    }

    /// Whether the nursery is large and likely to be filled, and a core is idle to fault it in.
    pub fn prefaults(&self, request: Request) -> bool {
        request.cause == Cause::Allocation && !self.stress && self.workers(self.nursery).count > request.active_threads
    }

    /// The threads that should mark. Before parallel marking, all `young` bytes that the remembered set reaches are
    /// copied, dead or alive. So it needs `live ≥ young / 2`.
    pub fn markers(&self, young: usize) -> Workers {
        let pays = self.live >= PARALLEL_MARKING_FROM.max(young / 2) && !self.minors.is_paused();
        if pays || self.stress { self.workers(self.live) } else { Workers::SERIAL }
    }

    /// How large the remembered set may make the old generation before a minor collection turns into a serial full one.
    /// There is no bound where a full one would be parallel, since that would promote as much.
    pub fn minor_ceiling(&self, young: usize) -> usize {
        if self.stress || self.markers(young).is_parallel() { usize::MAX } else { self.full_at }
    }

    /// Whether the next minor collection gives the nursery's survivors a second chance to die young.
    pub fn ages(&self) -> bool {
        // Stress wants objects old soon, to try the barriers, and the survivor spaces tried as well.
        if self.stress {
            self.minors_since_full % 3 == 1
        } else {
            !self.aging.is_paused() && self.lasting_nursery.is_none()
        }
    }

    pub fn evacuation(&self, committed: usize, waiting: usize) -> Evacuation {
        if self.stress {
            let away = self.fulls % 4 != 3 && 2 * committed <= self.limit;
            if away { Evacuation::EverythingAway } else { Evacuation::Everything }
        } else if committed + waiting > self.limit / 4 * 3 {
            Evacuation::Thorough
        } else {
            Evacuation::Worthwhile
        }
    }

    /// Learns from the evacuation of the young spaces, which every collection starts with.
    pub fn after_trace(&mut self, cause: Cause, survival: &Survival<'_>) {
        self.last_promoted = survival.promoted;
        let large_size =
            self.pretenuring.after_trace(if cause == Cause::Allocation { survival.tally.large_bytes } else { 0 });
        if cause == Cause::Allocation {
            self.all_survived = survival.copied - survival.tally.survived_twice >= survival.allocated / 8 * 7;
            self.lasting_nursery.take_if(|_| !self.all_survived);
            self.adapt_nursery(survival, large_size);
            self.adapt_aging(survival);
        }
    }

    fn adapt_nursery(&mut self, survival: &Survival<'_>, large_size: usize) {
        let cost = survival.copied
            + survival.tally.roots.frames * FRAME_COST
            + survival.tally.remembered_slots * REMEMBERED_SLOT_COST
            + (survival.threads - 1).min(8) * OTHER_THREAD_COST;
        self.recent_cost = cost.max(self.recent_cost - self.recent_cost / 4);
        let balance = NURSERY_BALANCE * survival.threads.min(8);
        let fitting = |cost: usize| (cost * NURSERY_PER_COST).min(cost.saturating_mul(balance).isqrt());
        self.cost_at_this_size += cost;
        // What lasts is copied whatever the nursery's size.
        let is_futile = self.lasting_nursery.is_some_and(|bytes| self.nursery >= bytes);
        let avoidable = if is_futile { cost - survival.copied } else { cost };
        // Fresh memory costs page faults, so the nursery only grows once collecting has cost about as much.
        let resized = if fitting(avoidable) > self.nursery + self.nursery / 2 && self.cost_at_this_size >= self.nursery
        {
            (self.nursery * 2).min(self.largest_nursery(survival.threads))
        } else if fitting(self.recent_cost).max(LARGE_OBJECTS_PER_NURSERY * large_size) < self.nursery / 2 {
            (self.nursery / 2 / WORD * WORD).max(self.least_nursery)
        } else {
            return;
        };
        (self.nursery, self.cost_at_this_size) = (resized, 0);
    }

    fn largest_nursery(&self, threads: usize) -> usize {
        (LARGE_NURSERY * threads).max(self.live / 2 / WORD * WORD).clamp(self.least_nursery, self.most_nursery)
    }

    fn adapt_aging(&mut self, survival: &Survival<'_>) {
        self.aging.tick();
        if survival.tally.survived_twice > (survival.aged / 2).max(survival.copied / 8) {
            self.aging.fail();
        } else if survival.aged > 0 {
            self.aging.succeed();
        }
    }

    pub fn after_minor(&mut self) {
        self.minors_since_full += 1;
        self.minors.succeed();
    }

    /// Plans for an old generation of `committed` bytes.
    pub fn after_full(&mut self, request: Request, committed: usize, findings: &Findings) {
        let Findings { before, live, newly_live, traced, frames, large } = *findings;
        let all_lasted = before - live <= before.saturating_sub(self.live) / 8;
        self.lasting_nursery = if !self.all_survived || self.stress || request.cause == Cause::Requested {
            None
        } else if newly_live >= LARGE_NURSERY * request.active_threads {
            self.nursery = self.nursery.min(OUTLASTED_NURSERY).max(self.least_nursery);
            Some(OUTLASTED_NURSERY)
        } else {
            all_lasted.then_some(LASTING_NURSERY)
        };
        self.minors.tick();
        // It began as a minor collection, and promoted more than a full one would have had to trace.
        if request.kind == Kind::Minor && self.last_promoted > live {
            self.minors.fail();
        }
        self.live = live;
        self.minors_since_full = 0;
        self.fulls += 1;
        self.last_promoted = 0;
        if request.cause == Cause::Requested {
            // The program may have dropped what the nursery grew for.
            self.nursery = self.nursery.min(live.next_power_of_two()).max(self.least_nursery);
            self.recent_cost = self.recent_cost.min(live);
        }
        let largest_nursery = self.largest_nursery(request.active_threads);
        let may_adapt = !self.stress && request.cause != Cause::Requested;
        let largest = if may_adapt { largest_nursery / (2 * LARGE_OBJECTS_PER_NURSERY) } else { 0 };
        if let Some(size) = self.pretenuring.after_full(large, traced + frames * FRAME_COST, largest) {
            let fitting = (2 * LARGE_OBJECTS_PER_NURSERY * size).next_power_of_two();
            self.nursery = self.nursery.max(fitting.min(largest_nursery));
        }
        // Memory that the heap has had lately costs nothing to fill again.
        let lately = if request.cause == Cause::Requested { 0 } else { self.full_at - self.full_at / 8 };
        let lately = lately.min(8 * committed.max(LEAST_HEADROOM));
        self.schedule_full(committed, lately.max(2 * committed + frames * FRAME_COST));
    }

    fn schedule_full(&mut self, committed: usize, at_least: usize) {
        let headroom = committed.max(LEAST_HEADROOM).max(self.nursery / 2).max(at_least.saturating_sub(committed));
        self.full_at = committed + headroom.min(self.limit.saturating_sub(committed) / 4 * 3);
    }

    /// Whether a full collection that leaves this much committed has freed enough to go on.
    pub fn is_viable(&self, committed: usize) -> bool {
        committed + least_free(self.limit) <= self.limit && self.nursery_beside(committed, 0) > 0
    }

    /// Whether the old generation may grow to `committed` without a full collection.
    pub fn allows(&self, committed: usize) -> bool {
        committed <= self.full_at
    }

    /// Whether the limit has room for that, beside young spaces that may come to hold `young` bytes.
    pub fn has_room(&self, committed: usize, young: usize) -> bool {
        young <= self.most_young(committed)
    }

    /// The nursery's size, or zero if the limit leaves too little for one.
    pub fn nursery_beside(&self, committed: usize, survivors: usize) -> usize {
        let room = self.most_young(committed).saturating_sub(survivors);
        if room < SMALLEST_NURSERY.max(self.largest_small_object()) { 0 } else { self.nursery.min(room) }
    }

    /// Every young byte may have to be copied into regions, whose ends go unused. This reserve is why evacuation never
    /// runs out of memory halfway.
    fn most_young(&self, committed: usize) -> usize {
        let free = self.limit.saturating_sub(committed + self.region_bytes);
        free / (2 * MIN_OBJECTS_PER_REGION + 2) * MIN_OBJECTS_PER_REGION / WORD * WORD
    }

    /// How much free memory the old generation should keep rather than give back, beside `young` resident bytes.
    pub fn free_to_keep(&self, committed: usize, young: usize) -> usize {
        (self.full_at + self.full_at / 2).min(self.limit.saturating_sub(young)).saturating_sub(committed)
    }

    /// Whether young spaces with this much resident memory should give back what the nursery does not need.
    pub fn trims_young(&self, cause: Cause, committed: usize, resident: usize, nursery: usize) -> bool {
        let oversized = resident > 4 * nursery + LEAST_HEADROOM;
        let unwanted = oversized && (cause == Cause::Requested || self.recent_cost < resident / 4096);
        !self.stress && (unwanted || committed + resident + nursery > self.limit)
    }
}
