//! `sidle validate`.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use sidle_passes::Pass;

use super::failure::{FOUND_FAULT, UNFINISHED, tell};
use super::modes::{Limits, Purpose, Runner};
use super::replay::Replay;
use super::{Failure, files};
use crate::interpreted;
use crate::process::children::Scratch;
use crate::process::interrupts;
use crate::validate::{Entry, Expected, Report, validate_passes, validate_relocation};
use sidle_driver::input::Input;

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
        if !self.arguments.is_empty() && module.context.lookup("main").is_none() {
            return Err(Failure::usage(format!("{} has no `main` to take arguments", input.name)));
        }
        let entry = Entry {
            arguments: self.arguments.iter().map(|word| word.as_bytes().to_vec()).collect(),
            fuel: self.fuel,
            timeout: Duration::from_secs(self.limits.timeout.into()),
            heap_limit: self.limits.heap_limit.unwrap_or_else(|| interpreted::options().heap_limit as usize),
        };
        interrupts::defer();
        let mut report = match &self.passes.concat()[..] {
            [] => validate_relocation(&module, &entry),
            passes => validate_passes(&module, passes, &entry),
        };
        let wants_jit = self.passes.is_empty() && !report.has_faults() && !interrupts::has_come();
        if let Some(expected) = report.expected.take().filter(|_| wants_jit) {
            match input.program().map(|_| self.compare_with_jit(&input, &expected, &mut report)) {
                Err(errors) => report.add_unfinished(&format!("the JIT refuses it: {}", errors[0].message)),
                Ok(Err(error)) if !interrupts::has_come() => {
                    report.add_unfinished(&format!("cannot run the JIT: {error}"))
                }
                Ok(_) => {}
            }
        }
        if interrupts::has_come() {
            report.gaps.insert(0, "all that was left at the interrupt".into());
        }
        tell(&report.to_string());
        Ok(match (report.has_faults(), report.is_unfinished()) {
            (true, _) => FOUND_FAULT,
            (false, true) => UNFINISHED,
            (false, false) => 0,
        })
    }

    fn compare_with_jit(&self, input: &Input, expected: &Expected, report: &mut Report) -> io::Result<()> {
        let (text, replay) = (Scratch::holding(input.text.as_bytes())?, Replay::new(&expected.record)?);
        let runner =
            Runner::new(&self.limits, &self.file, Purpose::Replay { text, arguments: &self.arguments, replay })?;
        let mut modes = 0;
        runner.each_compiled_mode(|ran| {
            let mode = format!("in the JIT, with {}", ran.mode);
            let ends_alike = match &expected.behaviour.ending {
                Ok(status) => ran.status == Ok(*status) && !ran.was_refused,
                Err(message) => ran.trap().is_some_and(|report| report.contains(message)),
            };
            if !ends_alike && ran.met_a_limit() {
                report.add_unfinished(&format!("{mode}, it {}", ran.describe_ending()));
                return false;
            }
            let (wrong_ending, has_crashed) = ((!ends_alike).then(|| ran.describe_ending()), ran.has_crashed());
            if let Some(mut difference) = expected.compare(wrong_ending, &ran.output, ran.departures) {
                difference.may_be_right &= !has_crashed;
                report.add_difference(difference, &mode);
            }
            modes += 1;
            !report.has_faults()
        })?;
        report.coverage.push(format!("compared `main` with the JIT in {modes} modes"));
        Ok(())
    }
}
