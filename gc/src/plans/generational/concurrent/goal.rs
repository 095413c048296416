//! How much of each kind of work fits the pause goal.
//!
//! What can be broken off is timed. The rest is sized by costs that are about those of a cache miss or a copy, with room to
//! spare. Stress reads no clock, so that it repeats, and takes small steps, so that the program runs between them.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use crate::address::KIB;
use crate::plan::Setup;

/// A unit of work is about that of marking through one slot. The clock is read after this many.
pub(super) const QUANTUM: usize = 2048;

#[derive(Clone, Copy)]
pub(super) struct Goal {
    time: Duration,
    pub is_stress: bool,
}

/// What is left for a slice, or for one part of a stop.
#[derive(Clone, Copy)]
pub(super) enum Budget {
    Until(Instant),
    Units(usize),
}

impl Budget {
    /// The most units to do before asking again.
    pub fn quantum(self) -> usize {
        if let Budget::Units(units) = self { units.clamp(1, QUANTUM) } else { QUANTUM }
    }

    /// Returns whether any is left.
    pub fn spend(&mut self, units: usize) -> bool {
        match self {
            Budget::Until(deadline) => Instant::now() < *deadline,
            Budget::Units(left) => {
                *left = left.saturating_sub(units);
                *left > 0
            }
        }
    }
}

impl Goal {
    pub fn new(setup: &Setup) -> Goal {
        Goal { time: setup.pause_goal, is_stress: setup.stress }
    }

    /// How many things fit that take this many nanoseconds each.
    fn per(self, nanoseconds: usize) -> usize {
        self.time.as_nanos() as usize / nanoseconds
    }

    /// Half of the least can be copied in time whatever it holds. A larger one is a bet that the next collection finds no more
    /// alive than the last, and the most bounds what losing it costs.
    pub fn nursery_sizes(self) -> RangeInclusive<usize> {
        self.per(2).min(512 * KIB)..=(4 * self.per(1)).min(256 * KIB * KIB)
    }

    /// Whether a nursery with this much in it is worth timing, which takes two system calls.
    pub fn may_overrun(self, bytes: usize, recent_promotion: usize) -> bool {
        !self.is_stress && bytes > if recent_promotion > self.per(16) { self.per(4) } else { self.per(2) }
    }

    /// The largest nursery that would have been collected in time, if one with `bytes` in it took this long.
    pub fn fitting_nursery(self, bytes: usize, took: Duration) -> usize {
        (bytes as f64 * 0.45 * self.time.div_duration_f64(took)) as usize
    }

    /// Whether a full collection of this much is short enough.
    pub fn fits_one_stop(self, bytes: usize) -> bool {
        !self.is_stress && bytes <= self.per(4)
    }

    /// How many remembered slots one stop takes, of the young objects or of one region.
    pub fn slots(self) -> usize {
        self.per(64)
    }

    pub fn stack_growth(self) -> usize {
        self.per(4)
    }

    /// The most that a region may have alive to be evacuated.
    pub fn evacuated_bytes(self) -> usize {
        self.per(4)
    }

    /// How many frames or other groups of roots one stop reviews.
    pub fn reviewed_groups(self) -> usize {
        if self.is_stress { 3 } else { self.per(128) }
    }

    /// How many it goes through only to find the roots that refer to candidates.
    pub fn repeated_groups(self) -> usize {
        if self.is_stress { 32 } else { self.per(1024) }
    }

    /// For a stop under stress, or the slice after it, with old objects of this many bytes, of which `grown` are new.
    pub fn stress_units(old: usize, grown: usize) -> usize {
        (old / 512).clamp(16, 512) + grown / 2
    }

    pub fn slice(self, stress_units: Option<usize>) -> Budget {
        self.share(Instant::now(), 0.3, stress_units.unwrap_or(QUANTUM))
    }

    /// How long a slice waits for the helper. The kernel adds some tens of microseconds.
    pub fn wait(self) -> Duration {
        (self.time / 8).min(Duration::from_micros(125))
    }

    /// Until this share of the goal has passed, or these units under stress.
    pub fn share(self, began: Instant, share: f64, units: usize) -> Budget {
        if self.is_stress { Budget::Units(units) } else { Budget::Until(began + self.time.mul_f64(share)) }
    }
}
