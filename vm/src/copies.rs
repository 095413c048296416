//! Copies and partial writes of memory that may hold references.

use sidle_abi::{Header, Shape, WORD};
use sidle_gc::{Address, Span};

use super::signals::Access;
use super::thread::Thread;
use crate::stop::Stop;

impl Thread<'_, '_> {
    /// `memmove`, with the write barrier. Another thread never sees half of a reference.
    ///
    /// # Safety
    /// The program may use both ranges, unless they would fault. `object` is the base of the destination, or no
    /// object of the heap's.
    pub(super) unsafe fn move_words(
        &mut self,
        to: usize,
        from: usize,
        bytes: usize,
        object: usize,
    ) -> Result<(), Stop> {
        if bytes == 0 {
            return Ok(());
        }
        let is_in_heap = self.runtime.heap.holds(Address(object));
        self.check_access(from, bytes, Access::Read)?;
        self.check_access(to, bytes, Access::Write)?;
        if is_in_heap {
            self.check_access(object - WORD, WORD, Access::Read)?;
        }
        // SAFETY: `check_access` has probed both ranges and the header, and no safepoint has come since.
        unsafe {
            let is_text = is_in_heap && ((object - WORD) as *const Header).read_volatile().shape() == Shape::Bytes;
            if is_text || !(to ^ from).is_multiple_of(WORD) {
                std::ptr::copy(from as *const u8, to as *mut u8, bytes);
            } else {
                move_aligned(to, from, bytes);
            }
            match is_in_heap {
                true => self.mutator.copied_to(Address(object), Span::at(Address(to), bytes)),
                false => self.runtime.code().cards().into_iter().for_each(|cards| cards.mark(to..to + bytes)),
            }
        }
        Ok(())
    }

    /// Zeroes each word that the range covers only partly, if it refers to an object.
    ///
    /// # Safety
    /// The program may write the range, unless that would fault.
    pub(super) unsafe fn vacate(&mut self, start: usize, bytes: usize) -> Result<(), Stop> {
        for end in [start, start.wrapping_add(bytes)].into_iter().filter(|end| bytes > 0 && !end.is_multiple_of(WORD)) {
            let word = (end / WORD * WORD) as *mut usize;
            self.check_access(word as usize, WORD, Access::Read)?;
            // SAFETY: the word can be read, and only writable memory refers to objects.
            unsafe {
                if self.runtime.heap.holds(Address(word.read_volatile())) {
                    word.write_volatile(0);
                }
            }
        }
        Ok(())
    }
}

/// Moves each aligned word with one load and one store, which C's `memmove` does not promise.
///
/// # Safety
/// Both ranges are valid, and start equally far into a word.
unsafe fn move_aligned(to: usize, from: usize, bytes: usize) {
    let head = (to.next_multiple_of(WORD) - to).min(bytes);
    let tail = head + (bytes - head) / WORD * WORD;
    // SAFETY: the offsets below are within the ranges, and those of words are aligned.
    let word =
        |at: usize| unsafe { ((to + at) as *mut usize).write_volatile(((from + at) as *const usize).read_volatile()) };
    // SAFETY: the offsets below are within the ranges.
    let byte = |at: usize| unsafe { ((to + at) as *mut u8).write_volatile(((from + at) as *const u8).read_volatile()) };
    let words = (0..(tail - head) / WORD).map(|index| head + index * WORD);
    if to.wrapping_sub(from) >= bytes {
        (0..head).for_each(byte);
        words.for_each(word);
        (tail..bytes).for_each(byte);
    } else {
        (tail..bytes).rev().for_each(byte);
        words.rev().for_each(word);
        (0..head).rev().for_each(byte);
    }
}
