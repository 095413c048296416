//! One aligned word of memory, which remembers the pointer that it holds and which of its bytes are defined.

use crate::interpreter::word::{FIXED, FOLLOWING, special};
use crate::interpreter::{Misuse, Word};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cell {
    bits: u64,
    /// As a word's, but never poison: that is kept for each byte.
    origin: u32,
    unwritten: u8,
    poisoned: u8,
    moves: bool,
    /// Whether the real collector would take it for a reference.
    pub(in crate::interpreter) traced: bool,
}

/// The bits of `count` bytes, starting at byte `first`.
fn byte_mask(first: u32, count: u32) -> u8 {
    (0xff >> (8 - count)) << first
}

impl Cell {
    pub(in crate::interpreter) const UNWRITTEN: Cell =
        Cell { bits: 0, origin: 0, unwritten: !0, poisoned: 0, moves: false, traced: false };

    /// Its bits, of which the undefined ones are zero, and the object that they point to. `None` for made-up memory
    /// that nothing has accessed.
    pub fn content(self) -> Option<Word> {
        let stamp = if self.moves { FOLLOWING } else { FIXED };
        (self.origin != special::UNDECIDED).then_some(Word { bits: self.bits, origin: self.origin, stamp })
    }

    /// A mask of the bits that are poison or were never written.
    pub fn undefined_bits(self) -> u64 {
        let undefined = self.unwritten | self.poisoned;
        u64::from_le_bytes(std::array::from_fn(|byte| if undefined >> byte & 1 == 1 { 0xff } else { 0 }))
    }

    pub(super) fn undecide(&mut self) {
        *self = Cell { origin: special::UNDECIDED, traced: self.traced, ..Cell::default() };
    }

    /// Only a read of the whole cell gives a pointer's object.
    #[inline]
    pub(super) fn read(self, first: u32, count: u32) -> Word {
        let mask = byte_mask(first, count);
        let bits = self.bits >> (first * 8) & (u64::MAX >> (64 - count * 8));
        if (self.unwritten | self.poisoned) & mask != 0 {
            return if self.poisoned & mask != 0 { Word::POISON } else { Word { bits, ..Word::UNWRITTEN } };
        }
        match count {
            8 => Word { bits, origin: self.origin, stamp: if self.moves { FOLLOWING } else { FIXED } },
            _ => Word::plain(bits),
        }
    }

    #[inline]
    pub(super) fn write(&mut self, first: u32, count: u32, word: Word) {
        let (mask, bits) = (byte_mask(first, count), (u64::MAX >> (64 - count * 8)) << (first * 8));
        self.bits = self.bits & !bits | if word.is_defined() { word.bits << (first * 8) & bits } else { 0 };
        self.unwritten = self.unwritten & !mask | if word.origin == special::UNWRITTEN { mask } else { 0 };
        self.poisoned = self.poisoned & !mask | if word.origin == special::POISON { mask } else { 0 };
        (self.origin, self.moves) =
            if count == 8 && word.is_defined() { (word.origin, word.moves()) } else { (0, false) };
    }

    /// Whether the real collector would survive this write. A root that `is_union` may also hold numbers.
    #[inline]
    pub(super) fn check_write(self, count: u32, word: Word, is_pointer: bool, is_union: bool) -> Result<(), Misuse> {
        let is_blank = || word.bits == 0 || !word.is_defined();
        let is_harmless = || match count {
            8 => is_union || is_blank() || !word.bits.is_multiple_of(8),
            _ => is_union || (!self.moves && is_blank()),
        };
        match self.traced {
            false if word.moves() => Err(Misuse::UntracedReference),
            true if !(is_pointer && count == 8 || is_harmless()) => Err(Misuse::TracedSlot),
            _ => Ok(()),
        }
    }

    /// Takes the content of another cell.
    pub(super) fn copy_from(&mut self, source: Cell) {
        *self = Cell { traced: self.traced, ..source };
    }
}
