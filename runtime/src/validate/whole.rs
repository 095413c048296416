//! Runs a whole program in several modes, and compares what it prints and writes, and how it ends.
//!
//! Only the first run meets the outside world. The others replay what it found there.

use sidle_ir::interpret::{self, Counters, Options};
use sidle_ir::{Symbol, Type};

use super::captured::{Captured, KEPT_BYTES, first_difference};
use super::{Mode, Report};
use crate::builtins::journal::{Departures, Journal, Record};
use crate::interpreted::{self, Cause, Halt, describe_fault};
use crate::process::interrupts;
use crate::stop::Stop;

/// How to run `main`. Its standard input is empty.
#[derive(Clone)]
pub struct Entry {
    pub arguments: Vec<Vec<u8>>,
    /// The most instructions in the first run.
    pub fuel: u64,
    pub heap_limit: usize,
}

/// What a run of `main` did.
pub struct Behaviour {
    output: Vec<u8>,
    /// The exit status, or the message of the trap.
    pub ending: Result<u8, String>,
    departures: Departures,
}

pub struct Difference {
    text: String,
    /// It comes after the program saw something, such as an address, that may rightly differ in another run.
    pub may_be_right: bool,
}

struct Ran {
    behaviour: Result<Behaviour, interpret::Stop>,
    record: Record,
    counters: Counters,
}

/// Rewriting adds instructions, so later runs get this many times the fuel of one that finished.
const FUEL_MARGIN: u64 = 50;

/// Compares the other modes with the first. `reached` is told what each run covered.
pub fn compare(entry: &Entry, modes: &[Mode], report: &mut Report, mut reached: impl FnMut(Mode, &Counters)) {
    let Some(main) = find_main(modes[0]) else { return };
    let Ran { behaviour: first, record, counters } =
        run(entry, modes[0], main, entry.fuel, Journal::recording(), report);
    reached(modes[0], &counters);
    match &first {
        // The next runs would only misuse memory in the same way, or fill as much of it.
        Err(interpret::Stop::Fault(_)) => return,
        Err(stop @ (interpret::Stop::StackOverflow | interpret::Stop::OutOfMemory)) => {
            return report.add_unfinished(&reason(stop));
        }
        Err(stop) => report.add_unfinished(&reason(stop)),
        Ok(_) => {}
    }
    let fuel = if first.is_ok() { entry.fuel.saturating_mul(FUEL_MARGIN) } else { entry.fuel };
    for &mode in modes[1..].iter().take_while(|_| !interrupts::has_come()) {
        let Ran { behaviour, counters, .. } = run(entry, mode, main, fuel, Journal::replaying(record.clone()), report);
        reached(mode, &counters);
        match (&first, behaviour) {
            (Err(_), _) | (_, Err(interpret::Stop::Fault(_))) => {}
            (Ok(expected), Ok(actual)) => {
                let wrong_ending = (actual.ending != expected.ending).then(|| actual.describe_ending());
                if let Some(difference) = expected.compare(wrong_ending, &actual.output, actual.departures) {
                    report.add_difference(difference, &mode.to_string());
                }
            }
            (Ok(_), Err(stop)) => report.add_unfinished(&format!("{}, {mode}", reason(&stop))),
        }
    }
    report.expected = first.ok().map(|first| (first, record));
}

fn reason(stop: &interpret::Stop) -> String {
    match stop {
        interpret::Stop::OutOfFuel if interrupts::has_come() => "it was interrupted".into(),
        interpret::Stop::OutOfFuel => format!("{stop} (see --fuel)"),
        interpret::Stop::OutOfMemory => format!("{stop} (see --heap-limit)"),
        _ => stop.to_string(),
    }
}

fn find_main(mode: Mode) -> Option<Symbol> {
    let program = &mode.version.program;
    let main = program.module.context.lookup("main").filter(|&main| program.function(main).is_some())?;
    let signature = program.module.context.signature(main)?;
    (signature.parameters.is_empty() && signature.result == Type::I32).then_some(main)
}

/// Reports the fault that the run meets, if any.
fn run(entry: &Entry, mode: Mode, main: Symbol, fuel: u64, journal: Journal, report: &mut Report) -> Ran {
    let (program, output) = (&mode.version.program, Captured::default());
    let system = output.system(entry.arguments.clone()).with_journal(journal);
    let options = Options { heap: mode.heap, fuel, heap_limit: entry.heap_limit as u64, ..interpreted::options() };
    let interpreted::Run { result, counters } = interpreted::run(program, main, options, &system);
    let (record, departures) = system.take_journal().expect("it was given one").finish();
    let ending = match result {
        Ok(status) => Ok(Ok(status as u8)),
        Err(Halt { cause: Cause::Builtin(stop), .. }) => match stop {
            Stop::Exit(status) => Ok(Ok(status as u8)),
            Stop::Trap(message) if message.starts_with("out of memory: ") => Err(interpret::Stop::OutOfMemory),
            Stop::Trap(message) | Stop::Fault(message) => Ok(Err(message)),
            Stop::Ended | Stop::Host(_) => unreachable!("the interpreter has no threads and no host functions"),
            Stop::Output(error) => Ok(Err(error.to_string())),
        },
        Err(Halt { cause: Cause::Interpreter(stop), backtrace }) => {
            if let interpret::Stop::Fault(fault) = &stop {
                report.add_fault(&program.module.context.symbols[fault.function].name, || {
                    format!("{}\n  when running `main` {mode}\n{backtrace}", describe_fault(program, fault))
                });
            }
            Err(stop)
        }
    };
    Ran { behaviour: ending.map(|ending| Behaviour { output: output.take(), ending, departures }), record, counters }
}

impl Behaviour {
    /// How a replay differs, given how it ended if that is not as expected.
    pub fn compare(&self, wrong_ending: Option<String>, output: &[u8], replay: Departures) -> Option<Difference> {
        let varied_at = self.departures.varied_at.into_iter().chain(replay.varied_at).min();
        if let Some(certain) = varied_at.map(|bytes| KEPT_BYTES.min(bytes as usize)) {
            let [expected, actual] = [&self.output[..], output].map(|text| &text[..text.len().min(certain)]);
            if let Some(text) = first_difference(expected, actual) {
                return Some(Difference { text, may_be_right: false });
            }
        }
        let wrong_ending = wrong_ending.map(|ending| format!("{ending}\n  but at first it {}", self.describe_ending()));
        let text = wrong_ending.or_else(|| first_difference(&self.output, output)).or(replay.difference)?;
        Some(Difference { text, may_be_right: varied_at.is_some() })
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
    pub fn add_difference(&mut self, Difference { text, may_be_right }: Difference, mode: &str) {
        if may_be_right {
            self.gaps.push(format!("`main` differs {mode}, but after it saw an address or the like, which may differ"));
        } else {
            self.add_fault("main", || format!("`main` {text}\n  when running {mode}"));
        }
    }
}
