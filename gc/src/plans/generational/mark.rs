//! Marking the old objects that are reachable, and promoting the young ones that they refer to.
//!
//! Every word of a small object is marked, so counting bits gives a region's live bytes and an object's place among
//! them. A large object has only its header marked.
//!
//! The order is depth first, the one in which objects were promoted. But an object that lies far from the last one is
//! a likely cache miss: it is prefetched and waits in a short queue, so that many misses overlap (Cher, Hosking and
//! Vijaykumar, "Software Prefetching for Mark-Sweep Garbage Collection", 2004).
//!
//! Two threads that meet at an object may both scan it, which does no harm, so no mark has to be claimed.

use sidle_abi::{Shape, WORD};

use crate::address::{Address, KIB, Span};
use crate::error::corrupt;
use crate::layouts::Layouts;
use crate::memory::{Bitmap, Bits};
use crate::object::{ObjectReference, Objects, PREFETCH_AHEAD, Slot, Slots, StoppedWorld, prefetch};
use crate::roots::{Roots, Scope};
use crate::sharing::{Workers, share, split_off_bottom};
use crate::traced::{ScatteredSlots, Traced};

/// A longer array is scanned this many slots at a time, which keeps the stack short.
const SLICE_SLOTS: usize = 512;

const NEAR_BYTES: usize = KIB;
const QUEUE_LENGTH: usize = 16;
const OBJECTS_BETWEEN_OFFERS: usize = 1024;

/// Marks what the roots reach, which are all old. Each of the `young` objects that it meets is first given to `promote`.
/// Returns how many frames there were.
#[inline(never)]
pub(super) fn serial<'w>(
    world: &'w StoppedWorld,
    roots: &dyn Roots,
    marks: &mut Bitmap,
    large: Span,
    young: Objects<'w>,
    promote: impl FnMut(ObjectReference<'w>) -> ObjectReference<'w>,
) -> usize {
    let old = world.objects(marks.covered());
    let (work, frames) = Work::of(roots, old);
    Marker { layouts: world.layouts(), large, edges: Promoting { old, young, promote }, work }.run(marks, |_| ());
    frames
}

/// Marks what the roots reach, when no object is young. Returns how many frames there were, and how many threads took part.
pub(super) fn parallel(
    world: &StoppedWorld,
    roots: &dyn Roots,
    marks: &mut Bitmap,
    large: Span,
    workers: Workers,
) -> (usize, usize) {
    let (old, marks, grain) = (world.objects(marks.covered()), marks.share(), workers.grain(OBJECTS_BETWEEN_OFFERS));
    let (work, frames) = Work::of(roots, old);
    let parts = share(workers, [work], |tasks| {
        let (mut marks, mut until_offer) = (marks.clone(), grain);
        while let Some(work) = tasks.next() {
            Marker { layouts: world.layouts(), large, edges: old, work }.run(&mut marks, |work| {
                until_offer -= 1;
                if until_offer == 0 {
                    until_offer = grain;
                    tasks.offer(|| work.split());
                }
            });
        }
    });
    (frames, parts.len())
}

/// What is still to be visited.
#[derive(Default)]
pub(super) struct Work<'w> {
    pub objects: Vec<ObjectReference<'w>>,
    /// The slots of long arrays.
    arrays: Vec<Slots<'w>>,
    /// Those of large objects that are laid out.
    scattered: Vec<ScatteredSlots<'w>>,
}

impl<'w> Work<'w> {
    fn of(roots: &dyn Roots, old: Objects<'w>) -> (Self, usize) {
        let mut work = Work::default();
        let frames = roots.scan(Scope::All, old.span(), &mut |group| {
            group.bases.iter().filter_map(|&slot| old.referent(slot)).for_each(|object| work.objects.push(object));
        });
        (work, frames)
    }

    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.arrays.is_empty() && self.scattered.is_empty()
    }

    /// Gives up half of the oldest array, or else of the objects.
    #[cold]
    pub fn split(&mut self) -> Option<Self> {
        if let Some(half) = self.scattered.iter_mut().find_map(|slots| slots.split_off(slots.words().div_ceil(2))) {
            return Some(Work { scattered: vec![half], ..Work::default() });
        }
        match self.arrays.iter_mut().find(|slots| slots.span().bytes() >= 2 * WORD) {
            Some(slots) => {
                Some(Work { arrays: vec![slots.split_off(slots.span().bytes() / WORD / 2)?], ..Work::default() })
            }
            None => Some(Work { objects: split_off_bottom(&mut self.objects)?, ..Work::default() }),
        }
    }
}

/// How a marker gets from a slot to an old object, and when it stops.
pub(super) trait Edges<'w> {
    fn follow(&mut self, slot: Slot<'w>) -> Option<ObjectReference<'w>>;

    /// Asked before each step.
    #[inline(always)]
    fn may_go_on(&mut self) -> bool {
        true
    }
}

impl<'w> Edges<'w> for Objects<'w> {
    #[inline(always)]
    fn follow(&mut self, slot: Slot<'w>) -> Option<ObjectReference<'w>> {
        self.referent(slot)
    }
}

