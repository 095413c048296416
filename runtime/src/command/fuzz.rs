//! `sidle fuzz`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io, thread};

use clap::Args;
use parking_lot::Mutex;

use super::failure::{FOUND_FAULT, tell};
use super::progress::progress_bar;
use super::{Failure, files};
use crate::fuzz::{self, Campaign, Case, Checks, Event, Finding, Generator, Measures, Request, Worker};
use crate::process::interrupts;
use sidle_driver::input::Input;

const DEFAULT_SECONDS: u64 = 60;

#[derive(Args)]
#[command(after_help = "Example:
  sidle fuzz --seed 1 --seconds 60")]
pub struct Fuzz {
    /// Decides every case [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop after this many cases
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    cases: Option<u64>,
    /// Stop after this long [default: 60, unless there is --cases]
    #[arg(long, value_name = "N", value_parser = parse_seconds)]
    seconds: Option<Duration>,
    /// Use only this generator [default: 20 IR cases to one of source]
    #[arg(long, value_name = "NAME")]
    generator: Option<Generator>,
    /// How many cases to run at once [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// The seconds after which a case counts as hung
    #[arg(long, value_name = "N", default_value = "30", value_parser = parse_seconds)]
    timeout: Duration,
    /// Stop at the first finding
    #[arg(long)]
    fail_fast: bool,
    /// The folder for shrunk programs
    #[arg(long, short, value_name = "FOLDER", default_value = "fuzz-findings")]
    output: PathBuf,
    /// Put this program through the checks, and generate nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["seed", "cases", "seconds", "generator"])]
    #[arg(conflicts_with_all = ["jobs", "output"])]
    replay: Option<PathBuf>,
    /// With --replay, also try this order of passes
    #[arg(long, value_name = "a,b", value_delimiter = ',', requires = "replay", value_parser = parse_pass)]
    passes: Vec<String>,
    #[command(flatten)]
    checks: Checks,
    #[arg(long, hide = true)]
    worker: bool,
}

/// What the cases of one generator came to.
#[derive(Default)]
struct Tally {
    passed: Measures,
    findings: u64,
    /// Summed over the jobs.
    time: Duration,
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}

fn parse_pass(name: &str) -> Result<String, &'static str> {
    sidle_passes::find_pass(name).map(|pass| pass.name.to_owned()).ok_or("there is no such pass")
}

impl Fuzz {
    pub fn execute(self) -> Result<u8, Failure> {
        let is_clean = match &self.replay {
            _ if self.worker => fuzz::serve(&self.checks, io::stdin().lock(), io::stdout().lock()).map(|()| true),
            Some(file) => {
                let input = files::read(file)?;
                input.program().map_err(|errors| Failure::compiling(&input, errors.into()))?;
                self.replay(input)
            }
            None => self.search(),
        };
        is_clean.map(|is_clean| if is_clean { 0 } else { FOUND_FAULT }).map_err(Failure::usage)
    }

    fn replay(&self, input: Input) -> io::Result<bool> {
        let verdict = Worker::new(self.timeout).judge_one(Request::Replay { input, passes: self.passes.clone() })?;
        if interrupts::has_come() {
            return Ok(false);
        }
        tell(&verdict.as_ref().map_or_else(|finding| format!("finding: {finding}\n"), |_| "no findings\n".to_owned()));
        Ok(verdict.is_ok())
    }

    fn campaign(&self) -> Campaign {
        let unless_told = if self.cases.is_some() { Duration::MAX } else { Duration::from_secs(DEFAULT_SECONDS) };
        let jobs = self.jobs.and_then(|jobs| NonZeroUsize::new(jobs.into()));
        Campaign {
            seed: self.seed.unwrap_or_else(|| fastrand::u32(..).into()),
            generator: self.generator,
            cases: self.cases.unwrap_or(u64::MAX),
            duration: self.seconds.unwrap_or(unless_told),
            jobs: jobs.or(thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN),
            timeout: self.timeout,
            fail_fast: self.fail_fast,
            checks: self.checks,
        }
    }

    fn search(&self) -> io::Result<bool> {
        let campaign = self.campaign();
        interrupts::defer();
        tell(&format!("fuzzing with --seed {}\n", campaign.seed));
        let template = match self.cases {
            Some(_) => "{wide_bar} {pos}/{len} cases, {msg}, {eta} left",
            None => "{spinner} {pos} cases in {elapsed}, {msg}",
        };
        let bar = progress_bar(self.cases, template);
        let tallies: Mutex<BTreeMap<Generator, Tally>> = Mutex::default();
        let findings = |tallies: &BTreeMap<Generator, Tally>| tallies.values().map(|tally| tally.findings).sum::<u64>();
        campaign.run(|event| match event {
            Event::Shrunk(case, finding) => self.save(&case, &finding).map(|report| bar.suspend(|| tell(&report))),
            Event::Ran { generator, passed, findings: failed, time } => {
                let mut tallies = tallies.lock();
                let tally = tallies.entry(generator).or_default();
                tally.passed += passed;
                tally.findings += failed;
                tally.time += time;
                bar.set_message(count_of_findings(findings(&tallies)));
                bar.inc(passed.cases + failed);
                Ok(())
            }
        })?;
        bar.finish_and_clear();
        let tallies = tallies.into_inner();
        tallies.iter().for_each(|(&generator, tally)| tell(&tally.summary(generator)));
        tell(&format!("{} in {:.1} s\n", count_of_findings(findings(&tallies)), bar.elapsed().as_secs_f64()));
        Ok(findings(&tallies) == 0)
    }

    /// Writes the program, and returns what to say about it.
    fn save(&self, case: &Case, finding: &Finding) -> io::Result<String> {
        let (path, generated) = (self.output.join(case.file_name()), case.generate());
        let text = generated.program.into_text();
        fs::create_dir_all(&self.output)
            .and_then(|()| fs::write(&path, &text))
            .map_err(|error| io::Error::other(format!("cannot write {}: {error}", path.display())))?;
        let passes: Vec<&str> = generated.passes.iter().map(|pass| pass.name).collect();
        let passes = if passes.is_empty() { String::new() } else { format!(" --passes {}", passes.join(",")) };
        let (lines, path) = (text.lines().count(), path.display());
        Ok(format!("finding: {finding}\n  shrunk to {lines} lines; repeat with: sidle fuzz --replay {path}{passes}\n"))
    }
}

fn count_of_findings(count: u64) -> String {
    match count {
        0 => "no findings".to_owned(),
        1 => "1 finding".to_owned(),
        _ => format!("{count} findings"),
    }
}

impl Tally {
    fn summary(&self, generator: Generator) -> String {
        let name = if generator == Generator::Ir { "IR" } else { "source" };
        let cases = self.passed.cases + self.findings;
        let rate = cases as f64 / self.time.as_secs_f64();
        let [instructions, safepoints] =
            [self.passed.instructions, self.passed.safepoints].map(|sum| sum / self.passed.cases.max(1));
        let parallel = match self.passed.parallel_collections {
            0 => String::new(),
            count => format!("  with {count} parallel collections\n"),
        };
        format!(
            "{name}: {cases} cases, {rate:.0} a second in each job; \
             on average {instructions} instructions and {safepoints} executed safepoints\n{parallel}"
        )
    }
}
