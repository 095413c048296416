//! How the embedder reports its roots.

#![expect(unsafe_code)]

use std::sync::Arc;

use sidle_abi::ThreadContext;

use crate::address::{Address, Span};
use crate::layouts::Layouts;
use crate::object::{Slot, StoppedWorld};
use crate::roots::{RootGroup, Roots, Scope};
use crate::sampler::Sample;
use crate::stats::Collection;
use crate::thread::Thread;

/// What the collector needs from its embedder.
///
/// The first three methods run while the world is stopped, and must not call the [`Heap`](crate::Heap) or a mutator. One
/// pass over the roots calls `global_roots` once and `thread_roots` once for each thread. A collection may make several.
///
/// # Safety
/// Each pass reports every slot outside the heap whose reference will be used again, but for those that [`RootVisitor`]
/// says may be skipped. It reports no slot twice and none in the heap, and each base holds an immediate or the reference
/// of an object. No method changes those fields of a [`ThreadContext`] that serve allocation, polls and the barrier.
pub unsafe trait Host: Send + Sync {
    /// Reports the roots that belong to no thread, the slots of static objects among them.
    fn global_roots(&self, visitor: &mut RootVisitor<'_>);

    /// Reports a stopped thread's frames.
    fn thread_roots(&self, thread: &ThreadContext, visitor: &mut RootVisitor<'_>);

    /// Names a root that the verifier rejected.
    fn describe_root(&self, slot: Address) -> Option<String>;

    /// Called after each collection, in order, by the thread that ran it.
    fn collected(&self, event: &Collection);

    /// The layouts that objects may have. The heap asks once. A host that loads code has numbered some before there is one.
    fn layouts(&self) -> Arc<Layouts> {
        Arc::default()
    }

    /// Whether to sample allocations. Each thread asks once, as it attaches.
    fn wants_samples(&self) -> bool {
        false
    }

    /// Called by the thread that is allocating, before the object has a header.
    fn sampled(&self, _thread: &ThreadContext, _sample: Sample) {}
}

/// Takes the roots that a [`Host`] reports, and hands those that matter to the plan, a frame at a time.
pub struct RootVisitor<'a> {
    visit: &'a mut dyn FnMut(&RootGroup<'_>),
    scope: Scope,
    watched: Span,
    young: Span,
    is_global: bool,
    is_settled: bool,
    frames: usize,
    /// The current frame's roots that refer into `watched`. They mean nothing once `frame` has returned.
    bases: Vec<Slot<'a>>,
    derived: Vec<(Slot<'a>, Slot<'a>)>,
}

impl RootVisitor<'_> {
    /// Whether only young objects matter. The host may then skip a frame that has not run since `frame` returned false
    /// for it, provided that nothing else can have written to it.
    #[inline]
    pub fn young_only(&self) -> bool {
        self.scope == Scope::Young
    }

    /// Whether the next minor collection has to see a root that holds `value`.
    #[inline]
    pub fn is_young(&self, value: Address) -> bool {
        self.young.holds(value)
    }

    /// Says that none of this thread's roots is young now, and that no other thread can write to them. Minor
    /// collections then skip the thread until it runs again.
    pub fn settle(&mut self) {
        self.is_settled = true;
    }

    /// Visits a root that is in no frame.
    #[inline]
    pub fn base(&mut self, slot: Slot<'_>) {
        if self.watched.holds(slot.load()) {
            (self.visit)(&RootGroup { is_global: self.is_global, bases: &[slot], derived: &[] });
        }
    }

    /// Like [`Self::base`], for a root that the host can borrow.
    #[inline]
    pub fn variable(&mut self, root: &mut Address) {
        // SAFETY: the word is borrowed exclusively until `base` returns, and the plan cannot keep a root's slot.
        self.base(unsafe { Slot::new(Address(std::ptr::from_mut(root) as usize)) });
    }

    /// Visits a frame. Each of `derived` pairs the slot of a derived pointer with that of its base, which is also
    /// among `bases`. Returns whether any base is young afterwards.
    #[inline]
    pub fn frame<'s>(
        &mut self,
        bases: impl Iterator<Item = Slot<'s>>,
        derived: impl Iterator<Item = (Slot<'s>, Slot<'s>)>,
    ) -> bool {
        // SAFETY: `'s` outlasts this call, and the next call clears both buffers before it reads them.
        let buffered = |slot: Slot<'s>| unsafe { Slot::new(slot.address()) };
        let (watched, young, mut any_young) = (self.watched, self.young, false);
        self.frames += 1;
        self.bases.clear();
        for slot in bases {
            match slot.load() {
                value if watched.holds(value) => self.bases.push(buffered(slot)),
                value => any_young |= young.holds(value),
            }
        }
        if self.bases.is_empty() {
            return any_young;
        }
        self.derived.clear();
        for (slot, base) in derived.filter(|(_, base)| watched.holds(base.load())) {
            self.derived.push((buffered(slot), buffered(base)));
        }
        (self.visit)(&RootGroup { is_global: self.is_global, bases: &self.bases, derived: &self.derived });
        any_young || self.bases.iter().any(|slot| young.holds(slot.load()))
    }
}

/// The roots that a host reports for these threads.
pub(crate) struct HostRoots<'w> {
    pub world: &'w StoppedWorld,
    pub host: &'w dyn Host,
    pub threads: &'w [Arc<Thread>],
    pub recent: &'w [Arc<Thread>],
    pub young: Span,
}

impl Roots for HostRoots<'_> {
    fn scan(&self, scope: Scope, watched: Span, visit: &mut dyn FnMut(&RootGroup<'_>)) -> usize {
        let mut visitor = RootVisitor {
            visit,
            scope,
            watched,
            young: self.young,
            is_global: true,
            is_settled: false,
            frames: 0,
            bases: Vec::new(),
            derived: Vec::new(),
        };
        self.host.global_roots(&mut visitor);
        visitor.is_global = false;
        for thread in if scope == Scope::Young { self.recent } else { self.threads } {
            visitor.is_settled = false;
            self.host.thread_roots(&thread.context, &mut visitor);
            let mut unfinished = thread.unfinished.get();
            visitor.variable(&mut unfinished);
            thread.unfinished.set(unfinished);
            if scope == Scope::Young && visitor.is_settled && !visitor.is_young(unfinished) {
                thread.is_recent.set(false);
            }
        }
        visitor.frames
    }
}
