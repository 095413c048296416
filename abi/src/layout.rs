//! Layouts, which say where a front end's objects have their references, and the table in which a runtime numbers them.
//!
//! ```c
//! struct sidle_layout { uint32_t fixed_bytes, element_bytes, reference_count; uint32_t offsets[]; };
//! ```
//!
//! A header has no room for a layout's address, so it holds a number. A layout gets one when code that names it is
//! loaded, or else when it is first used. The header's lower half is then the layout's *key*, which never changes.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use crate::WORD;

/// The most layouts that one runtime numbers. A key then fits an instruction's 32-bit immediate.
pub const MAX_LAYOUTS: usize = (1 << 23) - 1;

const SLOT: u64 = WORD as u64;

/// A well-formed `struct sidle_layout`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Layout {
    fixed_bytes: u32,
    element_bytes: u32,
    offsets: Box<[u32]>,
    /// How many of the offsets lie in the fixed part.
    fixed_slots: usize,
}

/// What is wrong with a layout. Each number is an offset that it lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Malformed {
    Unaligned,
    Unreadable,
    Misaligned(u32),
    Unsorted(u32),
    OutOfRange(u32),
    MisalignedElements(u32),
}

impl Layout {
    /// Reads the layout at `address`, of whose 32-bit words `word` gives each by its distance from there.
    pub fn read(address: u64, mut word: impl FnMut(u64) -> Option<u32>) -> Result<Layout, Malformed> {
        if !address.is_multiple_of(4) {
            return Err(Malformed::Unaligned);
        }
        let mut field = |index: u64| word(4 * index).ok_or(Malformed::Unreadable);
        let (fixed_bytes, element_bytes, count) = (field(0)?, field(1)?, field(2)?);
        let mut offsets: Vec<u32> = Vec::new();
        for index in 0..count.into() {
            let offset = field(3 + index)?;
            let repeats = offset >= fixed_bytes;
            let end = u64::from(fixed_bytes) + if repeats { element_bytes.into() } else { 0 };
            match u64::from(offset) {
                at if !at.is_multiple_of(SLOT) => return Err(Malformed::Misaligned(offset)),
                _ if offsets.last() >= Some(&offset) => return Err(Malformed::Unsorted(offset)),
                at if at + SLOT > end => return Err(Malformed::OutOfRange(offset)),
                _ if repeats && !element_bytes.is_multiple_of(WORD as u32) => {
                    return Err(Malformed::MisalignedElements(offset));
                }
                _ => offsets.push(offset),
            }
        }
        let fixed_slots = offsets.partition_point(|&offset| offset < fixed_bytes);
        Ok(Layout { fixed_bytes, element_bytes, offsets: offsets.into(), fixed_slots })
    }

    pub fn fixed_bytes(&self) -> u32 {
        self.fixed_bytes
    }

    pub fn element_bytes(&self) -> u32 {
        self.element_bytes
    }

    /// The offsets of the traced slots in the fixed part, and those in the first element.
    pub fn offsets(&self) -> (&[u32], &[u32]) {
        self.offsets.split_at(self.fixed_slots)
    }

    /// The size of an object's fields, without padding.
    pub fn bytes(&self, length: u32) -> u64 {
        u64::from(self.fixed_bytes) + u64::from(length) * u64::from(self.element_bytes)
    }

    /// How many elements start within the first `bytes` of an object.
    pub fn length_within(&self, bytes: u64) -> u64 {
        match self.element_bytes {
            0 => 0,
            element => bytes.saturating_sub(self.fixed_bytes.into()).div_ceil(element.into()),
        }
    }

    /// How many traced slots an object has.
    pub fn slot_count(&self, length: u32) -> u64 {
        self.fixed_slots as u64 + u64::from(length) * (self.offsets.len() - self.fixed_slots) as u64
    }

    /// Whether a traced slot starts at this offset, in an object that is long enough.
    pub fn is_traced(&self, offset: u64) -> bool {
        self.slots(offset..offset.saturating_add(1)).next().is_some()
    }

