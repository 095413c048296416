//! When a cycle starts, and whether it keeps pace with the program.
//!
//! The old objects may grow by a *headroom* from the end of one marking to the end of the next. The last part of that, the
//! *runway*, is for the time that marking takes.

use crate::address::MIB;
use crate::plan::least_free;

/// For each thread that runs. It is what the generational collector would spend on a nursery instead.
const LEAST_HEADROOM: usize = 64 * MIB;

/// Less than this is not worth a cycle to give back.
pub(super) const LEAST_KEPT: usize = 8 * MIB;

/// A program that promotes nothing gets a cycle once it has allocated so many times its old objects, since those may have
/// died. The first number doubles with each such cycle, up to the second.
const PATIENCE: (usize, usize) = (2, 64);

/// At the latest, a thread allocates a 64th as much as usual between slices.
const MOST_LATENESS: u32 = 6;

/// What has been allocated.
#[derive(Clone, Copy, Default)]
struct Allocated {
    all: usize,
    old: usize,
}

#[derive(Default)]
pub(super) struct Pacer {
    limit: usize,
    headroom: usize,
    runway: usize,
    patience: usize,
    /// Since marking last ended.
    allocated: Allocated,
    /// What the old objects took then, once a sweep has said so.
    kept: Option<usize>,
    /// What the last sweep found alive.
    live: usize,
    /// How much had been allocated when this marking began, and how much the old objects took.
    began: (Allocated, usize),
    /// What became old during the last marking, and since the end of the one before it.
    born_marked: usize,
    last_growth: usize,
    /// The units of work that the last marking took.
    traced: usize,
    is_helped: bool,
    lateness: u32,
    /// Whether the next cycle is to compact, and whether this one was.
    must_shrink: bool,
    is_shrinking: bool,
    /// What recent stops have promoted. It rises at once and falls slowly.
    recent_promotion: usize,
}

impl Pacer {
    pub fn new(limit: usize) -> Pacer {
        let mut pacer = Pacer { limit, patience: PATIENCE.0, ..Pacer::default() };
        pacer.restart(0, 0);
        pacer
    }

    /// After a full collection.
    pub fn restart(&mut self, live: usize, taken: usize) {
        (self.last_growth, self.born_marked) = (self.allocated.old, 0);
        (self.allocated, self.lateness, self.must_shrink) = Default::default();
        self.after_sweep(live, taken, 1);
    }

    pub fn note_allocation(&mut self, all: usize, old: usize) {
        self.allocated.all += all;
        self.allocated.old += old;
    }

    pub fn note_promotion(&mut self, bytes: usize) {
        self.recent_promotion = bytes.max(self.recent_promotion - self.recent_promotion / 8);
    }

    pub fn recent_promotion(&self) -> usize {
        self.recent_promotion
    }

    /// How much of the headroom is gone. Holes that promotion had no use for count too.
    fn growth(&self, taken: usize) -> usize {
        self.allocated.old.max(self.kept.map_or(0, |kept| taken.saturating_sub(kept)))
    }

    fn is_pressed(&self, taken: usize) -> bool {
        self.growth(taken) + self.runway > self.headroom
    }

    pub fn is_due(&self, taken: usize) -> bool {
        let may_have_died = taken > 2 * LEAST_KEPT && self.allocated.all > self.patience * taken;
        self.is_pressed(taken) || self.must_shrink || may_have_died
    }

    /// Whether an object should wait for a whole cycle: the headroom is gone, and it is so large that it takes as long to fill.
    pub fn is_too_much(&self, bytes: usize, taken: usize) -> bool {
        bytes >= self.headroom.max(self.live) / 2 && self.growth(taken) > self.headroom
    }

    /// Returns whether the cycle is to give up every sparse region.
    pub fn start_marking(&mut self, taken: usize) -> bool {
        if !self.must_shrink {
            self.patience = if self.is_pressed(taken) { PATIENCE.0 } else { (2 * self.patience).min(PATIENCE.1) };
        }
        self.began = (Allocated { old: self.growth(taken), ..self.allocated }, taken);
        self.is_shrinking = std::mem::take(&mut self.must_shrink);
        self.is_shrinking
    }

