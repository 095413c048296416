//! Shows the collector the roots: globals, thread-locals, an embedder's handles, and what each frame's stack map lists.

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::iter;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use sidle_abi::{Artifact, CARDS, ThreadContext, WORD};
use sidle_gc::{Address, Collection, Host, Layouts, RootVisitor, Sample, Slot};

use super::{HandleTable, Listener, Profiler};
use crate::cards::SetCards;
use crate::code::{Code, Frame, ThreadLocals, Unit};
use crate::loader::{self, LoadError};
use crate::mapping;
use crate::nesting;

/// Returning through a watermark is a mispredicted jump, so most frames get none. Stress tries nearly all.
const FRAMES_PER_WATERMARK: usize = 64;
const FRAMES_PER_WATERMARK_UNDER_STRESS: usize = 2;

/// A long list of roots is shown as frames of this many, so that the collector's policy knows what it costs.
const ROOTS_PER_FRAME: usize = 16;

/// A review asks after so many cards whether it has shown enough.
const CARDS_AT_ONCE: usize = 8;

pub struct Roots {
    pub code: Code,
    pub handles: Arc<HandleTable>,
    globals: Mutex<Globals>,
    /// The cards that were set when this pass over the roots began, if it may skip the others.
    set_cards: Mutex<Option<SetCards>>,
    on_collection: Vec<Listener>,
    on_sample: Option<Profiler>,
    frames_per_watermark: usize,
    /// The address of the context whose frames were walked last, to name a bad root among them.
    last_walked: Mutex<Option<usize>>,
}

/// The roots of all units together, so that a collection does not go through the units.
#[derive(Default)]
struct Globals {
    without_cards: Offsets,
    with_cards: Offsets,
    /// Those that later code has found in earlier globals.
    late_shared: BTreeSet<u32>,
    /// The indices of the units that give a `thread_local` global an initial value.
    initialising_units: Vec<usize>,
    thread_locals: Vec<Weak<ThreadLocals>>,
}

/// Both ascend.
#[derive(Default)]
struct Offsets {
    /// From the start of [`Code::data_range`].
    shared: VecDeque<u32>,
    thread_local: Vec<u32>,
}

impl Globals {
    fn add(&mut self, code: &Code, index: usize) {
        let Unit { artifact, data_start, .. } = &*code.units()[index];
        let offsets = if artifact.marks_cards { &mut self.with_cards } else { &mut self.without_cards };
        let start = (data_start - code.data_range().start) as u32;
        artifact.data.roots.iter().rev().for_each(|root| offsets.shared.push_front(start + root));
        offsets.thread_local.extend(&artifact.thread_locals.roots);
        self.late_shared.extend(artifact.data.late_roots.iter().map(|root| start + root));
        if !artifact.thread_locals.late_roots.is_empty() {
            let all = &mut self.without_cards.thread_local;
            all.extend(&artifact.thread_locals.late_roots);
            all.sort_unstable();
            all.dedup();
        }
        if !artifact.thread_locals.contents.is_empty() {
            self.initialising_units.push(index);
            for locals in self.thread_locals.iter().filter_map(Weak::upgrade) {
                // SAFETY: the loader has found room for the globals, and none of the unit's code has run.
                unsafe { mapping::fill(locals.start, &artifact.thread_locals, *data_start) };
            }
        }
    }
}

impl Roots {
    pub fn new(code: Code, on_collection: Vec<Listener>, on_sample: Option<Profiler>, under_stress: bool) -> Roots {
        let frames_per_watermark = if under_stress { FRAMES_PER_WATERMARK_UNDER_STRESS } else { FRAMES_PER_WATERMARK };
        let mut globals = Globals::default();
        globals.add(&code, 0);
        Roots {
            code,
            handles: Arc::default(),
            globals: Mutex::new(globals),
            set_cards: Mutex::default(),
            on_collection,
            on_sample,
            frames_per_watermark,
            last_walked: Mutex::new(None),
        }
    }

    /// The new roots refer to nothing in the heap, so they may appear between two passes of a collection.
    pub fn add(&self, artifact: Artifact) -> Result<&Unit, LoadError> {
        let mut globals = self.globals.lock();
        let unit = loader::add(&self.code, artifact)?;
        globals.add(&self.code, self.code.units().len() - 1);
        Ok(unit)
    }

    /// The `thread_local` globals of a new thread, if there can be any. They are roots until they are dropped.
    pub fn new_thread_locals(&self) -> io::Result<Option<Arc<ThreadLocals>>> {
        if self.code.thread_local_bytes == 0 {
            return Ok(None);
        }
        let new = Arc::new(ThreadLocals::new(self.code.thread_local_bytes, self.code.thread_local_alignment)?);
        let Globals { initialising_units, thread_locals, .. } = &mut *self.globals.lock();
        for unit in initialising_units.iter().map(|&index| &self.code.units()[index]) {
            // SAFETY: the memory is new, and has room for the globals of every unit.
            unsafe { mapping::fill(new.start, &unit.artifact.thread_locals, unit.data_start) };
        }
        if thread_locals.len() == thread_locals.capacity() {
            thread_locals.retain(|each| each.strong_count() > 0);
        }
        thread_locals.push(Arc::downgrade(&new));
        Ok(Some(new))
    }

