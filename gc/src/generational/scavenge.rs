//! The minor collection's copying loop.
//!
//! It copies depth first, so an object lands beside its first child. What the roots reach in the nursery is *aged*:
//! copied to a survivor space, for one more chance to die young. A survivor is *promoted* to the old space, and so is
//! all that an old object reaches, since the remembered set would keep that alive anyway. So each run of the loop has
//! a single destination, whose cursor stays in a register.

use super::regions::Regions;
use super::remembered::RememberedSet;
use super::young::Young;
use crate::abi::WORD;
use crate::memory::{PREFETCH_AHEAD, Span, load, prefetch, store};
use crate::object;

/// How many remembered slots, and then their objects, are fetched into the cache together.
const BATCH_SLOTS: usize = 32;

pub(crate) struct Scavenger {
    pub(super) condemned: Span,
    /// References into the nursery's objects.
    nursery: Span,
    /// The whole young space.
    young: Span,
    /// The free part of the spare survivor space, or empty to promote everything.
    pub(super) aging: Span,
    /// The free part of the open region.
    pub(super) promoting: Span,
    /// The bottom of a stack of slots to update, with room for every slot of the condemned objects.
    stack: usize,
    /// A trace gives up rather than take more regions than make this many bytes.
    ceiling: usize,
    gave_up: bool,
    /// Slots outside the young space, roots among them, that still refer to young objects.
    pub(super) still_young: Vec<usize>,
    pub(super) objects: u64,
    /// How much of the survivor space survived again.
    pub(super) survived_twice: usize,
}

impl Scavenger {
    pub(super) fn new(young: &Young, regions: &Regions, stack: usize) -> Scavenger {
        let nursery = young.nursery.used();
        Scavenger {
            condemned: young.condemned(),
            nursery: Span::at(nursery.start + WORD, nursery.bytes()),
            young: young.span(),
            aging: Span::default(),
            promoting: regions.open_space(),
            stack,
            ceiling: usize::MAX,
            gave_up: false,
            still_young: Vec::new(),
            objects: 0,
            survived_twice: 0,
        }
    }

