//! Evacuating sparse regions, one after the other. Addresses are computed as in Abuaiadh, Ossia, Petrank and
//! Silbershtein, "An Efficient Parallel Heap Compaction Algorithm", 2004.
//!
//! An object's new address follows from the marks alone: its region's destination plus the live words before it. No
//! forwarding pointer has to stay behind, so a region can take the next one's objects as soon as its own have left.
//! Evacuation therefore needs no free memory and cannot fail.
//!
//! Threads take the regions in order, and each waits until its destinations are vacated. Destinations soon fall so far
//! behind that nobody waits.

#![expect(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering};

use sidle_abi::WORD;

use crate::address::{Address, Span};
use crate::error::corrupt;
use crate::memory::{BLOCK_BYTES, Bitmap, Bits};
use crate::object::{ObjectReference, Slot, StoppedWorld};
use crate::sharing::{Workers, share, wait_for};
use crate::spaces::Regions;
use crate::traced::Traced;

/// Where one region's objects go. They may be split over two destinations.
#[derive(Clone, Copy)]
struct Move {
    /// The address of the first object that goes to the second destination.
    split: Address,
    /// For each part, what to add to the live bytes before an object to get its new address.
    bases: [Address; 2],
    /// The region that each part goes to.
    regions: [usize; 2],
}

/// The new address of every old object.
///
/// It relies on what `mark` leaves behind: every word of each live object in a region is marked, and the header of each
/// live large object, and nothing else.
pub(super) struct Compaction<'a> {
    world: &'a StoppedWorld,
    marks: &'a Bitmap,
    start: Address,
    region_shift: u32,
    /// By region.
    moves: Vec<Option<Move>>,
    /// By block: the live words before it in its region.
    live_before: Vec<u16>,
    /// The regions that will hold the evacuated objects, in order, with their tops.
    pub filled: Vec<(usize, Address)>,
}

impl<'a> Compaction<'a> {
    /// Plans to pack the objects of `sources` into the `fresh` regions and then the sources themselves, which ascend.
    pub fn new(
        world: &'a StoppedWorld,
        regions: &Regions,
        marks: &'a Bitmap,
        sources: &[usize],
        fresh: &[usize],
    ) -> Self {
        let extent = regions.extent();
        let mut plan = Compaction {
            world,
            marks,
            start: extent.start,
            region_shift: regions.region_bytes().ilog2(),
            moves: vec![None; extent.bytes() / regions.region_bytes()],
            live_before: vec![0; extent.bytes() / BLOCK_BYTES],
            filled: Vec::new(),
        };
        let mut destinations = fresh.iter().chain(sources);
        let mut free = Span::default();
        for &source in sources {
            let objects = regions.objects(source).expect("a source is in use");
            let live = plan.count_live(objects);
            let current = plan.filled.last().map_or(source, |&(region, _)| region);
            let mut planned = Move { split: objects.end, bases: [free.start; 2], regions: [current; 2] };
            if live > free.bytes() {
                planned.split = plan.first_beyond(objects, free.bytes());
                let before_split = plan.offset(planned.split);
                plan.fill_to(free.start + before_split);
                let next = *destinations.next().expect("a region's objects fit in that region");
                free = Span::at(regions.start(next), regions.region_bytes());
                plan.filled.push((next, free.start));
                (planned.bases[1], planned.regions[1]) = (free.start - before_split, next);
            }
            free.start = planned.bases[1] + live;
            plan.fill_to(free.start);
            plan.moves[source] = Some(planned);
        }
        plan
    }

    fn fill_to(&mut self, address: Address) {
        if let Some((_, top)) = self.filled.last_mut() {
            *top = address;
        }
    }

    /// Fills in `live_before` for a region's objects, and returns their live bytes.
    fn count_live(&mut self, objects: Span) -> usize {
        let table = &mut self.live_before[(objects.start - self.start) / BLOCK_BYTES..];
        let mut words = 0;
        for (entry, bits) in table.iter_mut().zip(self.marks.blocks_of(objects)) {
            *entry = words as u16;
            words += bits.count_ones() as usize;
        }
        words * WORD
    }

