//! `sidle opt`.

use std::fmt::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use sidle_abi::builtins::PERSONALITY;
use sidle_driver::input::MAX_IR_ERRORS;
use sidle_driver::pipeline::CompileError;
use sidle_ir::{Diagnostic, Module, text};
use sidle_passes::{PASSES, Pass, expand_exceptions, find_pass, run_passes, run_passes_checked, statepoints};

use super::failure::{compiling, tell};
use super::output::print_listing;
use super::{Failure, files};

#[derive(Args)]
#[command(after_help = "Examples:
  sidle opt --passes place-safepoints,rs4gc front.ll
  sidle opt --passes O2 --verify-each - < front.ll")]
pub struct Opt {
    /// The passes to run, in order and separated by commas; `O2` stands for the whole optimiser
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = named_passes, long_help = passes_help())]
    passes: Vec<Vec<&'static Pass>>,
    /// Check the IR and its MemorySSA after each pass
    #[arg(long)]
    verify_each: bool,
    /// Report how long each pass took
    #[arg(long)]
    time_passes: bool,
    /// IR if it ends in `.ll` or is `-`, for standard input; otherwise Sidle source
    file: PathBuf,
}

impl Opt {
    pub fn execute(self) -> Result<u8, Failure> {
        let input = files::read_or_standard_input(&self.file)?;
        let mut module = input.as_written().map_err(|errors| compiling(&input, errors.into()))?;
        self.run(&mut module, &input.text).map_err(|error| compiling(&input, error))?;
        let listing = text::print(&module);
        // The process is about to end, and freeing a large module piece by piece takes as long as a pass.
        std::mem::forget(module);
        print_listing(&listing)
    }

    fn run(&self, module: &mut Module, source: &str) -> Result<(), CompileError> {
        let passes = self.passes.concat();
        let mut run = |passes: &[&Pass]| {
            for passes in passes.chunk_by(|_, next| next.name != REWRITE) {
                if passes[0].name == REWRITE {
                    // With Sidle's own exceptions, `resume` is a throw, and needs no pad's value.
                    if module.context.lookup(PERSONALITY).is_some() {
                        refuse(expand_exceptions(module), source)?;
                    }
                    refuse(statepoints::check_rewritable(module), source)?;
                }
                let refused = match self.verify_each {
                    true => run_passes_checked(module, passes).map_err(CompileError::Miscompiled)?,
                    false => run_passes(module, passes),
                };
                refuse(refused, source)?;
            }
            Ok(())
        };
        if !self.time_passes {
            return run(&passes);
        }
        let mut times = Vec::new();
        for pass in passes {
            let start = Instant::now();
            run(&[pass])?;
            times.push((pass.name, start.elapsed()));
        }
        tell(&time_table(&times));
        Ok(())
    }
}

const REWRITE: &str = "rs4gc";

fn refuse(violations: Vec<statepoints::Violation>, source: &str) -> Result<(), Vec<Diagnostic>> {
    let lost = violations.into_iter().take(MAX_IR_ERRORS);
    let errors: Vec<_> =
        lost.map(|it| Diagnostic::new(text::span_at(source, it.position), it.message).with_help(it.help)).collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

pub fn named_passes(name: &str) -> Result<Vec<&'static Pass>, String> {
    match name.trim() {
        "O2" | "default<O2>" => Ok(sidle_passes::optimiser_passes()),
        name => find_pass(name).map(|pass| vec![pass]).ok_or_else(|| format!("no such pass\n\n{}", passes_help())),
    }
}

fn passes_help() -> String {
    let mut help = "The passes to run, in order and separated by commas, from:\n  O2 (the whole optimiser)".to_owned();
    for pass in PASSES {
        _ = match (pass.aliases, &pass.parts()[..]) {
            ([], []) => write!(help, "\n  {}", pass.name),
            (aliases, []) => write!(help, "\n  {} (or {})", pass.name, aliases.join(", ")),
            (_, parts) => write!(help, "\n  {} (runs {})", pass.name, parts.join(", ")),
        };
    }
    help
}

fn time_table(times: &[(&str, Duration)]) -> String {
    let total = ("total", times.iter().map(|&(_, time)| time).sum());
    let row = |(name, time): &(&str, Duration)| format!("{:>10.3} ms  {name}\n", time.as_secs_f64() * 1e3);
    times.iter().chain([&total]).map(row).collect()
}
