//! What an addition is linked against: the artifacts that a runtime has already.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sidle_abi::Artifact;
use sidle_abi::artifact::Extent;

use crate::target::Stub;

/// How far a function or a shared global is from the origin, or a `thread_local` one from the first of those.
#[derive(Clone, Copy)]
pub struct Position(pub(crate) i32);

/// The default is for a first artifact.
#[derive(Clone, Default)]
pub struct Earlier {
    pub(crate) extent: Extent,
    pub(crate) host_functions: usize,
    /// Those that all share, by name.
    stubs: Arc<FxHashMap<String, u32>>,
    /// What the module's earlier symbols stand for, by their names.
    pub positions: FxHashMap<String, Position>,
}

impl Earlier {
    /// The same once `artifact` is loaded too.
    pub fn and(&self, artifact: &Artifact) -> Earlier {
        let mut stubs = self.stubs.clone();
        for stub in artifact.stubs.iter().filter(|stub| !stub.is_declared && !self.stubs.contains_key(&stub.name)) {
            // A thunk may have the name of a shared stub, but comes after it.
            let position = artifact.code_start - artifact.origin + stub.start;
            Arc::make_mut(&mut stubs).entry(stub.name.clone()).or_insert(position);
        }
        let host_functions = self.host_functions + artifact.host_functions.len();
        Earlier { extent: artifact.extent(), host_functions, stubs, positions: FxHashMap::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.extent.code == 0
    }

    /// How far it is from the origin, if it is there.
    pub(crate) fn stub(&self, stub: Stub) -> Option<u32> {
        if self.is_empty() { None } else { self.stub_named(&format!("{stub:?}")) }
    }

    pub(crate) fn stub_named(&self, name: &str) -> Option<u32> {
        self.stubs.get(name).copied()
    }
}

impl Position {
    /// That of each function and global that the artifact defines.
    pub fn all_in(artifact: &Artifact) -> FxHashMap<&str, Position> {
        let in_image = |offset: u32| Position(offset as i32 - artifact.origin as i32);
        let functions =
            artifact.functions.iter().map(|it| (&it.name[..], in_image(artifact.code_start + it.code.start)));
        let shared = artifact.globals.iter().map(|(name, offset)| (&name[..], in_image(*offset)));
        let thread_locals =
            artifact.thread_local_globals.iter().map(|(name, offset)| (&name[..], Position(*offset as i32)));
        functions.chain(shared).chain(thread_locals).collect()
    }
}