    /// Copies all that a root reaches.
    ///
    /// # Safety
    /// `slot` refers to a condemned object, and all objects are sound.
    #[inline]
    pub unsafe fn trace_root(&mut self, slot: usize, regions: &mut Regions) {
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(copy) = object::forwarded(object::header(load(slot))) {
                store(slot, copy);
            } else if self.aging.bytes() > 0 {
                self.trace::<true>(slot, self.stack, regions);
            } else {
                self.trace::<false>(slot, self.stack, regions);
            }
        }
    }

    /// Empties the remembered set, promotes all that it reaches, and returns how many slots it had.
    ///
    /// Returns `None` as soon as the regions would pass `ceiling` bytes. Old objects may then still refer to condemned
    /// ones, so only marking can finish the collection.
    ///
    /// # Safety
    /// The remembered slots are those of old objects, and all objects are sound.
    pub(super) unsafe fn trace_remembered(
        &mut self,
        remembered: &mut RememberedSet,
        regions: &mut Regions,
        ceiling: usize,
    ) -> Option<usize> {
        let (mut batch, mut count) = (Vec::new(), 0);
        self.ceiling = ceiling;
        while !self.gave_up && remembered.take_batch(&mut batch, BATCH_SLOTS) {
            count += batch.len();
            // SAFETY: the caller's promise.
            unsafe {
                batch.iter().for_each(|&slot| prefetch(load(slot).wrapping_sub(WORD)));
                for &slot in &batch {
                    if self.condemned.contains(load(slot)) {
                        self.trace::<false>(slot, self.stack, regions);
                    }
                }
            }
        }
        self.ceiling = usize::MAX;
        (!self.gave_up).then_some(count)
    }

    /// Updates `slot` and copies all that it reaches, using the stack above `bottom`.
    ///
    /// # Safety
    /// As for `trace_root`.
    #[inline(never)]
    unsafe fn trace<const AGING: bool>(&mut self, mut slot: usize, bottom: usize, regions: &mut Regions) {
        let condemned = self.condemned;
        let mut cursor = if AGING { self.aging.start } else { self.promoting.start };
        let mut top = bottom;
        // SAFETY: the caller's promise.
        unsafe {
            let mut reference = load(slot);
            loop {
                let header = object::header(reference);
                if let Some(copy) = object::forwarded(header) {
                    store(slot, copy);
                    if !AGING && self.young.contains(copy) && !self.young.contains(slot) {
                        self.still_young.push(slot);
                    }
                } else {
                    let (bytes, references) = object::measure(header);
                    if self.has_room::<AGING>(reference, bytes, &mut cursor, regions) {
                        let copy = self.move_object::<AGING>(reference, bytes, &mut cursor);
                        store(slot, copy);
                        top = push_later_children(reference, copy, references, condemned, top);
                        // The first child is next, without a trip through the stack.
                        if references > 0 && condemned.contains(load(reference)) {
                            (slot, reference) = (copy, load(reference));
                            continue;
                        }
                    } else if AGING {
                        self.trace::<false>(slot, top, regions);
                    } else {
                        self.gave_up = true;
                        break;
                    }
                }
                if top == bottom {
                    break;
                }
                top -= WORD;
                slot = load(top);
                reference = load(slot);
            }
        }
        if AGING { self.aging.start = cursor } else { self.promoting.start = cursor }
    }

    /// Whether the object may be copied to `cursor`, which moves on to a new region if need be.
    #[inline(always)]
    fn has_room<const AGING: bool>(
        &mut self,
        reference: usize,
        bytes: usize,
        cursor: &mut usize,
        regions: &mut Regions,
    ) -> bool {
        if AGING {
            return self.nursery.contains(reference) && *cursor + bytes <= self.aging.end;
        }
        if *cursor + bytes > self.promoting.end {
            if regions.committed_bytes() >= self.ceiling {
                return false;
            }
            self.promoting = regions.open_next(*cursor);
            *cursor = self.promoting.start;
        }
        true
    }

    /// Copies an object to `cursor`, forwards it, and returns the copy. The original's payload stays readable.
    ///
    /// # Safety
    /// `reference` is that of a condemned object of this size, for which there is room at `cursor`.
    #[inline(always)]
    unsafe fn move_object<const AGING: bool>(&mut self, reference: usize, bytes: usize, cursor: &mut usize) -> usize {
        prefetch(reference + PREFETCH_AHEAD);
        let copy = *cursor + WORD;
        // SAFETY: the caller's promise.
        unsafe {
            copy_object(reference - WORD, *cursor, bytes);
            object::forward(reference, copy);
        }
        *cursor += bytes;
        self.objects += 1;
        self.survived_twice += if AGING || self.nursery.contains(reference) { 0 } else { bytes };
        copy
    }
}

/// Copies in pairs of words, the last of which may overlap the one before. Reading beyond the object instead would
/// stall on its neighbour's forwarding pointer.
///
/// # Safety
/// `bytes` are readable at `from` and writable at `to`.
#[inline(always)]
unsafe fn copy_object(from: usize, to: usize, bytes: usize) {
    const PAIR: usize = 2 * WORD;
    // SAFETY: the caller's promise.
    unsafe {
        let copy_pair = |at| std::ptr::copy_nonoverlapping((from + at) as *const u8, (to + at) as *mut u8, PAIR);
        if bytes < PAIR {
            return store(to, load(from));
        }
        copy_pair(0);
        let mut offset = bytes - PAIR;
        copy_pair(offset);
        while offset > PAIR {
            offset -= PAIR;
            copy_pair(offset);
        }
    }
}

/// Pushes the slots of `copy` after the first that refer to condemned objects, last first. Returns the new top.
///
/// # Safety
/// `original` has `references` slots, and the stack has room for as many.
#[inline(always)]
unsafe fn push_later_children(
    original: usize,
    copy: usize,
    references: usize,
    condemned: Span,
    mut top: usize,
) -> usize {
    let mut offset = references.saturating_sub(1) * WORD;
    while offset > 0 {
        // SAFETY: the caller's promise.
        unsafe {
            let child = load(original + offset);
            if condemned.contains(child) {
                prefetch(child - WORD);
                store(top, copy + offset);
                top += WORD;
            }
        }
        offset -= WORD;
    }
    top
}
