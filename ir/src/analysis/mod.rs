//! Facts about a function. Each is computed on demand and is stale once the function changes.

mod cfg;
mod cold;
mod dominators;
mod liveness;
mod loops;
pub mod memory;
mod reachable;
mod relocates;

pub use cfg::Cfg;
pub use cold::cold_blocks;
pub use dominators::Dominators;
pub use liveness::{LiveRange, Liveness, Point, Segment};
pub use loops::{Loop, Loops};
pub use reachable::reachable;

/// The item that all the items equal, if there is one.
pub fn only_value<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|first| items.all(|other| other == *first))
}
