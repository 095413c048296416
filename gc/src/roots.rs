//! How the embedder reports roots, and what each phase of a collection does with them.

use std::sync::Arc;

use crate::generational::Forwarding;
use crate::memory::Span;
use crate::sampler::Sample;
use crate::semispace::Cheney;
use crate::stats::Collection;
use crate::thread::Thread;
use sidle_abi::ThreadContext;

/// What the collector needs from its embedder.
///
/// All but `collected` run while the world is stopped, and must not call the [`Heap`](crate::Heap) or a mutator. One
/// pass over the roots calls `global_roots` once and `thread_roots` once for each thread, and must report no slot
/// twice. A collection may make several passes.
pub trait Host: Send + Sync {
    /// Reports the roots that belong to no thread, the slots of static objects among them.
    fn global_roots(&self, visitor: &mut RootVisitor<'_>);

    /// Reports a stopped thread's frames.
    fn thread_roots(&self, thread: &ThreadContext, visitor: &mut RootVisitor<'_>);

    /// Names a root that the verifier rejected.
    fn describe_root(&self, slot: *const usize) -> Option<String>;

    /// Called after each collection, in order, by the thread that ran it.
    fn collected(&self, event: &Collection);

    /// Whether to sample allocations. Each thread asks once, as it attaches.
    fn wants_samples(&self) -> bool {
        false
    }

    /// Called by the thread that is allocating, before the object has a header.
    fn sampled(&self, _thread: &ThreadContext, _sample: Sample) {}
}

/// What to do with each root that points into the watched span.
pub(crate) enum Task<'a> {
    Scavenge(&'a mut dyn FnMut(usize)),
    Mark(&'a mut Vec<usize>),
    Forward(&'a Forwarding<'a>),
    Copy(&'a mut Cheney),
    Verify(&'a mut dyn FnMut(usize)),
}

/// What one pass over the roots met.
#[derive(Default)]
pub(crate) struct Visited {
    pub frames: usize,
    pub derived_relocated: u64,
}

/// Takes the roots that a [`Host`] reports, and updates them if their objects move.
pub struct RootVisitor<'a> {
    task: Task<'a>,
    watched: Span,
    young: Span,
    visited: Visited,
    is_settled: bool,
    #[cfg(feature = "planted-faults")]
    planted: crate::planted::Planted,
}

impl RootVisitor<'_> {
    /// Whether only young objects matter. The host may then skip a frame that has not run since `frame` returned false
    /// for it, provided that nothing else can have written to it.
    #[inline]
    pub fn young_only(&self) -> bool {
        matches!(self.task, Task::Scavenge(..))
    }

    /// Whether the next minor collection has to see a root that holds `value`.
    #[inline]
    pub fn is_young(&self, value: usize) -> bool {
        self.young.holds(value)
    }

    /// Says that none of this thread's roots is young now, and that no other thread can write to them. Minor
    /// collections then skip the thread until it runs again.
    pub fn settle(&mut self) {
        self.is_settled = true;
    }

    /// Visits a slot that holds a reference or an immediate.
    ///
    /// # Safety
    /// `slot` is outside the heap, and valid for reads and writes.
    #[inline]
    pub unsafe fn base(&mut self, slot: *mut usize) {
        // SAFETY: the caller's promise, and the world is stopped while a visitor exists.
        unsafe {
            if !slot.is_aligned() {
                return self.packed_base(slot);
            }
            if !self.watched.holds(*slot) {
                return;
            }
            #[cfg(feature = "planted-faults")]
            if self.planted.skips_root(self.visited.frames) {
                return;
            }
            match &mut self.task {
                Task::Scavenge(visit) | Task::Verify(visit) => visit(slot as usize),
                Task::Mark(pending) => pending.push(*slot),
                Task::Forward(forwarding) => *slot = forwarding.destination(*slot),
                Task::Copy(cheney) => *slot = cheney.copy(*slot),
            }
        }
    }

    /// A field of a packed struct is visited through a copy, since the collectors read whole, aligned words.
    ///
    /// # Safety
    /// As for `base`.
    #[cold]
    unsafe fn packed_base(&mut self, slot: *mut usize) {
        // SAFETY: the caller's promise. No task keeps the address of a root.
        unsafe {
            let mut copy = slot.read_unaligned();
            self.base(&raw mut copy);
            slot.write_unaligned(copy);
        }
    }

    /// Visits a frame. Each of `derived` pairs the slot of a derived pointer with that of its base, which is also
    /// among `bases`. Returns whether any base is young afterwards.
    ///
    /// # Safety
    /// As for `base`, for every slot. The slots of all bases and derived pointers are distinct.
    #[inline]
    pub unsafe fn frame(
        &mut self,
        bases: impl Iterator<Item = *mut usize>,
        derived: impl Iterator<Item = (*mut usize, *mut usize)> + Clone,
    ) -> bool {
        self.visited.frames += 1;
        let mut any_young = false;
        // SAFETY: the caller's promise.
        unsafe {
            #[cfg(feature = "planted-faults")]
            let bases = {
                let mut bases = bases;
                if self.planted.moves_bases_first() {
                    bases.by_ref().for_each(|slot| self.base(slot));
                }
                bases
            };
            // While the bases move, each derived slot holds its offset.
            for (slot, base) in derived.clone() {
                self.visited.derived_relocated += u64::from(self.moves(*base));
                *slot = (*slot).wrapping_sub(*base);
            }
            for slot in bases {
                self.base(slot);
                any_young |= self.young.holds(slot.read_unaligned());
            }
            for (slot, base) in derived {
                *slot = (*slot).wrapping_add(*base);
            }
        }
        any_young
    }

    fn moves(&self, reference: usize) -> bool {
        self.watched.holds(reference)
            && match &self.task {
                Task::Scavenge(..) | Task::Copy(_) => true,
                Task::Forward(forwarding) => forwarding.destination(reference) != reference,
                Task::Mark(_) | Task::Verify(_) => false,
            }
    }
}

/// All roots of a stopped world.
pub(crate) struct Roots<'a> {
    pub host: &'a dyn Host,
    pub threads: &'a [Arc<Thread>],
    pub recent: &'a [Arc<Thread>],
    pub young: Span,
    #[cfg(feature = "planted-faults")]
    pub planted: Option<crate::PlantedFault>,
}

impl Roots<'_> {
    pub fn visit(&self, watched: Span, task: Task<'_>) -> Visited {
        let mut visitor = RootVisitor {
            #[cfg(feature = "planted-faults")]
            planted: crate::planted::Planted::new(self.planted, &task),
            task,
            watched,
            young: self.young,
            visited: Visited::default(),
            is_settled: false,
        };
        self.host.global_roots(&mut visitor);
        for thread in if visitor.young_only() { self.recent } else { self.threads } {
            visitor.is_settled = false;
            self.host.thread_roots(&thread.context, &mut visitor);
            // SAFETY: the slot is outside the heap, and its thread is stopped.
            unsafe { visitor.base(thread.unfinished.as_ptr()) };
            if visitor.young_only() && visitor.is_settled && !visitor.is_young(thread.unfinished.get()) {
                thread.is_recent.set(false);
            }
        }
        visitor.visited
    }
}
