//! `sidle test`.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, io, thread};

use clap::Args;
use walkdir::WalkDir;

use super::failure::{FOUND_FAULT, tell};
use super::modes::{Limits, Purpose, Ran, Runner};
use super::{Failure, files};
use crate::process::interrupts;
use crate::validate::first_difference;

#[derive(Args)]
#[command(after_help = "Example:
  sidle test examples")]
pub struct Test {
    /// Programs, or folders to search for them. A program's `.out` file holds what it must print
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    limits: Limits,
}

/// What a program must do.
struct Expectation {
    output: Vec<u8>,
    /// Words of the message that it must trap with, from a first line such as `// trap: out of bounds`.
    trap: Option<String>,
    /// The status of its first run, which the others must repeat.
    status: Option<u8>,
}

impl Test {
    pub fn execute(self) -> Result<u8, Failure> {
        let programs = self.programs()?;
        let [next, passed, failed] = [0; 3].map(AtomicUsize::new);
        interrupts::defer();
        let work = || {
            while let Some(program) = programs.get(next.fetch_add(1, Ordering::Relaxed)) {
                let verdict = match self.test(program) {
                    Err(_) if interrupts::has_come() => break,
                    tested => tested.unwrap_or_else(|error| Err(error.to_string())),
                };
                if verdict.is_ok() { &passed } else { &failed }.fetch_add(1, Ordering::Relaxed);
                tell(&match verdict {
                    Ok(note) => format!("ok    {}{note}\n", program.display()),
                    Err(problem) => format!("FAIL  {}\n  {problem}\n", program.display()),
                });
            }
        };
        let workers = thread::available_parallelism().map_or(1, usize::from).min(programs.len());
        thread::scope(|scope| (0..workers).for_each(|_| _ = scope.spawn(work)));
        let [passed, failed] = [passed, failed].map(AtomicUsize::into_inner);
        tell(&match programs.len() - passed - failed {
            0 => format!("{passed} passed, {failed} failed\n"),
            left => format!("{passed} passed, {failed} failed, {left} not tested because of an interrupt\n"),
        });
        Ok(if failed > 0 { FOUND_FAULT } else { 0 })
    }

    /// A path that gives no program is an error, so that a slip of the hand does not pass.
    fn programs(&self) -> Result<Vec<PathBuf>, Failure> {
        let mut programs = Vec::new();
        for path in &self.paths {
            let known = programs.len();
            for entry in WalkDir::new(path).sort_by_file_name() {
                let entry = entry.map_err(Failure::usage)?;
                let kind = entry.path().extension().unwrap_or_default().to_ascii_lowercase();
                let is_program = kind == "sid" || kind == "ll" || (entry.depth() == 0 && kind != "out");
                if is_program && entry.path().is_file() && output_file(entry.path()).is_some() {
                    programs.push(entry.into_path());
                }
            }
            if programs.len() == known {
                return Err(Failure::usage(format!("{}: no program with an `.out` file beside it", path.display())));
            }
        }
        Ok(programs)
    }

    /// Gives a note on a program that passes, and the first difference of one that does not.
    fn test(&self, program: &Path) -> io::Result<Result<String, String>> {
        let mut expectation = Expectation::of(program)?;
        let runner = Runner::new(&self.limits, program, Purpose::Test { expected_bytes: expectation.output.len() })?;
        let mut verdict = Ok(());
        runner.each_compiled_mode(|ran| {
            verdict = expectation.judge(&ran);
            verdict.is_ok()
        })?;
        if let Err(problem) = verdict {
            return Ok(Err(problem));
        }
        let ran = runner.run("--interpret")?;
        // The JIT took the program, so this refusal is of something that only the interpreter cannot run.
        if ran.was_refused {
            let reason = ran.errors.lines().rev().find_map(|line| line.strip_prefix("error: "));
            return Ok(Ok(format!(" (not interpreted: {})", reason.unwrap_or_default())));
        }
        Ok(expectation.judge(&ran).map(|()| String::new()))
    }
}

fn output_file(program: &Path) -> Option<PathBuf> {
    ["out", "OUT"].map(|extension| program.with_extension(extension)).into_iter().find(|path| path.is_file())
}

impl Expectation {
    fn of(program: &Path) -> io::Result<Expectation> {
        // Running a program that cannot be read says why.
        let text = files::read(program).map(|input| input.text).unwrap_or_default();
        let first_line = text.lines().find(|line| !line.starts_with("#!"));
        let comment = first_line.and_then(|line| line.strip_prefix("//").or(line.strip_prefix(';')));
        let trap =
            comment.and_then(|comment| comment.trim().strip_prefix("trap:")).map(|words| words.trim().to_owned());
        let output = fs::read(output_file(program).ok_or(io::ErrorKind::NotFound)?)?;
        Ok(Expectation { output, trap, status: None })
    }

    fn judge(&mut self, ran: &Ran) -> Result<(), String> {
        let ends_well = match (&self.trap, &ran.status) {
            // The backtrace does not count: a file is often named for its trap.
            (Some(words), _) => ran.trap().is_some_and(|report| {
                report.lines().take_while(|line| !line.starts_with("  at ")).any(|line| line.contains(words))
            }),
            (None, &Ok(status)) if !ran.was_refused && !ran.has_crashed() && ran.trap().is_none() => {
                *self.status.get_or_insert(status) == status
            }
            (None, _) => false,
        };
        let wanted = match (&self.trap, self.status) {
            (Some(words), _) => format!("should trap with {words:?}, but "),
            (None, Some(status)) => format!("first exited with status {status}, but now "),
            (None, None) => String::new(),
        };
        let wrong_ending = (!ends_well && !ran.printed_too_much).then(|| format!("{wanted}{}", ran.describe_ending()));
        match wrong_ending.or_else(|| first_difference(&self.output, &ran.output)) {
            Some(difference) => Err(format!("`run {}` {difference}", ran.mode)),
            None => Ok(()),
        }
    }
}
