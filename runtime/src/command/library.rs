//! `sidle library`.

use std::fs;
use std::path::PathBuf;

use clap::Args;

use super::Failure;
use super::linker::carried_library;
use super::output::{Output, cannot_write};

static HEADER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/sidle.h"));

#[derive(Args)]
#[command(after_help = "Example:
  sidle library sdk && cc -Isdk host.c sdk/libsidle.a -lm -pthread")]
pub struct Library {
    /// Where to write them; it is made if it is missing
    folder: PathBuf,
}

impl Library {
    pub fn execute(self) -> Result<u8, Failure> {
        let files = [("libsidle.a", carried_library()?), ("sidle.h", HEADER)];
        fs::create_dir_all(&self.folder).map_err(|error| cannot_write(&self.folder, error))?;
        files.into_iter().try_for_each(|(name, bytes)| Output::open(&self.folder.join(name), &[])?.write(bytes))?;
        Ok(0)
    }
}
