//! `sidle validate`.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use clap::Args;
use sidle_passes::Pass;
use sidle_validate::linked;
use sidle_validate::modes::Backends;
use sidle_validate::validation::{Entry, LimitNames, validate};

use super::failure::{FOUND_FAULT, UNFINISHED, compiling, tell};
use super::launcher::{Limits, RunCommand};
use super::links::Links;
use super::options::SecondBackend;
use super::process::interrupts;
use super::replay::Replay;
use super::{Failure, files};

#[derive(Args)]
#[command(after_help = "Examples:
  sidle validate front.ll
  sidle validate --passes newgvn,dce front.ll")]
pub struct Validate {
    /// Sidle source, or IR if it ends in `.ll`
    file: PathBuf,
    /// The arguments for `main`; put those that start with `-` after `--`
    #[arg(value_name = "ARGS")]
    arguments: Vec<OsString>,
    /// Compare each function before and after these passes instead
    #[arg(long, value_name = "a,b", value_delimiter = ',', value_parser = super::opt::named_passes)]
    passes: Vec<Vec<&'static Pass>>,
    /// The most instructions of `main` to interpret
    #[arg(long, value_name = "N", default_value = "100000000")]
    fuel: u64,
    #[command(flatten)]
    links: Links,
    #[command(flatten)]
    backend: SecondBackend,
    #[command(flatten)]
    limits: Limits,
}

impl Validate {
    pub fn execute(self) -> Result<u8, Failure> {
        let input = self.links.join(files::read(&self.file)?)?;
        let module = input.as_linked().map_err(|errors| compiling(&input, errors.into()))?;
        if !self.arguments.is_empty() && module.context.lookup("main").is_none() {
            return Err(Failure::usage(format!("{} has no `main` to take arguments", input.name)));
        }
        let entry = Entry {
            host: input.host([]),
            arguments: self.arguments.iter().map(|word| word.as_bytes().to_vec()).collect(),
            fuel: self.fuel,
            timeout: self.limits.timeout,
            heap_limit: self.limits.heap_limit.map_or_else(|| linked::options().heap_limit, |bytes| bytes as u64),
            limit_names: LimitNames { fuel: "--fuel", timeout: "--timeout", heap_limit: "--heap-limit" },
            backends: self.backend.find()?.map_or(Backends::Sidle, |_| Backends::Both),
            is_interrupted: interrupts::has_come,
        };
        interrupts::defer();
        let report = validate(&input, &module, &self.passes.concat(), &entry, |record| {
            if let Some(library) = self.links.shared().next() {
                return Err(io::Error::other(format!(
                    "each run would load {}, and so run its code again",
                    library.display()
                )));
            }
            let replay = Some(Replay::new(&input.text, record)?);
            Ok(RunCommand {
                limits: &self.limits,
                file: &self.file,
                links: &self.links,
                arguments: &self.arguments,
                replay,
            })
        });
        tell(&report.to_string());
        Ok(match (report.has_faults(), report.is_unfinished()) {
            (true, _) => FOUND_FAULT,
            (false, true) => UNFINISHED,
            (false, false) => 0,
        })
    }
}
