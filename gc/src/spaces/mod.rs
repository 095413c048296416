//! The kinds of space that plans combine, which MMTk calls policies. Each owns an area, and knows what is free in it.

mod bump;
mod cells;
mod holes;
mod large;
mod regions;

pub use bump::Bump;
pub(crate) use bump::ROTATION_BYTES;
pub(crate) use cells::PINNED_ALIGNMENT;
pub(crate) use holes::find_holes;
pub(crate) use large::LargeObjects;
pub(crate) use regions::{MAX_REGION_BYTES, MIN_OBJECTS_PER_REGION, MIN_REGION_BYTES, Regions};
