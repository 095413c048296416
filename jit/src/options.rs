//! What a compile is told, and how it may fail.

use rustc_hash::FxHashSet;
use sidle_abi::builtins;

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Keeps which IR value each instruction and each root comes from, for listings.
    pub traced: bool,
    /// Lets allocations with no call between them share one test for room, and so one safepoint.
    pub merge_allocations: bool,
    /// The statepoints are not from Sidle's rewrite, so unrelocated pointers may be compared.
    pub foreign_statepoints: bool,
    /// Checks each function's register allocation and stack maps.
    pub check_maps: bool,
    /// Gives up `rbp` to a chain of frames that a profiler can follow.
    pub frame_pointers: bool,
}

/// The names of an embedder's functions. Each has whatever type the module declares it with.
#[derive(Default)]
pub struct Host(FxHashSet<String>);

impl Host {
    pub fn with(names: impl Iterator<Item = String>) -> Host {
        Host(names.collect())
    }

    /// Whether the embedder or the runtime has a function of this name.
    pub fn provides(&self, name: &str) -> bool {
        self.supplies(name) || builtins::find(name).is_some()
    }

    pub(crate) fn supplies(&self, name: &str) -> bool {
        self.0.contains(name)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("wrong stack map or register allocation in @{function}: {finding}")]
    WrongMap { function: String, finding: String },
    #[error("cannot map memory for the program's code: code and globals take more than 2 GiB")]
    TooLarge,
}
