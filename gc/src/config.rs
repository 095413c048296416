//! What an embedder may choose about a heap.

use std::ops::RangeInclusive;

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
}

impl Config {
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
        Setup { limit, address_space, nursery: self.nursery, stress: self.stress.is_some(), threads: self.threads }
    }
}
