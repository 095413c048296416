//! The slots of old objects that may refer to young ones.
//!
//! A bit for each slot removes duplicates, and a list of the blocks with any bit set finds them again. So the set
//! never takes more than a thirty-second of the old space, whatever the program stores between collections.

use std::io;

use sidle_abi::WORD;

use crate::address::{Address, Span};
use crate::memory::{BLOCK_BYTES, Bitmap, Bits};
use crate::object::{Slot, StoppedWorld};

/// What the generational barrier has recorded.
pub struct RememberedSet {
    young: Span,
    slots: Bitmap,
    blocks: Vec<Address>,
    /// How many slots `insert` has added since the set was last taken from.
    added: usize,
}

impl RememberedSet {
    /// `young` contains every young reference, and lies above `old`, which starts at a page.
    pub fn new(old: Span, young: Span) -> io::Result<RememberedSet> {
        Ok(RememberedSet { young, slots: Bitmap::new(old)?, blocks: Vec::new(), added: 0 })
    }

    pub fn young(&self) -> Span {
        self.young
    }

    /// Ignores slots outside the old space, which are roots anyway.
    pub fn insert(&mut self, slots: impl Iterator<Item = Address> + Clone) {
        let old = self.slots.covered();
        let slots = slots.filter(|&slot| old.contains(slot));
        slots.clone().for_each(|slot| self.slots.prefetch(slot));
        for slot in slots {
            if self.slots.block(slot) == 0 {
                self.blocks.push(slot.align_down(BLOCK_BYTES));
            }
            self.added += usize::from(!self.slots.get(slot));
            self.slots.set(slot);
        }
    }

    /// Adds every slot of a span of the old space, which is not empty.
    pub fn insert_span(&mut self, span: Span) {
        let blocks = Span { start: span.start.align_down(BLOCK_BYTES), ..span }.step_by(BLOCK_BYTES);
        self.blocks.extend(blocks.filter(|&block| self.slots.block(block) == 0));
        self.slots.set_span(span);
    }

    /// Replaces `batch` with `count` slots or so, taken out of the set. Returns false if none were left.
    pub fn take_batch<'w>(&mut self, world: &'w StoppedWorld, batch: &mut Vec<Slot<'w>>, count: usize) -> bool {
        batch.clear();
        self.added = 0;
        while batch.len() < count
            && let Some(block) = self.blocks.pop()
        {
            let slots = world.slots(Span::at(block, BLOCK_BYTES));
            batch.extend(set_bits(self.slots.take_block(block)).filter_map(|index| slots.get(index)));
        }
        !batch.is_empty()
    }

    pub(crate) fn added(&self) -> usize {
        self.added
    }

    pub fn clear(&mut self) {
        self.added = 0;
        for block in self.blocks.drain(..) {
            self.slots.take_block(block);
        }
    }

    pub fn sorted(&self) -> Vec<Address> {
        let mut blocks = self.blocks.clone();
        blocks.sort_unstable();
        let slots_in = |block| set_bits(self.slots.block(block)).map(move |index| block + index * WORD);
        blocks.into_iter().flat_map(slots_in).collect()
    }

    /// Empties the set and gives its memory back.
    pub fn release(&mut self) {
        self.clear();
        self.slots.release();
        self.blocks = Vec::new();
    }

    /// Gives back the memory that stands for a span with no objects.
    pub(crate) fn release_within(&mut self, span: Span) {
        self.slots.release_within(span);
    }
}

#[inline]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(index)
    })
}
