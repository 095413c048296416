//! What an embedder may choose about a heap.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::memory::Budget;
use crate::plan::{Collector, Setup};

/// Collect at safepoint number `from`, and at every `every`th one after it. The first safepoint is number 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stress {
    pub every: u64,
    pub from: u64,
}

impl Stress {
    pub(crate) fn collects_at(self, safepoint: u64) -> bool {
        safepoint.checked_sub(self.from).is_some_and(|since| since.is_multiple_of(self.every))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub collector: Collector,
    /// The most bytes for objects, nursery and copy reserve included. By default three quarters of the memory that the
    /// machine and the process's control group allow.
    pub heap_limit: Option<usize>,
    /// A fixed size for the nursery, which otherwise adapts. It is kept within [`Config::nursery_sizes`].
    pub nursery: Option<usize>,
    pub stress: Option<Stress>,
    /// Check roots, heap and remembered set before and after every collection.
    pub verify: bool,
    /// The most threads that work on one collection. By default, as many as the process has cores, and one under
    /// stress. With more under stress, they share every phase that can be shared, however small.
    pub threads: Option<usize>,
    /// How long a concurrent collector lets a stop or a slice be, within [`Config::PAUSE_GOALS`]. By default a millisecond.
    pub pause_goal: Option<Duration>,
}

impl Config {
    /// Stopping a thread takes a good part of the least.
    pub const PAUSE_GOALS: RangeInclusive<Duration> = Duration::from_micros(100)..=Duration::from_secs(60);

    /// The heap limit that would be in force. The process's limits on address space and data may lower it.
    pub fn limit(&self) -> usize {
        Budget::new(self.heap_limit).limit
    }

    /// The sizes that a fixed nursery can have.
    pub fn nursery_sizes(&self) -> RangeInclusive<usize> {
        (self.collector.nursery_sizes)(self.limit())
    }

    pub(crate) fn setup(&self) -> Setup {
        let Budget { limit, address_space } = Budget::new(self.heap_limit);
        let (least, most) = Self::PAUSE_GOALS.into_inner();
        let pause_goal = self.pause_goal.unwrap_or(Duration::from_millis(1)).clamp(least, most);
        let Config { nursery, stress, threads, .. } = *self;
        Setup { limit, address_space, nursery, stress: stress.is_some(), threads, pause_goal }
    }
}
