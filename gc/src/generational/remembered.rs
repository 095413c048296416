//! The slots of old objects that may refer to young ones.
//!
//! A bit for each slot removes duplicates, and a list of the blocks with any bit set finds them again. So the set
//! never takes more than a thirty-second of the old space, whatever the program stores between collections.

use std::io;

use crate::memory::{BLOCK_BYTES, Bitmap, Span};
use sidle_abi::WORD;

pub(super) struct RememberedSet {
    slots: Bitmap,
    blocks: Vec<usize>,
}

impl RememberedSet {
    pub fn new(old: Span) -> io::Result<RememberedSet> {
        Ok(RememberedSet { slots: Bitmap::new(old)?, blocks: Vec::new() })
    }

    /// Ignores slots outside the old space, which are roots anyway.
    pub fn insert(&mut self, slots: impl Iterator<Item = usize> + Clone) {
        let old = self.slots.covered();
        let slots = slots.filter(|&slot| old.contains(slot));
        slots.clone().for_each(|slot| self.slots.prefetch(slot));
        for slot in slots {
            if self.slots.block(slot) == 0 {
                self.blocks.push(slot / BLOCK_BYTES * BLOCK_BYTES);
            }
            self.slots.set(slot);
        }
    }

    /// Adds every slot of a span of the old space, which is not empty.
    pub fn insert_span(&mut self, span: Span) {
        let blocks = (span.start / BLOCK_BYTES * BLOCK_BYTES..span.end).step_by(BLOCK_BYTES);
        self.blocks.extend(blocks.filter(|&block| self.slots.block(block) == 0));
        self.slots.set_span(span);
    }

    /// Replaces `batch` with `count` slots or so, taken out of the set. Returns false if none were left.
    pub fn take_batch(&mut self, batch: &mut Vec<usize>, count: usize) -> bool {
        batch.clear();
        while batch.len() < count
            && let Some(block) = self.blocks.pop()
        {
            batch.extend(slots_in(block, self.slots.take_block(block)));
        }
        !batch.is_empty()
    }

    pub fn clear(&mut self) {
        for block in self.blocks.drain(..) {
            self.slots.take_block(block);
        }
    }

    pub fn sorted(&self) -> Vec<usize> {
        let mut blocks = self.blocks.clone();
        blocks.sort_unstable();
        blocks.into_iter().flat_map(|block| slots_in(block, self.slots.block(block))).collect()
    }

    /// Empties the set and gives its memory back.
    pub fn release(&mut self) {
        self.slots.release();
        self.blocks = Vec::new();
    }
}

fn slots_in(block: usize, mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let slot = (bits != 0).then(|| block + bits.trailing_zeros() as usize * WORD)?;
        bits &= bits - 1;
        Some(slot)
    })
}