    /// The live bytes before `address` in its region.
    #[inline(always)]
    fn offset(&self, address: Address) -> usize {
        (usize::from(self.live_before[(address - self.start) / BLOCK_BYTES]) + self.marks.count_before(address)) * WORD
    }

    /// The first live object that does not fit if `objects` are packed into `room` bytes.
    fn first_beyond(&self, objects: Span, room: usize) -> Address {
        // Marks do not show where neighbours meet, so walk the headers from the last dead word that is early enough.
        let blocks = objects.step_by(BLOCK_BYTES);
        let early_enough = blocks.take_while(|&block| self.offset(block) <= room);
        let mut next = early_enough.filter(|&block| !self.marks.get(block)).last().unwrap_or(objects.start);
        loop {
            let start = self.marks.first_set(Span { start: next, end: objects.end }).expect("not all objects fit");
            // The first marked word after a dead word or an object is a header.
            let bytes = self.world.layouts().object_bytes(self.world.header_at(start));
            if self.offset(start) + bytes > room {
                return start;
            }
            next = start + bytes;
        }
    }

    /// What a reference, or any other value, becomes.
    #[inline(always)]
    pub fn destination(&self, reference: Address) -> Address {
        let start = reference - WORD;
        match self.moves.get(start.words_from(self.start) >> (self.region_shift - WORD.ilog2())) {
            Some(Some(planned)) => planned.bases[usize::from(start >= planned.split)] + self.offset(start) + WORD,
            _ => reference,
        }
    }

    /// Updates the slots of all marked objects, and moves those that are to move. Returns how many did.
    pub fn relocate_all(&self, regions: &Regions, large: impl Iterator<Item = Span>, workers: Workers) -> u64 {
        let spans = regions.in_use().map(|(_, objects)| objects).chain(large);
        let vacated: Vec<AtomicBool> = self.moves.iter().map(|planned| planned.is_none().into()).collect();
        let relocate = |span: Span| {
            let region = (span.start - self.start) >> self.region_shift;
            let destinations =
                self.moves.get(region).copied().flatten().into_iter().flat_map(|planned| planned.regions);
            for destination in destinations.filter(|&destination| destination != region) {
                wait_for(|| vacated[destination].load(Ordering::Acquire).then_some(()));
            }
            // SAFETY: each span is one task, and its destinations have just been waited for. Sidle requires `popcnt`.
            let moved = unsafe { self.relocate(span) };
            vacated.get(region).inspect(|vacated| vacated.store(true, Ordering::Release));
            moved.unwrap_or_else(|| corrupt())
        };
        match workers.count {
            1 => spans.map(relocate).sum(),
            _ => share(workers, spans, |spans| spans.map(relocate).sum::<u64>()).into_iter().sum(),
        }
    }

    /// Does so for one span. `None` if an object does not end within it.
    ///
    /// # Safety
    /// `span` is the objects of a region, or a large one, and is visited once. The other regions that they go to have been
    /// vacated.
    #[target_feature(enable = "popcnt")]
    unsafe fn relocate(&self, mut span: Span) -> Option<u64> {
        let mut moved = 0;
        while let Some(start) = self.marks.first_set(span) {
            let (reference, copy) = (start + WORD, self.destination(start + WORD));
            // SAFETY: the first marked word after an object is the header of the next live one, which has not moved yet.
            let (bytes, slots) = unsafe { ObjectReference::new(reference) }.measure(self.world.layouts());
            span.start = start + bytes;
            if span.start > span.end {
                return None;
            }
            // A run of slots is updated as it moves, and any others beforehand.
            let run = match slots {
                Traced::Run(run) if copy != reference => run.span(),
                _ => {
                    slots.for_each(|slot| {
                        let (old, new) = (slot.load(), self.destination(slot.load()));
                        if old != new {
                            slot.store(new);
                        }
                    });
                    Span::default()
                }
            };
            if copy == reference {
                continue;
            }
            moved += 1;
            for word in Span::at(start, bytes).step_by(WORD) {
                // SAFETY: the word is the object's. Its place in the copy is vacated, or else lies below it in the same
                // region, where everything has been read already.
                let (from, to) = unsafe { (Slot::new(word), Slot::new(copy + (word - reference))) };
                to.store(if run.contains(word) { self.destination(from.load()) } else { from.load() });
            }
        }
        Some(moved)
    }
}
