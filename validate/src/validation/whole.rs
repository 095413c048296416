//! Runs a whole program in several modes, and compares what it prints and writes, and how it ends.
//!
//! Only the first run meets the outside world. The others replay what it found there.

use std::cell::OnceCell;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use sidle_ir::{Module, Type};
use sidle_vm::Stop;
use sidle_vm::builtins::System;
use sidle_vm::builtins::journal::{Departures, Journal, Record};

use super::{Entry, Mode, Report};
use crate::behaviour::{Captured, Ending, KEPT_BYTES, ending_of, first_difference};
use crate::interpreter::{self, Choices, Counters, Heap, Options, Program, Stage};
use crate::linked::{self, Halt, describe_fault};
use crate::modes::{Launcher, each_compiled_mode};

/// The first run, with which all others are compared.
pub struct Expected {
    pub first: Ran,
    ending: Ending,
    /// The module and the bounds with which to run it again.
    module: Module,
    entry: Entry,
    /// What [`Self::probe`] found, once a run has differed.
    open_from: OnceCell<Option<u64>>,
}

pub struct Ran {
    ending: Result<Ending, interpreter::Stop>,
    output: Vec<u8>,
    /// What it wrote to standard error, of which C's part is in no journal.
    errors: Vec<u8>,
    departures: Departures,
    pub record: Record,
    counters: Counters,
    /// Where it met a fault.
    backtrace: String,
    is_late: bool,
}

struct Difference {
    text: String,
    /// It comes after the program saw something, such as an address, that may rightly differ in another run.
    may_be_right: bool,
}

/// How many other [`Choices`] are tried before a difference counts as a fault.
const PROBES: u32 = 11;

/// A launcher keeps at least this much of standard error.
const COMPARED_ERROR_BYTES: usize = 1 << 20;

/// How often a run is checked for its time and for an interrupt.
const WATCH_PERIOD: Duration = Duration::from_millis(20);

/// Rewriting adds instructions, so later runs get this many times the fuel of one that finished.
const FUEL_MARGIN: u64 = 50;

/// Compares the other modes with the first. `reached` is told what each run covered. Gives what the first
/// did, if it ran to its end.
pub fn compare(
    entry: &Entry,
    modes: &[Mode],
    report: &mut Report,
    mut reached: impl FnMut(Mode, &Counters),
) -> Option<Expected> {
    let given = &modes[0].version.program;
    if !has_runnable_main(given)? {
        return None;
    }
    let mut run_in = |mode: Mode, entry: &Entry, journal, report: &mut Report| {
        let program = &mode.version.program;
        let ran = run(entry, program, mode.heap, journal);
        reached(mode, &ran.counters);
        if let Err(interpreter::Stop::Fault(fault)) = &ran.ending {
            report.add_fault(&program.module.context.symbols[fault.function].name, || {
                format!("{}\n  when running `main` {mode}\n{}", describe_fault(program, fault), ran.backtrace)
            });
        }
        ran
    };
    let first = run_in(modes[0], entry, Journal::recording(), report);
    let later_modes = modes[1..].iter().take_while(|_| !(entry.is_interrupted)());
    let ending = match first.ending.clone() {
        Ok(ending) => ending,
        Err(interpreter::Stop::Fault(_)) => return None,
        Err(stop) => {
            report.add_unfinished(&reason(entry, &stop, first.is_late));
            // After the other limits, the next runs would only take as much again.
            if matches!(stop, interpreter::Stop::OutOfFuel | interpreter::Stop::Unsupported(_)) && !first.is_late {
                later_modes.for_each(|&mode| _ = run_in(mode, entry, Journal::replaying(first.record.clone()), report));
            }
            return None;
        }
    };
    let later = Entry { fuel: entry.fuel.saturating_mul(FUEL_MARGIN), ..entry.clone() };
    let expected = Expected { first, ending, module: given.module.clone(), entry: later, open_from: OnceCell::new() };
    for &mode in later_modes {
        let ran = run_in(mode, &expected.entry, Journal::replaying(expected.first.record.clone()), report);
        match ran.ending {
            Err(interpreter::Stop::Fault(_)) => {}
            Err(stop) => report.add_unfinished(&format!("{}, {mode}", reason(entry, &stop, ran.is_late))),
            Ok(ending) => {
                let wrong_ending = (ending != expected.ending).then(|| describe_ending(&ending));
                if let Some(difference) = expected.compare(wrong_ending, &ran.output, &ran.errors, ran.departures) {
                    report.add_difference(difference, &mode.to_string());
                }
            }
        }
    }
    Some(expected)
}

