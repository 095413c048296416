//! Sidle's moving collectors.
//!
//! This crate knows no IR, no machine code and no stack frames. An embedder creates a [`Heap`], attaches a [`Mutator`]
//! for each thread, and reports its roots through [`Host`]. Compiled code allocates, polls and runs the write barrier
//! as [`sidle_abi`] describes. A collector is a [`Plan`], and may be written outside this crate.
//!
//! # The heap invariant
//!
//! When the world stops, every root and every traced slot of a reachable object holds an immediate, or the reference of
//! an object whose header describes it. Three parties keep this, and each has had to say so to the compiler: the
//! [`Host`], the [`Plan`], and the callers of those [`Mutator`] methods that have a "Safety" section. Nobody else can
//! write to the heap, since that takes the [`StoppedWorld`] which only a plan is lent.

#![deny(unsafe_code, clippy::print_stdout, clippy::print_stderr)]

// In layers, from the bottom. A module imports from its own layer and those before it, and never in a circle.
mod address;
mod error;
mod layouts;
mod object;
mod stats;
mod sync;
mod traced;

mod memory;
mod sharing;
mod spaces;

mod by_address;
mod displaced_hashes;
mod finalisers;
mod remembered;
mod roots;
mod weak;

mod pinned;
mod plan;
mod plans;

mod config;
mod hash;
mod heap;
mod host;
mod mutator;
mod sampler;
mod slices;
mod thread;
mod verify;
mod world;

pub use address::{Address, Span};
pub use config::{Config, Stress};
pub use error::{Error, Fault, Problem};
pub use heap::Heap;
pub use host::{Host, RootVisitor};
pub use layouts::Layouts;
pub use memory::{Area, Pages, Room, address_space_limit, largest_default_stack};
pub use mutator::Mutator;
pub use object::{Forwarding, ObjectReference, Objects, Slot, Slots, StoppedWorld};
pub use pinned::Pinned;
pub use plan::{Allocation, Barrier, Collector, Cycles, Outcome, Pause, Plan, Request, Setup, Slice};
pub use plans::{Concurrent, Generational, HeldHelpers, Semispace};
pub use remembered::RememberedSet;
pub use roots::{Review, RootGroup, Roots, Scope, Visited};
pub use sampler::Sample;
pub use spaces::Bump;
pub use stats::{Cause, Collection, Kind, Phase, Stats};
pub use sync::barrier::prepare_for_crossings;
pub use traced::{MappedSlots, ScatteredSlots, Traced};
pub use weak::WeakReferences;

#[cfg(doctest)]
#[doc = include_str!("../tests/misuse.md")]
struct Misuse;
