//! `sidle explain`.

use std::path::PathBuf;

use clap::Args;

use super::failure::compiling;
use super::options::CompileOptions;
use super::output::Output;
use super::{Failure, files, spelling};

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
        let (level, collector) = (self.compile.level, self.compile.collector);
        let page = sidle_pages::explain::page(&input, level, collector, spelling::of_compiler(level, collector));
        let page = page.map_err(|error| compiling(&input, error))?;
        Output::open(&self.output, &[&self.file])?.write(&page).map(|()| 0)
    }
}