    pub fn lateness(&self) -> u32 {
        self.lateness
    }

    fn note_lateness(&mut self, is_late: bool) -> bool {
        self.lateness = if is_late { (self.lateness + 1).min(MOST_LATENESS) } else { self.lateness.saturating_sub(1) };
        is_late
    }

    /// Returns whether marking is late, with these units done.
    ///
    /// It should do as much as last time within the runway. It should do the most that there can be within another headroom,
    /// and before the heap limit is near.
    pub fn keep_marking_pace(&mut self, traced: usize, taken: usize, is_helped: bool) -> bool {
        let (before, old_bytes) = self.began;
        let grown = self.growth(taken).saturating_sub(before.old);
        let passed = grown + (self.allocated.all - before.all) / if is_helped { 64 } else { 8 };
        let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
        let usual = self.traced.max(old_bytes / 1024) as f64
            * share(passed.saturating_sub(self.runway / 4), self.runway / 4 * 3);
        let overrun = share(grown.saturating_sub(self.runway), self.headroom);
        let worst = (old_bytes / 4) as f64 * overrun.max(share(grown, self.room_beside(old_bytes) / 4 * 3));
        self.is_helped = is_helped;
        self.note_lateness((traced as f64) < usual.max(worst))
    }

    /// Returns whether the steps after marking are late, which they are once the next cycle is due.
    pub fn keep_pace(&mut self, taken: usize) -> bool {
        self.note_lateness(self.is_pressed(taken))
    }

    pub fn end_marking(&mut self, traced: usize, taken: usize) {
        self.last_growth = self.growth(taken);
        self.born_marked = self.last_growth.saturating_sub(self.began.0.old);
        (self.traced, self.allocated, self.kept, self.lateness) = (traced, Allocated::default(), None, 0);
    }

    pub fn after_sweep(&mut self, live: usize, taken: usize, threads: usize) {
        // Much of what was marked as it became old is dead already.
        let wanted = live.saturating_sub(self.born_marked).max(live / 2).max(LEAST_HEADROOM * threads.clamp(1, 8));
        let kept = taken.saturating_sub(self.allocated.old);
        (self.live, self.kept, self.headroom) = (live, Some(kept), wanted.min(self.room_beside(kept) / 4 * 3));
        // A helper marks at its own speed, and the threads that allocate at any that is asked for.
        let needed = if self.is_helped { self.born_marked + self.born_marked / 4 } else { 0 };
        self.runway = needed.clamp(self.headroom / 4, self.headroom / 4 * 3);
    }

    /// What the heap limit leaves, less a reserve for the young objects.
    fn room_beside(&self, taken: usize) -> usize {
        self.limit.saturating_sub(taken + least_free(self.limit) / 2)
    }

    pub fn live(&self) -> usize {
        self.live
    }

    /// Whether the last cycle freed too little to go on.
    pub fn is_starved(&self) -> bool {
        self.live + least_free(self.limit) > self.limit
    }

    /// How much free memory the program will soon use, going by how it has done lately.
    pub fn free_to_keep(&self, taken: usize) -> usize {
        let left = self.headroom.saturating_sub(self.growth(taken)) + self.headroom / 4;
        left.min(2 * self.last_growth.max(self.allocated.old)).max(LEAST_KEPT).min(self.room_beside(taken) / 2)
    }

    /// Has the next cycle start at once and compact, if that frees much that the program will not soon use. A cycle that was
    /// for that and failed is not repeated.
    pub fn consider_shrinking(&mut self, freed_by_compacting: usize, taken: usize) {
        let unwanted = freed_by_compacting.saturating_sub(self.free_to_keep(taken));
        self.must_shrink = !self.is_shrinking && unwanted > (taken / 4).max(LEAST_KEPT);
    }
}
