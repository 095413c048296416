//! One scalar at run time, with what the interpreter knows about it.

/// A heap object, an alloca, a global or a function. It is reused once nothing points to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(pub(super) u32);

impl ObjectId {
    /// The pointers to each object have a range of bits to themselves, so the bits alone still tell the object.
    const ADDRESS_BITS: u32 = 34;
    /// The bits of all pointers stay below bit 61.
    pub(super) const LIMIT: u32 = 1 << (61 - Self::ADDRESS_BITS);
    pub(super) const MAX_BYTES: u64 = 1 << (Self::ADDRESS_BITS - 1);

    /// The bits of a pointer to its start. A program sees another number.
    pub(super) fn address(self) -> u64 {
        u64::from(self.0) << Self::ADDRESS_BITS
    }

    pub(super) fn nearest(address: u64) -> ObjectId {
        ObjectId((address.wrapping_add(Self::MAX_BYTES) >> Self::ADDRESS_BITS) as u32)
    }
}

/// The origins of words that are neither numbers nor pointers. They are ordered so that an operation's result has the
/// greatest origin among its operands: poison wins over unwritten bits, and those over a number.
pub(super) mod special {
    /// The record of a call that a frame has made.
    pub const MARKER: u32 = u32::MAX - 3;
    /// Made-up memory that nothing has looked at.
    pub const UNDECIDED: u32 = u32::MAX - 2;
    pub const UNWRITTEN: u32 = u32::MAX - 1;
    pub const POISON: u32 = u32::MAX;
}

/// The stamp of everything but a pointer into the heap.
pub(super) const FIXED: u32 = 0;
/// The stamp of a reference that needs no relocation: the heap stays, or its function is not yet rewritten.
pub(super) const FOLLOWING: u32 = 1;

/// An integer, zero-extended; the bits of a float; or a pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub(super) bits: u64,
    /// Zero, the object that a pointer was derived from, or a `special` value.
    pub(super) origin: u32,
    /// The epoch in which a pointer into the heap is right.
    pub(super) stamp: u32,
}

impl Word {
    /// Also `null`.
    pub const ZERO: Word = Word::plain(0);
    /// Also `undef`.
    pub const POISON: Word = Word { bits: 0, origin: special::POISON, stamp: FIXED };
    pub(super) const UNWRITTEN: Word = Word { bits: 0, origin: special::UNWRITTEN, stamp: FIXED };

    pub const fn plain(bits: u64) -> Word {
        Word { bits, origin: 0, stamp: FIXED }
    }

    pub(super) fn pointer(object: ObjectId, stamp: u32) -> Word {
        Word { bits: object.address(), origin: object.0, stamp }
    }

    pub fn bits(self) -> u64 {
        self.bits
    }

    /// Whether this is neither poison nor made from memory that was never written.
    pub fn is_defined(self) -> bool {
        self.origin < special::UNWRITTEN
    }

    /// The object that a pointer was derived from, and its distance from that object's start.
    pub fn target(self) -> Option<(ObjectId, i64)> {
        (1..ObjectId::LIMIT).contains(&self.origin).then(|| (ObjectId(self.origin), self.offset() as i64))
    }

    pub fn offset_by(self, bytes: i64) -> Word {
        Word { bits: self.bits.wrapping_add(bytes as u64), ..self }
    }

    pub(super) fn offset(self) -> u64 {
        self.bits.wrapping_sub(ObjectId(self.origin).address())
    }

    pub(super) fn moves(self) -> bool {
        self.stamp != FIXED
    }

    pub(super) fn is_derived(self) -> bool {
        self.moves() && self.offset() != 0
    }

    /// The same pointer, as it is in the epoch `stamp`.
    pub(super) fn restamped(self, stamp: u32) -> Word {
        Word { stamp: if self.moves() { stamp } else { FIXED }, ..self }
    }

    /// The result of arithmetic on two numbers: `None` is poison, and so is anything made from poison.
    pub(super) fn computed(left: Word, right: Word, bits: Option<u64>) -> Word {
        match bits {
            Some(bits) => Word { bits, origin: left.origin.max(right.origin), stamp: FIXED },
            None => Word::POISON,
        }
    }
}
