//! Identity hashes.
//!
//! An object gets the next serial number when it is first hashed and keeps it in its header's spare bits. So a hash
//! owes nothing to addresses, is the same under every collector, and never makes an object grow.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use parking_lot::Mutex;

use crate::memory::{load, store};
use crate::object::header_cell;
use sidle_abi::{HEAP_ADDRESSES, Header, Shape, WORD};

/// The serial number is in the last word of the tail.
const HASH_IN_TAIL: u64 = 1 << 4;

// A serial number's low bits go in the header's hash field, and its high bits in what is left of the collector's.
const LOW_BITS: u32 = 24;
const LOW_MASK: u64 = (1 << LOW_BITS) - 1;
const HIGH_SHIFT: u32 = 5;
const HIGH_MASK: u64 = 0b111;

#[derive(Default)]
pub(crate) struct IdentityHashes {
    serials: Mutex<Serials>,
}

#[derive(Default)]
struct Serials {
    issued: u64,
    /// Static objects may be read-only, and their addresses differ from run to run.
    of_static_objects: BTreeMap<usize, u64>,
}

impl IdentityHashes {
    /// The hash of a static object or an immediate. An immediate's follows from its bits, and takes no memory.
    pub fn of_unmanaged(&self, reference: usize) -> u64 {
        if !reference.is_multiple_of(WORD) || !HEAP_ADDRESSES.contains(&reference) {
            return scramble(!(reference as u64));
        }
        let Serials { issued, of_static_objects } = &mut *self.serials.lock();
        scramble(*of_static_objects.entry(reference).or_insert_with(|| issue(issued)))
    }

    /// # Safety
    /// `reference` is that of an object in the heap, and no collection is running.
    #[inline]
    pub unsafe fn of_object(&self, reference: usize) -> u64 {
        // SAFETY: the caller's promise.
        scramble(unsafe { serial_of(reference).unwrap_or_else(|| self.assign(reference)) })
    }

    /// # Safety
    /// As for `of_object`.
    unsafe fn assign(&self, reference: usize) -> u64 {
        let mut serials = self.serials.lock();
        // SAFETY: the caller's promise. Headers are only written under the lock, and a tail ends in a spare word.
        unsafe {
            // Another thread may have come first.
            if let Some(serial) = serial_of(reference) {
                return serial;
            }
            let serial = issue(&mut serials.issued);
            let header = Header(header_cell(reference).load(Ordering::Relaxed));
            let bits = if header.shape() == Shape::References && header.payload_words() > header.length() {
                store(last_word(reference, header), serial as usize);
                HASH_IN_TAIL
            } else {
                Header::HOLDS_HASH | (serial & LOW_MASK) << low_shift(header) | (serial >> LOW_BITS) << HIGH_SHIFT
            };
            header_cell(reference).store(header.0 | bits, Ordering::Release);
            serial
        }
    }
}

/// The header for a new object of the same shape and size as one that may have been hashed.
#[inline]
pub(crate) fn without_hash(header: Header) -> Header {
    let low = if header.0 & Header::HOLDS_HASH != 0 { LOW_MASK << low_shift(header) } else { 0 };
    Header(header.0 & !(low | HIGH_MASK << HIGH_SHIFT | HASH_IN_TAIL | Header::HOLDS_HASH))
}

fn issue(issued: &mut u64) -> u64 {
    *issued += 1;
    *issued & (HIGH_MASK << LOW_BITS | LOW_MASK)
}

/// # Safety
/// `reference` is that of an object in the heap.
#[inline]
unsafe fn serial_of(reference: usize) -> Option<u64> {
    // SAFETY: the caller's promise.
    let header = Header(unsafe { header_cell(reference) }.load(Ordering::Acquire));
    if header.0 & Header::HOLDS_HASH != 0 {
        return Some(header.0 >> low_shift(header) & LOW_MASK | (header.0 >> HIGH_SHIFT & HIGH_MASK) << LOW_BITS);
    }
    // SAFETY: the word was written before the flag was, and is never written again.
    (header.0 & HASH_IN_TAIL != 0).then(|| unsafe { load(last_word(reference, header)) } as u64)
}

#[inline]
fn low_shift(header: Header) -> u32 {
    if header.shape() == Shape::Record { 40 } else { 8 }
}

fn last_word(reference: usize, header: Header) -> usize {
    reference + (header.payload_words() - 1) * WORD
}

/// Spreads neighbouring numbers over all 64 bits, and keeps distinct ones distinct.
#[inline]
fn scramble(serial: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let round = |bits: u64| {
        let product = bits.wrapping_mul(GOLDEN_RATIO);
        product ^ product >> 32
    };
    round(round(serial))
}
