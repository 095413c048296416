//! Facts about a function. Each is computed on demand and is stale once the function changes.

mod cfg;
mod cold;
mod dominators;
mod liveness;
mod loops;
pub mod memory;

pub use cfg::Cfg;
pub use cold::cold_blocks;
pub use dominators::Dominators;
pub use liveness::{LiveRange, Liveness, Point, Segment};
pub use loops::{Loop, Loops};
