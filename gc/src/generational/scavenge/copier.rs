//! The copying loop: one thread's share of a minor collection.
//!
//! It copies depth first, so an object lands beside its first child. There is a stack of slots for each destination, so
//! each run of the loop has a single one, whose cursor stays in a register.
//!
//! A child that lies far from its parent is a likely cache miss. It is prefetched and set aside, and such children are
//! taken up in batches, so that their misses overlap. What was built together is near, and stays together.

use super::supply::{Destination, Supply};
use crate::error::corrupt;
use crate::memory::{PREFETCH_AHEAD, Span, load, prefetch, store};
use crate::object;
use crate::sharing::split_off_bottom;
use sidle_abi::{Header, WORD};

/// How many remembered slots, and then their objects, are fetched into the cache together.
pub(super) const BATCH_SLOTS: usize = 32;

const FAR_BATCH_SLOTS: usize = 48;

/// Which addresses are which.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    /// Contains the references of the objects that are to move.
    pub condemned: Span,
    /// Contains those of the nursery's objects.
    pub nursery: Span,
    pub young: Span,
    /// A child within this distance of its parent is near.
    pub near_bytes: usize,
}

/// The work that is bound for one destination.
#[derive(Default)]
pub(super) struct Lane {
    /// Slots that refer to condemned objects.
    pub slots: Vec<usize>,
    /// Those that were set aside.
    pub far: Vec<usize>,
    /// The free part of the current chunk.
    pub chunk: Span,
}

impl Lane {
    pub fn pending(&self) -> usize {
        self.slots.len() + self.far.len()
    }

    pub fn take_all(&mut self) -> Vec<usize> {
        self.far.append(&mut self.slots);
        std::mem::take(&mut self.far)
    }

    pub fn split(&mut self) -> Option<Vec<usize>> {
        split_off_bottom(&mut self.far).or_else(|| split_off_bottom(&mut self.slots))
    }
}

#[derive(Default)]
pub(in crate::generational) struct Tally {
    pub objects: u64,
    /// How much of the survivor space survived again.
    pub survived_twice: usize,
    pub large_bytes: usize,
    /// Slots of old objects that still refer to young ones.
    pub still_young: Vec<usize>,
}

pub(super) struct Copier {
    pub bounds: Bounds,
    pub aging: Lane,
    pub promoting: Lane,
    pub tally: Tally,
}

impl Copier {
    pub fn new(bounds: Bounds) -> Copier {
        Copier { bounds, aging: Lane::default(), promoting: Lane::default(), tally: Tally::default() }
    }

    /// Moves the object of a root, and leaves its children for `drain`. No other copier may be at work.
    ///
    /// # Safety
    /// `slot` refers to a condemned object, which is sound.
    #[inline]
    pub unsafe fn copy_root(&mut self, slot: usize, supply: &mut Supply<'_>) {
        let Bounds { condemned, nursery, .. } = self.bounds;
        // SAFETY: the caller's promise, and the chunk has room.
        unsafe {
            let (reference, header) = (load(slot), object::header(load(slot)));
            if let Some(copy) = object::forwarded(header) {
                return store(slot, copy);
            }
            let ((bytes, references), is_new) = (object::measure(header), nursery.contains(reference));
            if supply.is_large(bytes) {
                let destination = if is_new { Destination::Survivors } else { Destination::Regions };
                return store(slot, self.copy_large(reference, supply, destination));
            }
            let lane = if is_new && supply.provide(Destination::Survivors, &mut self.aging.chunk, bytes) {
                &mut self.aging
            } else {
                supply.provide(Destination::Regions, &mut self.promoting.chunk, bytes);
                &mut self.promoting
            };
            let copy = lane.chunk.start + WORD;
            lane.chunk.start += bytes;
            copy_object(reference, header, copy, bytes);
            object::forward(reference, copy);
            store(slot, copy);
            let slots = Span::at(copy, references * WORD).words().rev();
            lane.slots.extend(slots.filter(|&slot| condemned.holds(load(slot))));
            self.tally.objects += 1;
            self.tally.survived_twice += if is_new { 0 } else { bytes };
        }
    }

