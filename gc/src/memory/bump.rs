//! A space that is filled from one end and emptied all at once.

use super::{MIB, Span, release};

/// How far [`Bump::rotate`] moves on before it returns to the start of the area.
pub(crate) const ROTATION_BYTES: usize = 8 * MIB;

pub(crate) struct Bump {
    area: Span,
    start: usize,
    top: usize,
    end: usize,
    /// Nothing above this is backed by memory.
    touched: usize,
}

impl Bump {
    /// An empty space with no capacity yet.
    pub fn new(area: Span) -> Bump {
        Bump { area, start: area.start, top: area.start, end: area.start, touched: area.start }
    }

    pub fn area(&self) -> Span {
        self.area
    }

    pub fn used(&self) -> Span {
        Span { start: self.start, end: self.top }
    }

    pub fn free(&self) -> Span {
        Span { start: self.top, end: self.end }
    }

    pub fn capacity(&self) -> usize {
        self.end - self.start
    }

    pub fn resident_bytes(&self) -> usize {
        self.touched - self.area.start
    }

    pub fn set_capacity(&mut self, bytes: usize) {
        self.end = (self.start + bytes).clamp(self.top, self.area.end);
    }

    /// Takes `wanted` bytes, or what is left if that is at least `needed`.
    pub fn take(&mut self, needed: usize, wanted: usize) -> Option<Span> {
        let free = self.free().bytes();
        let taken = (needed <= free).then(|| Span::at(self.top, wanted.clamp(needed, free)))?;
        self.fill_to(taken.end);
        Some(taken)
    }

    /// Takes back the unused end of the last span taken. Returns false for any other span.
    pub fn give_back(&mut self, unused: Span) -> bool {
        let last = unused.end == self.top;
        if last {
            self.top = unused.start;
        }
        last
    }

    /// Records that the free memory below `top` is now in use.
    pub fn fill_to(&mut self, top: usize) {
        self.top = top;
        self.touched = self.touched.max(top);
    }

    /// Counts the whole capacity as backed by memory, and returns the part of it that is not yet.
    pub fn count_as_resident(&mut self) -> Span {
        let end = self.end.max(self.touched);
        Span { start: std::mem::replace(&mut self.touched, end), end }
    }

    /// Empties the space, which is left with no capacity.
    pub fn reset(&mut self) {
        self.restart_at(self.area.start);
    }

    /// Like `reset`, but goes on at fresh addresses, so that a stale pointer does not soon meet a new object.
    pub fn rotate(&mut self, alignment: usize) {
        let next = self.top.next_multiple_of(alignment);
        self.restart_at(if next - self.area.start < ROTATION_BYTES { next } else { self.area.start });
    }

    fn restart_at(&mut self, start: usize) {
        (self.start, self.top, self.end) = (start, start, start);
    }

    /// Gives back the memory beyond the first `keep` bytes and whatever is in use.
    pub fn trim(&mut self, keep: usize) {
        let kept = self.top.max(self.start + keep);
        if kept < self.touched {
            // SAFETY: the memory is in the area and above `top`, so it holds no object.
            unsafe { release(Span { start: kept, end: self.touched }) };
            self.touched = kept;
        }
    }
}
