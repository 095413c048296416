//! All that compiled code, the loader and the collector agree on. This crate depends on nothing, unless it is to save artifacts.
//!
//! A value of reference type is one of three things: an object in the heap; a static object, which lies outside it and is
//! left alone; or an *immediate*, which is any other value outside the heap, or one whose low three bits are not all zero.

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::print_stderr)]

pub mod artifact;
mod barrier;
pub mod builtins;
mod context;
pub mod convention;
pub mod crossing;
mod header;
mod layout;
#[cfg(feature = "saved")]
pub mod saved;
pub mod source_map;
pub mod stack_map;
pub mod unwinding;

use std::ops::Range;

pub use artifact::Artifact;
pub use barrier::{BarrierSpec, CARD_BYTES, CARDS};
pub use context::{MAX_EXTRA_WORDS, MAX_INLINE_BYTES, ThreadContext};
pub use header::{Header, MAX_LENGTH, MAX_RECORD_WORDS, Shape};
pub use layout::{Layout, LayoutEntry, LayoutTable, MAX_LAYOUTS, Malformed, SlotOffsets};

/// Bytes in a word, a reference and a header.
pub const WORD: usize = 8;

/// Every heap lies within these addresses.
pub const HEAP_ADDRESSES: Range<usize> = 1 << 32..1 << 47;

/// No object or global lies below this address. A reference below it is null or a *small constant*, which a front end
/// may use for a variant without fields, and an access below it went through one of those.
pub const FIRST_OBJECT_ADDRESS: usize = 4096;