    /// Moves a large object to a place of its own, unless another thread comes first, and returns its new reference.
    ///
    /// # Safety
    /// `reference` is that of a condemned object.
    #[cold]
    unsafe fn copy_large(&mut self, reference: usize, supply: &mut Supply<'_>, destination: Destination) -> usize {
        let Bounds { condemned, nursery, young, .. } = self.bounds;
        // SAFETY: the caller's promise, and the place has room.
        unsafe {
            let header = object::contested_header(reference);
            if let Some(copy) = object::forwarded(header) {
                return copy;
            }
            let bytes = header.allocation_bytes();
            if reference + bytes > condemned.end {
                corrupt();
            }
            let copy = supply.place_large(destination, bytes) + WORD;
            store(copy - WORD, header.0 as usize);
            std::ptr::copy_nonoverlapping(reference as *const u8, copy as *mut u8, bytes - WORD);
            if !object::try_forward(reference, header, copy) {
                // The winner found room in its chunk. This copy is garbage from the start.
                return self.copy_large(reference, supply, destination);
            }
            let lane = if young.contains(copy) { &mut self.aging } else { &mut self.promoting };
            lane.far.extend(object::slots(copy, header).words().rev().filter(|&slot| condemned.holds(load(slot))));
            self.tally.objects += 1;
            self.tally.large_bytes += bytes;
            self.tally.survived_twice += if nursery.contains(reference) { 0 } else { bytes };
            copy
        }
    }

    /// Leaves those of the remembered `slots` that refer to condemned objects for `drain`.
    ///
    /// # Safety
    /// The slots are those of old objects, and are given to no other copier.
    pub unsafe fn add_remembered(&mut self, slots: &[usize]) {
        for &slot in slots.iter().rev() {
            // SAFETY: the caller's promise.
            let reference = unsafe { load(slot) };
            if self.bounds.condemned.holds(reference) {
                prefetch(reference - WORD);
                self.promoting.slots.push(slot);
            }
        }
    }

    /// Copies all that the stacks lead to. When a chunk is full, `on_full` is to `refill` it, and says whether to go on.
    /// `SHARED` says that other copiers are at work.
    ///
    /// # Safety
    /// All objects are sound.
    #[inline]
    pub unsafe fn drain<const SHARED: bool>(
        &mut self,
        mut on_full: impl FnMut(&mut Copier, Destination, usize) -> bool,
    ) -> bool {
        loop {
            // SAFETY: the caller's promise.
            let (destination, wanted) = unsafe {
                match (self.aging.pending(), self.promoting.pending()) {
                    (1.., _) => (Destination::Survivors, self.fill_chunk::<true, SHARED>()),
                    (0, 1..) => (Destination::Regions, self.fill_chunk::<false, SHARED>()),
                    (0, 0) => return true,
                }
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
            let slot = *lane.slots.last().expect("the slot was put back");
            // SAFETY: a slot on a stack refers to a condemned object. It stays there, and is updated in its turn.
            unsafe { self.copy_large(load(slot), supply, destination) };
        } else if !supply.provide(destination, &mut lane.chunk, bytes) {
            self.promoting.far.append(&mut self.aging.take_all());
        }
    }

    /// Gives back what is left of the chunks.
    pub fn retire(&mut self, supply: &mut Supply<'_>) {
        supply.take_back(Destination::Survivors, std::mem::take(&mut self.aging.chunk));
        supply.take_back(Destination::Regions, std::mem::take(&mut self.promoting.chunk));
    }

    /// Copies until a lane's stack is empty, or else returns the size of the object that its chunk has no room for.
    ///
    /// # Safety
    /// As for `drain`.
    #[inline(never)]
    unsafe fn fill_chunk<const AGING: bool, const SHARED: bool>(&mut self) -> Option<usize> {
        let Copier { bounds, aging, promoting, tally } = self;
        let (lane, other) = if AGING { (aging, promoting) } else { (promoting, aging) };
        let (condemned, mut cursor, limit) = (bounds.condemned, lane.chunk.start, lane.chunk.end);
        // No more slots can be pushed than the chunk has words.
        let room = lane.chunk.bytes() / WORD + FAR_BATCH_SLOTS;
        let (mut near, mut far) = (Stack::over(&mut lane.slots, room), Stack::over(&mut lane.far, room));
        let (near_bytes, mut wanted) = (bounds.near_bytes, None);
        // SAFETY: the caller's promise. A slot is on one copier's stack only, and an original's payload never changes.
        unsafe {
            'stack: while let Some(mut slot) = near.pop().or_else(|| take_up_batch(&mut far, &mut near)) {
                let mut reference = load(slot);
                loop {
                    let header = if SHARED { object::contested_header(reference) } else { object::header(reference) };
                    if let Some(copy) = object::forwarded(header) {
                        store(slot, copy);
                        if !AGING && bounds.young.contains(copy) && !bounds.young.contains(slot) {
                            tally.still_young.push(slot);
                        }
                        break;
                    }
                    if AGING && !bounds.nursery.contains(reference) {
                        other.far.push(slot);
                        break;
                    }
                    let (bytes, references) = object::measure(header);
                    if cursor + bytes > limit {
                        near.push(slot);
                        wanted = Some(bytes);
                        break 'stack;
                    }
                    // The stacks have room for no more slots than that.
                    if references * WORD >= bytes {
                        corrupt();
                    }
                    prefetch(reference + PREFETCH_AHEAD);
                    let copy = cursor + WORD;
                    copy_object(reference, header, copy, bytes);
                    if !SHARED {
                        object::forward(reference, copy);
                    } else if object::try_forward(reference, header, copy) {
                        // An atomic update waits for the stores before it, so they must not miss the cache.
                        prefetch(cursor + PREFETCH_AHEAD / 2);
                    } else {
                        continue;
                    }
                    cursor += bytes;
                    store(slot, copy);
                    tally.objects += 1;
                    tally.survived_twice += if AGING || bounds.nursery.contains(reference) { 0 } else { bytes };
                    let neighbourhood = Span::at(reference - near_bytes, 2 * near_bytes);
                    for offset in (1..references).rev().map(|index| index * WORD) {
                        let child = load(reference + offset);
                        if condemned.holds(child) {
                            prefetch(child - WORD);
                            if neighbourhood.contains(child) {
                                near.push(copy + offset)
                            } else {
                                far.push(copy + offset)
                            }
                        }
                    }
                    if references == 0 || !condemned.holds(load(reference)) {
                        break;
                    }
                    // The first child is next, without a trip through the stack.
                    (slot, reference) = (copy, load(reference));
                    if !neighbourhood.contains(reference) {
                        prefetch(reference - WORD);
                        far.push(slot);
                        break;
                    }
                }
            }
            lane.slots.set_len(near.len());
            lane.far.set_len(far.len());
        }
        lane.chunk.start = cursor;
        wanted
    }
}

