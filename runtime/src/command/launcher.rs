//! Starts the runs of `test` and `validate`: each is `sidle run`, in a process of its own.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use clap::Args;
use clap::builder::TypedValueParser;
use sidle_gc::Config;
use sidle_validate::modes::{Launcher, Mode, Ran};

use super::failure::{BAD_INPUT, RUNTIME_FAULT, TRAPPED};
use super::links::Links;
use super::process::children::{self, Ended, OutputReader, Scratch};
use super::process::interrupts;
use super::replay::Replay;
use super::spelling;

const DEFAULT_HEAP_LIMIT: usize = 1 << 30;
/// Enough for the longest message of a trap.
const KEPT_ERROR_BYTES: usize = 4 << 20;

#[derive(Args)]
pub struct Limits {
    /// Stop a run that takes longer
    #[arg(long, value_name = "SECONDS", default_value = "120")]
    #[arg(value_parser = clap::value_parser!(u32).map(|seconds| Duration::from_secs(seconds.into())))]
    pub timeout: Duration,
    /// The most memory for the heap of each run [default: 1G, or less if the process may not use that]
    #[arg(long, value_name = "SIZE", value_parser = super::options::parse_size)]
    pub heap_limit: Option<usize>,
}

pub struct RunCommand<'a> {
    pub limits: &'a Limits,
    pub file: &'a Path,
    pub links: &'a Links,
    pub arguments: &'a [OsString],
    /// An earlier run to repeat.
    pub replay: Option<Replay>,
}

impl Launcher for RunCommand<'_> {
    fn run(&self, mode: &Mode, printed: OutputReader<'_>) -> io::Result<Ran> {
        let mode = match mode {
            Mode::Interpreted => "--interpret".to_owned(),
            Mode::Compiled(level, heap) => format!("-{level:?}{}", spelling::of_mode(heap)),
            Mode::Llvm(level, heap) => format!("--backend llvm -{level:?}{}", spelling::of_mode(heap)),
        };
        let heap_limit = self.limits.heap_limit.unwrap_or_else(|| DEFAULT_HEAP_LIMIT.min(Config::default().limit()));
        let (mut command, stats) = (children::own_command(), Scratch::new()?);
        command.arg("run").args(mode.split(' ')).arg(format!("--heap-limit={heap_limit}"));
        command.arg("--stats-json").arg(stats.path()).args(self.replay.iter().flat_map(Replay::options));
        command.args(self.links.words()).arg("--").arg(self.file).args(self.arguments).stdin(Stdio::null());
        let ended = children::run(&mut command, self.limits.timeout, Some(printed), KEPT_ERROR_BYTES)?;
        if interrupts::has_come() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        self.observe(mode, ended, &stats.read()?)
    }
}

impl RunCommand<'_> {
    fn observe(&self, mode: String, ended: Ended, stats: &[u8]) -> io::Result<Ran> {
        let status = match ended.status.code() {
            _ if ended.timed_out => Err(format!("did not end within {:?} (see --timeout)", self.limits.timeout)),
            code => code.map(|code| code as u8).ok_or_else(|| format!("died: {}", ended.status)),
        };
        // A program may exit with any status itself, so Sidle's own are told by their message, or by leaving no figures.
        let report = |own, label| Some(ended.errors.split_once(label).filter(|_| status == Ok(own))?.1);
        let was_refused = status == Ok(BAD_INPUT) && stats.is_empty();
        let last_error = ended.errors.lines().rev().find_map(|line| line.strip_prefix("error: "));
        let trap = report(TRAPPED, "trap: ");
        let is_full = |report: &str| report.starts_with("out of memory") || report.starts_with("stack overflow");
        let was_killed = ended.was_killed || ended.status.signal() == Some(libc::SIGKILL);
        let figures: serde_json::Value = serde_json::from_slice(stats).unwrap_or_default();
        Ok(Ran {
            mode,
            trap: trap.map(str::to_owned),
            refusal: was_refused.then(|| last_error.unwrap_or_default().to_owned()),
            has_crashed: status.is_err() || report(RUNTIME_FAULT, "fault: ").is_some(),
            met_a_limit: was_killed || trap.or(report(TRAPPED, "error: ")).is_some_and(is_full),
            departures: self.replay.as_ref().map(Replay::take_departures).transpose()?.unwrap_or_default(),
            safepoints: figures["safepoints"].as_u64().unwrap_or(0),
            peak_heap_bytes: figures["peak_heap_bytes"].as_u64().unwrap_or(0),
            status,
            errors: ended.errors,
        })
    }
}
