//! Card marking for the roots outside the heap: globals, thread-locals and allocas.
//!
//! A module with a large table of references sets a byte, a *card*, whenever it stores a reference outside the heap. A minor
//! collection then visits only the roots whose cards are set. Addresses share cards, as lines share a cache's sets, so one
//! small array serves them all.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use sidle_abi::{CARD_BYTES, CARDS};

const CARDS_PER_GROUP: usize = size_of::<AtomicU64>();

pub struct Cards(Box<[AtomicU64]>);

/// The cards that were set, in ascending order.
#[derive(Default)]
pub struct SetCards(Vec<usize>);

impl Cards {
    pub(crate) fn new() -> Cards {
        Cards((0..CARDS / CARDS_PER_GROUP).map(|_| AtomicU64::new(0)).collect())
    }

    pub(crate) fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }

    /// Sets the cards of a range that may now refer to a young object.
    pub fn mark(&self, written: Range<usize>) {
        for line in (written.start / CARD_BYTES..written.end.div_ceil(CARD_BYTES)).take(CARDS) {
            self.0[line % CARDS / CARDS_PER_GROUP].fetch_or(1 << (line % CARDS_PER_GROUP * 8), Relaxed);
        }
    }

    /// Clears every card. No thread may run meanwhile.
    pub fn take(&self) -> SetCards {
        let groups = self.0.iter().enumerate().filter(|(_, group)| group.load(Relaxed) != 0);
        let cards =
            groups.flat_map(|(index, group)| (index * CARDS_PER_GROUP..).zip(group.swap(0, Relaxed).to_le_bytes()));
        SetCards(cards.filter(|&(_, byte)| byte != 0).map(|(card, _)| card).collect())
    }
}

impl SetCards {
    pub fn of(cards: Range<usize>) -> SetCards {
        SetCards(cards.collect())
    }

    /// The addresses of each set card that meets `range`, in ascending order.
    pub fn within(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let lines = range.start / CARD_BYTES..range.end.div_ceil(CARD_BYTES);
        (lines.start / CARDS..lines.end.div_ceil(CARDS)).flat_map(move |lap| {
            let position = |line: usize| self.0.partition_point(|&card| lap * CARDS + card < line);
            let starts = self.0[position(lines.start)..position(lines.end)].iter();
            starts.map(move |card| (lap * CARDS + card) * CARD_BYTES).map(|start| start..start + CARD_BYTES)
        })
    }
}
