//! `--link`: the modules and shared libraries that a program of IR runs with.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use clap::Args;
use sidle_driver::input::{Input, Language};
use sidle_ir::text::MAX_FILES;
use sidle_vm::Libraries;

use super::{Failure, files};
use crate::c_names;

#[derive(Args, Default)]
pub struct Links {
    /// Add a module of IR if it ends in `.ll`, and otherwise a shared library; may repeat
    #[arg(long = "link", value_name = "FILE")]
    pub paths: Vec<PathBuf>,
    #[arg(skip)]
    loaded: OnceLock<Arc<Libraries>>,
}

impl Links {
    /// The program with its further modules.
    pub fn join(&self, program: Input) -> Result<Input, Failure> {
        if !self.paths.is_empty() && program.language == Language::Source {
            return Err(Failure::usage(format!("--link is for IR, and {} is Sidle source", program.name)));
        }
        if self.paths.len() >= MAX_FILES {
            return Err(Failure::usage(format!("a program may have at most {MAX_FILES} files")));
        }
        let links = self.paths.iter().filter(|path| Language::of(path) == Language::Ir).map(|path| files::read(path));
        let c_names = Some(c_names::of(self.libraries()?));
        Ok(Input { links: links.collect::<Result<_, _>>()?, c_names, ..program })
    }

    /// Loads the shared libraries, the first time.
    pub fn libraries(&self) -> Result<Arc<Libraries>, Failure> {
        if let Some(loaded) = self.loaded.get() {
            return Ok(loaded.clone());
        }
        let mut libraries = Libraries::default();
        libraries.link(self.shared().map(AsRef::as_ref)).map_err(Failure::usage)?;
        Ok(self.loaded.get_or_init(|| libraries.into()).clone())
    }

    pub fn shared(&self) -> impl Iterator<Item = &PathBuf> {
        self.paths.iter().filter(|path| Language::of(path) != Language::Ir)
    }

    /// The options that say this again.
    pub fn words(&self) -> impl Iterator<Item = &OsStr> {
        self.paths.iter().flat_map(|path| ["--link".as_ref(), path.as_os_str()])
    }
}
