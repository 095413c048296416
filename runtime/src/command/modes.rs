//! Runs a program in each mode of the JIT. Each run is a process of its own, so that a crash or a hang is a result.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use clap::Args;
use tempfile::TempDir;

use super::failure::{BAD_INPUT, RUNTIME_FAULT, TRAPPED};

#[derive(Args)]
pub struct Limits {
    /// Stop a run that takes longer
    #[arg(long, value_name = "SECONDS", default_value = "120")]
    timeout: u32,
    /// The most memory for the heap of each run
    #[arg(long, value_name = "SIZE", default_value = "1G", value_parser = super::options::parse_size)]
    heap_limit: usize,
}

pub struct Runner<'a> {
    limits: &'a Limits,
    file: &'a Path,
    arguments: &'a [OsString],
    scratch: TempDir,
}

pub struct Ran {
    /// The options of `sidle run`.
    pub mode: String,
    /// The exit status, or what happened instead.
    pub status: Result<u8, String>,
    pub output: Vec<u8>,
    pub errors: String,
    /// Sidle refused the program, or something in it.
    pub was_refused: bool,
}

/// A stress period that no run gets to the end of. It makes a run count its safepoints.
const COUNT_ONLY: u64 = u64::MAX >> 1;
/// What the collections of one stress run may cost, in objects or frames visited and in bytes copied.
const STRESS_VISITS: u64 = 200_000_000;
const STRESS_BYTES: u64 = 20 << 30;
const LEAST_STRESS_COLLECTIONS: u64 = 10;
const MAX_ERROR_LINES: usize = 12;

impl<'a> Runner<'a> {
    pub fn new(limits: &'a Limits, file: &'a Path, arguments: &'a [OsString]) -> io::Result<Runner<'a>> {
        Ok(Runner { limits, file, arguments, scratch: TempDir::new()? })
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
        let figures: serde_json::Value = serde_json::from_slice(&fs::read(self.scratch.path().join("stats"))?)?;
        Ok(figures[key].as_u64().unwrap_or(0))
    }

    pub fn run(&self, mode: &str) -> io::Result<Ran> {
        let [output, errors, stats] = ["output", "errors", "stats"].map(|name| self.scratch.path().join(name));
        File::create(&stats)?;
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("run").args(mode.split(' ')).arg(format!("--heap-limit={}", self.limits.heap_limit));
        command.arg("--stats-json").arg(&stats).arg("--").arg(self.file).args(self.arguments);
        let mut child =
            command.stdin(Stdio::null()).stdout(File::create(&output)?).stderr(File::create(&errors)?).spawn()?;
        let (started, timeout) = (Instant::now(), Duration::from_secs(self.limits.timeout.into()));
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status.code().map(|code| code as u8).ok_or_else(|| format!("died: {status}"));
            }
            if started.elapsed() > timeout {
                child.kill()?;
                child.wait()?;
                break Err(format!("did not end within {timeout:?} (see --timeout)"));
            }
            thread::sleep((started.elapsed() / 8).clamp(Duration::from_micros(500), Duration::from_millis(50)));
        };
        let errors = String::from_utf8_lossy(&fs::read(errors)?).into_owned();
        // A program that exits with this status itself leaves its figures.
        let was_refused = status == Ok(BAD_INPUT) && fs::metadata(stats)?.len() == 0;
        Ok(Ran { mode: mode.to_owned(), status, output: fs::read(output)?, errors, was_refused })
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