fn reason(entry: &Entry, stop: &interpreter::Stop, is_late: bool) -> String {
    let names = entry.limit_names;
    match stop {
        interpreter::Stop::OutOfFuel if (entry.is_interrupted)() => "it was interrupted".into(),
        interpreter::Stop::OutOfFuel if is_late => format!("it ran out of time (see {})", names.timeout),
        interpreter::Stop::OutOfFuel => format!("{stop} (see {})", names.fuel),
        interpreter::Stop::OutOfMemory => format!("{stop} (see {})", names.heap_limit),
        _ => stop.to_string(),
    }
}

/// Whether `main` has the type of an entry. `None` if the module defines none.
pub fn has_runnable_main(program: &Program) -> Option<bool> {
    let context = &program.module.context;
    let signature = context.signature(program.function(context.lookup("main")?)?.symbol)?;
    Some(signature.parameters.is_empty() && signature.result == Type::I32)
}

fn run(entry: &Entry, program: &Program, heap: Heap, journal: Journal) -> Ran {
    let (output, errors, must_stop) = (Captured::default(), Captured::default(), AtomicBool::new(false));
    let system = output.system_with_errors(entry.arguments.clone(), errors.clone()).with_journal(journal);
    let &Entry { fuel, heap_limit, .. } = entry;
    let options = Options { heap, fuel, heap_limit, interrupted: &must_stop, ..linked::options() };
    let linked::Run { result, backtrace, has_panicked, counters } =
        watched(entry, &must_stop, &system, || linked::run(program, &entry.host, options, &system));
    let (record, departures) = system.take_journal().expect("it was given one").finish();
    let ending = match result {
        Ok(status) => Ok(ending_of(Ok(status))),
        Err(Halt::Interpreter(stop)) => Err(stop),
        Err(Halt::Builtin(Stop::Ended)) => Err(interpreter::Stop::OutOfFuel),
        Err(Halt::Builtin(Stop::Trap(message))) if !has_panicked && message.starts_with("out of memory: ") => {
            Err(interpreter::Stop::OutOfMemory)
        }
        Err(Halt::Builtin(stop)) => Ok(ending_of(Err(stop))),
    };
    let (output, errors) = (output.take(), errors.take());
    Ran { ending, output, errors, departures, record, counters, backtrace, is_late: must_stop.load(SeqCst) }
}

/// Stops `work` after its time or an interrupt, even while it waits for the outside world.
fn watched<T>(entry: &Entry, must_stop: &AtomicBool, system: &System, work: impl FnOnce() -> T) -> T {
    let (started, monitors) = (Instant::now(), &system.monitors);
    thread::scope(|scope| {
        let (_is_running, has_ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while has_ended.recv_timeout(WATCH_PERIOD) == Err(RecvTimeoutError::Timeout) {
                if started.elapsed() > entry.timeout || (entry.is_interrupted)() {
                    must_stop.store(true, SeqCst);
                    monitors.end();
                }
            }
        });
        work()
    })
}

impl Expected {
    /// Replays `main` in each mode of the JIT.
    pub fn compare_with_jit(&self, launcher: &dyn Launcher, report: &mut Report) -> io::Result<()> {
        let (mut own_modes, mut llvm_modes) = (0, 0);
        each_compiled_mode(self.entry.backends, |mode| {
            let (modes, place) = match mode {
                crate::modes::Mode::Llvm(..) => (&mut llvm_modes, "in LLVM's code"),
                _ => (&mut own_modes, "in the JIT"),
            };
            let mut output = Captured::default();
            let ran = launcher.run(mode, &mut |bytes| output.write_all(bytes).is_ok())?;
            let mode = format!("{place}, with {}", ran.mode);
            let ends_alike = match &self.ending {
                Ok(status) => ran.status == Ok(*status) && ran.refusal.is_none(),
                Err(message) => ran.trap.as_ref().is_some_and(|report| report.contains(message)),
            };
            if !ends_alike && (ran.met_a_limit || ran.refusal.is_some()) {
                report.add_unfinished(&format!("{mode}, it {}", ran.describe_ending()));
                return Ok(None);
            }
            let wrong_ending = (!ends_alike).then(|| ran.describe_ending());
            if let Some(mut difference) =
                self.compare(wrong_ending, &output.take(), ran.errors.as_bytes(), ran.departures.clone())
            {
                difference.may_be_right &= !ran.has_crashed;
                report.add_difference(difference, &mode);
            }
            *modes += 1;
            Ok((!report.has_faults()).then_some(ran))
        })?;
        let llvm = if llvm_modes > 0 { format!(", and with LLVM's code in {llvm_modes}") } else { String::new() };
        report.coverage.push(format!("compared `main` with the JIT in {own_modes} modes{llvm}"));
        Ok(())
    }

