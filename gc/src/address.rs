//! Addresses and spans of them. These are only numbers, and prove nothing about the memory there.

use std::fmt;
use std::ops::{Add, AddAssign, Sub};

use sidle_abi::WORD;

pub(crate) const KIB: usize = 1 << 10;
pub(crate) const MIB: usize = 1 << 20;
pub(crate) const PAGE: usize = 4 * KIB;

/// An address, or whatever else a slot may hold. Arithmetic wraps, since an immediate may have any bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Address(pub usize);

impl Address {
    pub const NULL: Address = Address(0);

    #[inline(always)]
    pub fn align_up(self, alignment: usize) -> Address {
        Address(self.0.next_multiple_of(alignment))
    }

    #[inline(always)]
    pub fn align_down(self, alignment: usize) -> Address {
        Address(self.0 / alignment * alignment)
    }

    /// The distance from `start` in words. Low bits rotate to the top, so an address that is not aligned is far away.
    #[inline(always)]
    pub fn words_from(self, start: Address) -> usize {
        (self - start).rotate_right(WORD.ilog2())
    }

    #[inline(always)]
    pub fn as_ptr<T>(self) -> *mut T {
        self.0 as *mut T
    }
}

impl Add<usize> for Address {
    type Output = Address;

    #[inline(always)]
    fn add(self, bytes: usize) -> Address {
        Address(self.0.wrapping_add(bytes))
    }
}

impl AddAssign<usize> for Address {
    #[inline(always)]
    fn add_assign(&mut self, bytes: usize) {
        *self = *self + bytes;
    }
}

impl Sub<usize> for Address {
    type Output = Address;

    #[inline(always)]
    fn sub(self, bytes: usize) -> Address {
        Address(self.0.wrapping_sub(bytes))
    }
}

impl Sub for Address {
    type Output = usize;

    #[inline(always)]
    fn sub(self, start: Address) -> usize {
        self.0.wrapping_sub(start.0)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

/// The addresses from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: Address,
    pub end: Address,
}

impl Span {
    #[inline(always)]
    pub fn at(start: Address, bytes: usize) -> Span {
        Span { start, end: start + bytes }
    }

    /// From the start of `self` to the end of `last`.
    pub fn through(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    #[inline(always)]
    pub fn bytes(self) -> usize {
        self.end - self.start
    }

    #[inline(always)]
    pub fn contains(self, address: Address) -> bool {
        address - self.start < self.bytes()
    }

    /// Whether `part` is a run of whole words within this span, which starts at a word.
    #[inline(always)]
    pub fn covers(self, part: Span) -> bool {
        let is_aligned = (part.start.0 | part.end.0).is_multiple_of(WORD);
        is_aligned && self.start <= part.start && part.start <= part.end && part.end <= self.end
    }

    /// Whether `value` is a reference into this span, which starts at a word. An immediate is none, wherever it points.
    #[inline(always)]
    pub fn holds(self, value: Address) -> bool {
        value.words_from(self.start) < self.bytes() / WORD
    }

    /// The first address, and every `stride`th one after it.
    #[inline(always)]
    pub fn step_by(self, stride: usize) -> impl DoubleEndedIterator<Item = Address> {
        (0..self.bytes().div_ceil(stride)).map(move |index| self.start + index * stride)
    }
}
