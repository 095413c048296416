//! The copying loop: one thread's share of a minor collection.
//!
//! It copies depth first, so an object lands beside its first child. There is a stack of slots for each destination, so
//! each run of the loop has a single one, whose cursor stays in a register.
//!
//! A child that lies far from its parent is a likely cache miss. It is prefetched and set aside, and such children are
//! taken up in batches, so that their misses overlap. What was built together is near, and stays together.

#![expect(unsafe_code)]

use std::marker::PhantomData;

use sidle_abi::{Header, WORD};

use super::supply::{Destination, Supply};
use crate::address::{Address, Span};
use crate::error::corrupt;
use crate::layouts::Layouts;
use crate::object::{ObjectReference, Objects, PREFETCH_AHEAD, Slot, prefetch};
use crate::roots::Visited;
use crate::sharing::split_off_bottom;
use crate::traced::{Traced, measure};

/// How many remembered slots, and then their objects, are fetched into the cache together.
pub(super) const BATCH_SLOTS: usize = 32;

const FAR_BATCH_SLOTS: usize = 48;

/// Which addresses are which.
#[derive(Clone, Copy)]
pub(super) struct Bounds<'w> {
    pub layouts: &'w Layouts,
    /// The objects that are to move.
    pub condemned: Objects<'w>,
    /// Contains the references of the nursery's objects.
    pub nursery: Span,
    pub young: Span,
    /// A child within this distance of its parent is near.
    pub near_bytes: usize,
}

/// The work that is bound for one destination.
///
/// Every slot in a lane refers to a condemned object. The copier tests that before it pushes one, and the scavenger only
/// moves slots from lane to lane.
#[derive(Default)]
pub(super) struct Lane<'w> {
    near: Vec<Slot<'w>>,
    /// The slots that were set aside.
    pub far: Vec<Slot<'w>>,
    /// Free memory that the supply has given to this lane alone.
    chunk: Span,
}

impl<'w> Lane<'w> {
    pub fn pending(&self) -> usize {
        self.near.len() + self.far.len()
    }

    pub fn take_all(&mut self) -> Vec<Slot<'w>> {
        self.far.append(&mut self.near);
        std::mem::take(&mut self.far)
    }

    pub fn split(&mut self) -> Option<Vec<Slot<'w>>> {
        split_off_bottom(&mut self.far).or_else(|| split_off_bottom(&mut self.near))
    }
}

#[derive(Default)]
pub(in crate::plans::generational) struct Tally {
    pub objects: u64,
    /// How much of the survivor space survived again.
    pub survived_twice: usize,
    pub large_bytes: usize,
    /// Slots of old objects that still refer to young ones.
    pub still_young: Vec<Address>,
    pub remembered_slots: usize,
    pub roots: Visited,
    /// How many other threads took part.
    pub helpers: usize,
}

impl Tally {
    pub fn add(&mut self, mut part: Tally) {
        self.objects += part.objects;
        self.survived_twice += part.survived_twice;
        self.large_bytes += part.large_bytes;
        self.still_young.append(&mut part.still_young);
        self.remembered_slots += part.remembered_slots;
        self.roots.frames += part.roots.frames;
        self.roots.derived_relocated += part.roots.derived_relocated;
    }
}

pub(super) struct Copier<'w> {
    pub bounds: Bounds<'w>,
    pub aging: Lane<'w>,
    pub promoting: Lane<'w>,
    pub tally: Tally,
}

impl<'w> Copier<'w> {
    pub fn new(bounds: Bounds<'w>) -> Self {
        Copier { bounds, aging: Lane::default(), promoting: Lane::default(), tally: Tally::default() }
    }

