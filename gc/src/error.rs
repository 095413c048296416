//! What can go wrong.

use crate::stats::Size;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The heap is intact, and usable again once some of it is unreachable.
    #[error(
        "out of memory: no room for {} beside {} of live objects within the heap limit of {}",
        Size(*requested), Size(*live), Size(*limit)
    )]
    OutOfMemory { requested: usize, live: usize, limit: usize },
    /// The heap is broken. Every later safepoint of every thread fails with the same fault.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// A collection gave up halfway. Every later safepoint of every thread fails in the same way.
    #[error("the heap is corrupt: a header was overwritten, or a reference points at no object")]
    Corrupt,
    /// See [`Heap::interrupt`](crate::Heap::interrupt).
    #[error("the thread was interrupted")]
    Interrupted,
    #[error("cannot reserve address space for the heap: {0}")]
    Reserve(#[from] std::io::Error),
}

/// Unwinds out of a collection that has met a header which would take it beyond its own memory.
#[cold]
pub(crate) fn corrupt() -> ! {
    std::panic::resume_unwind(Box::new(Error::Corrupt))
}

/// A bad word that the verifier found.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "{} collection {collection}: {place} holds {value:#x}, {problem}",
    if *after { "after" } else { "before" }
)]
pub struct Fault {
    pub collection: u64,
    /// Whether the collection had already run.
    pub after: bool,
    /// The root, field or header that holds the value.
    pub place: String,
    pub value: usize,
    pub problem: Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("a stale pointer into vacated memory")]
    Vacated,
    #[error("which points at no object")]
    NoObject,
    #[error("a young object that no write barrier recorded")]
    MissingBarrier,
    #[error("an old object that marking has missed")]
    Unmarked,
    #[error("which describes no object that fits there")]
    BrokenHeader,
}
