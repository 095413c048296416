//! A space that is filled from one end and emptied all at once.

use crate::address::{Address, MIB, Span};
use crate::memory::Area;

/// How far [`Bump::rotate`] moves on before it returns to the start of the area.
pub(crate) const ROTATION_BYTES: usize = 8 * MIB;

/// Objects lie between its start and its top, and all above the top is free.
pub struct Bump {
    pub area: Area,
    start: Address,
    top: Address,
    end: Address,
    /// Nothing above this is backed by memory.
    touched: Address,
}

impl Bump {
    /// An empty space with no capacity yet.
    pub fn new(area: Area) -> Bump {
        let start = area.span().start;
        Bump { area, start, top: start, end: start, touched: start }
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
        self.touched - self.area.span().start
    }

    pub fn set_capacity(&mut self, bytes: usize) {
        self.end = (self.start + bytes).clamp(self.top, self.area.span().end);
    }

    /// Takes `wanted` bytes, or what is left if that is at least `needed`.
    pub fn take(&mut self, needed: usize, wanted: usize) -> Option<Span> {
        let free = self.free().bytes();
        let taken = (needed <= free).then(|| Span::at(self.top, wanted.clamp(needed, free)))?;
        self.fill_to(taken.end);
        Some(taken)
    }

    /// Takes back the unused end of a span. Only that of the last one taken is free again, and any other becomes a filler.
    pub fn give_back(&mut self, unused: Span) {
        if unused.end == self.top { self.top = unused.start } else { self.area.write_filler(unused) }
    }

    /// Records that the free memory below `top` is now in use.
    pub fn fill_to(&mut self, top: Address) {
        self.top = top;
        self.touched = self.touched.max(top);
    }

    /// Counts the whole capacity as backed by memory, and returns the part of it that is not yet.
    pub(crate) fn count_as_resident(&mut self) -> Span {
        let end = self.end.max(self.touched);
        Span { start: std::mem::replace(&mut self.touched, end), end }
    }

    /// Empties the space, which is left with no capacity.
    pub fn reset(&mut self) {
        self.restart_at(self.area.span().start);
    }

    /// Like `reset`, but goes on at fresh addresses, so that a stale pointer does not soon meet a new object.
    pub(crate) fn rotate(&mut self, alignment: usize) {
        let next = self.top.align_up(alignment);
        self.restart_at(if next - self.area.span().start < ROTATION_BYTES { next } else { self.area.span().start });
    }

    fn restart_at(&mut self, start: Address) {
        (self.start, self.top, self.end) = (start, start, start);
    }

    /// Gives back the memory beyond the first `keep` bytes and whatever is in use.
    pub fn trim(&mut self, keep: usize) {
        let kept = self.top.max(self.start + keep);
        if kept < self.touched {
            self.area.release(Span { start: kept, end: self.touched });
            self.touched = kept;
        }
    }
}