/// Copies an object of this size to `copy`. Its header is not read again, since another thread may be forwarding it.
///
/// The payload goes in pairs of words, the last of which may overlap the one before. Reading beyond the object instead
/// would stall on its neighbour's forwarding pointer.
///
/// # Safety
/// `reference` is that of the object, and there is room for it at `copy`.
#[inline(always)]
unsafe fn copy_object(reference: usize, header: Header, copy: usize, bytes: usize) {
    const PAIR: usize = 2 * WORD;
    // SAFETY: the caller's promise.
    unsafe {
        let copy_pair = |at| std::ptr::copy_nonoverlapping((reference + at) as *const u8, (copy + at) as *mut u8, PAIR);
        store(copy - WORD, header.0 as usize);
        if bytes < WORD + PAIR {
            if bytes > WORD {
                store(copy, load(reference));
            }
            return;
        }
        copy_pair(0);
        let mut offset = bytes - WORD - PAIR;
        copy_pair(offset);
        while offset > PAIR {
            offset -= PAIR;
            copy_pair(offset);
        }
    }
}

/// Moves the latest slots that were set aside to the other stack, and returns the earliest of them.
///
/// # Safety
/// The slots are readable, and `near` has room for a batch.
#[inline(always)]
unsafe fn take_up_batch(far: &mut Stack, near: &mut Stack) -> Option<usize> {
    // SAFETY: the caller's promise.
    unsafe {
        for slot in std::iter::from_fn(|| far.pop()).take(FAR_BATCH_SLOTS) {
            prefetch(load(slot) - WORD);
            prefetch(load(slot) + 4 * WORD);
            prefetch(load(slot) - 9 * WORD);
            near.push(slot);
        }
        near.pop()
    }
}

/// A vector's buffer, with its top in a register and no test for room.
struct Stack {
    bottom: usize,
    top: usize,
}

impl Stack {
    /// The vector must be left alone while this is in use, and be told its length afterwards.
    #[inline(always)]
    fn over(vector: &mut Vec<usize>, room: usize) -> Stack {
        vector.reserve(room);
        let bottom = vector.as_mut_ptr() as usize;
        Stack { bottom, top: bottom + vector.len() * WORD }
    }

    fn len(&self) -> usize {
        (self.top - self.bottom) / WORD
    }

    /// # Safety
    /// There is room.
    #[inline(always)]
    unsafe fn push(&mut self, value: usize) {
        // SAFETY: the caller's promise.
        unsafe { store(self.top, value) };
        self.top += WORD;
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<usize> {
        (self.top > self.bottom).then(|| {
            self.top -= WORD;
            // SAFETY: the words below the top have been written.
            unsafe { load(self.top) }
        })
    }
}
