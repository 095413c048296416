//! The young spaces: a nursery between two survivor spaces.
//!
//! With the nursery in the middle, what a minor collection vacates is one span, whichever survivor space is in use.

use sidle_abi::WORD;

use crate::address::{Address, Span};
use crate::memory::Area;
use crate::spaces::Bump;

pub(super) struct Young {
    pub nursery: Bump,
    /// The objects that have survived one collection.
    pub survivors: Bump,
    /// Empty, until the next collection copies into it.
    pub spare: Bump,
    span: Span,
}

impl Young {
    pub fn new(low: Area, nursery: Area, high: Area) -> Young {
        let span = Span::at(low.span().start, low.span().through(high.span()).bytes() + WORD);
        Young { nursery: Bump::new(nursery), survivors: Bump::new(low), spare: Bump::new(high), span }
    }

    /// Contains every young reference.
    pub fn span(&self) -> Span {
        self.span
    }

    /// Contains the reference of every object in the nursery or among the survivors, and none into the spare space.
    pub fn condemned(&self) -> Span {
        let (nursery, survivors) = (self.nursery.area.span(), self.survivors.area.span());
        Span { start: nursery.start.min(survivors.start), end: nursery.end.max(survivors.end) + WORD }
    }

    pub fn occupied(&self) -> [Span; 2] {
        [self.nursery.used(), self.survivors.used()]
    }

    pub fn used_bytes(&self) -> usize {
        self.occupied().iter().map(|span| span.bytes()).sum()
    }

    /// How much a collection may age.
    pub fn aging_bytes(&self) -> usize {
        self.nursery.capacity() / 2 / WORD * WORD
    }

    pub fn resident_bytes(&self) -> usize {
        self.nursery.resident_bytes() + self.survivors.resident_bytes() + self.spare.resident_bytes()
    }

    /// Empties the condemned spaces, and makes what was copied into the spare one the survivors.
    pub fn flip(&mut self, poison: Option<Address>) {
        for space in [&mut self.nursery, &mut self.survivors] {
            if let Some(poison) = poison {
                space.area.fill(space.used(), poison);
                space.rotate(WORD);
            } else {
                space.reset();
            }
        }
        std::mem::swap(&mut self.survivors, &mut self.spare);
    }

    /// Gives back the memory that the nursery's present size does not need.
    pub fn trim(&mut self) {
        self.nursery.trim(self.nursery.capacity());
        self.survivors.trim(0);
        self.spare.trim(0);
    }
}