    /// Whether the words at `offset` and at any multiple of `stride` from there are traced slots. `None` if only some are.
    pub fn are_traced(&self, offset: i64, stride: u64) -> Option<bool> {
        let (fixed, element) = (i128::from(self.fixed_bytes), i128::from(self.element_bytes));
        // How many of those start in a part of the object, and how many of its slots are among them.
        let count = |start: i128, end: i128, slots: &[u32], stride: i128| {
            let index = |at: i128| (at - i128::from(offset) - 1).div_euclid(stride);
            let is_among = |&&slot: &&u32| (i128::from(slot) - i128::from(offset)) % stride == 0;
            (index(end) - index(start), slots.iter().filter(is_among).count() as i128)
        };
        if stride == 0 {
            return Some(u64::try_from(offset).is_ok_and(|offset| self.is_traced(offset)));
        }
        let (in_fixed, in_element) = self.offsets();
        let common = std::iter::successors(Some((i128::from(stride), element)), |&(a, b)| (b != 0).then(|| (b, a % b)));
        let parts =
            [count(0, fixed, in_fixed, stride.into()), count(fixed, fixed + element, in_element, common.last()?.0)];
        let (words, slots) = (parts[0].0 + parts[1].0, parts[0].1 + parts[1].1);
        (slots == 0 || slots == words).then_some(slots > 0)
    }

    /// The offsets of the traced slots that start within `range`, in an object that is long enough.
    pub fn slots(&self, range: Range<u64>) -> SlotOffsets<'_> {
        let beyond_fixed = range.start.saturating_sub(self.fixed_bytes.into());
        let shift = beyond_fixed - beyond_fixed.checked_rem(self.element_bytes.into()).unwrap_or(beyond_fixed);
        let index = self.offsets.partition_point(|&offset| u64::from(offset) < range.start - shift);
        SlotOffsets { layout: self, index, shift, end: range.end }
    }
}

/// See [`Layout::slots`].
#[derive(Clone)]
pub struct SlotOffsets<'a> {
    layout: &'a Layout,
    index: usize,
    /// How far the current element is from the first.
    shift: u64,
    end: u64,
}

impl Iterator for SlotOffsets<'_> {
    type Item = u64;

    #[inline]
    fn next(&mut self) -> Option<u64> {
        let Layout { offsets, fixed_slots, element_bytes, .. } = self.layout;
        if self.index == offsets.len() {
            (self.index, self.shift) = (*fixed_slots, self.shift.checked_add((*element_bytes).into())?);
        }
        let offset = self.shift.checked_add((*offsets.get(self.index)?).into())?;
        (offset < self.end).then(|| {
            self.index += 1;
            offset
        })
    }
}

impl fmt::Display for Malformed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Malformed::Unaligned => write!(out, "its address is no multiple of 4"),
            Malformed::Unreadable => write!(out, "its memory ends before its last field"),
            Malformed::Misaligned(offset) => write!(out, "the offset {offset} is no multiple of 8"),
            Malformed::Unsorted(offset) => write!(out, "the offset {offset} is not above the one before it"),
            Malformed::OutOfRange(offset) => {
                write!(out, "the slot at offset {offset} lies within neither the fixed part nor the first element")
            }
            Malformed::MisalignedElements(offset) => {
                write!(out, "the slot at offset {offset} repeats, but an element's size is no multiple of 8")
            }
        }
    }
}

/// What compiled code reads of a runtime's layouts, through the thread context. Either part may be replaced by a larger
/// copy at any time, so its address is loaded after the key or the object that it is to explain.
#[derive(Default)]
#[repr(C)]
pub struct LayoutTable {
    /// By number. Entry 0 has a null address, and is too large to allocate inline.
    pub entries: AtomicPtr<LayoutEntry>,
    /// An open hash table with linear probing, of pairs of words: a name or zero, and a key. The first pair holds the
    /// mask for offsets into the rest. A layout is named by its address, and a static object that has one by the
    /// complement of its reference.
    pub index: AtomicPtr<AtomicUsize>,
}

