//! Marking the old objects that are reachable.
//!
//! Every word of a small object is marked, so counting bits gives a region's live bytes and an object's place among
//! them. A large object has only its header marked.

use crate::abi::WORD;
use crate::memory::{Bitmap, Span, load, prefetch};
use crate::object;

/// A longer array is scanned this many bytes at a time, which keeps the stack short.
const SLICE_BYTES: usize = 512 * WORD;

/// Marks all that the references in `pending` reach. Objects from `large_start` on are large.
///
/// # Safety
/// The world is stopped, no object is young, and the references and all objects are sound.
pub(super) unsafe fn mark(mut pending: Vec<usize>, marks: &mut Bitmap, large_start: usize) {
    let old = marks.covered();
    let mut arrays: Vec<Span> = Vec::new();
    loop {
        let mut slots = if let Some(reference) = pending.pop() {
            let start = reference - WORD;
            if marks.get(start) {
                continue;
            }
            // SAFETY: the caller's promise.
            let header = unsafe { object::header(reference) };
            marks.set_span(Span::at(start, if start < large_start { header.allocation_bytes() } else { WORD }));
            object::slots(reference, header)
        } else if let Some(rest) = arrays.pop() {
            rest
        } else {
            return;
        };
        if slots.bytes() > SLICE_BYTES {
            arrays.push(Span { start: slots.start + SLICE_BYTES, end: slots.end });
            slots.end = slots.start + SLICE_BYTES;
        }
        // Last first, so that objects are visited in the order in which they were promoted.
        for slot in slots.words().rev() {
            // SAFETY: the slot is in a sound object.
            let child = unsafe { load(slot) };
            if old.contains(child) {
                prefetch(child - WORD);
                pending.push(child);
            }
        }
    }
}
