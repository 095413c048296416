//! What the IR leaves open: addresses, frozen poison and the bits of a NaN.

use std::ops::Range;

use super::{ObjectId, arithmetic};

/// Where a heap may lie. Any other number in a reference is an immediate.
pub const HEAP_RANGE: Range<u64> = 1 << 32..1 << 47;

/// Its multiples spread evenly over the 64-bit numbers.
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// One way to settle all that is open. `Choices(0)` is the plainest, and aligns everything generously. `Choices(2n + 1)`
/// draws the complement of the bits of `Choices(2n)`, so any one bit, and any order, differs within a pair.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Choices(pub u32);

impl Choices {
    fn bits(self, index: u64) -> u64 {
        let bits = match u64::from(self.0 / 2) {
            0 => index.wrapping_mul(GOLDEN_RATIO),
            pair => (0..3).fold(index ^ pair << 48, |bits, _| (bits ^ bits >> 29).wrapping_mul(GOLDEN_RATIO)),
        };
        if self.0 % 2 == 1 { !bits } else { bits }
    }

    /// The address that a program sees for a global or a function.
    pub(super) fn address(self, id: ObjectId) -> u64 {
        match u64::from(id.0) * ObjectId::MAX_BYTES {
            spaced if self.0 == 0 && spaced < HEAP_RANGE.end => spaced,
            _ => self.place(id.0.into(), 1 << 16),
        }
    }

    /// The `index`th address to try for an object. Only the default heeds `alignment`.
    pub(super) fn place(self, index: u64, alignment: u64) -> u64 {
        let places = HEAP_RANGE.end - HEAP_RANGE.start - ObjectId::MAX_BYTES;
        let place = ((u128::from(self.bits(index)) * u128::from(places)) >> 64) as u64;
        HEAP_RANGE.start + (place & if self.0 == 0 { !(alignment - 1) } else { !7 })
    }

    pub(super) fn frozen(self, width: u32) -> u64 {
        arithmetic::truncate(self.bits(0), width)
    }

    /// The result of arithmetic on floats, with a chosen sign and payload if it is a NaN.
    #[inline(always)]
    pub(super) fn float(self, bits: u64, width: u32) -> u64 {
        if self.0 == 0 || !arithmetic::read_float(bits, width).is_nan() {
            return bits;
        }
        self.frozen(width) | if width == 32 { 0x7fc << 20 } else { 0x7ff8 << 48 }
    }
}
