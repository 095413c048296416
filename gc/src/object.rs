//! The types through which a collection touches objects. A value of each is the proof that its memory is there.
//!
//! They start from the [`StoppedWorld`] and borrow it, so none outlives its pause. That a slot's value is an object
//! follows from the [heap invariant](crate#the-heap-invariant), which the [`Plan`](crate::Plan) that holds them keeps.
//!
//! An empty object's reference is one past its end, so the address of its header decides where an object is.

#![expect(unsafe_code)]

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use sidle_abi::{Header, WORD};

use crate::address::{Address, KIB, Span};
use crate::layouts::Layouts;
use crate::sync::contested;

/// Set in a header that was replaced by the reference of a copy. Between collections it marks a filler instead: a gap
/// between objects, whose size in bytes is the rest of the word.
pub(crate) const FORWARDED: usize = 1;

/// How far beyond an object a trace prefetches. Objects that were made together are visited together, but with so much
/// hopping back and forth that the hardware sees no stream.
pub(crate) const PREFETCH_AHEAD: usize = 2 * KIB;

/// The proof that no mutator of a heap is running. Each method panics if it is given addresses outside that heap.
pub struct StoppedWorld {
    heap: Span,
    layouts: Arc<Layouts>,
}

impl StoppedWorld {
    /// # Safety
    /// While the result exists, `heap` stays mapped and no mutator touches it.
    pub(crate) unsafe fn new(heap: Span, layouts: Arc<Layouts>) -> StoppedWorld {
        StoppedWorld { heap, layouts }
    }

    /// What it takes to measure an object.
    #[inline(always)]
    pub fn layouts(&self) -> &Layouts {
        &self.layouts
    }

    pub(crate) fn shared_layouts(&self) -> Arc<Layouts> {
        self.layouts.clone()
    }

    /// The objects whose references lie in `span`.
    pub fn objects(&self, span: Span) -> Objects<'_> {
        assert!(self.heap.covers(span));
        Objects { start: span.start, words: span.bytes() / WORD, world: PhantomData }
    }

    #[inline]
    pub fn slots(&self, span: Span) -> Slots<'_> {
        assert!(self.heap.covers(span));
        Slots { span, world: PhantomData }
    }

    #[inline]
    pub fn slot_at(&self, address: Address) -> Slot<'_> {
        assert!(self.heap.holds(address));
        Slot(address, PhantomData)
    }

    /// The word at `start`, for a walk that does not know yet whether an object starts there.
    #[inline]
    pub fn header_at(&self, start: Address) -> Header {
        Header(self.slot_at(start).load().0 as u64)
    }
}

/// The objects of one part of the heap, in the form that is quickest to test for. The default has none.
#[derive(Clone, Copy, Default)]
pub struct Objects<'w> {
    start: Address,
    words: usize,
    world: PhantomData<&'w StoppedWorld>,
}

impl<'w> Objects<'w> {
    /// For a marker that runs beside the program.
    ///
    /// # Safety
    /// For all of `'w`, no object in `span` is moved or freed, and the objects are used only through atomic methods.
    pub(crate) unsafe fn new(span: Span) -> Objects<'w> {
        Objects { start: span.start, words: span.bytes() / WORD, world: PhantomData }
    }

    /// The object that `slot` refers to, if it is one of these.
    #[inline(always)]
    pub fn referent(self, slot: Slot<'_>) -> Option<ObjectReference<'w>> {
        self.of(slot.load())
    }

    /// `value` was read from a slot, or from the list of weak holders.
    #[inline(always)]
    pub(crate) fn of(self, value: Address) -> Option<ObjectReference<'w>> {
        (value.words_from(self.start) < self.words).then_some(ObjectReference(value, PhantomData))
    }

    #[inline(always)]
    pub fn span(self) -> Span {
        Span::at(self.start, self.words * WORD)
    }
}

/// An object in the heap, which stays where it is for `'w`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct ObjectReference<'w>(Address, PhantomData<&'w StoppedWorld>);

/// One reading of a header while objects are being copied.
#[derive(Clone, Copy)]
pub struct Forwarding<'w>(Header, PhantomData<&'w StoppedWorld>);

impl<'w> Forwarding<'w> {
    /// The object's copy, if it has one.
    #[inline(always)]
    pub fn copy(self) -> Option<ObjectReference<'w>> {
        let word = self.0.0 as usize;
        (word & FORWARDED != 0).then(|| ObjectReference(Address(word - FORWARDED), PhantomData))
    }

    /// The object's header, if it has no copy.
    #[inline(always)]
    pub fn header(self) -> Header {
        self.0
    }
}

