//! How calls cross between compiled code and C.
//!
//! C runs on the native stack. A call of it notes `exit_stack` and `cursor`, as one of the runtime does. Unless it is a
//! leaf, it also does this before the call, and again with `false` after it:
//!
//! ```text
//! is_outside = true;  if crosses_slowly { slow path }
//! ```
//!
//! There is no fence between the two. Whoever stops the world has the kernel supply it.
//!
//! What IR knows as a function's address is its *C entry*, just before its code:
//!
//! ```text
//! mark;  r11 = the code;  jump to the stub for the function's type
//! ```
//!
//! An indirect call that finds the mark skips the entry. Any other address is C's.

/// A `nop` with a displacement that no compiler uses.
pub const C_ENTRY_MARK: [u8; 4] = [0x0f, 0x1f, 0x40, 0x53];

pub const C_ENTRY_BYTES: usize = 16;

/// Added to `exit_stack` by a leaf call of C, which tells C's faults from the runtime's.
pub const LEAF_TAG: usize = 1;
