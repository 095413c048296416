//! How large an object is and which of its words are traced, in the form that is quickest to scan.

#![expect(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;

use sidle_abi::{Header, Layout, LayoutEntry, Shape, WORD};

use crate::address::{Address, Span};
use crate::error::corrupt;
use crate::layouts::Layouts;
use crate::object::{ObjectReference, Slot, Slots, StoppedWorld};

/// The traced slots of one object.
pub enum Traced<'w> {
    /// The first words of a record or an array.
    Run(Slots<'w>),
    /// Those of a small object that is laid out.
    Mapped(MappedSlots<'w>),
    /// Those of a larger one.
    Scattered(ScatteredSlots<'w>),
}

/// A bit for each word from `start` on.
pub struct MappedSlots<'w> {
    start: Address,
    bits: u64,
    world: PhantomData<&'w StoppedWorld>,
}

/// The slots that a layout has in a part of its object.
pub struct ScatteredSlots<'w> {
    object: Address,
    layout: &'w Layout,
    part: Range<u64>,
}

impl<'w> ObjectReference<'w> {
    /// The size in bytes and the traced slots of an object that has not moved.
    #[inline(always)]
    pub fn measure(self, layouts: &'w Layouts) -> (usize, Traced<'w>) {
        let (header, start) = (self.header(), self.address());
        if header.shape() == Shape::Record || !header.is_laid_out() {
            let (bytes, references) = measure(header);
            // SAFETY: by the heap invariant, an object has the slots that its header says.
            return (bytes, Traced::Run(unsafe { Slots::new(Span::at(start, references * WORD)) }));
        }
        let entry = layouts.of(header);
        let words = entry.payload_words(header.length());
        // SAFETY: the entry and the size are the header's.
        ((1 + words) * WORD, unsafe { Traced::laid_out(start, entry, words) })
    }
}

/// Takes the first object off a run of them, and returns its slots.
///
/// # Safety
/// For all of `'w`, an object starts the span.
#[inline(always)]
pub(crate) unsafe fn take_first_object<'w>(span: &mut Span, layouts: &'w Layouts) -> Traced<'w> {
    // SAFETY: an object starts there.
    let (bytes, slots) = unsafe { ObjectReference::new(span.start + WORD) }.measure(layouts);
    span.start += bytes;
    if span.start > span.end {
        corrupt();
    }
    slots
}

/// The size in bytes and the number of references of an object that is not laid out. Records are tested for first, since
/// most objects are.
#[inline(always)]
pub(crate) fn measure(header: Header) -> (usize, usize) {
    if header.shape() == Shape::Record {
        return (header.allocation_bytes(), header.references());
    }
    std::hint::cold_path();
    (header.allocation_bytes(), header.references())
}

impl<'w> Traced<'w> {
    /// # Safety
    /// For all of `'w`, `object` has this layout and this many words.
    #[inline(always)]
    pub(crate) unsafe fn laid_out(object: Address, entry: &'w LayoutEntry, words: usize) -> Traced<'w> {
        if words < LayoutEntry::MAPPED_WORDS {
            let bits = entry.traced_words & !(u64::MAX << words);
            return Traced::Mapped(MappedSlots { start: object, bits, world: PhantomData });
        }
        std::hint::cold_path();
        // No word starts in the padding, so no slot of a further element does.
        Traced::Scattered(ScatteredSlots { object, layout: &entry.layout, part: 0..(words * WORD) as u64 })
    }

    /// Visits them in any order.
    #[inline(always)]
    pub fn for_each(self, visit: impl FnMut(Slot<'w>)) {
        match self {
            Traced::Run(slots) => slots.for_each(visit),
            Traced::Mapped(slots) => slots.for_each(visit),
            Traced::Scattered(slots) => slots.iter().for_each(visit),
        }
    }

    /// Visits the last first where that is cheap, so that a stack gives them back in order.
    #[inline(always)]
    pub fn for_each_backwards(self, visit: impl FnMut(Slot<'w>)) {
        match self {
            Traced::Run(slots) => slots.rev().for_each(visit),
            Traced::Mapped(slots) => slots.rev().for_each(visit),
            Traced::Scattered(slots) => slots.iter().for_each(visit),
        }
    }
}

impl<'w> MappedSlots<'w> {
    #[inline(always)]
    fn take(&mut self, word: u32) -> Slot<'w> {
        self.bits ^= 1 << word;
        // SAFETY: each set bit stands for a word of an object that stays in place for `'w`.
        unsafe { Slot::new(self.start + word as usize * WORD) }
    }
}

impl<'w> Iterator for MappedSlots<'w> {
    type Item = Slot<'w>;

    #[inline(always)]
    fn next(&mut self) -> Option<Slot<'w>> {
        (self.bits != 0).then(|| self.take(self.bits.trailing_zeros()))
    }
}

impl DoubleEndedIterator for MappedSlots<'_> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.bits.checked_ilog2().map(|word| self.take(word))
    }
}

impl<'w> ScatteredSlots<'w> {
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Slot<'w>> + use<'w> {
        let object = self.object;
        // SAFETY: the part lies within an object that stays in place for `'w`.
        self.layout.slots(self.part.clone()).map(move |offset| unsafe { Slot::new(object + offset as usize) })
    }

    /// The size of the part that they lie in.
    pub fn words(&self) -> usize {
        (self.part.end - self.part.start) as usize / WORD
    }

    /// Keeps those in the first `words`, and returns the rest if the part is longer and has any.
    pub fn split_off(&mut self, words: usize) -> Option<ScatteredSlots<'w>> {
        let (middle, end) = (self.part.start + (words * WORD) as u64, self.part.end);
        let start = self.layout.slots(middle..end).next()?;
        self.part.end = middle;
        Some(ScatteredSlots { part: start..end, ..*self })
    }
}
