//! Marking the old objects that are reachable.
//!
//! Every word of a small object is marked, so counting bits gives a region's live bytes and an object's place among
//! them. A large object has only its header marked.

use crate::abi::WORD;
use crate::memory::{Bitmap, PREFETCH_AHEAD, Span, load, prefetch};
use crate::object;

/// A longer array is scanned this many bytes at a time, which keeps the stack short.
const SLICE_BYTES: usize = 512 * WORD;

/// Marks all that the references in `pending` reach. Objects from `large_start` on are large.
///
/// # Safety
/// The world is stopped, no object is young, and the references and all objects are sound.
pub(super) unsafe fn mark(pending: Vec<usize>, marks: &mut Bitmap, large_start: usize) {
    let mut work = Work { old: marks.covered(), pending, arrays: Vec::new() };
    // SAFETY: the caller's promise.
    unsafe {
        let mut next = work.next();
        while let Some(reference) = next {
            let start = reference - WORD;
            next = None;
            if !marks.get(start) {
                prefetch(reference + PREFETCH_AHEAD);
                let (bytes, references) = object::measure(object::header(reference));
                marks.set_span(Span::at(start, if start < large_start { bytes } else { WORD }));
                next = work.scan(Span::at(reference, references * WORD));
            }
            if next.is_none() {
                next = work.next();
            }
        }
    }
}

/// What is still to be visited. The order is depth first, the one in which objects were promoted.
struct Work {
    old: Span,
    pending: Vec<usize>,
    /// The slots of long arrays.
    arrays: Vec<Span>,
}

impl Work {
    /// Queues what `slots` refer to, except that the first child is returned instead.
    ///
    /// # Safety
    /// The slots are those of a sound object.
    #[inline(always)]
    unsafe fn scan(&mut self, mut slots: Span) -> Option<usize> {
        if slots.bytes() > SLICE_BYTES {
            self.arrays.push(Span { start: slots.start + SLICE_BYTES, end: slots.end });
            slots.end = slots.start + SLICE_BYTES;
        }
        let mut first = None;
        while slots.end > slots.start {
            slots.end -= WORD;
            // SAFETY: the caller's promise.
            let child = unsafe { load(slots.end) };
            if self.old.contains(child)
                && let Some(later) = first.replace(child)
            {
                prefetch(later - WORD);
                self.pending.push(later);
            }
        }
        first
    }

    /// # Safety
    /// As for `mark`.
    #[inline(always)]
    unsafe fn next(&mut self) -> Option<usize> {
        let mut next = self.pending.pop();
        while next.is_none() {
            let slots = self.arrays.pop()?;
            // SAFETY: the caller's promise.
            next = unsafe { self.scan(slots) };
        }
        next
    }
}
