//! The contract's word, in the signed type of the IR's offsets.

/// Objects are aligned to this, so they move by multiples of it.
pub const WORD: i64 = sidle_abi::WORD as i64;
/// The low bits of a reference. They are zero in an object's address, so no safepoint changes them.
pub const TAG_MASK: i64 = WORD - 1;

/// The greatest common divisor.
pub fn common_stride(first: i64, second: i64) -> i64 {
    if second == 0 { first.checked_abs().unwrap_or(1) } else { common_stride(second, first.wrapping_rem(second)) }
}

/// Whether `address & mask` keeps every bit above the tag.
pub fn clears_only_tag(mask: i64) -> bool {
    mask | TAG_MASK == -1
}
