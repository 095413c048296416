//! What a compile is told, and how it may fail.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use sidle_abi::builtins;

use crate::earlier::Earlier;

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

/// Says which library has a function or a global of C's.
pub type CNames = Arc<dyn Fn(&str) -> Option<Library> + Send + Sync>;

/// Lists what an embedder's earlier modules and its host define.
pub type EmbeddedNames = Arc<dyn Fn() -> Vec<String> + Send + Sync>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Library {
    /// The C library or its maths library, whose functions are known by their names.
    Standard,
    Linked {
        is_weak: bool,
    },
}

/// What a module may use without defining it.
#[derive(Clone, Default)]
pub struct Host {
    /// An embedder's functions. Each has whatever type the module declares it with.
    functions: FxHashSet<String>,
    /// Only [`check`](crate::check) asks. Code is the same whatever C has, since it imports by name.
    c_names: Option<CNames>,
    pub earlier: Earlier,
    /// Only the advice on a missing name asks. The command has none.
    pub embedded_names: Option<EmbeddedNames>,
}

impl Host {
    pub fn with(functions: impl Iterator<Item = String>) -> Host {
        Host { functions: functions.collect(), ..Host::default() }
    }

    pub fn and_c(self, names: CNames) -> Host {
        Host { c_names: Some(names), ..self }
    }

    /// Whether the embedder, the runtime or C has something of this name.
    pub fn provides(&self, name: &str) -> bool {
        self.is_in_runtime(name) || self.c_library(name).is_some()
    }

    /// Where C has something of this name, unless the embedder or the runtime comes first.
    pub fn c_library(&self, name: &str) -> Option<Library> {
        self.c_names.as_ref().filter(|_| !self.is_in_runtime(name))?(name)
    }

    pub(crate) fn is_in_runtime(&self, name: &str) -> bool {
        self.supplies(name) || builtins::find(name).is_some()
    }

    pub(crate) fn supplies(&self, name: &str) -> bool {
        self.functions.contains(name)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("wrong stack map or register allocation in @{function}: {finding}")]
    WrongMap { function: String, finding: String },
    #[error("cannot map memory for the program's code: code and globals take more than 2 GiB")]
    TooLarge,
}
