//! The part of the JSON that `--baseline` reads back. Every later release must read each version that was released.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;
use std::time::Duration;
use std::{env, fmt};

use clap::{Arg, ArgMatches, Args, Command};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Bench;
use crate::command::Failure;
use crate::command::run::Run;

const FORMAT: &str = "sidle-bench";
/// Goes up when a key changes its meaning or goes away, and not when one is added.
const VERSION: u64 = 1;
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
    /// Those of `run` that are not at their defaults.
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
    pub fn total_time(&self) -> Duration {
        Duration::from_secs_f64(self.compile_seconds + self.run_seconds)
    }

    fn is_possible(&self) -> bool {
        let times = [self.compile_seconds, self.run_seconds, self.gc_seconds, self.max_pause_seconds];
        times.iter().all(|seconds| (0.0..MAX_SECONDS).contains(seconds))
    }
}

impl Record {
    /// Has no runs yet.
    pub fn of_this_command(exit_status: u8) -> Record {
        let given = Bench::augment_args(Command::new("bench")).get_matches_from(env::args_os().skip(1));
        let run = Run::augment_args(Command::new("run"));
        let options = run.get_arguments().filter(|option| !option.is_positional());
        Record {
            format: FORMAT.to_owned(),
            version: VERSION,
            sidle: env!("CARGO_PKG_VERSION").to_owned(),
            processor: proc_field("/proc/cpuinfo", "model name").unwrap_or_default(),
            file: values(&given, "file").concat(),
            arguments: values(&given, "arguments"),
            options: options.filter_map(|option| spelling(option, &given)).collect(),
            exit_status,
            runs: Vec::new(),
        }
    }

    pub fn read(path: &Path) -> Result<Record, Failure> {
        let name = path.display();
        let foreign =
            |why: &dyn fmt::Display| Failure::usage(format!("{name} is not from `sidle bench --json`: {why}"));
        let unreadable = |error: &dyn fmt::Display| Failure::usage(format!("cannot read {name}: {error}"));
        let file = File::open(path).map_err(|error| unreadable(&error))?;
        let json: Value = serde_json::from_reader(BufReader::new(file)).map_err(|error| match error.is_io() {
            true => unreadable(&error),
            false if error.is_eof() => foreign(&"it is empty or cut short"),
            false => foreign(&error),
        })?;
        match json["version"].as_u64() {
            _ if json["format"] != FORMAT => return Err(foreign(&format!("it has no \"format\": {FORMAT:?}"))),
            Some(VERSION) => {}
            Some(later) if later > VERSION => {
                return Err(Failure::usage(format!(
                    "{name} is in version {later} of the format, and this Sidle reads up to version {VERSION}; \
                     use a later Sidle, or save the baseline again"
                )));
            }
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

fn values(given: &ArgMatches, id: &str) -> Vec<String> {
    given.get_raw(id).into_iter().flatten().map(|value| value.to_string_lossy().into_owned()).collect()
}

/// One way to write an option, however it was given. `None` if it is at its default.
fn spelling(option: &Arg, given: &ArgMatches) -> Option<String> {
    let id = option.get_id().as_str();
    if !option.get_action().takes_values() {
        return given.get_flag(id).then(|| format!("--{}", option.get_long().unwrap_or(id)));
    }
    let value = values(given, id).pop()?;
    match option.get_long() {
        _ if option.get_default_values().iter().any(|default| *default == *value) => None,
        Some(long) => Some(format!("--{long}={value}")),
        None => Some(format!("-{}{value}", option.get_short()?)),
    }
}

/// The first value of a key in a file of `key: value` lines.
pub fn proc_field(path: &str, key: &str) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    let (_, value) = text.lines().filter_map(|line| line.split_once(':')).find(|(name, _)| name.trim() == key)?;
    Some(value.trim().to_owned())
}
