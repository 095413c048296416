//! The regions that a cycle means to evacuate, and the slots that refer into each.
//!
//! They are evacuated in ascending order. So a slot in a candidate need not be remembered for a later one: it is met again when
//! its own region's turn comes, as in Hudson and Moss, "Incremental Collection of Mature Objects", 1992. No remembered slot is
//! then ever in a region that has been vacated.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use parking_lot::Mutex;
use sidle_abi::WORD;

use crate::address::{Address, Span};
use crate::spaces::Regions;

const OTHER: u8 = 0;
const CANDIDATE: u8 = 1;
/// A candidate that stays where it is, since finding all references to it would take too long.
const PINNED: u8 = 2;

#[derive(Default)]
pub(super) struct Candidates {
    start: Address,
    region_words_log: u32,
    young: Span,
    /// By region, up to the last candidate.
    states: Box<[AtomicU8]>,
    slots: Mutex<Vec<Vec<Address>>>,
    most_slots: usize,
    /// Whether stops show all roots, so that none has to pin a region.
    pub sees_all_roots: bool,
}

impl Candidates {
    /// `chosen` ascends. A region that more than `most_slots` refer into is pinned, and with no such bound none ever is.
    pub fn new(regions: &Regions, chosen: &[usize], young: Span, most_slots: Option<usize>) -> Candidates {
        let count = chosen.last().map_or(0, |last| last + 1);
        let states: Box<[AtomicU8]> = (0..count).map(|_| OTHER.into()).collect();
        chosen.iter().for_each(|&region| states[region].store(CANDIDATE, Relaxed));
        Candidates {
            start: regions.start(0),
            region_words_log: (regions.region_bytes() / WORD).ilog2(),
            young,
            states,
            slots: Mutex::new(vec![Vec::new(); count]),
            most_slots: most_slots.unwrap_or(usize::MAX),
            sees_all_roots: most_slots.is_none(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.states.is_empty()
    }

    #[inline(always)]
    fn state_at(&self, address: Address) -> (usize, u8) {
        let region = address.words_from(self.start) >> self.region_words_log;
        (region, self.states.get(region).map_or(OTHER, |state| state.load(Relaxed)))
    }

    /// The region of the object that `value` refers to, if that may move.
    #[inline(always)]
    pub fn region_of(&self, value: Address) -> Option<usize> {
        let (region, state) = self.state_at(value - WORD);
        (state == CANDIDATE).then_some(region)
    }

    /// Whether a slot that holds this value has to be remembered. That of a young object is met in each stop.
    #[inline(always)]
    pub fn needs(&self, slot: Address, value: Address) -> bool {
        self.region_of(value).is_some_and(|region| {
            let (own_region, state) = self.state_at(slot);
            (state == OTHER || own_region > region) && !self.young.contains(slot)
        })
    }

    /// Remembers those of these slots that it needs, given their values.
    pub fn remember(&self, stores: impl Iterator<Item = (Address, Address)>) {
        let mut slots = None;
        for (slot, value) in stores.filter(|&(slot, value)| self.needs(slot, value)) {
            let region = self.state_at(value - WORD).0;
            let slots = &mut slots.get_or_insert_with(|| self.slots.lock())[region];
            if slots.last() != Some(&slot) {
                slots.push(slot);
            }
            if slots.len() > self.most_slots {
                self.pin(region);
                *slots = Vec::new();
            }
        }
    }

    pub fn pin(&self, region: usize) {
        self.states[region].store(PINNED, Relaxed);
    }

    pub fn is_pinned(&self, region: usize) -> bool {
        self.states[region].load(Relaxed) == PINNED
    }

    /// Pinned or not.
    pub fn contains(&self, region: usize) -> bool {
        self.states.get(region).is_some_and(|state| state.load(Relaxed) != OTHER)
    }

    pub fn first_from(&self, region: usize) -> Option<usize> {
        (region..self.states.len()).find(|&region| self.contains(region))
    }

    /// Returns how many there were.
    pub fn retain_slots(&self, region: usize, is_kept: impl Fn(&Address) -> bool) -> usize {
        let slots = &mut self.slots.lock()[region];
        let count = slots.len();
        slots.retain(is_kept);
        count
    }

    pub fn take_slots(&self, region: usize) -> Vec<Address> {
        std::mem::take(&mut self.slots.lock()[region])
    }

    pub fn remove(&self, region: usize) {
        self.take_slots(region);
        self.states[region].store(OTHER, Relaxed);
    }
}
