//! `sidle explain`.

use std::path::PathBuf;

use clap::Args;

use super::options::CompileOptions;
use super::output::Output;
use super::{Failure, files};
use crate::pages;
use crate::pipeline::{CompileError, Input, Language};

#[derive(Args)]
pub struct Explain {
    /// Sidle source, or IR if it ends in `.ll`
    file: PathBuf,
    /// The page to write
    #[arg(short, long, value_name = "PAGE.html")]
    output: PathBuf,
    #[command(flatten)]
    compile: CompileOptions,
}

impl Explain {
    pub fn execute(self) -> Result<u8, Failure> {
        let input = files::read(&self.file)?;
        let page = self.page(&input).map_err(|error| Failure::compiling(&input, error))?;
        Output::open(&self.output, &self.file)?.write(&page).map(|()| 0)
    }

    fn page(&self, input: &Input) -> Result<String, CompileError> {
        let module = match input.language {
            Language::Source => input.as_written()?,
            Language::Ir => input.runnable_ir()?,
        };
        pages::explain::page(input, module, self.compile.level(), self.compile.collector())
    }
}
