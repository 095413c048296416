//! What a heap asks of its collector. The word and the division of labour are MMTk's (Blackburn, Cheng and McKinley,
//! "Oil and Water? High Performance Garbage Collection in Java with MMTk", 2004).

#![expect(unsafe_code)]

use std::ops::RangeInclusive;
use std::time::Duration;
use std::{fmt, io};

use sidle_abi::{BarrierSpec, MAX_INLINE_BYTES, WORD};

use crate::address::{Address, Span};
use crate::memory::Room;
use crate::object::StoppedWorld;
use crate::remembered::RememberedSet;
use crate::roots::{Review, Roots, Visited};
use crate::stats::{Cause, Kind, Phase};
use crate::weak::WeakReferences;

/// A collector: its spaces, and how it allocates in them and collects them. The heap calls it under one lock.
///
/// # Safety
/// The plan keeps the [heap invariant](crate#the-heap-invariant):
/// - Its reservation stays mapped until it is dropped, and `allocate` hands out only free words of it, enough for the
///   request. Nothing but `collect` writes to live objects there.
/// - `barrier` agrees with `barrier_spec`. Under the generational one, every buffer is young.
/// - `collect` keeps every object that the roots reach, and updates every reference to one that moves, weak ones too.
///   It moves no pinned array.
///   It takes only traced slots for slots, and no two of its threads use one word except through atomic methods.
pub unsafe trait Plan: Send + 'static {
    fn new(setup: &Setup) -> io::Result<Self>
    where
        Self: Sized;

    /// What compiled code must do when it stores a reference.
    fn barrier_spec() -> BarrierSpec
    where
        Self: Sized;

    /// The values of [`Setup::nursery`] that it can honour within this heap limit.
    fn nursery_sizes(limit: usize) -> RangeInclusive<usize>
    where
        Self: Sized;

    /// Where the barrier's records go.
    fn barrier(&mut self) -> Barrier<'_>;

    /// All addresses that objects may ever have.
    fn reservation(&self) -> Span;

    /// Whether an object of this size belongs in no thread's buffer. None of up to [`MAX_INLINE_BYTES`] is large.
    fn is_large(&self, bytes: usize) -> bool;

    /// Room for a large object, or a buffer that a small one fits in, or else the cause of the collection that is due.
    fn allocate(&mut self, allocation: Allocation) -> Result<Room, Cause>;

    /// Room for an array of bytes that never moves, or else the cause of the collection that is due. The plan need only
    /// keep to its limit, since the heap collects in step with such allocation. [`Pinned`](crate::Pinned) has all this.
    fn allocate_pinned(&mut self, bytes: usize) -> Result<Room, Cause>;

    /// Where pinned arrays lie. Their references are multiples of 16, and that of no other object there is.
    fn pinned_span(&self) -> Span;

    /// Takes back the unused end of a buffer.
    fn give_back(&mut self, unused: Span);

    /// The kind of collection that is due. [`Cause::Requested`] and [`Cause::LargeObject`] need a full one.
    fn next_kind(&self, cause: Cause) -> Kind;

    /// Every buffer has been given back. If too little is free after a full collection, the plan leaves no room at all,
    /// so that allocation fails.
    fn collect(&mut self, pause: Pause<'_>, request: Request) -> io::Result<Outcome>;

    fn used_bytes(&self) -> usize;

    /// The spans that a collection of this kind would collect. Each is filled with objects and fillers.
    fn occupied(&self, kind: Kind) -> Vec<Span>;

    /// Whether `address` is in any occupied span.
    fn occupies(&self, address: Address) -> bool;

    fn cycles(&mut self) -> Option<&mut dyn Cycles> {
        None
    }
}

/// The rest of a plan that collects its old objects in *cycles*, while the program runs. Its barrier is the generational one.
///
/// Each of its stops is a minor collection, which may take a cycle a step further. The other work is done in *slices*, by
/// threads that allocate, or by a thread of the plan's own.
///
/// A stop that ends a cycle has the outcome of a full collection. [`Plan::next_kind`] asks for a real one only if that is
/// short, or if no memory is left, in which case the heap tries a whole cycle first. So it does for every other request, and
/// for [`Cause::LargeObject`].
pub trait Cycles: Plan {
    /// `None` between cycles.
    fn phase(&self) -> Option<Phase>;

    /// Whether the barrier is to log old references too. It changes only in a stop.
    fn is_watching(&self) -> bool;

    /// Takes the slots that the barrier has logged, each with what it holds now.
    fn stored(&mut self, stores: &[(Address, Address)]);