    /// How a replay differs, given how it ended if that is not as expected.
    fn compare(
        &self,
        wrong_ending: Option<String>,
        output: &[u8],
        errors: &[u8],
        replay: Departures,
    ) -> Option<Difference> {
        let wrong_ending =
            wrong_ending.map(|ending| format!("{ending}\n  but at first it {}", describe_ending(&self.ending)));
        let text = wrong_ending.or_else(|| first_difference(&self.first.output, output)).or(replay.difference);
        let text = text.or_else(|| self.difference_in_errors(errors))?;
        let open_from = *self.open_from.get_or_init(|| self.probe());
        let Some(varied_at) =
            [self.first.departures.varied_at, replay.varied_at, open_from].into_iter().flatten().min()
        else {
            return Some(Difference { text, may_be_right: false });
        };
        let certain = KEPT_BYTES.min(varied_at as usize);
        let [expected, actual] = [&self.first.output[..], output].map(|text| &text[..text.len().min(certain)]);
        let earlier = first_difference(expected, actual);
        Some(Difference { may_be_right: earlier.is_none(), text: earlier.unwrap_or(text) })
    }

    /// Sidle's own report of a trap may follow what the program wrote.
    fn difference_in_errors(&self, errors: &[u8]) -> Option<String> {
        let [expected, actual] = [&self.first.errors[..], errors].map(String::from_utf8_lossy);
        let most = if self.ending.is_ok() { COMPARED_ERROR_BYTES } else { expected.len().min(COMPARED_ERROR_BYTES) };
        let [expected, actual] = [&expected, &actual].map(|text| &text.as_bytes()[..text.len().min(most)]);
        first_difference(expected, actual).map(|difference| format!("{difference}, on standard error"))
    }

    /// Runs `main` again with other addresses, frozen values and NaNs. If any run departs from the first, gives the
    /// bytes in the whole lines that all of them print alike.
    fn probe(&self) -> Option<u64> {
        let mut module = self.module.clone();
        sidle_passes::statepoints::keep_addresses_current(&mut module);
        let mut open_from = None;
        for number in 1..=PROBES {
            let program = Program::choosing(&module, Stage::BeforeRewrite, Choices(number));
            let heap = if number / 2 % 2 == 0 { Heap::Moves } else { Heap::Stays };
            let ran = run(&self.entry, &program, heap, Journal::replaying(self.first.record.clone()));
            let ends_alike = ran.ending.as_ref() == Ok(&self.ending)
                && ran.departures.difference.is_none()
                && ran.errors == self.first.errors;
            if !ends_alike || ran.output != self.first.output {
                let alike = self.first.output.iter().zip(&ran.output).take_while(|(one, other)| one == other).count();
                let lines = memchr::memrchr(b'\n', &self.first.output[..alike]).map_or(0, |end| end as u64 + 1);
                open_from = Some(lines.min(open_from.unwrap_or(lines)));
            }
            if open_from == Some(0) || ran.is_late {
                break;
            }
        }
        open_from
    }
}

fn describe_ending(ending: &Ending) -> String {
    match ending {
        Ok(status) => format!("exits with status {status}"),
        Err(message) => format!("traps with {message:?}"),
    }
}

impl Report {
    /// Reports that `main` does something else in the mode named.
    fn add_difference(&mut self, Difference { text, may_be_right }: Difference, mode: &str) {
        if may_be_right {
            self.gaps.push(format!("`main` differs {mode}, but after it saw an address or the like, which may differ"));
        } else {
            self.add_fault("main", || format!("`main` {text}\n  when running {mode}"));
        }
    }
}
