//! Runs a program in each mode of the JIT. Each run is a process of its own, so that a crash or a hang is a result.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use clap::Args;
use sidle_gc::Config;

use super::failure::{BAD_INPUT, RUNTIME_FAULT, TRAPPED};
use super::replay::Replay;
use crate::process::children::{self, Killed, Scratch};
use crate::process::interrupts;
use crate::validate::Captured;
use sidle_vm::builtins::journal::Departures;

#[derive(Args)]
pub struct Limits {
    /// Stop a run that takes longer
    #[arg(long, value_name = "SECONDS", default_value = "120")]
    pub timeout: u32,
    /// The most memory for the heap of each run [default: 1G, or less if the process may not use that]
    #[arg(long, value_name = "SIZE", value_parser = super::options::parse_size)]
    pub heap_limit: Option<usize>,
}

pub struct Runner<'a> {
    limits: &'a Limits,
    file: &'a Path,
    purpose: Purpose<'a>,
    stats: Scratch,
}

pub enum Purpose<'a> {
    /// A run that prints far more than this is stopped.
    Test { expected_bytes: usize },
    /// Runs `text` in place of the file, and repeats an earlier run.
    Replay { text: Scratch, arguments: &'a [OsString], replay: Replay },
}

pub struct Ran {
    /// The options of `sidle run`.
    pub mode: String,
    /// The exit status, or what happened instead.
    pub status: Result<u8, String>,
    pub output: Vec<u8>,
    pub errors: String,
    pub departures: Departures,
    /// Sidle refused the program, or something in it.
    pub was_refused: bool,
    /// It was stopped for its time or its output, or by the system for its memory.
    pub was_killed: bool,
    pub printed_too_much: bool,
}

const DEFAULT_HEAP_LIMIT: usize = 1 << 30;
/// Enough to show how the output is wrong.
const SURPLUS_BYTES: usize = 64 << 10;
/// Enough for the longest message of a trap.
const KEPT_ERROR_BYTES: usize = 4 << 20;
/// A stress period that no run gets to the end of. It makes a run count its safepoints.
const COUNT_ONLY: u64 = u64::MAX >> 1;
/// What the collections of one stress run may cost, in objects or frames visited and in bytes copied.
const STRESS_VISITS: u64 = 200_000_000;
const STRESS_BYTES: u64 = 20 << 30;
const LEAST_STRESS_COLLECTIONS: u64 = 10;
const MAX_ERROR_LINES: usize = 12;

