//! One bit for each word of a span, kept to the side.

#![expect(unsafe_code)]

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use sidle_abi::WORD;

use super::system::Table;
use crate::address::{Address, Span};
use crate::object::prefetch;

const BITS: usize = u64::BITS as usize;

/// The memory that one `u64` of a bitmap stands for.
pub(crate) const BLOCK_BYTES: usize = BITS * WORD;

/// What marking needs of a bitmap, whether or not it is shared.
pub(crate) trait Bits {
    fn get(&self, address: Address) -> bool;
    /// Sets the bit of each word of `span`, which is not empty.
    fn set_span(&mut self, span: Span);
    fn prefetch(&self, address: Address);
}

/// Addresses outside the covered span panic.
pub(crate) struct Bitmap {
    covered: Span,
    blocks: Table,
}

impl Bitmap {
    pub fn new(covered: Span) -> io::Result<Bitmap> {
        Ok(Bitmap { covered, blocks: Table::new(covered.bytes() / BLOCK_BYTES + 1)? })
    }

    #[inline]
    fn locate(&self, address: Address) -> (usize, usize) {
        locate(self.covered.start, address)
    }

    pub fn covered(&self) -> Span {
        self.covered
    }

    /// The bits of the block that holds `address`.
    #[inline]
    pub fn block(&self, address: Address) -> u64 {
        self.blocks[self.locate(address).0]
    }

    /// Clears the block that holds `address`, and returns the bits it had.
    #[inline]
    pub fn take_block(&mut self, address: Address) -> u64 {
        let block = self.locate(address).0;
        std::mem::take(&mut self.blocks[block])
    }

    #[inline]
    pub fn set(&mut self, address: Address) {
        let (block, bit) = self.locate(address);
        self.blocks[block] |= 1 << bit;
    }

    /// The first address in `span` whose bit is set.
    #[inline]
    pub fn first_set(&self, span: Span) -> Option<Address> {
        let mut address = span.start;
        while address < span.end {
            let bit = self.locate(address).1;
            match self.block(address) >> bit {
                0 => address += (BITS - bit) * WORD,
                bits => return Some(address + bits.trailing_zeros() as usize * WORD).filter(|&found| found < span.end),
            }
        }
        None
    }

    /// How many bits are set before that of `address` in its block.
    #[inline(always)]
    pub fn count_before(&self, address: Address) -> usize {
        (self.block(address) & !(u64::MAX << self.locate(address).1)).count_ones() as usize
    }

    /// How many bits are set in the blocks that `span` touches.
    pub fn count(&self, span: Span) -> usize {
        self.blocks_of(span).iter().map(|bits| bits.count_ones() as usize).sum()
    }

    /// The bits of every block that `span` touches.
    pub fn blocks_of(&self, span: Span) -> &[u64] {
        &self.blocks[self.block_range(span)]
    }

    /// Clears every block that `span` touches.
    pub fn clear(&mut self, span: Span) {
        let range = self.block_range(span);
        self.blocks[range].fill(0);
    }

    /// Gives the memory back. No bit is set.
    pub fn release(&mut self) {
        self.release_within(self.covered);
    }

    /// Does so for the pages that stand for nothing outside `span`.
    pub fn release_within(&mut self, span: Span) {
        let range = self.block_range(span);
        self.blocks.release_words(range);
    }

    /// For threads that cannot borrow the bitmap.
    pub fn lend(&mut self) -> LentBitmap {
        let blocks = self.blocks.as_atomic();
        LentBitmap { start: self.covered.start, first: Address(blocks.as_ptr() as usize), count: blocks.len() }
    }

    /// Each thread that is to set bits takes a clone of the result.
    pub fn share(&mut self) -> SharedBits<'_> {
        SharedBits { start: self.covered.start, blocks: self.blocks.as_atomic(), latest: 0, held_back: 0 }
    }

    fn block_range(&self, span: Span) -> std::ops::Range<usize> {
        self.locate(span.start).0..(span.end - self.covered.start).div_ceil(BLOCK_BYTES)
    }
}

impl Bits for Bitmap {
    #[inline(always)]
    fn get(&self, address: Address) -> bool {
        self.block(address) >> self.locate(address).1 & 1 != 0
    }

    #[inline(always)]
    fn set_span(&mut self, span: Span) {
        let (first, blocks) = (self.locate(span.start), &mut *self.blocks);
        each_mask(first, span, |block, mask| blocks[block] |= mask);
    }

    #[inline(always)]
    fn prefetch(&self, address: Address) {
        prefetch(Address(self.blocks.as_ptr().addr()) + self.locate(address).0 * WORD);
    }
}

/// The block of `address`, and its bit within that, in a bitmap that begins at `start`.
#[inline(always)]
fn locate(start: Address, address: Address) -> (usize, usize) {
    let index = (address - start) / WORD;
    (index / BITS, index % BITS)
}

/// Gives the blocks and bits that stand for `span`, whose first word has this block and bit.
#[inline(always)]
fn each_mask((mut block, mut bit): (usize, usize), span: Span, mut visit: impl FnMut(usize, u64)) {
    let mut count = span.bytes() / WORD;
    while bit + count > BITS {
        visit(block, u64::MAX << bit);
        (block, count, bit) = (block + 1, count - (BITS - bit), 0);
    }
    visit(block, u64::MAX >> (BITS - count) << bit);
}

#[derive(Clone, Copy)]
pub(crate) struct LentBitmap {
    start: Address,
    first: Address,
    count: usize,
}

impl LentBitmap {
    /// # Safety
    /// While the result exists, so does the bitmap, and it is used only through this method.
    pub unsafe fn share<'a>(self) -> SharedBits<'a> {
        // SAFETY: these are the bitmap's blocks, and all who use them meanwhile do so atomically.
        let blocks = unsafe { std::slice::from_raw_parts(self.first.as_ptr(), self.count) };
        SharedBits { start: self.start, blocks, latest: 0, held_back: 0 }
    }
}

/// One of several threads' way of setting bits. It holds back those of the latest block, so that a run of neighbours
/// costs one atomic update. The others see them late, and at the latest when this is dropped.
#[derive(Clone)]
pub(crate) struct SharedBits<'a> {
    start: Address,
    blocks: &'a [AtomicU64],
    latest: usize,
    held_back: u64,
}

impl Bits for SharedBits<'_> {
    #[inline(always)]
    fn prefetch(&self, address: Address) {
        prefetch(Address(self.blocks.as_ptr().addr()) + locate(self.start, address).0 * WORD);
    }

    #[inline(always)]
    fn get(&self, address: Address) -> bool {
        let (block, bit) = locate(self.start, address);
        (self.blocks[block].load(Relaxed) | if block == self.latest { self.held_back } else { 0 }) >> bit & 1 != 0
    }

    #[inline(always)]
    fn set_span(&mut self, span: Span) {
        each_mask(locate(self.start, span.start), span, |block, mask| {
            if block != self.latest {
                self.blocks[self.latest].fetch_or(self.held_back, Relaxed);
                (self.latest, self.held_back) = (block, 0);
            }
            self.held_back |= mask;
        });
    }
}

impl Drop for SharedBits<'_> {
    fn drop(&mut self) {
        self.blocks[self.latest].fetch_or(self.held_back, Relaxed);
    }
}
