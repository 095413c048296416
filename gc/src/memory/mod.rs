//! Memory from the system: areas for objects, bitmaps beside them, and how much of it a heap may take.

mod bitmap;
mod budget;
mod control_groups;
mod prefault;
mod system;

pub(crate) use bitmap::{BLOCK_BYTES, Bitmap, Bits, LentBitmap, SharedBits};
pub(crate) use budget::Budget;
pub use budget::{address_space_limit, largest_default_stack};
pub(crate) use prefault::Prefaulter;
pub(crate) use system::{Access, time_on_core, yield_to_running_threads};
pub use system::{Area, Pages, Room};
