//! The second code generator: IR in statepoint form to IR for stock `llc`, and llc's object to an [`Artifact`].
//!
//! The code keeps the JIT's contract with the runtime, so the runtime runs its artifact as it does any other.
//! `docs/llvm.md` has the design.

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod link;
mod llc;
mod write;

use rustc_hash::FxHashMap;
use sidle_abi::Artifact;
use sidle_ir::Module;
use sidle_jit::Options;

pub use llc::{Llc, Missing};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run `{0}`: {1}")]
    CannotRun(String, std::io::Error),
    /// What `llc` said of the IR, or as it crashed.
    #[error("{0}")]
    Refused(String),
    #[error("cannot link what `llc` wrote: {0}")]
    Object(String),
    #[error(transparent)]
    Tables(#[from] sidle_tables::Error),
    #[error("{}", sidle_jit::Error::TooLarge)]
    TooLarge,
}

/// Takes what [`sidle_jit::compile`] takes, if it uses no function of an embedder's.
pub fn compile(module: Module, options: &Options, llc: &Llc, optimises: bool) -> Result<Artifact, Error> {
    // LLVM is not told of them, since a reader of DWARF would put each before its file's name.
    let folders = FxHashMap::from_iter(module.context.scopes.values().map(|it| (it.file.clone(), it.folder.clone())));
    let (text, description) = write::module(module, options, optimises, None);
    let mut artifact = link::link(&llc.compile(&text, optimises)?, description)?;
    for scope in &mut artifact.source_map.scopes {
        scope.folder = folders.get(&scope.file).cloned().unwrap_or_default();
    }
    Ok(artifact)
}

/// IR whose object links with `libsidle.a` to a program, which by default runs with the collector of this name.
pub fn emit(module: Module, options: &Options, optimises: bool, collector: &str) -> String {
    write::module(module, options, optimises, Some(collector)).0
}
