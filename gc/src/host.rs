//! How the embedder reports its roots.

#![expect(unsafe_code)]

use std::cell::Cell;
use std::sync::Arc;

use sidle_abi::ThreadContext;

use crate::address::{Address, Span};
use crate::layouts::Layouts;
use crate::object::{Slot, StoppedWorld};
use crate::roots::{Review, RootGroup, Roots, Scope};
use crate::sampler::Sample;
use crate::stats::Collection;
use crate::thread::Thread;

/// What the collector needs from its embedder.
///
/// The first five methods run while the world is stopped, and must not call the [`Heap`](crate::Heap) or a mutator. One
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

    /// Reports those global roots that a minor collection may skip, from a `place` of its own choice, which is zero at first.
    /// Once the visitor [has enough](RootVisitor::has_enough), it may return the place to go on from in a later stop.
    fn review_global_roots(&self, _place: usize, visitor: &mut RootVisitor<'_>) -> Option<usize> {
        self.global_roots(visitor);
        None
    }

    /// Does the same for a thread, whose places ascend from its innermost frame. A host that returns one must also say how
    /// far each minor collection has [gone](RootVisitor::went_up_to).
    fn review_thread_roots(
        &self,
        thread: &ThreadContext,
        _place: usize,
        visitor: &mut RootVisitor<'_>,
    ) -> Option<usize> {
        self.thread_roots(thread, visitor);
        None
    }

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
    progress: &'a Progress,
    most_groups: usize,
    went_up_to: usize,
    /// The current frame's roots that refer into `watched`. They mean nothing once `frame` has returned.
    bases: Vec<Slot<'a>>,
    derived: Vec<(Slot<'a>, Slot<'a>)>,
}

/// What a plan and a visitor tell each other during a pass.
#[derive(Default)]
pub(crate) struct Progress {
    groups: Cell<usize>,
    shows_again: Cell<bool>,
}

impl RootVisitor<'_> {
    /// Whether this is a minor collection's pass. It may skip a frame that has not run since `frame` returned false for it in
    /// such a pass, provided that nothing else can have written to it.
    #[inline]
    pub fn young_only(&self) -> bool {
        self.scope == Scope::Young
    }

    /// Whether a review may stop here.
    pub fn has_enough(&self) -> bool {
        self.progress.groups.get() >= self.most_groups
    }

    /// Says that this minor collection has been shown the thread's frames before this place. A review need not show those,
    /// and cannot go on among them, since they may have changed.
    pub fn went_up_to(&mut self, place: usize) {
        self.went_up_to = place;
    }

    /// In a review, whether minor collections skip the whole thread.
    pub fn is_settled(&self) -> bool {
        self.is_settled
    }

    /// Says that no minor collection has to see any of this thread's roots now, and that no other thread can write to them. Minor
    /// collections then skip the thread until it runs again.
    pub fn settle(&mut self) {
        self.is_settled = true;
    }

    /// Visits a root that is in no frame. Returns whether the next minor collection has to see it, as when it is young.
    #[inline]
    pub fn base(&mut self, slot: Slot<'_>) -> bool {
        self.progress.groups.update(|groups| groups + 1);
        if self.watched.holds(slot.load()) {
            (self.visit)(&RootGroup { is_global: self.is_global, bases: &[slot], derived: &[] });
        }
        self.progress.shows_again.take() || self.young.holds(slot.load())
    }

    /// Like [`Self::base`], for a root that the host can borrow.
    #[inline]
    pub fn variable(&mut self, root: &mut Address) -> bool {
        // SAFETY: the word is borrowed exclusively until `base` returns, and the plan cannot keep a root's slot.
        self.base(unsafe { Slot::new(Address(std::ptr::from_mut(root) as usize)) })
    }

    /// Visits a frame. Each of `derived` pairs the slot of a derived pointer with that of its base, which is also
    /// among `bases`. Returns whether the next minor collection has to see it.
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
        self.progress.groups.update(|groups| groups + 1);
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
        self.progress.shows_again.take() || any_young || self.bases.iter().any(|slot| young.holds(slot.load()))
    }
}

/// The roots that a host reports for these threads.
pub(crate) struct HostRoots<'w> {
    pub world: &'w StoppedWorld,
    pub host: &'w dyn Host,
    pub threads: &'w [Arc<Thread>],
    pub recent: &'w [Arc<Thread>],
    pub young: Span,
    /// Where the review of the global roots goes on, if it is unfinished.
    pub review: &'w Cell<Option<usize>>,
    pub progress: Progress,
}

impl HostRoots<'_> {
    fn visitor<'a>(&'a self, scope: Scope, watched: Span, visit: &'a mut dyn FnMut(&RootGroup<'_>)) -> RootVisitor<'a> {
        self.progress.groups.set(0);
        RootVisitor {
            visit,
            scope,
            watched,
            young: self.young,
            is_global: true,
            is_settled: false,
            frames: 0,
            progress: &self.progress,
            most_groups: usize::MAX,
            went_up_to: 0,
            bases: Vec::new(),
            derived: Vec::new(),
        }
    }
}

/// Returns whether the next minor collection has to see it.
fn visit_unfinished(thread: &Thread, visitor: &mut RootVisitor<'_>) -> bool {
    let mut unfinished = thread.unfinished.get();
    let is_needed = visitor.variable(&mut unfinished);
    thread.unfinished.set(unfinished);
    is_needed
}

impl Roots for HostRoots<'_> {
    fn scan(&self, scope: Scope, watched: Span, visit: &mut dyn FnMut(&RootGroup<'_>)) -> usize {
        let mut visitor = self.visitor(scope, watched, visit);
        self.host.global_roots(&mut visitor);
        visitor.is_global = false;
        for thread in if scope == Scope::Young { self.recent } else { self.threads } {
            (visitor.is_settled, visitor.went_up_to) = (false, 0);
            self.host.thread_roots(&thread.context, &mut visitor);
            let is_unfinished = visit_unfinished(thread, &mut visitor);
            if scope == Scope::Young {
                thread.is_recent.set(!visitor.is_settled || is_unfinished);
                thread.review_place.update(|place| if place == 0 { 0 } else { place.max(visitor.went_up_to) });
            }
        }
        visitor.frames
    }
}

impl Review for HostRoots<'_> {
    fn restart(&self) {
        self.review.set(Some(0));
        for thread in self.threads {
            thread.awaits_review.set(true);
            thread.review_place.set(0);
        }
    }

    fn go_on(&self, watched: Span, groups: usize, visit: &mut dyn FnMut(&RootGroup<'_>)) -> bool {
        let mut visitor = RootVisitor { most_groups: groups, ..self.visitor(Scope::All, watched, visit) };
        self.review.set(self.review.get().and_then(|place| self.host.review_global_roots(place, &mut visitor)));
        visitor.is_global = false;
        for thread in self.threads.iter().filter(|thread| thread.awaits_review.get()) {
            if visitor.has_enough() {
                return false;
            }
            visitor.is_settled = !thread.is_recent.get();
            visit_unfinished(thread, &mut visitor);
            if let Some(place) = self.host.review_thread_roots(&thread.context, thread.review_place.get(), &mut visitor)
            {
                thread.review_place.set(place);
                return false;
            }
            thread.awaits_review.set(false);
        }
        self.review.get().is_none()
    }

    fn show_again(&self, groups: usize) -> bool {
        let is_early = self.progress.groups.get() <= groups;
        self.progress.shows_again.update(|shows| shows || is_early);
        is_early
    }
}
