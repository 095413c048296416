//! The contract's word, in the signed type of the IR's offsets.

/// Objects are aligned to this, so they move by multiples of it.
pub const WORD: i64 = sidle_abi::WORD as i64;
/// The low bits of a reference. They are zero in an object's address, so no safepoint changes them.
pub const TAG_MASK: i64 = WORD - 1;

/// Whether `address & mask` keeps every bit above the tag.
pub fn clears_only_tag(mask: i64) -> bool {
    mask | TAG_MASK == -1
}
