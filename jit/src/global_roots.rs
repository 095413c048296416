//! The references in globals: those that all threads share, and those of which each thread has a copy.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use sidle_gc::abi::ThreadContext;

use crate::link::memory::OpenMemory;

pub const CARD_BYTES: usize = 512;
const CARDS_PER_GROUP: usize = size_of::<AtomicU64>();

/// The shared roots. If there are many, each [`CARD_BYTES`] of the globals have a *card*: a byte that is set by a store
/// of a reference there, so that a minor collection need not visit the rest.
pub struct GlobalRoots {
    slots: Vec<usize>,
    carded: Range<usize>,
    groups: Box<[AtomicU64]>,
}

impl GlobalRoots {
    pub(crate) fn new(slots: Vec<usize>, carded: Range<usize>) -> GlobalRoots {
        let groups = (0..carded.len().div_ceil(CARD_BYTES * CARDS_PER_GROUP)).map(|_| AtomicU64::new(0)).collect();
        GlobalRoots { slots, carded, groups }
    }

    /// Tells compiled code where the cards are.
    pub(crate) fn show_to(&self, thread: &ThreadContext) {
        thread.carded_start.set(self.carded.start);
        thread.carded_bytes.set(self.carded.len());
        thread.cards.set(self.groups.as_ptr() as usize);
    }

    /// The address of every root, in ascending order.
    pub fn slots(&self) -> &[usize] {
        &self.slots
    }

    pub fn has_cards(&self) -> bool {
        !self.carded.is_empty()
    }

    /// Sets the cards of a range that was written, if it has any.
    pub fn mark(&self, written: Range<usize>) {
        if self.carded.contains(&written.start) {
            let [start, end] = [written.start, written.end.min(self.carded.end)].map(|at| at - self.carded.start);
            for card in start / CARD_BYTES..end.div_ceil(CARD_BYTES) {
                self.groups[card / CARDS_PER_GROUP].fetch_or(card_bit(card), Relaxed);
            }
        }
    }

    /// Shows `stays_set` the roots of each card that is set, and clears the cards that it rejects. No thread may run.
    pub fn retain_cards(&self, mut stays_set: impl FnMut(&[usize]) -> bool) {
        for (index, group) in self.groups.iter().enumerate().filter(|(_, group)| group.load(Relaxed) != 0) {
            let cards = index * CARDS_PER_GROUP..(index + 1) * CARDS_PER_GROUP;
            let set = cards.filter(|&card| group.load(Relaxed) & card_bit(card) != 0);
            group.store(set.filter(|&card| stays_set(self.slots_of(card))).map(card_bit).sum(), Relaxed);
        }
    }

    fn slots_of(&self, card: usize) -> &[usize] {
        let position = |card: usize| self.slots.partition_point(|&slot| slot < self.carded.start + card * CARD_BYTES);
        &self.slots[position(card)..position(card + 1)]
    }
}

/// What a card that compiled code has set to 1 adds to its group.
fn card_bit(card: usize) -> u64 {
    1 << (card % CARDS_PER_GROUP * 8)
}

/// One thread's copies of the `thread_local` globals.
pub struct ThreadLocals {
    pub(crate) _memory: OpenMemory,
    /// For the thread's context.
    pub start: usize,
    /// The address of every root among them.
    pub roots: Vec<usize>,
}