    /// Visits a table of roots, or just the parts whose cards are set. Those stay set while collections must see them.
    /// `roots` are ascending offsets.
    fn visit_table<'s>(
        &self,
        visitor: &mut RootVisitor<'_>,
        roots: &[u32],
        has_cards: bool,
        slot: impl Fn(&u32) -> Slot<'s>,
    ) {
        let Some((first, last)) = roots.first().zip(roots.last()) else { return };
        let set_cards = self.set_cards.lock();
        let Some((cards, set_cards)) = self.code.cards().zip(set_cards.as_ref()).filter(|_| has_cards) else {
            visit_all(visitor, roots, slot);
            return;
        };
        let address = |root: &u32| slot(root).address().0;
        for card in set_cards.within(address(first)..address(last) + 1) {
            let [start, end] = [card.start, card.end].map(|bound| roots.partition_point(|root| address(root) < bound));
            if visit_all(visitor, &roots[start..end], &slot) {
                cards.mark(card);
            }
        }
    }

    /// Those of the globals and the thread-locals that have cards.
    fn visit_carded_globals(&self, globals: &Globals, visitor: &mut RootVisitor<'_>) {
        for part in <[_; 2]>::from(globals.with_cards.shared.as_slices()) {
            self.visit_table(visitor, part, true, slots_from(self.code.data_range().start));
        }
        self.visit_thread_locals(globals, visitor, true);
    }

    fn visit_thread_locals(&self, globals: &Globals, visitor: &mut RootVisitor<'_>, has_cards: bool) {
        let offsets = &if has_cards { &globals.with_cards } else { &globals.without_cards }.thread_local;
        let threads = if offsets.is_empty() { &[][..] } else { &globals.thread_locals };
        for locals in threads.iter().filter_map(Weak::upgrade) {
            self.visit_table(visitor, offsets, has_cards, slots_from(locals.start));
        }
    }

    /// The frame's allocas that have too many roots to list in its map.
    #[inline]
    fn visit_allocas(&self, frame: &Frame<'_>, visitor: &mut RootVisitor<'_>) {
        for table in &frame.map.tables {
            let has_cards = self.code.unit_at(frame.return_address).is_some_and(|it| it.0.artifact.marks_cards);
            self.visit_table(visitor, &table.offsets, has_cards, slots_from(frame.start_of(table)));
        }
    }

    fn frames<'a>(&'a self, thread: &ThreadContext) -> impl Iterator<Item = Frame<'a>> {
        self.frames_from(thread, None)
    }

    /// From the frame whose callee has its return address at `link`, which an earlier walk has met and which has not run since.
    fn frames_from<'a>(&'a self, thread: &ThreadContext, link: Option<usize>) -> impl Iterator<Item = Frame<'a>> {
        // SAFETY: the heap asks only about a thread that is stopped or allocating, in a call out of compiled code.
        let (outer, stretch) = (unsafe { nesting::outer_links(thread) }, |link| unsafe { self.code.frames(link) });
        let mut outer = outer.filter(move |&outer| link.is_none_or(|link| outer > link));
        let mut frames = stretch(link.unwrap_or(thread.exit_stack.get()));
        iter::from_fn(move || {
            loop {
                match frames.next() {
                    None => frames = stretch(outer.next()?),
                    frame => return frame,
                }
            }
        })
    }
}

fn slots_from<'s>(start: usize) -> impl Fn(&u32) -> Slot<'s> + Copy {
    // SAFETY: an artifact's offsets lie within its data, within thread-locals that are held meanwhile, or within a stopped frame.
    move |&offset| unsafe { Slot::new(Address(start + offset as usize)) }
}

/// Returns whether the next minor collection has to see the frame.
#[inline]
fn visit_frame(frame: &Frame<'_>, thread: &ThreadContext, visitor: &mut RootVisitor<'_>) -> bool {
    // SAFETY: a stack map gives places in its own frame or in the saved registers, and the thread is stopped.
    let at = |root| unsafe { Slot::new(Address(frame.address_of(root, thread) as usize)) };
    let derived = frame.map.derived.iter().map(|&(derived, base)| (at(derived), at(base)));
    visitor.frame(frame.map.bases.iter().map(|&base| at(base)), derived)
}

/// Returns whether the next minor collection has to see any of the roots.
fn visit_all<'s>(visitor: &mut RootVisitor<'_>, roots: &[u32], slot: impl Fn(&u32) -> Slot<'s>) -> bool {
    let visit = |any_young, chunk: &[u32]| any_young | visitor.frame(chunk.iter().map(&slot), iter::empty());
    roots.chunks(ROOTS_PER_FRAME).fold(false, visit)
}