    /// Whether so many slots are remembered that the next safepoint should stop the world.
    fn is_overdue(&self) -> bool;

    /// How far a stack may grow between stops.
    fn stack_growth(&self) -> usize;

    /// Whether marking has ended without this object, which is not freed yet.
    fn is_dead(&self, reference: Address) -> bool;

    /// Does the work that is due, if any, for no longer than the pause goal. It may return part of that instead, which is
    /// then done without the lock, and while other threads collect. The thread does nothing else if it `is_waiting` for the cycle.
    fn slice(&mut self, is_waiting: bool) -> Option<Slice>;

    /// Has a cycle start as soon as it can. Returns how many cycles will have been completed once that one has.
    fn request(&mut self) -> u64;

    /// Whether that many have been, or were overtaken by a full collection.
    fn has_completed(&self, cycles: u64) -> bool;
}

pub type Slice = Box<dyn FnOnce() + Send>;

/// An allocation does at most one slice for each so many of its bytes.
pub(crate) const BYTES_PER_SLICE: usize = 32 << 10;

/// The runtime's half of each [`BarrierSpec`].
pub enum Barrier<'a> {
    None,
    Generational(&'a mut RememberedSet),
}

/// What a plan is made for.
pub struct Setup {
    /// The most bytes for objects, nursery and copy reserve included. At most a third of `address_space`.
    pub limit: usize,
    pub address_space: usize,
    pub nursery: Option<usize>,
    /// Whether to move as much as possible, and make vacated memory unusable.
    pub stress: bool,
    pub threads: Option<usize>,
    pub pause_goal: Duration,
}

/// An object that needs room.
#[derive(Clone, Copy)]
pub struct Allocation {
    pub bytes: usize,
    pub(crate) active_threads: usize,
    pub(crate) largest_buffer: usize,
    /// Whether the thread has already waited a whole cycle for this.
    pub(crate) has_run_cycle: bool,
}

impl Allocation {
    /// The size for a buffer from a space of this capacity: `capacity / (4 × threads²)`, within limits. It is small
    /// because what the other threads have left in their buffers is lost when one finds the space full.
    pub fn buffer_bytes(self, capacity: usize) -> usize {
        let share = capacity / (4 * self.active_threads * self.active_threads) / WORD * WORD;
        share.clamp(MAX_INLINE_BYTES, self.largest_buffer)
    }
}

/// What a plan is lent for one collection.
pub struct Pause<'w> {
    pub world: &'w StoppedWorld,
    pub roots: &'w dyn Roots,
    pub review: &'w dyn Review,
    pub weak: &'w mut WeakReferences,
}

/// A collection to run.
#[derive(Clone, Copy)]
pub struct Request {
    pub kind: Kind,
    pub cause: Cause,
    /// The size of the allocation that is waiting for it, if any.
    pub bytes: usize,
    /// How many threads it holds up.
    pub active_threads: usize,
}

/// What a collection did.
pub struct Outcome {
    /// A minor collection may turn into a full one, except under stress.
    pub kind: Kind,
    pub survived: usize,
    pub promoted: usize,
    /// Bytes that existed twice for a while.
    pub copied: usize,
    pub objects_moved: u64,
    pub roots: Visited,
    /// The most threads that worked on one phase.
    pub workers: usize,
    /// How much may be allocated until the next collection.
    pub nursery: usize,
}

/// A plan by name, as it is known before any heap exists. Two are equal if their names are.
#[derive(Clone, Copy)]
pub struct Collector {
    pub name: &'static str,
    barrier_spec: fn() -> BarrierSpec,
    pub(crate) nursery_sizes: fn(usize) -> RangeInclusive<usize>,
    pub(crate) new_plan: fn(&Setup) -> io::Result<Box<dyn Plan>>,
}

impl Collector {
    pub const fn of<P: Plan>(name: &'static str) -> Collector {
        let new_plan = |setup: &Setup| Ok(Box::new(P::new(setup)?) as _);
        Collector { name, barrier_spec: P::barrier_spec, nursery_sizes: P::nursery_sizes, new_plan }
    }

    /// The write barrier that code for this collector needs.
    pub fn barrier_spec(self) -> BarrierSpec {
        (self.barrier_spec)()
    }
}

impl PartialEq for Collector {
    fn eq(&self, other: &Collector) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Collector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// A heap with less than this share of its limit free after a full collection is out of memory: it would otherwise
/// spend its time collecting.
pub(crate) fn least_free(limit: usize) -> usize {
    limit / 16
}
