//! `sidle bench`.

mod conditions;
mod one_run;
mod runner;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::HumanDuration;
use serde::Serialize;
use sidle_measure::{Comparison, FEWEST_RUNS, MAX_RUNS, Pauses, ReadError, Record, Summary, VERSION};

use super::failure::tell;
use super::output::print_listing;
use super::process::interrupts;
use super::progress::progress_bar;
use super::run::Run;
use super::{Failure, files};
use one_run::{Measured, cannot_measure};
use runner::Runner;

/// What the runs should take together, unless the user gives their number.
const TARGET_TIME: Duration = Duration::from_secs(5);
/// A run this long gains nothing from a warm-up, and is repeated as little as a comparison allows.
const LONG_RUN: Duration = Duration::from_secs(6);

#[derive(Args)]
#[command(after_help = "Examples:
  sidle bench program.sid 1000
  sidle bench program.sid 1000 --json > before.json
  sidle bench program.sid 1000 --nursery 8M --baseline before.json")]
pub struct Bench {
    #[command(flatten)]
    run: Run,
    /// How many runs to measure [default: from 5 to 100, by how long the first takes]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_RUNS as i64))]
    runs: Option<u32>,
    /// Print the figures as JSON, to save as a baseline
    #[arg(long)]
    json: bool,
    /// Compare with the saved output of --json
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Be one of the runs, and write its figures, its statistics and its page to these
    #[arg(long, hide = true, num_args = 3)]
    one_run: Vec<PathBuf>,
    /// Copy what that run reads from standard input here
    #[arg(long, hide = true, requires = "one_run")]
    copy_input: Option<PathBuf>,
}

#[derive(Serialize)]
struct Results {
    #[serde(flatten)]
    record: Record,
    summary: Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    comparison: Option<Comparison>,
}

impl Bench {
    pub fn execute(self) -> Result<u8, Failure> {
        if let Ok(paths) = self.one_run.clone().try_into() {
            return one_run::execute(self.run, paths, self.copy_input.as_deref());
        }
        // Read first, so that a wrong path costs no runs.
        let baseline = self.baseline.as_deref().map(read_baseline).transpose()?;
        let mut runner = Runner::new(&files::read(&self.run.file)?).map_err(cannot_measure)?;
        let reports = self.run.open_reports()?;
        interrupts::defer();
        let (measured, passed_on) = (self.measure(&mut runner), runner.pass_on(reports));
        let (record, pauses) = measured?;
        let status = record.exit_status;
        if status != 0 || self.run.reports_on_standard_error() {
            tell(&runner.errors);
        }
        if status != 0 {
            tell(&format!("warning: the program exited with status {status} in every run\n"));
        }

        let comparison = baseline.map(|baseline| Comparison::new(&baseline, &record));
        let verdicts = comparison.as_ref().map(ToString::to_string).unwrap_or_default();
        let results = Results { summary: Summary::new(&record.runs, &pauses), record, comparison };
        if self.json {
            tell(&verdicts);
            print_listing(&(serde_json::to_string_pretty(&results).expect("the keys are strings") + "\n"))?;
        } else {
            let gap = if verdicts.is_empty() { "" } else { "\n" };
            print_listing(&format!("{}\n{}{gap}{verdicts}", results.record, results.summary))?;
        }
        passed_on.map(|()| status)
    }

    /// After an interrupt, gives the runs that have finished.
    fn measure(&self, runner: &mut Runner) -> Result<(Record, Pauses), Failure> {
        let started = Instant::now();
        let first = {
            let _spinner = progress_bar(None, "{spinner} first run, {elapsed}");
            runner.run()?.ok_or_else(nothing_measured)?
        };
        // A run that read its input may have waited for it.
        let (wall_time, read_input) = (started.elapsed(), runner.has_input()?);
        let run_time = if read_input { first.sample.total_time() } else { wall_time };
        let count = self.runs.unwrap_or_else(|| runs_for(run_time));
        let mut record = conditions::record_of_this_command(first.exit_status);
        let mut pauses = Pauses::default();
        let mut keep = |measured: Measured| {
            pauses.merge(measured.pauses);
            record.runs.push(measured.sample);
        };
        let exit_status = first.exit_status;
        let first_counts = run_time >= LONG_RUN && !read_input;
        if first_counts {
            keep(first);
        }
        let left = count - u32::from(first_counts);
        if run_time >= LONG_RUN && left > 0 && self.runs.is_none() {
            tell(&format!("note: {left} more runs will take about {}; see --runs\n", HumanDuration(run_time * left)));
        }

        let bar = progress_bar(Some(left.into()), "{wide_bar} {pos}/{len} runs, {eta} left");
        for _ in (0..left).take_while(|_| !interrupts::has_come()) {
            let Some(measured) = runner.run()? else { break };
            if measured.exit_status != exit_status {
                return Err(Failure::usage(format!(
                    "the runs are not alike: the first exited with status {exit_status}, and a later one with {}",
                    measured.exit_status
                )));
            }
            keep(measured);
            bar.inc(1);
        }
        bar.finish_and_clear();
        match record.runs.len() {
            0 => return Err(nothing_measured()),
            finished if finished < count as usize => tell(&format!("interrupted after {finished} of {count} runs\n")),
            _ => {}
        }
        Ok((record, pauses))
    }
}

fn read_baseline(path: &Path) -> Result<Record, Failure> {
    let name = path.display();
    Record::read(path).map_err(|error| match error {
        ReadError::Io(error) => Failure::usage(format!("cannot read {name}: {error}")),
        ReadError::Foreign(why) => Failure::usage(format!("{name} is not from `sidle bench --json`: {why}")),
        ReadError::Later(version) => Failure::usage(format!(
            "{name} is in version {version} of the format, and this Sidle reads up to version {VERSION}; \
             use a later Sidle, or save the baseline again"
        )),
    })
}

fn nothing_measured() -> Failure {
    Failure { message: "interrupted before any run counted\n".into(), ..Failure::interrupted() }
}

fn runs_for(run_time: Duration) -> u32 {
    match run_time < LONG_RUN {
        true => (TARGET_TIME.div_duration_f64(run_time) as u32).clamp(10, 100),
        false => FEWEST_RUNS as u32,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn longer_programs_get_fewer_runs() {
        let runs = [0, 10, 250, 2_000, 180_000].map(|milliseconds| runs_for(Duration::from_millis(milliseconds)));
        assert_eq!(runs, [100, 100, 20, 10, 5]);
    }
}
