//! Where pinned arrays lie: in blocks of whole pages, each cut into cells of one size (segregated fits; Wilson, Johnstone,
//! Neely and Boles, "Dynamic Storage Allocation: A Survey and Critical Review", 1995). A long array has a block to itself.

use std::collections::{BTreeMap, BTreeSet};

use sidle_abi::WORD;

use crate::address::{Address, KIB, PAGE, Span};
use crate::memory::{Bitmap, Bits};

/// A pinned array is aligned as `malloc` would have it. So its header is not, and a block starts with a spare word.
pub(crate) const PINNED_ALIGNMENT: usize = 2 * WORD;

/// Up to this size, there are four sizes of cell for each doubling. Above it, whole pages waste no more than they do.
const LARGEST_SHARED_CELL: usize = 16 * KIB;
const SIZES_PER_DOUBLING: usize = 4;
const LEAST_CELLS_PER_SHARED_BLOCK: usize = 4;
const MOST_CELLS_PER_BLOCK: usize = PAGE / PINNED_ALIGNMENT;

/// The size of the cell for an object, and of a block of such cells.
fn sizes_for(bytes: usize) -> (usize, usize) {
    let step = (bytes.next_power_of_two() / 2 / SIZES_PER_DOUBLING).max(PINNED_ALIGNMENT);
    let (cell, cells) = match bytes {
        ..=LARGEST_SHARED_CELL => (bytes.next_multiple_of(step), LEAST_CELLS_PER_SHARED_BLOCK),
        _ => (bytes, 1),
    };
    (cell, (WORD + cells * cell).next_multiple_of(PAGE))
}

struct Block {
    pages: Span,
    cell_bytes: usize,
    /// A bit for each cell that holds an array.
    taken: [u64; MOST_CELLS_PER_BLOCK / 64],
}

impl Block {
    fn cell(&self, index: usize) -> Span {
        Span::at(self.pages.start + WORD + index * self.cell_bytes, self.cell_bytes)
    }

    fn is_taken(&self, index: usize) -> bool {
        self.taken.get(index / 64).is_some_and(|bits| bits >> (index % 64) & 1 != 0)
    }

    fn flip(&mut self, index: usize) {
        self.taken[index / 64] ^= 1 << (index % 64);
    }

    fn indices(&self) -> std::ops::Range<usize> {
        0..(self.pages.bytes() - WORD) / self.cell_bytes
    }

    fn first_free(&self) -> Option<usize> {
        let word = self.taken.iter().position(|&bits| bits != u64::MAX)?;
        Some(word * 64 + self.taken[word].trailing_ones() as usize)
            .filter(|&index| self.cell(index).end <= self.pages.end)
    }
}

#[derive(Default)]
pub(super) struct Cells {
    blocks: BTreeMap<Address, Block>,
    /// The size of cell and the start of each block that has a free one. Low blocks are filled first, so that high ones drain.
    open: BTreeSet<(usize, Address)>,
}

impl Cells {
    /// The size of the block that must be added before an object can be placed, or zero.
    pub fn block_needed(&self, bytes: usize) -> usize {
        let (cell_bytes, block_bytes) = sizes_for(bytes);
        if self.first_open(cell_bytes).is_some() { 0 } else { block_bytes }
    }

    fn first_open(&self, cell_bytes: usize) -> Option<Address> {
        self.open.range((cell_bytes, Address::NULL)..).next().filter(|open| open.0 == cell_bytes).map(|open| open.1)
    }

    /// Adds a block of that size.
    pub fn add_block(&mut self, pages: Span, bytes: usize) {
        let cell_bytes = sizes_for(bytes).0;
        self.blocks.insert(pages.start, Block { pages, cell_bytes, taken: Default::default() });
        self.open.insert((cell_bytes, pages.start));
    }

    /// Takes a cell for an object that needs no new block.
    pub fn take(&mut self, bytes: usize) -> Option<Span> {
        let cell_bytes = sizes_for(bytes).0;
        let start = self.first_open(cell_bytes)?;
        let block = self.blocks.get_mut(&start)?;
        let index = block.first_free()?;
        block.flip(index);
        if block.first_free().is_none() {
            self.open.remove(&(cell_bytes, start));
        }
        Some(block.cell(index))
    }

    /// The pages of each block, in ascending order.
    pub fn blocks(&self) -> impl Iterator<Item = Span> {
        self.blocks.values().map(|block| block.pages)
    }

    pub fn starts(&self, from: Address) -> impl Iterator<Item = Address> {
        self.blocks.range(from..).map(|(&start, _)| start)
    }

    /// Each cell that holds an array.
    pub fn taken(&self) -> impl Iterator<Item = Span> {
        let of_block = |block| {
            Block::indices(block).filter(move |&index| block.is_taken(index)).map(move |index| block.cell(index))
        };
        self.blocks.values().flat_map(of_block)
    }

    pub fn occupies(&self, address: Address) -> bool {
        let holds = |block: &Block| block.is_taken((address - block.cell(0).start) / block.cell_bytes);
        self.blocks.range(..address).next_back().is_some_and(|(_, block)| holds(block))
    }

    /// Whether a cell that holds an array starts at this address.
    pub fn starts_at(&self, address: Address) -> bool {
        let starts = |block: &Block| {
            let index = (address - block.cell(0).start) / block.cell_bytes;
            block.is_taken(index) && block.cell(index).start == address
        };
        self.blocks.range(..address).next_back().is_some_and(|(_, block)| starts(block))
    }

    /// In the blocks of `within`, frees the cells whose first word is not marked, and clears the marks. Shows `freed` each cell
    /// that it frees, and `emptied` each block that it gives up, in ascending order. Returns the bytes of the cells that stay.
    pub fn sweep(
        &mut self,
        within: Span,
        marks: &mut Bitmap,
        mut freed: impl FnMut(Span),
        mut emptied: impl FnMut(Span),
    ) -> usize {
        let mut live = 0;
        let empty = self.blocks.extract_if(within.start..within.end, |&start, block| {
            let live_before = live;
            for index in block.indices() {
                if marks.get(block.cell(index).start) {
                    live += block.cell_bytes;
                } else if block.is_taken(index) {
                    block.flip(index);
                    freed(block.cell(index));
                }
            }
            if live == live_before {
                self.open.remove(&(block.cell_bytes, start));
                return true;
            }
            marks.clear(Span { end: block.cell(block.indices().end - 1).start + WORD, ..block.pages });
            if block.first_free().is_some() {
                self.open.insert((block.cell_bytes, start));
            }
            false
        });
        empty.for_each(|(_, block)| emptied(block.pages));
        live
    }
}
