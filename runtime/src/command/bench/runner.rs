//! Starts the runs. Each is a process of its own, so that it has its own peak of memory and nothing left warm.

use std::fs::File;
use std::time::Duration;
use std::{env, io};

use sidle_driver::input::Input;

use super::one_run::{Measured, cannot_measure};
use crate::command::Failure;
use crate::command::failure::TRAPPED;
use crate::command::process::children::{self, Scratch};
use crate::command::process::interrupts;
use crate::command::run::Reports;

/// How much of the end of a run's standard error can be shown.
const MAX_ERROR_BYTES: usize = 256 << 10;

pub struct Runner {
    /// The program, which may have come through a pipe, or be edited meanwhile.
    text: Scratch,
    figures: Scratch,
    stats: Scratch,
    page: Scratch,
    /// What the first run read from standard input.
    input: Scratch,
    has_run: bool,
    /// The end of what the latest run wrote to standard error.
    pub errors: String,
}

impl Runner {
    pub fn new(program: &Input) -> io::Result<Runner> {
        Ok(Runner {
            text: Scratch::holding(program.text.as_bytes())?,
            figures: Scratch::new()?,
            stats: Scratch::new()?,
            page: Scratch::new()?,
            input: Scratch::new()?,
            has_run: false,
            errors: String::new(),
        })
    }

    pub fn has_input(&self) -> Result<bool, Failure> {
        Ok(!self.input.is_empty().map_err(cannot_measure)?)
    }

    /// Passes on what the runs wrote for `--stats-json` and `--gc-report`. Their own standard output is dropped.
    pub fn pass_on(&self, Reports { json, page }: Reports) -> Result<(), Failure> {
        let copies = [(json, &self.stats), (page, &self.page)].map(|(output, scratch)| {
            let text = scratch.read().map_err(cannot_measure)?;
            output.filter(|_| !text.is_empty()).map_or(Ok(()), |output| output.write(text))
        });
        copies.into_iter().collect()
    }

    /// Repeats this command line, so that every option of `run` reaches the run. An interrupt gives `None`.
    ///
    /// The first run has the real standard input, and takes only what the program asks for. The others get a copy.
    pub fn run(&mut self) -> Result<Option<Measured>, Failure> {
        self.figures.clear().map_err(cannot_measure)?;
        let mut command = children::own_command();
        command.args(["bench", "--one-run"]).args([&self.figures, &self.stats, &self.page].map(Scratch::path));
        command.arg("--program-text").arg(self.text.path());
        match std::mem::replace(&mut self.has_run, true) {
            false => command.arg("--copy-input").arg(self.input.path()),
            true => command.stdin(File::open(self.input.path()).map_err(cannot_measure)?),
        };
        command.args(env::args_os().skip(2));
        let ended = children::run(&mut command, Duration::MAX, None, MAX_ERROR_BYTES).map_err(cannot_measure)?;
        let measured = serde_json::from_slice(&self.figures.read().map_err(cannot_measure)?).ok();
        match (measured, ended.status.code()) {
            (Some(measured), _) => {
                self.errors = ended.errors;
                Ok(Some(measured))
            }
            _ if interrupts::has_come() => Ok(None),
            (None, Some(code)) => Err(Failure { status: code as u8, message: ended.errors }),
            (None, None) => Err(Failure {
                status: TRAPPED,
                message: format!("{}error: a run died: {}\n", ended.errors, ended.status),
            }),
        }
    }
}
