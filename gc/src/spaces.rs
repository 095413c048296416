//! What a heap asks of its collector.

use std::cell::Cell;
use std::io;

use crate::memory::{Bump, Span};
use crate::roots::Roots;
use crate::stats::{Cause, Kind};
use crate::weak::WeakReferences;

/// A collection to run.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub kind: Kind,
    pub cause: Cause,
    /// The size of the allocation that is waiting for it, if any.
    pub bytes: usize,
    /// How many threads it holds up.
    pub active_threads: usize,
}

/// Memory for an object.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub start: usize,
    /// Beyond this many bytes, it holds only zeroes.
    pub unzeroed: usize,
}

/// What a collection did.
pub(crate) struct Outcome {
    /// A minor collection may turn into a full one, except under stress.
    pub kind: Kind,
    pub survived: usize,
    pub promoted: usize,
    /// Bytes that existed twice for a while.
    pub copied: usize,
    pub objects_moved: u64,
    pub derived_relocated: u64,
    pub frames_scanned: usize,
    /// The most threads that worked on one phase.
    pub workers: usize,
}

impl Outcome {
    pub fn new(kind: Kind) -> Outcome {
        Outcome {
            kind,
            survived: 0,
            promoted: 0,
            copied: 0,
            objects_moved: 0,
            derived_relocated: 0,
            frames_scanned: 0,
            workers: 1,
        }
    }
}

/// A collector's spaces. The defaults suit one with a single generation.
pub(crate) trait Spaces: Send {
    /// All addresses that the collector reserved for objects.
    fn reservation(&self) -> Span;

    /// The space that allocation buffers are cut from.
    fn nursery(&mut self) -> &mut Bump;

    /// A buffer of `wanted` bytes, or at least `needed`. `None` calls for a collection.
    fn take_buffer(&mut self, needed: usize, wanted: usize) -> Option<Span> {
        self.nursery().take(needed, wanted)
    }

    /// Whether an object of this size belongs in no buffer.
    fn is_large(&self, _bytes: usize) -> bool {
        false
    }

    /// Room for a large object, or else the cause of the collection that it calls for.
    fn allocate_large(&mut self, _bytes: usize) -> Result<Room, Cause> {
        Err(Cause::LargeObject)
    }

    /// The kind of collection that is due.
    fn next_kind(&self, _cause: Cause) -> Kind {
        Kind::Full
    }

    /// If too little is free after a full collection, it leaves no room at all, so that allocation fails.
    ///
    /// # Safety
    /// The world is stopped, every buffer is retired, and the roots and the objects they reach are sound.
    unsafe fn collect(&mut self, roots: &Roots<'_>, weak: &mut WeakReferences, request: Request)
    -> io::Result<Outcome>;

    fn used_bytes(&self) -> usize;

    /// The spans that a collection of this kind would collect. Each is filled with objects and fillers.
    fn occupied(&self, kind: Kind) -> Vec<Span>;

    /// Whether `address` is in any occupied span.
    fn occupies(&self, address: usize) -> bool;

    /// The addresses of young objects, if the write barrier is needed.
    fn young(&self) -> Option<Span> {
        None
    }

    /// Takes the slots that the write barrier recorded.
    fn remember(&mut self, _slots: &[Cell<usize>]) {}

    /// Takes a run of traced slots of an old object, any of which may refer to a young one.
    fn remember_span(&mut self, _slots: Span) {}

    /// The remembered slots, in ascending order.
    fn remembered(&self) -> Vec<usize> {
        Vec::new()
    }
}

/// A heap with less than this share of its limit free after a full collection is out of memory: it would otherwise
/// spend its time collecting.
pub(crate) fn least_free(limit: usize) -> usize {
    limit / 16
}
