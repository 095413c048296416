//! Runs a whole program in several modes, and compares what it prints and how it ends.

use std::io::{self, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use sidle_ir::interpret::{self, Counters, Options};
use sidle_ir::{Symbol, Type};

use super::{Mode, Report};
use crate::builtins::System;
use crate::interpreted::{self, Cause, Halt, describe_fault};
use crate::stop::Stop;

/// How to run `main`. Its standard input is empty.
#[derive(Clone)]
pub struct Entry {
    pub arguments: Vec<Vec<u8>>,
    /// The most instructions in the first run.
    pub fuel: u64,
}

/// What every run of `main` must do.
pub struct Expected {
    pub output: Vec<u8>,
    /// The exit status, or the message of the trap.
    pub ending: Result<u8, String>,
    /// The program saw something, such as the time or an address, that may rightly differ in another run.
    pub may_vary: bool,
}

#[derive(Clone, Default)]
pub struct Captured(Arc<Mutex<Vec<u8>>>);

impl Captured {
    /// A system with no input, whose output goes here.
    pub fn system(&self, arguments: Vec<Vec<u8>>) -> System {
        System::new(arguments, Box::new(io::empty()), Box::new(self.clone()), Box::new(io::sink()))
    }

    pub fn take(&self) -> Vec<u8> {
        std::mem::take(&mut *self.0.lock())
    }
}

impl Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Rewriting adds instructions, so later runs get this many times the fuel of one that finished.
const FUEL_MARGIN: u64 = 50;

/// Compares the other modes with the first. `reached` is told what each run covered.
pub fn compare(entry: &Entry, modes: &[Mode], report: &mut Report, mut reached: impl FnMut(Mode, &Counters)) {
    let Some(main) = find_main(modes[0]) else { return };
    let mut first: Option<Result<Expected, interpret::Stop>> = None;
    for &mode in modes {
        let has_finished = matches!(first, Some(Ok(_)));
        let fuel = if has_finished { entry.fuel.saturating_mul(FUEL_MARGIN) } else { entry.fuel };
        let (behaviour, counters) = run(entry, mode, main, fuel, report);
        reached(mode, &counters);
        match (&first, behaviour) {
            (None, behaviour) => {
                report.gaps.extend(behaviour.as_ref().err().filter(|_| !report.has_faults()).map(unfinished));
                first = Some(behaviour);
            }
            (Some(Ok(expected)), Ok(actual)) => {
                if let Some(difference) = expected.difference(&actual) {
                    report.add_difference(&difference, &mode.to_string(), expected.may_vary);
                }
            }
            (Some(Ok(_)), Err(stop)) if !matches!(stop, interpret::Stop::Fault(_)) => {
                report.gaps.push(format!("{}, {mode}", unfinished(&stop)));
            }
            _ => {}
        }
        // The next runs would only misuse memory in the same way, or fill as much of it.
        if let Some(Err(interpret::Stop::Fault(_) | interpret::Stop::StackOverflow | interpret::Stop::OutOfMemory)) =
            first
        {
            break;
        }
    }
    report.expected = first.and_then(Result::ok);
}

fn unfinished(stop: &interpret::Stop) -> String {
    let hint = if *stop == interpret::Stop::OutOfFuel { " (see --fuel)" } else { "" };
    format!("`main` did not run to its end: {stop}{hint}")
}

fn find_main(mode: Mode) -> Option<Symbol> {
    let program = &mode.version.program;
    let main = program.module.context.lookup("main").filter(|&main| program.function(main).is_some())?;
    let signature = program.module.context.signature(main)?;
    (signature.parameters.is_empty() && signature.result == Type::I32).then_some(main)
}

/// Reports the fault that the run meets, if any.
fn run(
    entry: &Entry,
    mode: Mode,
    main: Symbol,
    fuel: u64,
    report: &mut Report,
) -> (Result<Expected, interpret::Stop>, Counters) {
    let (program, output) = (&mode.version.program, Captured::default());
    let system = output.system(entry.arguments.clone());
    let run = interpreted::run(program, main, Options { heap: mode.heap, fuel, ..Options::default() }, &system);
    let ending = match run.result {
        Ok(status) => Ok(status as u8),
        Err(Halt { cause: Cause::Builtin(stop), .. }) => match stop {
            Stop::Exit(status) => Ok(status as u8),
            Stop::Trap(message) | Stop::Fault(message) => Err(message),
            Stop::Ended | Stop::Host(_) => unreachable!("the interpreter has no threads and no host functions"),
            Stop::Output(error) => Err(error.to_string()),
        },
        Err(Halt { cause: Cause::Interpreter(stop), backtrace }) => {
            if let interpret::Stop::Fault(fault) = &stop {
                report.add_fault(&program.module.context.symbols[fault.function].name, || {
                    format!("{}\n  when running `main` {mode}\n{backtrace}", describe_fault(program, fault))
                });
            }
            return (Err(stop), run.counters);
        }
    };
    let may_vary = run.saw_environment || run.counters.unspecified_results > 0;
    (Ok(Expected { output: output.take(), ending, may_vary }), run.counters)
}

impl Expected {
    fn difference(&self, other: &Expected) -> Option<String> {
        let wrong_ending = (other.ending != self.ending).then(|| other.describe_ending());
        self.compare(wrong_ending, &other.output)
    }

    /// How another run differs, given how it ended if that is not as expected.
    pub fn compare(&self, wrong_ending: Option<String>, output: &[u8]) -> Option<String> {
        let wrong_ending = wrong_ending.map(|ending| format!("{ending}\n  but at first it {}", self.describe_ending()));
        wrong_ending.or_else(|| first_difference(&self.output, output))
    }

    fn describe_ending(&self) -> String {
        match &self.ending {
            Ok(status) => format!("exits with status {status}"),
            Err(message) => format!("traps with {message:?}"),
        }
    }
}

impl Report {
    /// Reports that `main` does something else in the mode named.
    pub fn add_difference(&mut self, difference: &str, mode: &str, may_vary: bool) {
        if may_vary {
            self.gaps
                .push(format!("`main` differs {mode}, but depends on the time, a hash, an address or the collector"));
        } else {
            self.add_fault("main", || format!("`main` {difference}\n  when running {mode}"));
        }
    }
}

/// Words that say where an output is first wrong.
pub fn first_difference(expected: &[u8], actual: &[u8]) -> Option<String> {
    let lines = |text| <[u8]>::split_inclusive(text, |&byte| byte == b'\n').map(Some).chain([None]);
    let (number, (wanted, printed)) =
        (1..).zip(lines(expected).zip(lines(actual))).find(|(_, (wanted, printed))| wanted != printed)?;
    let show =
        |line: Option<&[u8]>| line.map_or("nothing".to_owned(), |line| format!("{:?}", String::from_utf8_lossy(line)));
    Some(format!("prints {} on line {number}, instead of {}", show(printed), show(wanted)))
}
