//! What is saved of some runs, and read back as a baseline. Every later release must read each version that was released.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::run_stats::RunStats;

const FORMAT: &str = "sidle-bench";
/// Goes up when a key changes its meaning or goes away, and not when one is added.
pub const VERSION: u64 = 1;
pub const MAX_RUNS: usize = 10_000;
/// More than any run takes, and little enough to be a `Duration`.
const MAX_SECONDS: f64 = 1e12;

#[derive(Serialize, Deserialize)]
pub struct Record {
    format: String,
    version: u64,
    pub sidle: String,
    pub processor: String,
    pub file: String,
    pub arguments: Vec<String>,
    /// Those that are not at their defaults.
    pub options: Vec<String>,
    pub exit_status: u8,
    pub runs: Vec<Sample>,
}

#[derive(Serialize, Deserialize)]
pub struct Sample {
    pub compile_seconds: f64,
    pub run_seconds: f64,
    pub gc_seconds: f64,
    pub max_pause_seconds: f64,
    pub collections: u64,
    pub bytes_allocated: u64,
    pub peak_heap_bytes: u64,
    pub peak_resident_bytes: u64,
}

impl Sample {
    /// For the run that this process has just made.
    pub fn of_this_process(RunStats { stats, compile_time, run_time }: &RunStats) -> io::Result<Sample> {
        // `getrusage` would include the parent's peak.
        let kibibytes =
            proc_field("/proc/self/status", "VmHWM").and_then(|peak| peak.strip_suffix(" kB")?.parse().ok());
        let kibibytes: u64 = kibibytes.ok_or_else(|| io::Error::other("/proc/self/status has no VmHWM"))?;
        Ok(Sample {
            compile_seconds: compile_time.as_secs_f64(),
            run_seconds: run_time.as_secs_f64(),
            gc_seconds: stats.gc_time.as_secs_f64(),
            max_pause_seconds: stats.max_pause.as_secs_f64(),
            collections: stats.collections,
            bytes_allocated: stats.bytes_allocated,
            peak_heap_bytes: stats.peak_heap_bytes,
            peak_resident_bytes: kibibytes << 10,
        })
    }

    pub fn total_time(&self) -> Duration {
        Duration::from_secs_f64(self.compile_seconds + self.run_seconds)
    }

    fn is_possible(&self) -> bool {
        let times = [self.compile_seconds, self.run_seconds, self.gc_seconds, self.max_pause_seconds];
        times.iter().all(|seconds| (0.0..MAX_SECONDS).contains(seconds))
    }
}

pub enum ReadError {
    Io(io::Error),
    /// The file is no record, for this reason.
    Foreign(String),
    /// It is in this version of the format, which is later than [`VERSION`].
    Later(u64),
}

impl Record {
    /// On this machine, with no runs yet.
    pub fn new(file: String, arguments: Vec<String>, options: Vec<String>, exit_status: u8) -> Record {
        let (format, sidle) = (FORMAT.to_owned(), env!("CARGO_PKG_VERSION").to_owned());
        let processor = proc_field("/proc/cpuinfo", "model name").unwrap_or_default();
        Record { format, version: VERSION, sidle, processor, file, arguments, options, exit_status, runs: Vec::new() }
    }

    pub fn read(path: &Path) -> Result<Record, ReadError> {
        let foreign = |why: &dyn fmt::Display| ReadError::Foreign(why.to_string());
        let file = File::open(path).map_err(ReadError::Io)?;
        let json: Value = serde_json::from_reader(BufReader::new(file)).map_err(|error| match error.is_io() {
            true => ReadError::Io(error.into()),
            false if error.is_eof() => foreign(&"it is empty or cut short"),
            false => foreign(&error),
        })?;
        match json["version"].as_u64() {
            _ if json["format"] != FORMAT => return Err(foreign(&format!("it has no \"format\": {FORMAT:?}"))),
            Some(VERSION) => {}
            Some(later) if later > VERSION => return Err(ReadError::Later(later)),
            _ => return Err(foreign(&"it has no valid \"version\"")),
        }
        let record = Record::deserialize(json).map_err(|error| foreign(&error))?;
        match record.runs.len() {
            1..=MAX_RUNS if record.runs.iter().all(Sample::is_possible) => Ok(record),
            1..=MAX_RUNS => Err(foreign(&"a run has an impossible time")),
            _ => Err(foreign(&format!("it must have from 1 to {MAX_RUNS} runs"))),
        }
    }
}

impl fmt::Display for Record {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let command = [&[self.file.clone()][..], &self.arguments, &self.options].concat().join(" ");
        write!(out, "{command}: {} run{}", self.runs.len(), if self.runs.len() == 1 { "" } else { "s" })
    }
}

/// The first value of a key in a file of `key: value` lines.
fn proc_field(path: &str, key: &str) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    let (_, value) = text.lines().filter_map(|line| line.split_once(':')).find(|(name, _)| name.trim() == key)?;
    Some(value.trim().to_owned())
}