    /// Moves a condemned object, and leaves its children for `drain`. No other copier can be at work, since the supply
    /// is borrowed.
    #[inline(always)]
    pub fn copy_root(&mut self, object: ObjectReference<'w>, supply: &mut Supply<'_>) -> ObjectReference<'w> {
        let Bounds { layouts, condemned, nursery, .. } = self.bounds;
        let forwarding = object.forwarding();
        if let Some(copy) = forwarding.copy() {
            return copy;
        }
        let header = forwarding.header();
        let ((bytes, slots), is_new) = (object.measure(layouts), nursery.contains(object.address()));
        if supply.is_large(bytes) {
            return self.copy_large(object, supply, if is_new { Destination::Survivors } else { Destination::Regions });
        }
        let lane = if is_new && supply.provide(Destination::Survivors, &mut self.aging.chunk, bytes) {
            &mut self.aging
        } else {
            supply.provide(Destination::Regions, &mut self.promoting.chunk, bytes);
            &mut self.promoting
        };
        // SAFETY: the header was just read, and `provide` has made the lane's chunk large enough.
        let copy = unsafe { copy_small(object, header, bytes, lane.chunk.start) };
        lane.chunk.start += bytes;
        object.forward(copy);
        slots.for_each_backwards(|slot| {
            if condemned.referent(slot).is_some() {
                // SAFETY: a copy has its slots at the same offsets as its original.
                lane.near.push(unsafe { Slot::new(copy.address() + (slot.address() - object.address())) });
            }
        });
        self.tally.objects += 1;
        self.tally.survived_twice += if is_new { 0 } else { bytes };
        copy
    }

    /// Moves a large object to a place of its own, unless another thread comes first.
    #[cold]
    fn copy_large(
        &mut self,
        object: ObjectReference<'w>,
        supply: &mut Supply<'_>,
        to: Destination,
    ) -> ObjectReference<'w> {
        let Bounds { layouts, condemned, nursery, young, .. } = self.bounds;
        let forwarding = object.contested_forwarding();
        if let Some(copy) = forwarding.copy() {
            return copy;
        }
        let header = forwarding.header();
        let bytes = layouts.object_bytes(header);
        if object.address() + bytes > condemned.span().end {
            corrupt();
        }
        // SAFETY: the header was just read, and the supply hands out each free place once.
        let copy = unsafe { object.copy_to(header, supply.place_large(to, bytes)) };
        if !object.try_forward(header, copy) {
            // The winner found room in its chunk. This copy is garbage from the start.
            return self.copy_large(object, supply, to);
        }
        let lane = if young.contains(copy.address()) { &mut self.aging } else { &mut self.promoting };
        copy.measure(layouts).1.for_each_backwards(|slot| lane.far.extend(condemned.referent(slot).map(|_| slot)));
        self.tally.objects += 1;
        self.tally.large_bytes += bytes;
        self.tally.survived_twice += if nursery.contains(object.address()) { 0 } else { bytes };
        copy
    }

    /// Leaves those of the remembered `slots` that refer to condemned objects for `drain`.
    pub fn add_remembered(&mut self, slots: &[Slot<'w>]) {
        for &slot in slots.iter().rev() {
            if let Some(object) = self.bounds.condemned.referent(slot) {
                prefetch(object.start());
                self.promoting.near.push(slot);
            }
        }
    }

    /// Copies all that the stacks lead to. When a chunk is full, `on_full` is to `refill` it, and says whether to go on.
    /// `PARALLEL` says that other copiers are at work.
    #[inline(always)]
    pub fn drain<const PARALLEL: bool>(
        &mut self,
        mut on_full: impl FnMut(&mut Self, Destination, usize) -> bool,
    ) -> bool {
        loop {
            let (destination, wanted) = match (self.aging.pending(), self.promoting.pending()) {
                (1.., _) => (Destination::Survivors, self.fill::<true, PARALLEL>()),
                (0, 1..) => (Destination::Regions, self.fill::<false, PARALLEL>()),
                (0, 0) => return true,
            };
            if wanted.is_some_and(|bytes| !on_full(self, destination, bytes)) {
                return false;
            }
        }
    }

    /// Makes room for the object of this size that `drain` stopped at, or moves it if it is large. What the survivor
    /// space has no room for is promoted.
    pub fn refill(&mut self, supply: &mut Supply<'_>, destination: Destination, bytes: usize) {
        let lane = if destination == Destination::Survivors { &mut self.aging } else { &mut self.promoting };
        if supply.is_large(bytes) {
            // The slot stays on its stack, and is updated in its turn.
            let object = lane.near.last().and_then(|&slot| self.bounds.condemned.referent(slot));
            self.copy_large(object.expect("the slot was put back"), supply, destination);
        } else if !supply.provide(destination, &mut lane.chunk, bytes) {
            self.promoting.far.append(&mut self.aging.take_all());
        }
    }

    /// Gives back what is left of the chunks.
    pub fn retire(&mut self, supply: &mut Supply<'_>) {
        supply.take_back(Destination::Survivors, std::mem::take(&mut self.aging.chunk));
        supply.take_back(Destination::Regions, std::mem::take(&mut self.promoting.chunk));
    }

    /// A program without layouts gets a loop without their case, which would take registers from the others.
    #[inline(always)]
    fn fill<const AGING: bool, const PARALLEL: bool>(&mut self) -> Option<usize> {
        match self.bounds.layouts.is_empty() {
            true => self.fill_chunk::<AGING, PARALLEL, false>(),
            false => self.fill_chunk::<AGING, PARALLEL, true>(),
        }
    }

    /// Copies until a lane's stack is empty, or else returns the size of the object that its chunk has no room for.
    #[inline(never)]
    fn fill_chunk<const AGING: bool, const PARALLEL: bool, const LAYOUTS: bool>(&mut self) -> Option<usize> {
        let Copier { bounds, aging, promoting, tally } = self;
        let (lane, other) = if AGING { (aging, promoting) } else { (promoting, aging) };
        let (condemned, mut cursor, limit) = (bounds.condemned, lane.chunk.start, lane.chunk.end);
        let room = lane.chunk.bytes() / WORD + FAR_BATCH_SLOTS;
        let (mut near, mut far) = (Stack::over(&mut lane.near, room), Stack::over(&mut lane.far, room));
        let (near_bytes, mut wanted) = (bounds.near_bytes, None);
        // SAFETY:
        // - `ObjectReference::new`: a slot in a lane refers to a condemned object.
        // - `copy_small`: the header was just read, and the copy ends below the limit of the lane's chunk.
        // - `Slot::new`: the offset is that of a traced slot. No thread writes an original's payload, and only the
        //   thread that forwarded it has the copy's slots.
        // - `Traced::laid_out`: the entry and the size are the header's.
        // - `push`: apart from one batch, a stack grows only by slots of new copies, which lie in the chunk.
        unsafe {
            'stack: while let Some(mut slot) = near.pop().or_else(|| take_up_batch(&mut far, &mut near)) {
                let mut object = ObjectReference::new(slot.load());
                loop {
                    let forwarding = if PARALLEL { object.contested_forwarding() } else { object.forwarding() };
                    if let Some(copy) = forwarding.copy().map(ObjectReference::address) {
                        slot.publish(copy);
                        if !AGING && bounds.young.contains(copy) && !bounds.young.contains(slot.address()) {
                            tally.still_young.push(slot.address());
                        }
                        break;
                    }
                    let (header, original) = (forwarding.header(), object.address());
                    if AGING && !bounds.nursery.contains(original) {
                        other.far.push(slot);
                        break;
                    }
                    let entry = (LAYOUTS && header.is_laid_out()).then(|| bounds.layouts.of(header));
                    let (bytes, references) = match entry {
                        Some(entry) => ((1 + entry.payload_words(header.length())) * WORD, 0),
                        None => measure(header),
                    };
                    if cursor + bytes > limit {
                        near.push(slot);
                        wanted = Some(bytes);
                        break 'stack;
                    }
                    // Only a broken header has more slots than words, and the stacks have no room for those.
                    if references * WORD >= bytes {
                        corrupt();
                    }
                    prefetch(original + PREFETCH_AHEAD);
                    let copy = copy_small(object, header, bytes, cursor);
                    if !PARALLEL {
                        object.forward(copy);
                    } else if object.try_forward(header, copy) {
                        // An atomic update waits for the stores before it, so they must not miss the cache.
                        prefetch(cursor + PREFETCH_AHEAD / 2);
                    } else {
                        continue;
                    }
                    cursor += bytes;
                    slot.publish(copy);
                    tally.objects += 1;
                    tally.survived_twice += if AGING || bounds.nursery.contains(original) { 0 } else { bytes };
                    let neighbourhood = Span::at(original - near_bytes, 2 * near_bytes);
                    let mut push = |offset: usize, child: ObjectReference<'_>| {
                        prefetch(child.start());
                        if neighbourhood.contains(child.address()) {
                            near.push(Slot::new(copy.address() + offset))
                        } else {
                            far.push(Slot::new(copy.address() + offset))
                        }
                    };
                    let mut first = None;
                    if let Some(entry) = entry {
                        Traced::laid_out(original, entry, bytes / WORD - 1).for_each_backwards(
                            #[inline(always)]
                            |slot| {
                                if let Some(child) = condemned.referent(slot)
                                    && let Some((offset, later)) = first.replace((slot.address() - original, child))
                                {
                                    push(offset, later);
                                }
                            },
                        );
                    } else if references > 0 {
                        for offset in (1..references).rev().map(|index| index * WORD) {
                            if let Some(child) = condemned.referent(Slot::new(original + offset)) {
                                push(offset, child);
                            }
                        }
                        first = condemned.referent(Slot::new(original)).map(|child| (0, child));
                    }
                    // The first child is next, without a trip through the stack.
                    let Some((offset, first)) = first else { break };
                    (slot, object) = (Slot::new(copy.address() + offset), first);
                    if !neighbourhood.contains(first.address()) {
                        prefetch(first.start());
                        far.push(slot);
                        break;
                    }
                }
            }
            lane.near.set_len(near.len());
            lane.far.set_len(far.len());
        }
        lane.chunk.start = cursor;
        wanted
    }
}

