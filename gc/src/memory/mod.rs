//! Raw memory: words, spans of addresses, and what the collectors build on them.

mod bitmap;
mod budget;
mod bump;
mod control_groups;
mod prefault;
mod reservation;

pub(crate) use bitmap::{BLOCK_BYTES, Bitmap, SharedBits};
pub(crate) use budget::Budget;
pub use budget::{address_space_limit, largest_default_stack};
pub(crate) use bump::{Bump, ROTATION_BYTES};
pub(crate) use prefault::Prefaulter;
pub(crate) use reservation::{Access, Reservation, protect, release};

use sidle_abi::WORD;

pub(crate) const KIB: usize = 1 << 10;
pub(crate) const MIB: usize = 1 << 20;
pub(crate) const PAGE: usize = 4 * KIB;

/// How far beyond an object a trace prefetches. Objects that were made together are visited together, but with so much
/// hopping back and forth that the hardware sees no stream.
pub(crate) const PREFETCH_AHEAD: usize = 2 * KIB;

/// The addresses from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    #[inline]
    pub fn at(start: usize, bytes: usize) -> Span {
        Span { start, end: start + bytes }
    }

    /// From the start of `self` to the end of `last`.
    pub fn through(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    #[inline]
    pub fn bytes(self) -> usize {
        self.end - self.start
    }

    #[inline]
    pub fn contains(self, address: usize) -> bool {
        address.wrapping_sub(self.start) < self.bytes()
    }

    /// Whether `value` is a reference into this span, which starts at a word. An immediate is none, wherever it points.
    #[inline(always)]
    pub fn holds(self, value: usize) -> bool {
        References::to(self).include(value)
    }

    /// The address of each word.
    #[inline]
    pub fn words(self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.bytes() / WORD).map(move |index| self.start + index * WORD)
    }
}

/// The references into a span, in the form that is quickest to test for.
#[derive(Clone, Copy)]
pub(crate) struct References {
    start: usize,
    words: usize,
}

impl References {
    #[inline(always)]
    pub fn to(span: Span) -> References {
        References { start: span.start, words: span.bytes() / WORD }
    }

    #[inline(always)]
    pub fn include(self, value: usize) -> bool {
        word_index(value.wrapping_sub(self.start)) < self.words
    }
}

/// An offset in words. Low bits go to the top, so one compare with a bound also rules out an offset that is not aligned.
#[inline(always)]
pub(crate) fn word_index(offset: usize) -> usize {
    offset.rotate_right(WORD.ilog2())
}

/// # Safety
/// `address` is that of a readable word, which no other thread is writing.
#[inline(always)]
pub(crate) unsafe fn load(address: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { *(address as *const usize) }
}

/// # Safety
/// `address` is that of a writable word, which no other thread is using.
#[inline(always)]
pub(crate) unsafe fn store(address: usize, value: usize) {
    // SAFETY: the caller's promise.
    unsafe { *(address as *mut usize) = value }
}

/// # Safety
/// As for [`store`], for every word of `span`.
#[inline]
pub(crate) unsafe fn fill(span: Span, value: usize) {
    // SAFETY: the caller's promise.
    span.words().for_each(|address| unsafe { store(address, value) });
}

#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: a prefetch never faults, whatever the address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) }
}
