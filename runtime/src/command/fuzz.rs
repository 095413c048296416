//! `sidle fuzz`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use std::{fs, io, thread};

use clap::Args;
use sidle_driver::input::Input;
use sidle_validate::fuzz::{
    self, Build, Campaign, Case, Finding, Generator, HeapMode, Request, Spawner, Tally, WithLlvm, Worker,
};

use super::failure::{FOUND_FAULT, compiling, tell};
use super::options::{SecondBackend, one_of};
use super::process::{children, interrupts};
use super::progress::progress_bar;
use super::{Failure, files, spelling};

const DEFAULT_SECONDS: u64 = 60;
/// Unless LLVM's code generator is asked for, it gets one case in this many, which costs about as much as the others.
const LLVM_PERIOD: u64 = 64;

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
    #[arg(long, value_name = "NAME", value_parser = one_of([("ir", Generator::Ir), ("source", Generator::Source)]))]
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
    backend: SecondBackend,
    /// Be one of the workers
    #[arg(long, hide = true)]
    worker: bool,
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
        let llc = self.backend.find()?;
        let is_clean = match &self.replay {
            _ if self.worker => match llc {
                Some(llc) => {
                    fuzz::serve(&WithLlvm { llc, period: if self.backend.is_llvm.is_some() { 1 } else { LLVM_PERIOD } })
                }
                None => fuzz::serve(&fuzz::Standard),
            }
            .map(|()| true),
            Some(file) => {
                let input = files::read(file)?;
                input.program().map_err(|errors| compiling(&input, errors.into()))?;
                self.replay(input)
            }
            None => self.search(),
        };
        is_clean.map(|is_clean| if is_clean { 0 } else { FOUND_FAULT }).map_err(Failure::usage)
    }

    fn spawner(&self) -> Spawner<'static> {
        let command: &'static (dyn Fn() -> Command + Sync) = match self.backend.is_llvm {
            None => &|| worker_command(&[]),
            Some(false) => &|| worker_command(&["--backend=sidle"]),
            Some(true) => &|| worker_command(&["--backend=llvm"]),
        };
        Spawner { command, timeout: self.timeout, is_interrupted: interrupts::has_come }
    }

    fn replay(&self, Input { name, text, .. }: Input) -> io::Result<bool> {
        let request = Request::Replay { name, text, passes: self.passes.clone() };
        let verdict = Worker::new(self.spawner()).judge_one(request)?;
        if interrupts::has_come() {
            return Ok(false);
        }
        tell(&verdict.as_ref().map_or_else(describe, |_| "no findings\n".to_owned()));
        Ok(verdict.is_ok())
    }

    fn search(&self) -> io::Result<bool> {
        let seed = self.seed.unwrap_or_else(|| fastrand::u32(..).into());
        interrupts::defer();
        tell(&format!("fuzzing with --seed {seed}\n"));
        let (template, unless_told) = match self.cases {
            Some(_) => ("{wide_bar} {pos}/{len} cases, {msg}, {eta} left", Duration::MAX),
            None => ("{spinner} {pos} cases in {elapsed}, {msg}", Duration::from_secs(DEFAULT_SECONDS)),
        };
        let bar = progress_bar(self.cases, template);
        let jobs = self.jobs.and_then(|jobs| NonZeroUsize::new(jobs.into()));
        let campaign = Campaign {
            seed,
            generator: self.generator,
            cases: self.cases.unwrap_or(u64::MAX),
            duration: self.seconds.unwrap_or(unless_told),
            jobs: jobs.or(thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN),
            fail_fast: self.fail_fast,
            spawner: self.spawner(),
            on_batch: &|cases, findings| {
                bar.set_message(count_of_findings(findings));
                bar.inc(cases);
            },
            on_shrunk: &|case, finding| self.save(&case, &finding).map(|report| bar.suspend(|| tell(&report))),
        };
        let tallies = campaign.run()?;
        bar.finish_and_clear();
        tallies.iter().for_each(|(&generator, tally)| tell(&summary(generator, tally)));
        let findings = tallies.values().map(|tally| tally.findings).sum();
        tell(&format!("{} in {:.1} s\n", count_of_findings(findings), bar.elapsed().as_secs_f64()));
        Ok(findings == 0)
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
        Ok(describe(finding) + &format!("  shrunk to {lines} lines; repeat with: sidle fuzz --replay {path}{passes}\n"))
    }
}

fn worker_command(options: &[&str]) -> Command {
    let mut command = children::own_command();
    command.args(["fuzz", "--worker"]).args(options);
    command
}

/// Whole lines, with the mode in the words of the command line.
fn describe(Finding { check, build, heap, message }: &Finding) -> String {
    let mode = build.map_or(String::new(), |build| {
        let build = match build {
            Build::O0 => "-O0",
            Build::O2 => "-O2",
            Build::Passes => "--passes",
            Build::LlvmO0 => "--backend llvm -O0",
            Build::LlvmO2 => "--backend llvm -O2",
        };
        let options = heap.map_or(String::new(), |heap| spelling::of_mode(&heap.config()));
        format!(" ({build}{options}{})", if *heap == Some(HeapMode::Parallel) { ", with an argument" } else { "" })
    });
    message.lines().fold(format!("finding: {check}{mode}\n"), |text, line| format!("{text}  {line}\n"))
}

fn count_of_findings(count: u64) -> String {
    match count {
        0 => "no findings".to_owned(),
        1 => "1 finding".to_owned(),
        _ => format!("{count} findings"),
    }
}

fn summary(generator: Generator, Tally { passed, findings, time }: &Tally) -> String {
    let name = if generator == Generator::Ir { "IR" } else { "source" };
    let cases = passed.cases + findings;
    let rate = cases as f64 / time.as_secs_f64();
    let [instructions, safepoints] = [passed.instructions, passed.safepoints].map(|sum| sum / passed.cases.max(1));
    let parallel = match passed.parallel_collections {
        0 => String::new(),
        count => format!("  with {count} parallel collections\n"),
    };
    let llvm = match passed.with_llvm {
        0 => String::new(),
        count => format!("  {count} of them agree with LLVM's code too\n"),
    };
    format!(
        "{name}: {cases} cases, {rate:.0} a second in each job; \
             on average {instructions} instructions and {safepoints} executed safepoints\n{parallel}{llvm}"
    )
}
