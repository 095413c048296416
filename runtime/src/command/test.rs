//! `sidle test`.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, io, thread};

use clap::Args;
use sidle_validate::golden::{Expectation, Verdict};
use sidle_validate::modes::Backends;
use walkdir::WalkDir;

use super::failure::{FOUND_FAULT, tell};
use super::launcher::{Limits, RunCommand};
use super::options::BackendOption;
use super::process::interrupts;
use super::{Failure, files};

#[derive(Args)]
#[command(after_help = "Example:
  sidle test examples")]
pub struct Test {
    /// Programs, or folders to search for them. A program's `.out` file holds what it must print
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    backend: BackendOption,
    #[command(flatten)]
    limits: Limits,
}

impl Test {
    pub fn execute(self) -> Result<u8, Failure> {
        let programs = self.programs()?;
        self.backend.find()?;
        let [next, passed, failed] = [0; 3].map(AtomicUsize::new);
        interrupts::defer();
        let work = || {
            while let Some(program) = programs.get(next.fetch_add(1, Ordering::Relaxed)) {
                let name = program.display();
                let (count, line) = match self.test(program) {
                    Ok(Verdict::Passed) => (&passed, format!("ok    {name}\n")),
                    Ok(Verdict::NotInterpreted(why)) => (&passed, format!("ok    {name} (not interpreted: {why})\n")),
                    Ok(Verdict::Failed { mode, difference }) => {
                        (&failed, format!("FAIL  {name}\n  `run {mode}` {difference}\n"))
                    }
                    Err(_) if interrupts::has_come() => break,
                    Err(error) => (&failed, format!("FAIL  {name}\n  {error}\n")),
                };
                count.fetch_add(1, Ordering::Relaxed);
                tell(&line);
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

    fn test(&self, program: &Path) -> io::Result<Verdict> {
        // Running a program that cannot be read says why.
        let text = files::read(program).map(|input| input.text).unwrap_or_default();
        let output = fs::read(output_file(program).ok_or(io::ErrorKind::NotFound)?)?;
        let launcher = RunCommand {
            limits: &self.limits,
            file: program,
            links: &Default::default(),
            arguments: &[],
            replay: None,
        };
        Expectation::new(&text, output)
            .check(&launcher, if self.backend.is_llvm { Backends::Llvm } else { Backends::Sidle })
    }
}

fn output_file(program: &Path) -> Option<PathBuf> {
    ["out", "OUT"].map(|extension| program.with_extension(extension)).into_iter().find(|path| path.is_file())
}