/// [`ObjectReference::copy_to`] without a call. The payload goes in pairs of words, the last of which may overlap the one
/// before. Reading beyond the object instead would stall on its neighbour's forwarding pointer.
///
/// # Safety
/// `header` and `bytes` are the object's, and that much memory at `start` is free and the caller's alone.
#[inline(always)]
unsafe fn copy_small(object: ObjectReference<'_>, header: Header, bytes: usize, start: Address) -> ObjectReference<'_> {
    const PAIR: usize = 2 * WORD;
    let (from, to) = (object.address(), start + WORD);
    // SAFETY: each access lies within the `bytes` of the original or of its copy, and the copy is then a whole object.
    unsafe {
        let copy =
            |offset: usize, bytes| (from + offset).as_ptr::<u8>().copy_to_nonoverlapping((to + offset).as_ptr(), bytes);
        start.as_ptr::<Header>().write(header);
        if bytes >= WORD + PAIR {
            copy(0, PAIR);
            let mut offset = bytes - WORD - PAIR;
            copy(offset, PAIR);
            while offset > PAIR {
                offset -= PAIR;
                copy(offset, PAIR);
            }
        } else if bytes > WORD {
            copy(0, WORD);
        }
        ObjectReference::new(to)
    }
}

/// Moves the latest slots that were set aside to the other stack, and returns the earliest of them.
///
/// # Safety
/// `near` has room for a batch.
#[inline(always)]
unsafe fn take_up_batch<'w>(far: &mut Stack<'w>, near: &mut Stack<'w>) -> Option<Slot<'w>> {
    for slot in std::iter::from_fn(|| far.pop()).take(FAR_BATCH_SLOTS) {
        let reference = slot.load();
        prefetch(reference - WORD);
        prefetch(reference + 4 * WORD);
        prefetch(reference - 9 * WORD);
        // SAFETY: this loop pushes at most one batch.
        unsafe { near.push(slot) };
    }
    near.pop()
}

/// A vector's buffer, with its top in a register and no test for room.
struct Stack<'w> {
    bottom: Address,
    top: Address,
    slots: PhantomData<Slot<'w>>,
}

impl<'w> Stack<'w> {
    /// The vector must be left alone while this is in use, and be told its length afterwards, as `fill_chunk` does.
    #[inline(always)]
    fn over(vector: &mut Vec<Slot<'w>>, room: usize) -> Self {
        vector.reserve(room);
        let bottom = Address(vector.as_mut_ptr() as usize);
        Stack { bottom, top: bottom + vector.len() * WORD, slots: PhantomData }
    }

    fn len(&self) -> usize {
        (self.top - self.bottom) / WORD
    }

    /// # Safety
    /// The stack has grown by less than its `room`.
    #[inline(always)]
    unsafe fn push(&mut self, slot: Slot<'w>) {
        // SAFETY: `over` reserved the room, so the top is within the buffer.
        unsafe { self.top.as_ptr::<Slot<'w>>().write(slot) };
        self.top += WORD;
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Slot<'w>> {
        (self.top > self.bottom).then(|| {
            self.top = self.top - WORD;
            // SAFETY: the slots below the top have been written.
            unsafe { self.top.as_ptr::<Slot<'w>>().read() }
        })
    }
}