struct Promoting<'w, F> {
    old: Objects<'w>,
    young: Objects<'w>,
    promote: F,
}

impl<'w, F: FnMut(ObjectReference<'w>) -> ObjectReference<'w>> Edges<'w> for Promoting<'w, F> {
    #[inline(always)]
    fn follow(&mut self, slot: Slot<'w>) -> Option<ObjectReference<'w>> {
        if let Some(old) = self.old.referent(slot) {
            return Some(old);
        }
        let promoted = (self.promote)(self.young.referent(slot)?);
        slot.store(promoted);
        Some(promoted)
    }
}

pub(super) struct Marker<'w, E> {
    pub layouts: &'w Layouts,
    /// The last part of the old generation.
    pub large: Span,
    pub edges: E,
    pub work: Work<'w>,
}

impl<'w, E: Edges<'w>> Marker<'w, E> {
    /// Marks all that its work leads to, and calls `after_object` for each. If it must stop, the rest is in its work.
    #[inline(always)]
    pub fn run(&mut self, marks: &mut impl Bits, mut after_object: impl FnMut(&mut Work<'w>)) {
        let Some(first) = self.next() else { return };
        let (mut queue, mut child, mut last) = (Queue::new(first), Some(first), Address::NULL);
        loop {
            let object = match child.take().or_else(|| self.next()) {
                Some(next) if next.address() + NEAR_BYTES - last < 2 * NEAR_BYTES => next,
                Some(far) => match queue.delay(far, marks) {
                    Some(oldest) => oldest,
                    None => continue,
                },
                None => match queue.take() {
                    Some(oldest) => oldest,
                    None => return,
                },
            };
            let start = object.start();
            if !marks.get(start) {
                last = object.address();
                prefetch(last + PREFETCH_AHEAD);
                let (bytes, slots) = object.measure(self.layouts);
                // A record is too short to reach unmapped memory.
                if object.header().shape() != Shape::Record && start + bytes > self.large.end {
                    corrupt();
                }
                marks.set_span(Span::at(start, if start < self.large.start { bytes } else { WORD }));
                child = match slots {
                    Traced::Run(slots) => self.scan_run(slots),
                    Traced::Mapped(slots) => self.scan(slots.rev()),
                    Traced::Scattered(slots) => self.scan_scattered(slots),
                };
                after_object(&mut self.work);
            }
        }
    }

    #[inline(always)]
    fn scan_run(&mut self, mut slots: Slots<'w>) -> Option<ObjectReference<'w>> {
        if let Some(rest) = slots.split_off(SLICE_SLOTS) {
            self.work.arrays.push(rest);
        }
        self.scan(slots.rev())
    }

    #[inline(never)]
    fn scan_scattered(&mut self, mut slots: ScatteredSlots<'w>) -> Option<ObjectReference<'w>> {
        self.work.scattered.extend(slots.split_off(SLICE_SLOTS));
        self.scan(slots.iter())
    }

    /// Pushes what `slots` refer to, except that the last of those is returned instead.
    #[inline(always)]
    fn scan(&mut self, slots: impl Iterator<Item = Slot<'w>>) -> Option<ObjectReference<'w>> {
        let mut first = None;
        for slot in slots {
            let Some(child) = self.edges.follow(slot) else { continue };
            if let Some(later) = first.replace(child) {
                self.work.objects.push(later);
            }
        }
        if !self.edges.may_go_on() {
            self.work.objects.extend(first.take());
        }
        first
    }

    #[inline(always)]
    fn next(&mut self) -> Option<ObjectReference<'w>> {
        while self.edges.may_go_on() {
            let next = match self.work.objects.pop() {
                None if let Some(slots) = self.work.arrays.pop() => self.scan_run(slots),
                None => self.work.scattered.pop().map(|slots| self.scan_scattered(slots))?,
                object => object,
            };
            if next.is_some() {
                return next;
            }
        }
        None
    }
}

/// Objects that are on their way into the cache.
struct Queue<'w> {
    objects: [ObjectReference<'w>; QUEUE_LENGTH],
    added: usize,
    taken: usize,
}

impl<'w> Queue<'w> {
    /// An empty queue. `padding` is never taken from it.
    fn new(padding: ObjectReference<'w>) -> Self {
        Queue { objects: [padding; QUEUE_LENGTH], added: 0, taken: 0 }
    }

    /// Adds an object. If the queue is then full, returns the oldest.
    #[inline(always)]
    fn delay(&mut self, object: ObjectReference<'w>, marks: &impl Bits) -> Option<ObjectReference<'w>> {
        prefetch(object.start());
        prefetch(object.address() + 2 * WORD);
        marks.prefetch(object.address());
        self.objects[self.added % QUEUE_LENGTH] = object;
        self.added += 1;
        if self.added - self.taken == QUEUE_LENGTH { self.take() } else { None }
    }

    #[inline(always)]
    fn take(&mut self) -> Option<ObjectReference<'w>> {
        (self.taken < self.added).then(|| {
            self.taken += 1;
            self.objects[(self.taken - 1) % QUEUE_LENGTH]
        })
    }
}