impl LayoutTable {
    /// The search for a name starts at the offset `name * MULTIPLIER >> 32 & mask`.
    pub const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
}

#[derive(Clone)]
#[repr(C)]
pub struct LayoutEntry {
    /// What `sidle_layout` gives.
    pub address: usize,
    pub fixed_bytes: u32,
    pub element_bytes: u32,
    /// A bit for each of an object's first words, which is set if that is a traced slot.
    pub traced_words: u64,
    pub layout: Arc<Layout>,
}

impl LayoutEntry {
    pub const MAPPED_WORDS: usize = u64::BITS as usize;

    pub fn new(address: usize, layout: Arc<Layout>) -> LayoutEntry {
        let slots = layout.slots(0..Self::MAPPED_WORDS as u64 * SLOT);
        let traced_words = slots.fold(0, |bits, offset| bits | 1 << (offset / SLOT));
        LayoutEntry {
            address,
            fixed_bytes: layout.fixed_bytes,
            element_bytes: layout.element_bytes,
            traced_words,
            layout,
        }
    }

    #[inline(always)]
    pub fn payload_words(&self, length: usize) -> usize {
        (self.fixed_bytes as usize + length * self.element_bytes as usize).div_ceil(WORD)
    }
}

#[cfg(test)]
mod tests {
    use super::{Layout, Malformed};

    fn read(words: &[u32]) -> Result<Layout, Malformed> {
        Layout::read(0, |at| words.get(at as usize / 4).copied())
    }

    #[test]
    fn each_malformation_is_named() {
        assert_eq!(Layout::read(2, |_| Some(0)), Err(Malformed::Unaligned));
        assert_eq!(read(&[16, 0, 2, 0]), Err(Malformed::Unreadable));
        assert_eq!(read(&[16, 0, 1, 4]), Err(Malformed::Misaligned(4)));
        assert_eq!(read(&[16, 0, 2, 8, 8]), Err(Malformed::Unsorted(8)));
        assert_eq!(read(&[16, 0, 1, 16]), Err(Malformed::OutOfRange(16)));
        assert_eq!(read(&[12, 16, 1, 8]), Err(Malformed::OutOfRange(8)));
        assert_eq!(read(&[12, 16, 1, 24]), Err(Malformed::OutOfRange(24)));
        assert_eq!(read(&[8, 12, 1, 8]), Err(Malformed::MisalignedElements(8)));
    }

    #[test]
    fn a_column_of_words_is_judged_as_a_whole() {
        let table = read(&[16, 32, 3, 8, 24, 40]).unwrap();
        let verdicts =
            [(24, 32), (40, 32), (16, 32), (8, 16), (24, 8), (56, 0), (-8, 0)].map(|(at, by)| table.are_traced(at, by));
        assert_eq!(verdicts, [Some(true), Some(true), Some(false), Some(true), None, Some(true), Some(false)]);
        assert_eq!(read(&[8, 8, 1, 8]).unwrap().are_traced(8, 8), None);
    }

    #[test]
    fn the_slots_of_any_range_are_those_of_the_whole_that_start_in_it() {
        let cases: [(&[u32], &[u64]); 5] = [
            (&[16, 32, 3, 8, 24, 40], &[8, 24, 40, 56, 72, 88]),
            (&[12, 16, 2, 0, 16], &[0, 16, 32, 48, 64, 80]),
            (&[0, 24, 1, 16], &[16, 40, 64, 88]),
            (&[24, 2, 2, 0, 16], &[0, 16]),
            (&[24, 0, 1, 8], &[8]),
        ];
        for (words, all) in cases {
            let layout = read(words).unwrap();
            for range in (0..96).flat_map(|start| (0..96).map(move |end| start..end)) {
                let expected = all.iter().copied().filter(|offset| range.contains(offset));
                assert!(layout.slots(range.clone()).eq(expected), "{words:?} in {range:?}");
            }
        }
    }
}
