//! Shows the collector the roots: globals, thread-locals, an embedder's handles, and what each frame's stack map lists.

use std::io;
use std::iter;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use sidle_abi::ThreadContext;
use sidle_gc::{Address, Collection, Host, RootVisitor, Sample, Slot};

use super::{HandleTable, Listener, Profiler};
use crate::cards::SetCards;
use crate::code::{Code, Frame, ThreadLocals};

/// Returning through a watermark is a mispredicted jump, so most frames get none. Stress tries nearly all.
const FRAMES_PER_WATERMARK: usize = 64;
const FRAMES_PER_WATERMARK_UNDER_STRESS: usize = 2;

/// A long list of roots is shown as frames of this many, so that the collector's policy knows what it costs.
const ROOTS_PER_FRAME: usize = 16;

pub struct Roots {
    pub code: Code,
    pub handles: Arc<HandleTable>,
    thread_locals: Mutex<Vec<Weak<ThreadLocals>>>,
    /// The cards that were set when this pass over the roots began, if it may skip the others.
    set_cards: Mutex<Option<SetCards>>,
    on_collection: Vec<Listener>,
    on_sample: Option<Profiler>,
    frames_per_watermark: usize,
    /// The address of the context whose frames were walked last, to name a bad root among them.
    last_walked: Mutex<Option<usize>>,
}

impl Roots {
    pub fn new(code: Code, on_collection: Vec<Listener>, on_sample: Option<Profiler>, under_stress: bool) -> Roots {
        let frames_per_watermark = if under_stress { FRAMES_PER_WATERMARK_UNDER_STRESS } else { FRAMES_PER_WATERMARK };
        Roots {
            code,
            handles: Arc::default(),
            thread_locals: Mutex::default(),
            set_cards: Mutex::default(),
            on_collection,
            on_sample,
            frames_per_watermark,
            last_walked: Mutex::new(None),
        }
    }

    /// The `thread_local` globals of a new thread, which are roots until they are dropped.
    pub fn new_thread_locals(&self) -> io::Result<Option<Arc<ThreadLocals>>> {
        Ok(self.code.thread_locals()?.map(Arc::new).inspect(|new| {
            let mut all = self.thread_locals.lock();
            all.retain(|each| each.strong_count() > 0);
            all.push(Arc::downgrade(new));
        }))
    }

    /// Visits a table of roots, or just the parts whose cards are set. Those stay set while they refer to young objects.
    /// `roots` are ascending offsets.
    fn visit_table<'s>(&self, visitor: &mut RootVisitor<'_>, roots: &[u32], slot: impl Fn(&u32) -> Slot<'s>) {
        let (set_cards, Some((first, last))) = (self.set_cards.lock(), roots.first().zip(roots.last())) else { return };
        let Some((cards, set_cards)) = self.code.cards().zip(set_cards.as_ref()) else {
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

    fn frames<'a>(&'a self, thread: &ThreadContext) -> impl Iterator<Item = Frame<'a>> {
        // SAFETY: the heap asks only about a thread that is stopped or allocating, in a call out of compiled code.
        unsafe { self.code.frames(thread.exit_stack.get()) }
    }
}

/// Returns whether any of the roots refers to a young object afterwards.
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
        // SAFETY: the artifact's offsets lie within the module's data, or within thread-locals that are held meanwhile.
        let slots_from = |start: usize| move |&offset: &u32| unsafe { Slot::new(Address(start + offset as usize)) };
        let (globals, in_data) = (&self.code.artifact().data.roots, slots_from(self.code.data_start()));
        match self.code.cards() {
            Some(_) => self.visit_table(visitor, globals, in_data),
            None => globals.iter().map(in_data).for_each(|slot| visitor.base(slot)),
        }
        for locals in self.thread_locals.lock().iter().filter_map(Weak::upgrade) {
            self.visit_table(visitor, &self.code.artifact().thread_locals.roots, slots_from(locals.start));
        }
        self.handles.visit(visitor);
    }

    /// A watermark on a frame says that neither it nor any of its callers refers to a young object.
    fn thread_roots(&self, thread: &ThreadContext, visitor: &mut RootVisitor<'_>) {
        *self.last_walked.lock() = Some(std::ptr::from_ref(thread) as usize);
        let young_only = visitor.young_only();
        // SAFETY: a stack map gives places in its own frame or in the saved registers, and the thread is stopped.
        let slot = |address: usize| unsafe { Slot::new(Address(address)) };
        let mut watermarks = Vec::new();
        let (mut settled_frames, mut are_all_settled) = (0, true);
        for frame in self.frames(thread).take_while(|frame| !(young_only && frame.has_watermark)) {
            let at = |root| slot(frame.address_of(root, thread) as usize);
            let derived = frame.map.derived.iter().map(|&(derived, base)| (at(derived), at(base)));
            let stays_young = visitor.frame(frame.map.bases.iter().map(|&base| at(base)), derived);
            for table in &frame.map.tables {
                let start = frame.start_of(table);
                self.visit_table(visitor, &table.offsets, |&offset| slot(start + offset as usize));
            }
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

    fn describe_root(&self, slot: Address) -> Option<String> {
        if self.code.artifact().data.roots.iter().any(|&at| self.code.data_start() + at as usize == slot.0) {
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

    fn wants_samples(&self) -> bool {
        self.on_sample.is_some()
    }

    fn sampled(&self, thread: &ThreadContext, sample: Sample) {
        let mut calls = self.frames(thread).map(|frame| frame.return_address - 1);
        self.on_sample.iter().for_each(|profiler| profiler(sample, &self.code, &mut calls));
    }
}
