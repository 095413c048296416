//! The header of an object.
//!
//! A reference is the address of an object's payload. The [`Header`] is the word before it. Payloads are padded with
//! zeroes to whole words.

use crate::WORD;

/// The most payload words in a record, which is the only kind of object that has a tag.
pub const MAX_RECORD_WORDS: usize = u8::MAX as usize;

/// The most elements in an array.
pub const MAX_LENGTH: usize = u32::MAX as usize;

/// How to read the rest of a [`Header`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// References, then untraced words.
    Record = 0,
    /// `length` references, then an untraced tail that is empty for a plain array.
    References = 1,
    /// `length` untraced words.
    Words = 2,
    /// `length` untraced bytes.
    Bytes = 3,
    /// What a [`Layout`](crate::Layout) says, with `length` elements. To [`Header::SHAPE_MASK`] it is `Words`.
    LaidOut = 0b1010,
}

/// The word before a payload: enough to scan any object without a lookup, unless it is laid out.
///
/// ```text
///           63        40 39    32 31   24 23    16 15     8 7       3 2   1 0
/// record   |    hash    |      tag       | words  |  refs  |collector|shape|F|
/// array    |        length       | hash  |  tail or hash   |collector|shape|F|
/// laid out |        length       |  the layout's number    |  00010  | 10  |F|
/// ```
///
/// `F` marks a forwarded object. It, the collector's bits and the identity hash start as zero. A record with a tag
/// below 128 has a header that fits an instruction's 32-bit immediate. An object that is laid out has no room for a hash,
/// which the collector keeps for it elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Header(pub u64);

impl Header {
    /// Where a record's 16-bit tag is, from its reference.
    pub const TAG_OFFSET: i32 = -5;
    /// The bits of the header's first byte that are zero in a record.
    pub const SHAPE_MASK: u8 = 3 << 1;
    /// Where a record's 8-bit count of references is, from its reference.
    pub const REFERENCES_OFFSET: i32 = -7;
    /// Where an array's 32-bit length is, from its reference.
    pub const LENGTH_OFFSET: i32 = -4;

    /// Where the 32-bit key of an object's layout is, from its reference. No other object's header starts with a key.
    pub const KEY_OFFSET: i32 = -8;
    /// Where the layout's number is in a key.
    pub const NUMBER_SHIFT: u32 = 8;

    // A tail is a count of words as `mantissa << exponent`, so 16 bits describe any size to within 0.1%.
    const TAIL_MANTISSA_BITS: u32 = 11;

    /// The header holds an identity hash. In an array it has taken the place of the tail, which was empty.
    pub const HOLDS_HASH: u64 = 1 << 3;

    /// A record of `refs` references among `words` payload words.
    pub const fn record(tag: u16, refs: u8, words: u8) -> Header {
        assert!(refs <= words);
        Header((tag as u64) << 24 | (words as u64) << 16 | (refs as u64) << 8)
    }

    /// The record that `sidle_alloc_tagged` makes of these arguments, if they are within its limits.
    pub fn tagged(tag: u64, refs: u64, bytes: u64) -> Option<Header> {
        let words = refs.checked_add(bytes.div_ceil(WORD as u64))?;
        Some(Header::record(tag.try_into().ok()?, refs.try_into().ok()?, words.try_into().ok()?))
    }

    /// An array of `length` elements.
    pub const fn array(shape: Shape, length: u32) -> Header {
        assert!(!matches!(shape, Shape::Record | Shape::LaidOut));
        Header((length as u64) << 32 | (shape as u64) << 1)
    }

    /// An object with the layout of this number.
    pub const fn laid_out(number: u32, length: u32) -> Header {
        Header((length as u64) << 32 | (number << Self::NUMBER_SHIFT) as u64 | (Shape::LaidOut as u64) << 1)
    }

    /// An untagged object of `refs` references and then `bytes` untraced bytes; `None` if it is too large.
    pub fn object(refs: u64, bytes: u64) -> Option<Header> {
        let refs = u32::try_from(refs).ok()?;
        let tail = u32::try_from(bytes.div_ceil(WORD as u64)).ok()?;
        if let Ok(words) = u8::try_from(u64::from(refs) + u64::from(tail)) {
            return Some(Header::record(0, refs as u8, words));
        }
        if refs == 0 {
            return Some(Header::array(Shape::Words, tail));
        }
        // A tail leaves the header no room for an identity hash, so it gets a last word for one.
        let tail = tail.checked_add(u32::from(tail > 0))?;
        let exponent = (0..).find(|&exponent| tail.div_ceil(1 << exponent) >> Self::TAIL_MANTISSA_BITS == 0)?;
        let encoded = exponent << Self::TAIL_MANTISSA_BITS | tail.div_ceil(1 << exponent);
        Some(Header(Header::array(Shape::References, refs).0 | u64::from(encoded) << 8))
    }

    #[inline]
    pub const fn shape(self) -> Shape {
        match self.0 >> 1 & 3 {
            0 => Shape::Record,
            1 => Shape::References,
            2 if self.is_laid_out() => Shape::LaidOut,
            2 => Shape::Words,
            _ => Shape::Bytes,
        }
    }

    #[inline]
    pub const fn is_laid_out(self) -> bool {
        self.0 as u8 == Header::laid_out(0, 0).0 as u8
    }

    /// Zero for what is no record.
    pub fn tag(self) -> u16 {
        if self.shape() == Shape::Record { (self.0 >> 24) as u16 } else { 0 }
    }

    /// The lower half, which for an object that is laid out stands for its layout.
    #[inline]
    pub const fn key(self) -> u32 {
        self.0 as u32
    }

    #[inline]
    pub const fn layout_number(self) -> u32 {
        self.key() >> Self::NUMBER_SHIFT
    }

    /// The number of elements of an array, or of an object that is laid out.
    #[inline]
    pub const fn length(self) -> usize {
        (self.0 >> 32) as usize
    }

    /// How many traced slots the payload starts with. Like the sizes below, this panics for an object that is laid out.
    #[inline]
    pub const fn references(self) -> usize {
        match self.shape() {
            Shape::Record => (self.0 >> 8) as u8 as usize,
            Shape::References => self.length(),
            Shape::Words | Shape::Bytes => 0,
            Shape::LaidOut => panic!("only the layout says where the references are"),
        }
    }

    #[inline]
    pub const fn payload_words(self) -> usize {
        match self.shape() {
            Shape::Record => (self.0 >> 16) as u8 as usize,
            Shape::References if self.0 & Self::HOLDS_HASH != 0 => self.length(),
            Shape::References => {
                let tail = (self.0 >> 8) as u16 as usize;
                let mantissa = tail & ((1 << Self::TAIL_MANTISSA_BITS) - 1);
                self.length() + (mantissa << (tail >> Self::TAIL_MANTISSA_BITS))
            }
            Shape::Words => self.length(),
            Shape::Bytes => self.length().div_ceil(WORD),
            Shape::LaidOut => panic!("only the layout says how large the object is"),
        }
    }

    /// The size of a new object, header included.
    #[inline]
    pub const fn allocation_bytes(self) -> usize {
        (1 + self.payload_words()) * WORD
    }
}
