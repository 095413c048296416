//! Objects as the collectors see them: headers, slots, forwarding and fillers.
//!
//! An empty object's reference is one past its end, so the address of its header decides where an object is.

use crate::abi::{Header, Shape, WORD};
use crate::memory::{Span, load, store};

/// Set in a header that was replaced by the reference of a copy. Between collections it marks a filler instead, and
/// the rest of the word is the filler's size in bytes.
const FORWARDED: usize = 1;

/// # Safety
/// `reference` is that of an object.
#[inline(always)]
pub(crate) unsafe fn header(reference: usize) -> Header {
    // SAFETY: the caller's promise.
    Header(unsafe { load(reference - WORD) } as u64)
}

/// An object's size in bytes and its number of references. Records are tested for first, since most objects are.
#[inline(always)]
pub(crate) fn measure(header: Header) -> (usize, usize) {
    #[cold]
    fn rarely() {}

    if header.shape() == Shape::Record {
        return (header.allocation_bytes(), header.references());
    }
    rarely();
    (header.allocation_bytes(), header.references())
}

/// The traced slots of an object.
#[inline(always)]
pub(crate) fn slots(reference: usize, header: Header) -> Span {
    Span::at(reference, header.references() * WORD)
}

/// The reference of the copy, if the object with this header was moved.
#[inline(always)]
pub(crate) fn forwarded(header: Header) -> Option<usize> {
    (header.0 as usize & FORWARDED != 0).then(|| header.0 as usize - FORWARDED)
}

/// What a reference becomes once all that is alive has been copied out of `vacated`; `None` if its object is dead.
///
/// # Safety
/// If `reference` is in `vacated`, it is that of an object.
pub(crate) unsafe fn after_leaving(vacated: Span, reference: usize) -> Option<usize> {
    // SAFETY: the caller's promise.
    if vacated.contains(reference) { forwarded(unsafe { header(reference) }) } else { Some(reference) }
}

/// # Safety
/// `reference` is that of an object, which has been copied to `copy`.
#[inline(always)]
pub(crate) unsafe fn forward(reference: usize, copy: usize) {
    // SAFETY: the caller's promise.
    unsafe { store(reference - WORD, copy | FORWARDED) }
}

/// Marks a gap between objects, so that the verifier can step over it.
///
/// # Safety
/// `gap` is writable and holds no object.
pub(crate) unsafe fn write_filler(gap: Span) {
    if gap.bytes() > 0 {
        // SAFETY: the caller's promise.
        unsafe { store(gap.start, gap.bytes() | FORWARDED) }
    }
}

/// The size of the gap, if this header is a filler's.
pub(crate) fn filler_bytes(header: Header) -> Option<usize> {
    forwarded(header)
}
