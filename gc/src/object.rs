//! Objects as the collectors see them: headers, slots, forwarding and fillers.
//!
//! An empty object's reference is one past its end, so the address of its header decides where an object is.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::memory::{Span, load, store};
use crate::sync::contested_word;
use sidle_abi::{Header, Shape, WORD};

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

/// A header that another thread may be writing.
///
/// # Safety
/// `reference` is that of an object, which does not move while the result is in use.
#[inline(always)]
pub(crate) unsafe fn header_cell<'a>(reference: usize) -> &'a AtomicU64 {
    // SAFETY: the caller's promise.
    unsafe { AtomicU64::from_ptr((reference - WORD) as *mut u64) }
}

/// The header of an object that another thread may be forwarding.
///
/// # Safety
/// `reference` is that of an object.
#[inline(always)]
pub(crate) unsafe fn contested_header(reference: usize) -> Header {
    // SAFETY: the caller's promise.
    Header(unsafe { contested_word(reference - WORD) }.load(Relaxed))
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
    if vacated.holds(reference) { forwarded(unsafe { header(reference) }) } else { Some(reference) }
}

/// # Safety
/// `reference` is that of an object, which has been copied to `copy`.
#[inline(always)]
pub(crate) unsafe fn forward(reference: usize, copy: usize) {
    // SAFETY: the caller's promise.
    unsafe { store(reference - WORD, copy | FORWARDED) }
}

/// Forwards an object that had this header, unless another thread has come first. The loser needs only the address of
/// the winner's copy and not its content, so no ordering is needed.
///
/// # Safety
/// As for [`forward`].
#[inline(always)]
pub(crate) unsafe fn try_forward(reference: usize, header: Header, copy: usize) -> bool {
    // SAFETY: the caller's promise.
    let word = unsafe { contested_word(reference - WORD) };
    word.compare_exchange(header.0, (copy | FORWARDED) as u64, Relaxed, Relaxed).is_ok()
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
