//! Sidle's moving collectors.
//!
//! This crate knows no IR, no machine code and no stack frames. An embedder creates a [`Heap`], attaches a [`Mutator`]
//! for each thread, and reports its roots through [`Host`]. Compiled code allocates, polls and runs the write barrier
//! as [`sidle_abi`] describes.
//!
//! Addresses are plain `usize`. Whoever may move objects or read another thread's state has stopped the world first.

mod config;
mod error;
mod generational;
mod hash;
mod heap;
mod memory;
mod mutator;
mod object;
#[cfg(feature = "planted-faults")]
mod planted;
mod roots;
mod sampler;
mod semispace;
mod sharing;
mod spaces;
mod stats;
mod sync;
mod thread;
mod verify;
mod weak;
mod world;

pub use config::{Collector, Config, Stress};
pub use error::{Error, Fault, Problem};
pub use heap::Heap;
pub use memory::{address_space_limit, largest_default_stack};
pub use mutator::Mutator;
#[cfg(feature = "planted-faults")]
pub use planted::PlantedFault;
pub use roots::{Host, RootVisitor};
pub use sampler::Sample;
pub use stats::{Cause, Collection, Kind, Stats};
