//! `sidle build`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::{env, fs};

use clap::Args;
use sidle_abi::Artifact;
use sidle_driver::backend::Backend;
use sidle_driver::input::Input;
use sidle_driver::pipeline::{self, CompileError};
use sidle_launch::executable::{Needed, Saved};

use super::failure::compiling;
use super::linker::Destination;
use super::links::Links;
use super::options::{BackendOption, CompileOptions};
use super::{Failure, files};

#[derive(Args)]
#[command(after_help = "Examples:
  sidle build program.sid -o program
  sidle build --link support.ll --gc semispace front.ll -o front
  SIDLE_OPTIONS='--heap-limit 64M --stats' ./program")]
pub struct Build {
    /// Sidle source, or IR if it ends in `.ll`
    file: PathBuf,
    /// The executable to write
    #[arg(short, long, value_name = "EXE")]
    output: PathBuf,
    #[command(flatten)]
    links: Links,
    #[command(flatten)]
    compile: CompileOptions,
    #[command(flatten)]
    backend: BackendOption,
    /// Keep frame pointers, so that `perf record -g` can unwind compiled code
    #[arg(long)]
    frame_pointers: bool,
}

impl Build {
    pub fn execute(self) -> Result<u8, Failure> {
        if self.frame_pointers && self.backend.is_llvm {
            return Err(Failure::usage("--backend llvm keeps no frame pointers; use `perf record --call-graph dwarf`"));
        }
        let input = self.links.join(files::read(&self.file)?)?;
        let program = Vec::from_iter(self.links.paths.iter().chain([&self.file]).map(PathBuf::as_path));
        let destination = Destination::new(&self.output, &program)?;
        let artifact = self.artifact(&input, &self.backend.find()?).map_err(|error| compiling(&input, error))?;
        let needed = self.links.shared().map(|path| needed(path)).collect();
        let description = Saved::encode(&artifact, self.compile.collector, needed, &*self.links.libraries()?);
        let linkable = sidle_elf::for_linker(&artifact, &description, &env::current_dir().unwrap_or_default());
        destination.link(&linkable).map(|()| 0)
    }

    fn artifact(&self, input: &Input, backend: &Backend) -> Result<Artifact, CompileError> {
        let mut lowered = pipeline::lower(input.program()?, self.compile.level)?;
        lowered.options.frame_pointers = self.frame_pointers;
        lowered.generate_with(backend, self.compile.collector.barrier_spec())
    }
}

/// `libz.so` is installed only where programs are built. Elsewhere, the same library is `libz.so.1`.
fn needed(library: &Path) -> Needed {
    let path = path::absolute(library).unwrap_or_else(|_| library.to_owned());
    let bytes = fs::read(&path).unwrap_or_default();
    let stated = sidle_elf::library_name(&bytes).map(OsStr::from_bytes);
    let names = path.file_name().into_iter().chain(stated).map(OsString::from).collect();
    Needed { names, folder: path.parent().unwrap_or(&path).into() }
}
