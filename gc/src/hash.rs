//! Identity hashes.
//!
//! An object gets the next serial number when it is first hashed and keeps it in its header's spare bits. So a hash
//! owes nothing to addresses, is the same under every collector, and never makes an object grow. That of an object
//! that is laid out is [displaced](crate::displaced_hashes).

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::Mutex;
use sidle_abi::{HEAP_ADDRESSES, Header, Shape, WORD};

use crate::address::Address;
use crate::displaced_hashes::DisplacedHashes;
use crate::object::ObjectReference;

/// The serial number is in the last word of the tail.
const HASH_IN_TAIL: u64 = 1 << 4;

// A serial number's low bits go in the header's hash field, and its high bits in what is left of the collector's.
const LOW_BITS: u32 = 24;
const LOW_MASK: u64 = (1 << LOW_BITS) - 1;
const HIGH_SHIFT: u32 = 5;
const HIGH_MASK: u64 = 0b111;

pub(crate) struct IdentityHashes {
    serials: Mutex<Serials>,
    displaced: Arc<DisplacedHashes>,
}

#[derive(Default)]
struct Serials {
    issued: u64,
    /// Static objects may be read-only, and their addresses differ from run to run.
    of_static_objects: BTreeMap<usize, u64>,
}

impl IdentityHashes {
    pub fn new(displaced: Arc<DisplacedHashes>) -> IdentityHashes {
        IdentityHashes { serials: Mutex::default(), displaced }
    }

    /// The hash of a static object or an immediate. An immediate's follows from its bits, and takes no memory.
    pub fn of_unmanaged(&self, Address(reference): Address) -> u64 {
        if !reference.is_multiple_of(WORD) || !HEAP_ADDRESSES.contains(&reference) {
            return scramble(!(reference as u64));
        }
        let Serials { issued, of_static_objects } = &mut *self.serials.lock();
        scramble(*of_static_objects.entry(reference).or_insert_with(|| issue(issued)))
    }

    #[inline]
    pub fn of_object(&self, object: ObjectReference<'_>) -> u64 {
        if Header(object.header_cell().load(Ordering::Relaxed)).is_laid_out() {
            return scramble(self.displaced.serial_of(object.address(), || issue(&mut self.serials.lock().issued)));
        }
        scramble(serial_of(object).unwrap_or_else(|| self.assign(object)))
    }

    /// Outside a collection, the header of a finished object is written only here, under the lock.
    fn assign(&self, object: ObjectReference<'_>) -> u64 {
        let mut serials = self.serials.lock();
        // Another thread may have come first.
        if let Some(serial) = serial_of(object) {
            return serial;
        }
        let serial = issue(&mut serials.issued);
        let header = Header(object.header_cell().load(Ordering::Relaxed));
        let bits = if header.shape() == Shape::References && header.payload_words() > header.length() {
            object.last_word_cell().store(serial, Ordering::Relaxed);
            HASH_IN_TAIL
        } else {
            Header::HOLDS_HASH | (serial & LOW_MASK) << low_shift(header) | (serial >> LOW_BITS) << HIGH_SHIFT
        };
        object.header_cell().store(header.0 | bits, Ordering::Release);
        serial
    }
}

/// The header for a new object of the same shape and size as one that may have been hashed.
#[inline]
pub(crate) fn without_hash(header: Header) -> Header {
    if header.is_laid_out() {
        return header;
    }
    let low = if header.0 & Header::HOLDS_HASH != 0 { LOW_MASK << low_shift(header) } else { 0 };
    Header(header.0 & !(low | HIGH_MASK << HIGH_SHIFT | HASH_IN_TAIL | Header::HOLDS_HASH))
}

fn issue(issued: &mut u64) -> u64 {
    *issued += 1;
    *issued & (HIGH_MASK << LOW_BITS | LOW_MASK)
}

#[inline]
fn serial_of(object: ObjectReference<'_>) -> Option<u64> {
    let header = Header(object.header_cell().load(Ordering::Acquire));
    if header.0 & Header::HOLDS_HASH != 0 {
        return Some(header.0 >> low_shift(header) & LOW_MASK | (header.0 >> HIGH_SHIFT & HIGH_MASK) << LOW_BITS);
    }
    // The word was written before the flag was, and is never written again.
    (header.0 & HASH_IN_TAIL != 0).then(|| object.last_word_cell().load(Ordering::Relaxed))
}

#[inline]
fn low_shift(header: Header) -> u32 {
    if header.shape() == Shape::Record { 40 } else { 8 }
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