impl<'w> ObjectReference<'w> {
    /// # Safety
    /// An object has this reference for all of `'w`. Unless the world is stopped, only its atomic cells are used.
    #[inline(always)]
    pub(crate) unsafe fn new(reference: Address) -> ObjectReference<'w> {
        ObjectReference(reference, PhantomData)
    }

    /// The address of the payload, which is what a slot holds.
    #[inline(always)]
    pub fn address(self) -> Address {
        self.0
    }

    /// The address of the header.
    #[inline(always)]
    pub fn start(self) -> Address {
        self.0 - WORD
    }

    #[inline(always)]
    pub fn header(self) -> Header {
        Header(self.header_cell().load(Relaxed))
    }

    /// The header, for when another thread may be writing it.
    #[inline(always)]
    pub(crate) fn header_cell(self) -> &'w AtomicU64 {
        // SAFETY: the word before an object is its header, and stays in place for `'w`.
        unsafe { AtomicU64::from_ptr(self.start().as_ptr()) }
    }

    pub(crate) fn last_word_cell(self) -> &'w AtomicU64 {
        let words = Header(self.header_cell().load(Relaxed)).payload_words();
        // SAFETY: by the heap invariant, an object has as many words as its header says.
        unsafe { AtomicU64::from_ptr((self.start() + words * WORD).as_ptr()) }
    }

    #[inline(always)]
    pub fn forwarding(self) -> Forwarding<'w> {
        Forwarding(Header(Slot(self.start(), PhantomData).load().0 as u64), PhantomData)
    }

    /// Like [`Self::forwarding`], for an object that another thread may be forwarding.
    #[inline(always)]
    pub fn contested_forwarding(self) -> Forwarding<'w> {
        Forwarding(Header(contested(self.header_cell()).load(Relaxed)), PhantomData)
    }

    #[inline(always)]
    pub fn forward(self, copy: ObjectReference<'w>) {
        Slot(self.start(), PhantomData).store(copy.0 + FORWARDED);
    }

    /// Forwards an object that had this header, unless another thread has come first. The loser needs only the address
    /// of the winner's copy and not its content, so no ordering is needed.
    #[inline(always)]
    pub fn try_forward(self, header: Header, copy: ObjectReference<'w>) -> bool {
        let forwarded = (copy.0 + FORWARDED).0 as u64;
        contested(self.header_cell()).compare_exchange(header.0, forwarded, Relaxed, Relaxed).is_ok()
    }

    /// Makes a copy in `room`. The header is not read again, since another thread may be forwarding it.
    ///
    /// # Safety
    /// `header` is this object's, and `room` is free memory of the heap, of just that size, and the caller's alone.
    #[inline]
    pub unsafe fn copy_to(self, header: Header, room: Span) -> ObjectReference<'w> {
        let copy = ObjectReference(room.start + WORD, PhantomData);
        // SAFETY: the room is as large as the header and the payload, and free memory overlaps no object.
        unsafe {
            room.start.as_ptr::<Header>().write(header);
            copy.0.as_ptr::<u8>().copy_from_nonoverlapping(self.0.as_ptr(), room.bytes() - WORD);
        }
        copy
    }
}

impl From<ObjectReference<'_>> for Address {
    #[inline(always)]
    fn from(object: ObjectReference<'_>) -> Address {
        object.0
    }
}

/// A word that holds a reference or an immediate, and may be read and written for `'a`. In a packed struct it is not
/// aligned.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Slot<'a>(Address, PhantomData<&'a ()>);

impl<'a> Slot<'a> {
    /// # Safety
    /// For all of `'a`, the word at `address` stays readable, is writable if it is stored to, and no other thread uses
    /// it while this slot is loaded or stored.
    #[inline(always)]
    pub unsafe fn new(address: Address) -> Slot<'a> {
        Slot(address, PhantomData)
    }

    #[inline(always)]
    pub fn address(self) -> Address {
        self.0
    }

    #[inline(always)]
    pub fn load(self) -> Address {
        // SAFETY: a slot is a word of the stopped world's heap, or was vouched for to `new`.
        unsafe { self.0.as_ptr::<Address>().read_unaligned() }
    }

    /// Runs no barrier.
    #[inline(always)]
    pub fn store(self, value: impl Into<Address>) {
        // SAFETY: a slot's word is valid however it was made, and a plan gives each slot to one thread at a time.
        unsafe { self.0.as_ptr::<Address>().write_unaligned(value.into()) }
    }
}

/// For the slots of objects, which a marker may read while others write them.
impl Slot<'_> {
    #[inline(always)]
    pub(crate) fn cell(&self) -> &AtomicU64 {
        debug_assert!(self.0.0.is_multiple_of(WORD));
        // SAFETY: a slot's word is valid, and that of an object is aligned.
        unsafe { AtomicU64::from_ptr(self.0.as_ptr()) }
    }

    #[inline(always)]
    pub(crate) fn load_contested(self) -> Address {
        Address(contested(self.cell()).load(Acquire) as usize)
    }

    /// Whoever reads the reference finds the object whole.
    #[inline(always)]
    pub(crate) fn publish(self, value: impl Into<Address>) {
        self.cell().store(value.into().0 as u64, Release);
    }
}

/// A run of slots.
#[derive(Clone)]
pub struct Slots<'w> {
    span: Span,
    world: PhantomData<&'w StoppedWorld>,
}

impl<'w> Slots<'w> {
    /// # Safety
    /// Each word of `span` may be a [`Slot`] for `'w`.
    #[inline(always)]
    pub(crate) unsafe fn new(span: Span) -> Slots<'w> {
        Slots { span, world: PhantomData }
    }

    #[inline(always)]
    pub fn span(&self) -> Span {
        self.span
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<Slot<'w>> {
        (index < self.span.bytes() / WORD).then(|| Slot(self.span.start + index * WORD, PhantomData))
    }

    /// Keeps the first `count` slots and returns the rest, if there are more.
    #[inline(always)]
    pub fn split_off(&mut self, count: usize) -> Option<Slots<'w>> {
        let start = self.get(count)?.0;
        Some(Slots { span: Span { start, end: std::mem::replace(&mut self.span.end, start) }, world: PhantomData })
    }
}

impl<'w> Iterator for Slots<'w> {
    type Item = Slot<'w>;

    #[inline(always)]
    fn next(&mut self) -> Option<Slot<'w>> {
        (self.span.start < self.span.end).then(|| {
            self.span.start += WORD;
            Slot(self.span.start - WORD, PhantomData)
        })
    }
}

impl DoubleEndedIterator for Slots<'_> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<Self::Item> {
        (self.span.start < self.span.end).then(|| {
            self.span.end = self.span.end - WORD;
            Slot(self.span.end, PhantomData)
        })
    }
}

#[inline(always)]
pub(crate) fn prefetch(address: Address) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: a prefetch never faults, whatever the address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.as_ptr::<i8>()) }
}
