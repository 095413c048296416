//! What a heap reports about its work.

use std::fmt;
use std::time::{Duration, Instant};

/// Totals since the heap was created.
#[derive(Clone, Debug, Default)]
pub struct Stats {
    pub collections: u64,
    pub minor_collections: u64,
    pub full_collections: u64,
    /// The cycles that marked the heap while the program ran. The stop that ends one counts as a full collection.
    pub concurrent_cycles: u64,
    /// The full collections that a concurrent collector made in one stop, for want of memory.
    pub fallback_collections: u64,
    /// The collections that more than one thread worked on.
    pub parallel_collections: u64,
    pub objects_moved: u64,
    /// Derived pointers whose base moved.
    pub derived_relocated: u64,
    /// Stack frames that were searched for young objects; under `semispace`, for any.
    pub frames_scanned: u64,
    /// Leaves out the buffers that attached mutators are still filling.
    pub bytes_allocated: u64,
    pub bytes_promoted: u64,
    /// The memory that objects took when a collection last ended, or a mutator last left.
    pub heap_bytes: u64,
    /// The most memory that objects and their copies took at once.
    pub peak_heap_bytes: u64,
    /// After the last full collection.
    pub live_bytes: u64,
    pub gc_time: Duration,
    pub max_pause: Duration,
    /// Counted under stress only.
    pub safepoints: u64,
    /// The safepoints at which stress collected.
    pub stress_collections: u64,
}

impl Stats {
    pub(crate) fn add(&mut self, collection: &Collection) {
        self.collections += 1;
        match collection.kind {
            Kind::Minor => self.minor_collections += 1,
            Kind::Full => {
                self.full_collections += 1;
                self.concurrent_cycles += u64::from(collection.phase.is_some());
                self.live_bytes = collection.bytes_survived;
            }
        }
        self.stress_collections += u64::from(collection.cause == Cause::Stress);
        self.objects_moved += collection.objects_moved;
        self.derived_relocated += collection.derived_relocated;
        self.bytes_promoted += collection.bytes_promoted;
        self.heap_bytes = collection.bytes_after;
        self.peak_heap_bytes = self.peak_heap_bytes.max(collection.bytes_at_peak);
        self.gc_time += collection.pause;
        self.max_pause = self.max_pause.max(collection.pause);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Of the young objects only.
    Minor,
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The space for new objects was full.
    Allocation,
    /// There was no room for a large object or a pinned array.
    LargeObject,
    /// A concurrent collector stops before there are more new frames or remembered slots than one stop can take.
    Roots,
    /// The program asked.
    Requested,
    Stress,
}

/// How far a concurrent cycle has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Marking,
    /// Of weak references.
    Clearing,
    Sweeping,
    Evacuating,
    Ended,
}

/// One collection. It displays as one line of a log.
#[derive(Clone, Debug)]
pub struct Collection {
    /// The first is number 1.
    pub number: u64,
    pub kind: Kind,
    pub cause: Cause,
    /// Where it leaves the cycle that it is part of, if any.
    pub phase: Option<Phase>,
    pub bytes_before: u64,
    /// The objects and their copies together.
    pub bytes_at_peak: u64,
    pub bytes_after: u64,
    /// What was found alive: among the young objects in a minor collection, among all in a full one.
    pub bytes_survived: u64,
    pub bytes_promoted: u64,
    pub objects_moved: u64,
    pub derived_relocated: u64,
    /// How much may be allocated until the next collection.
    pub nursery_bytes: u64,
    pub started: Instant,
    pub pause: Duration,
}

impl fmt::Display for Collection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Minor => "minor",
            Kind::Full => "full",
        };
        let cause = match self.cause {
            Cause::Allocation => "allocation",
            Cause::LargeObject => "large object",
            Cause::Roots => "roots",
            Cause::Requested => "requested",
            Cause::Stress => "stress",
        };
        let phase = match self.phase {
            None => "",
            Some(Phase::Marking) => ", marking",
            Some(Phase::Clearing) => ", clearing",
            Some(Phase::Sweeping) => ", sweeping",
            Some(Phase::Evacuating) => ", evacuating",
            Some(Phase::Ended) => ", end of cycle",
        };
        let [before, after, survived, promoted, nursery] =
            [self.bytes_before, self.bytes_after, self.bytes_survived, self.bytes_promoted, self.nursery_bytes]
                .map(|bytes| Size(bytes as usize));
        write!(f, "gc {} {kind} ({cause}{phase}): {before} -> {after}, survived {survived}, ", self.number)?;
        write!(f, "promoted {promoted}, nursery {nursery}, pause {:.3} ms", self.pause.as_secs_f64() * 1e3)
    }
}

/// A number of bytes, for people to read.
pub(crate) struct Size(pub usize);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
        match units.into_iter().find(|(shift, _)| self.0 >> shift > 0) {
            Some((shift, unit)) => write!(f, "{:.1} {unit}", self.0 as f64 / f64::from(1 << shift)),
            None => write!(f, "{} B", self.0),
        }
    }
}
