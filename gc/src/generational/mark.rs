//! Marking the old objects that are reachable, and promoting the young ones that they refer to.
//!
//! Every word of a small object is marked, so counting bits gives a region's live bytes and an object's place among
//! them. A large object has only its header marked.
//!
//! The order is depth first, the one in which objects were promoted. But an object that lies far from the last one is
//! a likely cache miss: it is prefetched and waits in a short queue, so that many misses overlap.
//!
//! Two threads that meet at an object may both scan it, which does no harm, so no mark has to be claimed.

use crate::error::corrupt;
use crate::memory::{Bitmap, KIB, PREFETCH_AHEAD, References, SharedBits, Span, load, prefetch};
use crate::object;
use crate::roots::{Roots, Task};
use crate::sharing::{share, split_off_bottom};
use sidle_abi::{Shape, WORD};

/// A longer array is scanned this many bytes at a time, which keeps the stack short.
const SLICE_BYTES: usize = 512 * WORD;

const NEAR_BYTES: usize = KIB;
const QUEUE_LENGTH: usize = 16;
const OBJECTS_BETWEEN_OFFERS: usize = 1024;

/// Marks what the roots reach. Each slot that refers into `young` is first given to `promote`. Returns how many
/// frames there were.
///
/// # Safety
/// The world is stopped, the roots are old, all objects are sound, and `promote` leaves an old reference in its slot.
#[inline(never)]
pub(super) unsafe fn alone(
    roots: &Roots<'_>,
    marks: &mut Bitmap,
    large: Span,
    young: Span,
    promote: impl FnMut(usize),
) -> usize {
    let old = marks.covered();
    let (work, frames) = Work::of(roots, old);
    let mut marker = Marker { old: References::to(old), large, young: References::to(young), promote, work };
    // SAFETY: the caller's promise.
    unsafe { marker.run(marks, |_| ()) };
    frames
}

/// Marks what the roots reach. Returns how many frames there were, and how many threads took part.
///
/// # Safety
/// The world is stopped, no object is young, and the roots and all objects are sound.
pub(super) unsafe fn together(roots: &Roots<'_>, marks: &Bitmap, large: Span, workers: usize) -> (usize, usize) {
    let old = marks.covered();
    let (work, frames) = Work::of(roots, old);
    let (old, young) = (References::to(old), References::to(Span::default()));
    // SAFETY: the caller's promise, and nothing else uses the marks until all workers are done.
    let parts = share(workers, [work], |tasks| unsafe {
        let mut marks = SharedBits::new(marks);
        while let Some(work) = tasks.next() {
            let (mut marker, mut marked) = (Marker { old, large, young, promote: drop, work }, 0_usize);
            marker.run(&mut marks, |work| {
                marked += 1;
                if marked.is_multiple_of(OBJECTS_BETWEEN_OFFERS) {
                    tasks.offer(|| work.split());
                }
            });
        }
    });
    (frames, parts.len())
}

trait Marks {
    fn get(&self, address: usize) -> bool;
    fn set_span(&mut self, span: Span);
    fn prefetch(&self, address: usize);
}

macro_rules! as_marks {
    ($($bits:ty),*) => {$(
        impl Marks for $bits {
            #[inline(always)]
            fn get(&self, address: usize) -> bool { Self::get(self, address) }
            #[inline(always)]
            fn set_span(&mut self, span: Span) { Self::set_span(self, span) }
            #[inline(always)]
            fn prefetch(&self, address: usize) { Self::prefetch(self, address) }
        }
    )*};
}
as_marks!(Bitmap, SharedBits<'_>);

/// What is still to be visited.
#[derive(Default)]
struct Work {
    references: Vec<usize>,
    /// The slots of long arrays.
    arrays: Vec<Span>,
}

impl Work {
    fn of(roots: &Roots<'_>, old: Span) -> (Work, usize) {
        let mut work = Work::default();
        let frames = roots.visit(old, Task::Mark(&mut work.references)).frames;
        (work, frames)
    }

    /// Gives up half of the oldest array, or else of the references.
    #[cold]
    fn split(&mut self) -> Option<Work> {
        let Some(slots) = self.arrays.iter_mut().find(|slots| slots.bytes() >= 2 * WORD) else {
            return split_off_bottom(&mut self.references).map(|references| Work { references, arrays: Vec::new() });
        };
        let middle = slots.start + slots.bytes() / 2 / WORD * WORD;
        let arrays = vec![Span { start: middle, end: std::mem::replace(&mut slots.end, middle) }];
        Some(Work { references: Vec::new(), arrays })
    }
}

struct Marker<F> {
    old: References,
    /// The last part of the old generation.
    large: Span,
    young: References,
    promote: F,
    work: Work,
}

impl<F: FnMut(usize)> Marker<F> {
    /// Marks all that its work leads to, and calls `after_object` for each.
    ///
    /// # Safety
    /// As for [`alone`].
    #[inline(always)]
    unsafe fn run(&mut self, marks: &mut impl Marks, mut after_object: impl FnMut(&mut Work)) {
        let mut queue = Queue::default();
        let (mut child, mut last) = (None, 0);
        // SAFETY: the caller's promise.
        unsafe {
            loop {
                let reference = match child.take().or_else(|| self.next()) {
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
                    let header = object::header(reference);
                    let (bytes, references) = object::measure(header);
                    // A record is too short to reach unmapped memory.
                    if header.shape() != Shape::Record && start + bytes > self.large.end {
                        corrupt();
                    }
                    marks.set_span(Span::at(start, if start < self.large.start { bytes } else { WORD }));
                    child = self.scan(Span::at(reference, references * WORD));
                    after_object(&mut self.work);
                }
            }
        }
    }

    /// Pushes what `slots` refer to, except that the first child is returned instead.
    ///
    /// # Safety
    /// The slots are those of a sound object.
    #[inline(always)]
    unsafe fn scan(&mut self, mut slots: Span) -> Option<usize> {
        if slots.bytes() > SLICE_BYTES {
            self.work.arrays.push(Span { start: slots.start + SLICE_BYTES, end: slots.end });
            slots.end = slots.start + SLICE_BYTES;
        }
        let mut first = None;
        while slots.end > slots.start {
            slots.end -= WORD;
            // SAFETY: the caller's promise.
            let mut child = unsafe { load(slots.end) };
            if !self.old.include(child) {
                if !self.young.include(child) {
                    continue;
                }
                (self.promote)(slots.end);
                // SAFETY: as above.
                child = unsafe { load(slots.end) };
            }
            if let Some(later) = first.replace(child) {
                self.work.references.push(later);
            }
        }
        first
    }

    /// # Safety
    /// As for [`alone`].
    #[inline(always)]
    unsafe fn next(&mut self) -> Option<usize> {
        let mut next = self.work.references.pop();
        while next.is_none() {
            let slots = self.work.arrays.pop()?;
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
    fn delay(&mut self, reference: usize, marks: &impl Marks) -> Option<usize> {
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