// SAFETY: the compiler lists each place that holds a reference once, in the module's tables or in a stack map, and the
// embedder's references are in handles. Cards and watermarks skip only what has not been written since it was found old.
unsafe impl Host for Roots {
    fn global_roots(&self, visitor: &mut RootVisitor<'_>) {
        *self.last_walked.lock() = None;
        *self.set_cards.lock() = self.code.cards().filter(|_| visitor.young_only()).map(|cards| cards.take());
        let (globals, in_data) = (self.globals.lock(), slots_from(self.code.data_range().start));
        let without_cards = globals.without_cards.shared.iter().chain(&globals.late_shared);
        without_cards.map(in_data).for_each(|slot| _ = visitor.base(slot));
        self.visit_thread_locals(&globals, visitor, false);
        self.visit_carded_globals(&globals, visitor);
        self.code.foreign.iter().for_each(|foreign| foreign.global_roots(visitor));
        self.handles.visit(visitor);
    }

    /// A watermark on a frame says that minor collections need not see it or any of its callers.
    fn thread_roots(&self, thread: &ThreadContext, visitor: &mut RootVisitor<'_>) {
        if let Some(foreign) = &self.code.foreign {
            return foreign.thread_roots(thread, visitor);
        }
        *self.last_walked.lock() = Some(std::ptr::from_ref(thread) as usize);
        let young_only = visitor.young_only();
        let mut watermarks = Vec::new();
        let (mut settled_frames, mut are_all_settled) = (0, true);
        visitor.went_up_to(usize::MAX);
        for frame in self.frames(thread) {
            if young_only && frame.has_watermark {
                visitor.went_up_to(frame.stack_pointer - WORD);
                break;
            }
            let stays_young = visit_frame(&frame, thread, visitor);
            self.visit_allocas(&frame, visitor);
            if stays_young || frame.map.has_alloca_roots || !young_only {
                watermarks.clear();
                (settled_frames, are_all_settled) = (0, false);
            } else {
                settled_frames += 1;
                if settled_frames % self.frames_per_watermark == 0 {
                    watermarks.push(frame);
                }
            }
        }
        // SAFETY: these frames were just walked, and their thread is still stopped.
        watermarks.iter().for_each(|frame| unsafe { self.code.set_watermark(frame) });
        if are_all_settled {
            visitor.settle();
        }
    }

    /// A place is a card, or else [`CARDS`] more than the number of handles that are left.
    fn review_global_roots(&self, mut place: usize, visitor: &mut RootVisitor<'_>) -> Option<usize> {
        let globals = self.globals.lock();
        let has_cards = !globals.with_cards.shared.is_empty() || !globals.with_cards.thread_local.is_empty();
        while has_cards && place < CARDS {
            if visitor.has_enough() {
                return Some(place);
            }
            *self.set_cards.lock() = Some(SetCards::of(place..place + CARDS_AT_ONCE));
            self.visit_carded_globals(&globals, visitor);
            place += CARDS_AT_ONCE;
        }
        let left = self.handles.review(if place > CARDS { place - CARDS } else { usize::MAX }, visitor);
        (left > 0).then_some(CARDS + left)
    }

    /// A place is where a frame's callee has its return address. It is never before the first watermark, so all allocas are
    /// shown at the start.
    fn review_thread_roots(
        &self,
        thread: &ThreadContext,
        place: usize,
        visitor: &mut RootVisitor<'_>,
    ) -> Option<usize> {
        // Minor collections skip no frame of another compiler's.
        if place == usize::MAX || self.code.foreign.is_some() {
            return None;
        }
        *self.set_cards.lock() = None;
        let mut is_under_watermark = place != 0;
        for frame in self.frames_from(thread, is_under_watermark.then_some(place)) {
            is_under_watermark |= frame.has_watermark;
            if is_under_watermark && visitor.has_enough() {
                return Some(frame.stack_pointer - WORD);
            }
            if is_under_watermark || visitor.is_settled() {
                visit_frame(&frame, thread, visitor);
            }
            self.visit_allocas(&frame, visitor);
        }
        None
    }

    fn describe_root(&self, slot: Address) -> Option<String> {
        if self.code.data_range().contains(&slot.0) {
            return Some("a global".into());
        }
        // SAFETY: the world has stayed stopped since that walk, so the thread is still attached.
        let thread = unsafe { &*((*self.last_walked.lock())? as *const ThreadContext) };
        self.frames(thread).find_map(|frame| {
            let root = frame.map.bases.iter().find(|&&root| frame.address_of(root, thread) == slot.as_ptr())?;
            Some(match self.code.source_frames(frame.return_address - 1).first() {
                Some(source) => format!("{root} in {source}"),
                None => root.to_string(),
            })
        })
    }

    fn collected(&self, event: &Collection) {
        self.on_collection.iter().for_each(|listener| listener(event));
    }

    fn layouts(&self) -> Arc<Layouts> {
        self.code.layouts.clone()
    }

    fn wants_samples(&self) -> bool {
        self.on_sample.is_some()
    }

    fn sampled(&self, thread: &ThreadContext, sample: Sample) {
        let mut calls = self.frames(thread).map(|frame| frame.return_address - 1);
        self.on_sample.iter().for_each(|profiler| profiler(sample, &self.code, &mut calls));
    }
}
