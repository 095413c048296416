//! Starts the runs. Each is a process of its own, so that it has its own peak of memory and nothing left warm.

use std::env;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::fd::AsRawFd;
use std::process::{self, Command, Stdio};

use super::one_run::Measured;
use crate::command::Failure;
use crate::command::failure::TRAPPED;

/// How much of the end of a run's standard error can be shown.
const MAX_ERROR_BYTES: u64 = 256 << 10;

/// Its files have no names, so an interrupt leaves none behind.
pub struct Runner {
    figures: File,
    /// What the first run read from standard input.
    input: File,
    errors: File,
}

impl Runner {
    pub fn new() -> Result<Runner, Failure> {
        let scratch = || tempfile::tempfile().map_err(cannot_measure);
        Ok(Runner { figures: scratch()?, input: scratch()?, errors: scratch()? })
    }

    /// This run has the real standard input, and takes only what the program asks for.
    pub fn run_first(&self) -> Result<Measured, Failure> {
        self.run(&["--copy-input", &path_of(&self.input)], Stdio::inherit())
    }

    pub fn run_again(&self) -> Result<Measured, Failure> {
        self.run(&[], File::open(path_of(&self.input)).map_err(cannot_measure)?.into())
    }

    pub fn has_input(&self) -> Result<bool, Failure> {
        Ok(self.input.metadata().map_err(cannot_measure)?.len() > 0)
    }

    /// The end of what the latest run wrote to standard error.
    pub fn errors(&self) -> Result<String, Failure> {
        let (mut file, mut bytes) = (&self.errors, Vec::new());
        let length = file.metadata().map_err(cannot_measure)?.len();
        file.seek(SeekFrom::Start(length.saturating_sub(MAX_ERROR_BYTES))).map_err(cannot_measure)?;
        file.read_to_end(&mut bytes).map_err(cannot_measure)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Repeats this command line, so that every option of `run` reaches the run.
    fn run(&self, options: &[&str], input: Stdio) -> Result<Measured, Failure> {
        let figures = path_of(&self.figures);
        self.figures.set_len(0).map_err(cannot_measure)?;
        // Unlike its path, this stays the same program if `sidle` is rebuilt meanwhile.
        let status = Command::new("/proc/self/exe")
            .args(["bench", "--one-run", &figures])
            .args(options)
            .args(env::args_os().skip(2))
            .stdin(input)
            .stdout(Stdio::null())
            .stderr(File::create(path_of(&self.errors)).map_err(cannot_measure)?)
            .status()
            .map_err(cannot_measure)?;
        serde_json::from_slice(&fs::read(figures).map_err(cannot_measure)?).or_else(|_| {
            Err(match status.code() {
                Some(code) => Failure { status: code as u8, message: self.errors()? },
                None => {
                    Failure { status: TRAPPED, message: format!("{}error: a run died: {status}\n", self.errors()?) }
                }
            })
        })
    }
}

/// A path by which any of our processes can open the file.
fn path_of(file: &File) -> String {
    format!("/proc/{}/fd/{}", process::id(), file.as_raw_fd())
}

pub fn cannot_measure(error: io::Error) -> Failure {
    Failure::usage(format!("cannot measure a run: {error}"))
}