impl<'a> Runner<'a> {
    pub fn new(limits: &'a Limits, file: &'a Path, purpose: Purpose<'a>) -> io::Result<Runner<'a>> {
        Ok(Runner { limits, file, purpose, stats: Scratch::new()? })
    }

    /// Runs at both levels with both collectors, without and with stress, until `inspect` gives `false`.
    pub fn each_compiled_mode(&self, mut inspect: impl FnMut(Ran) -> bool) -> io::Result<()> {
        for mode in [
            "-O2",
            "-O0",
            "-O2 --gc semispace",
            &format!("-O0 --gc semispace --gc-stress --gc-stress-from {COUNT_ONLY}"),
        ] {
            if !inspect(self.run(mode)?) {
                return Ok(());
            }
        }
        let period = self.stress_period()?;
        for collector in ["generational --gc-verify", "semispace"] {
            for level in ["-O0", "-O2"] {
                if !inspect(self.run(&format!("{level} --gc {collector} --gc-stress={period}"))?) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Every safepoint of a small program, and fewer of a long one: each collection may visit all that came before.
    fn stress_period(&self) -> io::Result<u64> {
        let safepoints = self.figure("safepoints")?.max(1);
        let affordable = (STRESS_VISITS / safepoints).min(STRESS_BYTES / self.figure("peak_heap_bytes")?.max(1));
        // An odd period falls less often into step with a loop.
        Ok(safepoints.div_ceil(affordable.max(LEAST_STRESS_COLLECTIONS)) | 1)
    }

    /// A figure of the last run.
    fn figure(&self, key: &str) -> io::Result<u64> {
        let figures: serde_json::Value = serde_json::from_slice(&self.stats.read()?)?;
        Ok(figures[key].as_u64().unwrap_or(0))
    }

    /// Fails with [`io::ErrorKind::Interrupted`] after an interrupt, which says nothing about the program.
    pub fn run(&self, mode: &str) -> io::Result<Ran> {
        self.stats.clear()?;
        let heap_limit = self.limits.heap_limit.unwrap_or_else(|| DEFAULT_HEAP_LIMIT.min(Config::default().limit()));
        let mut command = children::own_command();
        command.arg("run").args(mode.split(' ')).arg(format!("--heap-limit={heap_limit}"));
        command.arg("--stats-json").arg(self.stats.path()).stdin(Stdio::null());
        let timeout = Duration::from_secs(self.limits.timeout.into());
        let (ended, output, departures);
        match &self.purpose {
            Purpose::Test { expected_bytes } => {
                let mut printed = Vec::new();
                let mut read = |bytes: &[u8]| {
                    printed.extend_from_slice(bytes);
                    printed.len() <= expected_bytes + SURPLUS_BYTES
                };
                ended = children::run(command.arg("--").arg(self.file), timeout, Some(&mut read), KEPT_ERROR_BYTES)?;
                (output, departures) = (printed, Departures::default());
            }
            Purpose::Replay { text, arguments, replay } => {
                command.arg("--program-text").arg(text.path()).arg("--replay").args(replay.paths());
                command.arg("--").arg(self.file).args(*arguments);
                let captured = Captured::default();
                let mut read = |bytes: &[u8]| {
                    captured.add(bytes);
                    true
                };
                ended = children::run(&mut command, timeout, Some(&mut read), KEPT_ERROR_BYTES)?;
                (output, departures) = (captured.take(), replay.take_departures()?);
            }
        }
        if interrupts::has_come() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let status = match (ended.killed, ended.status.code()) {
            (Some(Killed::ForItsTime), _) => Err(format!("did not end within {timeout:?} (see --timeout)")),
            (_, code) => code.map(|code| code as u8).ok_or_else(|| format!("died: {}", ended.status)),
        };
        Ok(Ran {
            mode: mode.to_owned(),
            // A program that exits with this status itself leaves its figures.
            was_refused: status == Ok(BAD_INPUT) && self.stats.is_empty()?,
            was_killed: ended.killed.is_some() || ended.status.signal() == Some(libc::SIGKILL),
            printed_too_much: ended.killed == Some(Killed::ForItsOutput),
            status,
            output,
            errors: ended.errors,
            departures,
        })
    }
}

impl Ran {
    /// The message and the backtrace, if the program trapped.
    pub fn trap(&self) -> Option<&str> {
        self.report(TRAPPED, "trap: ")
    }

    /// Whether it died, hung or met a fault of the runtime.
    pub fn has_crashed(&self) -> bool {
        self.status.is_err() || self.report(RUNTIME_FAULT, "fault: ").is_some()
    }

    /// Whether it met a limit on its time or its memory, which is no fault of the code.
    pub fn met_a_limit(&self) -> bool {
        let is_full = |report: &str| report.starts_with("out of memory") || report.starts_with("stack overflow");
        let is_full = self.trap().or(self.report(TRAPPED, "error: ")).is_some_and(is_full);
        is_full || self.was_killed || self.was_refused
    }

    /// A program may exit with any status itself, so Sidle's own are told by their message.
    fn report(&self, status: u8, label: &str) -> Option<&str> {
        self.errors.split_once(label).map(|(_, report)| report).filter(|_| self.status == Ok(status))
    }

    /// How the run ended, with the start of what it wrote to standard error.
    pub fn describe_ending(&self) -> String {
        let ending = self.status.clone().map_or_else(|instead| instead, |status| format!("exits with status {status}"));
        self.errors.lines().take(MAX_ERROR_LINES).fold(ending, |text, line| format!("{text}\n    {line}"))
    }
}
