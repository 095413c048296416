//! `sidle validate`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use clap::Args;
use sidle_passes::Pass;

use super::failure::{FOUND_FAULT, tell};
use super::modes::{Limits, Runner};
use super::{Failure, files};
use crate::validate::{Entry, Expected, Report, validate_passes, validate_relocation};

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
    limits: Limits,
}

impl Validate {
    pub fn execute(self) -> Result<u8, Failure> {
        let input = files::read(&self.file)?;
        let module = input.as_written().map_err(|errors| Failure::compiling(&input, errors.into()))?;
        let entry =
            Entry { arguments: self.arguments.iter().map(|word| word.as_bytes().to_vec()).collect(), fuel: self.fuel };
        let mut report = match &self.passes.concat()[..] {
            [] => validate_relocation(&module, &entry),
            passes => validate_passes(&module, passes, &entry),
        };
        if let Some(expected) = report.expected.take().filter(|_| self.passes.is_empty() && !report.has_faults()) {
            match input.program() {
                Ok(_) => self
                    .compare_with_jit(&expected, &mut report)
                    .map_err(|error| Failure::usage(format!("cannot run the JIT: {error}")))?,
                Err(errors) => report.gaps.push(format!("`main` in the JIT: {}", errors[0].message)),
            }
        }
        tell(&report.to_string());
        Ok(if report.has_faults() { FOUND_FAULT } else { 0 })
    }

    fn compare_with_jit(&self, expected: &Expected, report: &mut Report) -> std::io::Result<()> {
        let mut modes = 0;
        Runner::new(&self.limits, &self.file, &self.arguments)?.each_compiled_mode(|ran| {
            let ends_alike = match &expected.ending {
                Ok(status) => ran.status == Ok(*status),
                Err(message) => ran.trap().is_some_and(|report| report.contains(message)),
            };
            if let Some(difference) = expected.compare((!ends_alike).then(|| ran.describe_ending()), &ran.output) {
                report.add_difference(
                    &difference,
                    &format!("in the JIT, with {}", ran.mode),
                    expected.may_vary && !ran.has_crashed(),
                );
            }
            modes += 1;
            !report.has_faults()
        })?;
        report.coverage.push(format!("compared `main` with the JIT in {modes} modes"));
        Ok(())
    }
}
