//! What instructions do to memory: alias analysis, MemorySSA, its updater and checker, and the clobber walker
//! (Novillo, "Memory SSA: A Unified Approach for Sparsely Representing Memory Operations", 2007).

mod aliases;
mod check;
mod effect;
mod place;
mod ssa;
mod update;
mod walker;

pub use aliases::Aliases;
pub use check::MemoryFault;
pub use effect::{Footprint, memory_use};
pub use place::{Address, Place};
pub use ssa::{AccessKind, MemoryAccess, MemorySsa};
pub use walker::{Contents, Walker, is_known_before};
