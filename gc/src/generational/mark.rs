//! Marking the old objects that are reachable, and promoting the young ones that they refer to.
//!
//! Every word of a small object is marked, so counting bits gives a region's live bytes and an object's place among
//! them. A large object has only its header marked.
//!
//! The order is depth first, the one in which objects were promoted. But an object that lies far from the last one is
//! a likely cache miss: it is prefetched and waits in a short queue, so that many misses overlap.

use crate::abi::WORD;
use crate::memory::{Bitmap, KIB, PREFETCH_AHEAD, Span, load, prefetch};
use crate::object;

/// A longer array is scanned this many bytes at a time, which keeps the stack short.
const SLICE_BYTES: usize = 512 * WORD;

const NEAR_BYTES: usize = KIB;
const QUEUE_LENGTH: usize = 16;

/// Marks all that the references in `pending` reach. Objects from `large_start` on are large. Each slot that refers
/// into `young` is first given to `promote`.
///
/// # Safety
/// The world is stopped, the references and all objects are sound, and `promote` leaves an old reference in its slot.
pub(super) unsafe fn mark(
    pending: Vec<usize>,
    marks: &mut Bitmap,
    large_start: usize,
    young: Span,
    promote: impl FnMut(usize),
) {
    let mut work = Work { old: marks.covered(), young, promote, pending, arrays: Vec::new() };
    let mut queue = Queue::default();
    let (mut child, mut last) = (None, 0);
    // SAFETY: the caller's promise.
    unsafe {
        loop {
            let reference = match child.take().or_else(|| work.next()) {
                Some(next) if next.wrapping_sub(last).wrapping_add(NEAR_BYTES) < 2 * NEAR_BYTES => next,
                Some(far) => match queue.delay(far, marks) {
                    Some(oldest) => oldest,
                    None => continue,
                },
                None => match queue.take() {
                    Some(oldest) => oldest,
                    None => return,
                },
            };
            let start = reference - WORD;
            if !marks.get(start) {
                last = reference;
                prefetch(reference + PREFETCH_AHEAD);
                let (bytes, references) = object::measure(object::header(reference));
                marks.set_span(Span::at(start, if start < large_start { bytes } else { WORD }));
                child = work.scan(Span::at(reference, references * WORD));
            }
        }
    }
}

/// What is still to be visited.
struct Work<F> {
    old: Span,
    young: Span,
    promote: F,
    pending: Vec<usize>,
    /// The slots of long arrays.
    arrays: Vec<Span>,
}

impl<F: FnMut(usize)> Work<F> {
    /// Pushes what `slots` refer to, except that the first child is returned instead.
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
            let mut child = unsafe { load(slots.end) };
            if !self.old.contains(child) {
                if !self.young.contains(child) {
                    continue;
                }
                (self.promote)(slots.end);
                // SAFETY: as above.
                child = unsafe { load(slots.end) };
            }
            if let Some(later) = first.replace(child) {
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

/// References whose objects are on their way into the cache.
#[derive(Default)]
struct Queue {
    references: [usize; QUEUE_LENGTH],
    added: usize,
    taken: usize,
}

impl Queue {
    /// Adds a reference. If the queue is then full, returns the oldest.
    #[inline(always)]
    fn delay(&mut self, reference: usize, marks: &Bitmap) -> Option<usize> {
        prefetch(reference - WORD);
        prefetch(reference + 2 * WORD);
        marks.prefetch(reference);
        self.references[self.added % QUEUE_LENGTH] = reference;
        self.added += 1;
        if self.added - self.taken == QUEUE_LENGTH { self.take() } else { None }
    }

    #[inline(always)]
    fn take(&mut self) -> Option<usize> {
        (self.taken < self.added).then(|| {
            self.taken += 1;
            self.references[(self.taken - 1) % QUEUE_LENGTH]
        })
    }
}
