//! `--link`: the modules and shared libraries that a program of IR runs with.

use std::ffi::OsStr;
use std::path::PathBuf;

use clap::Args;
use sidle_driver::input::{Input, Language};
use sidle_ir::text::MAX_FILES;

use super::{Failure, files};

#[derive(Args, Default)]
pub struct Links {
    /// Add a module of IR if it ends in `.ll`, and otherwise a shared library; may repeat
    #[arg(long = "link", value_name = "FILE")]
    pub paths: Vec<PathBuf>,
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
        Ok(Input { links: links.collect::<Result<_, _>>()?, ..program })
    }

    /// The options that say this again.
    pub fn words(&self) -> impl Iterator<Item = &OsStr> {
        self.paths.iter().flat_map(|path| ["--link".as_ref(), path.as_os_str()])
    }
}
