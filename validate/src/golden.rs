//! Holds a program to the output that is expected of it, in every mode of the JIT and in the interpreter.

use std::io;

use crate::behaviour::first_difference;
use crate::modes::{Backends, Launcher, Mode, Ran, each_compiled_mode};

/// A run is stopped once it has printed this much more than it should, which is enough to show how it is wrong.
const SURPLUS_BYTES: usize = 64 << 10;

/// What a program must do.
pub struct Expectation {
    output: Vec<u8>,
    /// Words of the message that it must trap with, from a first line such as `// trap: out of bounds`.
    trap: Option<String>,
    /// The status of its first run, which the others must repeat.
    status: Option<u8>,
}

pub enum Verdict {
    Passed,
    /// It passed in the JIT, and the interpreter cannot run it for this reason.
    NotInterpreted(String),
    /// The mode of the first run that went wrong, and how it did.
    Failed {
        mode: String,
        difference: String,
    },
}

impl Expectation {
    /// For the program with this text.
    pub fn new(text: &str, output: Vec<u8>) -> Expectation {
        let first_line = text.lines().find(|line| !line.starts_with("#!"));
        let comment = first_line.and_then(|line| line.strip_prefix("//").or(line.strip_prefix(';')));
        let words = comment.and_then(|comment| comment.trim().strip_prefix("trap:"));
        Expectation { output, trap: words.map(|words| words.trim().to_owned()), status: None }
    }

    pub fn check(mut self, launcher: &dyn Launcher, backends: Backends) -> io::Result<Verdict> {
        let mut verdict = Verdict::Passed;
        each_compiled_mode(backends, |mode| {
            let (ran, output) = self.run(launcher, mode)?;
            verdict = self.judge(&ran, &output);
            Ok(matches!(verdict, Verdict::Passed).then_some(ran))
        })?;
        if !matches!(verdict, Verdict::Passed) {
            return Ok(verdict);
        }
        Ok(match self.run(launcher, &Mode::Interpreted)? {
            // The JIT took the program, so this refusal is of something that only the interpreter cannot run.
            (Ran { refusal: Some(reason), .. }, _) => Verdict::NotInterpreted(reason),
            (ran, output) => self.judge(&ran, &output),
        })
    }

    fn run(&self, launcher: &dyn Launcher, mode: &Mode) -> io::Result<(Ran, Vec<u8>)> {
        let mut output = Vec::new();
        let ran = launcher.run(mode, &mut |bytes| {
            output.extend_from_slice(bytes);
            self.is_within_bounds(&output)
        })?;
        Ok((ran, output))
    }

    fn is_within_bounds(&self, output: &[u8]) -> bool {
        output.len() <= self.output.len() + SURPLUS_BYTES
    }

    fn judge(&mut self, ran: &Ran, output: &[u8]) -> Verdict {
        let ends_well = match (&self.trap, &ran.status) {
            // The backtrace does not count: a file is often named for its trap.
            (Some(words), _) => ran.trap.as_ref().is_some_and(|report| {
                report.lines().take_while(|line| !line.starts_with("  at ")).any(|line| line.contains(words))
            }),
            (None, &Ok(status)) if ran.refusal.is_none() && !ran.has_crashed && ran.trap.is_none() => {
                *self.status.get_or_insert(status) == status
            }
            (None, _) => false,
        };
        let wanted = match (&self.trap, self.status) {
            (Some(words), _) => format!("should trap with {words:?}, but "),
            (None, Some(status)) => format!("first exited with status {status}, but now "),
            (None, None) => String::new(),
        };
        let wrong_ending =
            (!ends_well && self.is_within_bounds(output)).then(|| format!("{wanted}{}", ran.describe_ending()));
        match wrong_ending.or_else(|| first_difference(&self.output, output)) {
            Some(difference) => Verdict::Failed { mode: ran.mode.clone(), difference },
            None => Verdict::Passed,
        }
    }
}
