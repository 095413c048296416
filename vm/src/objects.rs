//! What a word that IR hands the runtime refers to. Nothing here faults, whatever the word is.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use sidle_abi::artifact::StaticObject;
use sidle_abi::{Header, Shape, WORD};
use sidle_gc::Address;

use super::signals::{self, Access};
use super::thread::Thread;
use crate::builtins::Word;
use crate::stop::Stop;

#[derive(Clone, Copy)]
pub struct Object {
    pub address: usize,
    /// How much of it may be read.
    pub bytes: usize,
    pub is_byte_array: bool,
    /// Whether it starts with an untraced word that may be written.
    pub can_hold_weakly: bool,
}

/// Another thread may be adding an identity hash to it.
///
/// # Safety
/// The word before `address` is readable and aligned.
#[inline(always)]
pub(super) unsafe fn header_of(address: usize) -> Header {
    // SAFETY: the word is readable and aligned, and a header is only ever written whole.
    Header(unsafe { AtomicU64::from_ptr((address - WORD) as *mut u64) }.load(Relaxed))
}

impl Thread<'_, '_> {
    /// The contents of a byte array, which stay in place while `self` is borrowed.
    #[inline]
    pub(super) fn byte_array(&self, reference: Word) -> Result<&[u8], Stop> {
        let address = reference as usize;
        if address.is_multiple_of(WORD) && self.is_always_mapped(address.wrapping_sub(WORD), WORD) {
            // SAFETY: the address is aligned, and `is_always_mapped` covers the word before it.
            let header = unsafe { header_of(address) };
            if header.shape() == Shape::Bytes && self.is_always_mapped(address, header.length()) {
                // SAFETY: the bytes are mapped, and nothing moves while this thread is borrowed.
                return Ok(unsafe { std::slice::from_raw_parts(address as *const u8, header.length()) });
            }
        }
        self.any_byte_array(reference)
    }

    #[inline(never)]
    fn any_byte_array(&self, reference: Word) -> Result<&[u8], Stop> {
        match self.object(reference)?.filter(|object| object.is_byte_array) {
            // SAFETY: `object` has probed the bytes, and nothing moves while this thread is borrowed.
            Some(object) => Ok(unsafe { std::slice::from_raw_parts(object.address as *const u8, object.bytes) }),
            None => Err(Stop::Trap("a built-in was given something other than a byte array".into())),
        }
    }

    #[inline(always)]
    fn is_always_mapped(&self, start: usize, bytes: usize) -> bool {
        let mapped = &self.runtime.always_mapped;
        mapped.contains(&start) && bytes <= mapped.end - start
    }

    /// `None` for an immediate.
    #[inline(always)]
    pub(super) fn object(&self, reference: Word) -> Result<Option<Object>, Stop> {
        let address = reference as usize;
        if !self.runtime.heap.holds(Address(address)) {
            let placed = |&StaticObject { bytes, is_byte_array, can_hold_weakly, .. }| Object {
                address,
                bytes: bytes as usize,
                is_byte_array,
                can_hold_weakly,
            };
            return Ok(self.runtime.code().static_object_at(address).map(placed));
        }
        if self.runtime.under_stress && self.runtime.heap.is_vacated(Address(address)) {
            return Err(self.stale_pointer(address));
        }
        self.check_access(address - WORD, WORD, Access::Read)?;
        // SAFETY: `holds` takes only aligned addresses, and `check_access` has probed the word before it.
        let header = unsafe { header_of(address) };
        let is_byte_array = header.shape() == Shape::Bytes;
        let (bytes, starts_traced) = match header.shape() {
            Shape::Bytes => (header.length(), false),
            Shape::LaidOut => {
                let entry = self.runtime.heap.layouts().get(header.layout_number());
                let entry = entry.ok_or_else(|| self.invalid_access(address))?;
                (entry.payload_words(header.length()) * WORD, entry.traced_words & 1 != 0)
            }
            Shape::Record | Shape::References | Shape::Words => {
                (header.payload_words() * WORD, header.references() > 0)
            }
        };
        self.check_access(address, bytes, Access::Read)?;
        Ok(Some(Object { address, bytes, is_byte_array, can_hold_weakly: !starts_traced && bytes > 0 }))
    }

    /// Whether a traced slot starts at this offset.
    pub(super) fn has_slot(&self, Object { address, bytes, .. }: Object, offset: usize) -> bool {
        if offset >= bytes || !offset.is_multiple_of(WORD) {
            return false;
        }
        if !self.runtime.heap.holds(Address(address)) {
            return self.runtime.code().is_static_slot(address + offset);
        }
        // SAFETY: `object` has probed the header.
        let header = unsafe { header_of(address) };
        match header.is_laid_out().then(|| self.runtime.heap.layouts().get(header.layout_number())).flatten() {
            Some(entry) => entry.layout.is_traced(offset as u64),
            None => offset / WORD < header.references(),
        }
    }

    /// Fails as compiled code would if it touched these bytes.
    #[inline(always)]
    pub(super) fn check_access(&self, start: usize, bytes: usize, access: Access) -> Result<(), Stop> {
        if self.is_always_mapped(start, bytes) {
            return Ok(());
        }
        self.probe(start, bytes, access).map_or(Ok(()), |address| Err(self.invalid_access(address)))
    }

    /// An address among these that is not to be touched.
    #[inline(never)]
    fn probe(&self, start: usize, bytes: usize, access: Access) -> Option<usize> {
        let (heap, last) = (&self.runtime.heap, start.wrapping_add(bytes.checked_sub(1)?));
        // A range that runs into the heap or out of it is wrong, and probing would back all of the heap with memory.
        match start.checked_add(bytes).filter(|_| heap.contains(Address(start)) == heap.contains(Address(last))) {
            Some(end) => signals::first_inaccessible(start..end, access),
            None => Some(last),
        }
    }
}
