//! The contract between compiled code and the collector: headers, the thread context, barriers and polls.
//!
//! A reference is the address of an object's payload. The [`Header`] is the word before it. Payloads are padded with
//! zeroes to whole words. Static objects lie outside the heap, and are left alone. So is an *immediate*: any other value
//! outside the heap, or one whose low three bits are not all zero.
//!
//! ```text
//! allocate   cursor += size;  if cursor > alloc_limit  { slow path }      a safepoint
//! poll       if stack pointer < poll_limit             { slow path }      a safepoint, and the stack check
//! barrier    if value >= young_start && slot < young_start && value < young_end {
//!                *remembered_cursor++ = slot;
//!                if remembered_cursor == remembered_end { slow path }     never a safepoint
//!            }
//! ```
//!
//! The young space lies above the rest of the heap, so one compare sorts most stores. A slot above it belongs to a
//! static object, whose references are roots anyway.

#![deny(clippy::print_stdout, clippy::print_stderr)]

pub mod artifact;
pub mod builtins;
pub mod convention;
pub mod source_map;
pub mod stack_map;

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;

pub use artifact::Artifact;

/// Bytes in a word, a reference and a header.
pub const WORD: usize = 8;

/// Every heap lies within these addresses.
pub const HEAP_ADDRESSES: Range<usize> = 1 << 32..1 << 47;

/// No object or global lies below this address. A reference below it is null or a *small constant*, which a front end
/// may use for a variant without fields, and an access below it went through one of those.
pub const FIRST_OBJECT_ADDRESS: usize = 4096;

/// The most payload words in a record, which is the only kind of object that has a tag.
pub const MAX_RECORD_WORDS: usize = u8::MAX as usize;

/// The largest object, header included, that compiled code allocates inline. Such an object is always young.
pub const MAX_INLINE_BYTES: usize = 4096;

/// The most elements in an array.
pub const MAX_LENGTH: usize = u32::MAX as usize;

/// The most words of arguments or results that one call passes beyond the registers.
pub const MAX_EXTRA_WORDS: usize = 4096;

/// The card of an address outside the heap is byte `address / CARD_BYTES % CARDS` of the context's `cards`.
pub const CARD_BYTES: usize = 512;
pub const CARDS: usize = 16 << 10;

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
}

/// The word before a payload: enough to scan the object without a lookup.
///
/// ```text
///           63        40 39    32 31   24 23    16 15     8 7       3 2   1 0
/// record   |    hash    |      tag       | words  |  refs  |collector|shape|F|
/// array    |        length       | hash  |  tail or hash   |collector|shape|F|
/// ```
///
/// `F` marks a forwarded object. It, the collector's bits and the identity hash start as zero. A record with a tag
/// below 128 has a header that fits an instruction's 32-bit immediate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Header(pub u64);

impl Header {
    /// Where a record's 16-bit tag is, from its reference.
    pub const TAG_OFFSET: i32 = -5;
    /// The bits of the header's first byte that are zero in a record.
    pub const SHAPE_MASK: u8 = 3 << 1;
    /// The bit among those that is set in an array of words or bytes.
    pub const UNTRACED_ARRAY_MASK: u8 = 2 << 1;
    /// Where a record's 8-bit count of references is, from its reference.
    pub const REFERENCES_OFFSET: i32 = -7;
    /// Where an array's 32-bit length is, from its reference.
    pub const LENGTH_OFFSET: i32 = -4;

    // A tail is a count of words as `mantissa << exponent`, so 16 bits describe any size to within 0.1%.
    const TAIL_MANTISSA_BITS: u32 = 11;

    /// The header holds an identity hash. In an array it has taken the place of the tail, which was empty.
    pub const HOLDS_HASH: u64 = 1 << 3;

    /// A record of `refs` references among `words` payload words.
    pub const fn record(tag: u16, refs: u8, words: u8) -> Header {
        assert!(refs <= words);
        Header((tag as u64) << 24 | (words as u64) << 16 | (refs as u64) << 8)
    }

    /// An array of `length` elements.
    pub const fn array(shape: Shape, length: u32) -> Header {
        assert!(!matches!(shape, Shape::Record));
        Header((length as u64) << 32 | (shape as u64) << 1)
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
            2 => Shape::Words,
            _ => Shape::Bytes,
        }
    }

    /// An array's number of elements.
    #[inline]
    pub const fn length(self) -> usize {
        (self.0 >> 32) as usize
    }

    /// How many traced slots the payload starts with.
    #[inline]
    pub const fn references(self) -> usize {
        match self.shape() {
            Shape::Record => (self.0 >> 8) as u8 as usize,
            Shape::References => self.length(),
            Shape::Words | Shape::Bytes => 0,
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
        }
    }

    /// The size of a new object, header included.
    #[inline]
    pub const fn allocation_bytes(self) -> usize {
        (1 + self.payload_words()) * WORD
    }
}

/// What one thread's compiled code reaches through its context register.
///
/// Another thread may write the two limits at any time. It touches the rest only while this thread is stopped.
#[repr(C)]
pub struct ThreadContext {
    /// The end of the allocation buffer; zero sends every allocation to the slow path.
    pub alloc_limit: AtomicUsize,
    /// Normally `stack_limit`; `usize::MAX` sends every poll to the slow path.
    pub poll_limit: AtomicUsize,
    /// Above every old object and below every young one; `usize::MAX` if the collector needs no barrier.
    pub young_start: Cell<usize>,
    /// Above every young reference.
    pub young_end: Cell<usize>,
    /// Where the barrier writes the next slot address.
    pub remembered_cursor: Cell<usize>,
    /// The end of that buffer, which has room for one more whenever compiled code runs.
    pub remembered_end: Cell<usize>,
    /// The next free byte. Compiled code keeps it in a register, and here while it is in the runtime.
    pub cursor: Cell<usize>,
    /// A stack pointer below this is a stack overflow.
    pub stack_limit: Cell<usize>,
    /// The stack pointer when compiled code last called the runtime; it points at the return address.
    pub exit_stack: Cell<usize>,
    /// The native stack pointer of the entry trampoline. The runtime runs below it.
    pub host_stack: Cell<usize>,
    /// Set by the runtime to make compiled code return straight to the entry trampoline.
    pub unwinding: Cell<usize>,
    /// The runtime's own state for this thread.
    pub owner: Cell<usize>,
    /// Where this thread's copies of the `thread_local` globals start.
    pub thread_locals: Cell<usize>,
    /// Where the shared globals lie, static objects among them.
    pub globals_start: Cell<usize>,
    pub globals_end: Cell<usize>,
    /// The first of the cards that stand for roots outside the heap, if the module has any.
    pub cards: Cell<usize>,
    /// What a slow path saved, by hardware register number. Stack maps may name these.
    pub saved_registers: [Cell<usize>; 16],
    pub saved_floats: [Cell<u64>; 16],
    /// Arguments and results that do not fit in registers. No safepoint falls between their store and their load.
    pub extra_words: [Cell<u64>; MAX_EXTRA_WORDS],
}

/// What a plan needs compiled code to do when it stores a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarrierSpec {
    None,
    /// Remembers each slot of an old object that gets a young reference.
    Generational,
}
