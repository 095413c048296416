//! Sidle's own collectors.

mod generational;
mod semispace;

pub use generational::{Concurrent, Generational, HeldHelpers};
pub use semispace::Semispace;

use crate::plan::Collector;

impl Collector {
    pub const GENERATIONAL: Collector = Collector::of::<Generational>("generational");
    pub const SEMISPACE: Collector = Collector::of::<Semispace>("semispace");
    pub const CONCURRENT: Collector = Collector::of::<Concurrent>("concurrent");

    /// The choices of `--gc`.
    pub const ALL: &[Collector] = &[Collector::GENERATIONAL, Collector::SEMISPACE, Collector::CONCURRENT];

    pub fn named(name: &str) -> Option<Collector> {
        Collector::ALL.iter().copied().find(|collector| collector.name == name)
    }
}

impl Default for Collector {
    fn default() -> Collector {
        Collector::GENERATIONAL
    }
}
