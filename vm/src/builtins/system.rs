//! A program's view of the outside world: its arguments, its standard streams and the clock.

use std::ffi::CStr;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use super::journal::{Journal, Question};
use super::monitors::Monitors;
use super::output::{Output, Stream};
use super::reader::Reader;
use super::streams::{Blocking, StandardError};
use super::{Machine, Word};
use crate::stop::Stop;

/// A thread that waits for the outside world sees that the program has ended after an eighth of its wait so far, within
/// these bounds.
const LEAST_PATIENCE: Duration = Duration::from_millis(1);
const MOST_PATIENCE: Duration = Duration::from_millis(100);

pub struct System {
    pub(super) arguments: Vec<Vec<u8>>,
    pub executable_name: Option<&'static CStr>,
    pub(super) input: Mutex<Reader>,
    pub(super) output: Output,
    pub monitors: Monitors,
    pub(super) files_being_written: AtomicUsize,
    /// A thread from outside the program may end a call.
    pub may_be_interrupted: AtomicBool,
    journal: Option<Mutex<Journal>>,
    started: Instant,
}

impl System {
    pub fn new(
        arguments: Vec<Vec<u8>>,
        input: Reader,
        output: Box<dyn Write + Send>,
        errors: Box<dyn Write + Send>,
    ) -> System {
        let (input, output) = (Mutex::new(input), Output::new(output, errors));
        let (monitors, files_being_written, may_be_interrupted, journal) = Default::default();
        System {
            arguments,
            executable_name: None,
            input,
            output,
            monitors,
            files_being_written,
            may_be_interrupted,
            journal,
            started: Instant::now(),
        }
    }

    /// Prints on the process's own streams.
    pub fn standard(arguments: Vec<Vec<u8>>, input: Reader) -> System {
        System::standard_unless(arguments, input, None, None)
    }

    /// Prints on the process's own stream where it is given no other.
    pub fn standard_unless(
        arguments: Vec<Vec<u8>>,
        input: Reader,
        output: Option<Box<dyn Write + Send>>,
        errors: Option<Box<dyn Write + Send>>,
    ) -> System {
        let is_standard = output.is_none();
        let output = output.unwrap_or_else(|| Box::new(Blocking(io::stdout())));
        let errors = errors.unwrap_or_else(|| Box::new(StandardError::default()));
        let mut system = System::new(arguments, input, output, errors);
        system.output.is_standard = is_standard;
        system
    }

    /// From now on, what C prints is flushed with the rest, and in order with it. Returns false if that was so already.
    pub fn share_output_with_c(&self) -> bool {
        self.output.share_with_c()
    }

    /// Has everything written out as soon as it is printed.
    pub fn unbuffered(mut self) -> System {
        self.output.capacity = 0;
        self
    }

    /// Has `guard` called before the program first leaves output in a buffer, and before it writes a file. Until then,
    /// killing the process loses nothing.
    pub fn guarded_by(mut self, guard: fn()) -> System {
        self.output.set_guard(guard);
        self
    }

    /// For a program with one thread.
    pub fn with_journal(self, journal: Journal) -> System {
        System { journal: Some(Mutex::new(journal)), ..self }
    }

    pub fn journal(&self) -> Option<MutexGuard<'_, Journal>> {
        self.journal.as_ref().map(Mutex::lock)
    }

    pub fn take_journal(&self) -> Option<Journal> {
        self.journal().map(|mut journal| std::mem::take(&mut *journal))
    }

    /// Notes that the program has seen something that no replay can repeat.
    pub fn vary(&self) {
        self.journal().iter_mut().for_each(|journal| journal.vary(self.output.bytes_printed()));
    }

    /// Prints for a machine that stands in for C's streams. It may block, and no journal records it.
    pub fn print(&self, stream: Stream, bytes: &[u8]) -> Result<(), Stop> {
        self.output.print(stream, bytes)
    }

    pub fn flush(&self) -> Result<(), Stop> {
        self.output.flush()
    }

    /// Costs next to nothing if nothing was printed.
    #[inline]
    pub fn flush_pending(&self) -> Result<(), Stop> {
        if self.output.is_pending() { self.flush() } else { Ok(()) }
    }

    /// Leaves what was read ahead to the next process, as dropping this would.
    pub fn give_back_input(&self) {
        self.input.try_lock().iter_mut().for_each(|input| **input = Reader::empty());
    }

    pub fn is_writing_a_file(&self) -> bool {
        self.files_being_written.load(SeqCst) > 0
    }

    /// What the program is told: `actual`, unless this run is a replay.
    #[inline]
    pub(super) fn answer(&self, question: Question, actual: Word) -> Word {
        self.journal().map_or(actual, |mut journal| journal.answer(question, actual))
    }

    /// Waits for the outside world, unless the program ends first. `is_ready` may wait for as long as it is told.
    pub(super) fn wait_until(&self, mut is_ready: impl FnMut(Duration) -> bool) -> Result<(), Stop> {
        let (started, mut has_come) = (Instant::now(), false);
        loop {
            self.monitors.check_ending()?;
            if has_come {
                return Ok(());
            }
            has_come = is_ready((started.elapsed() / 8).clamp(LEAST_PATIENCE, MOST_PATIENCE));
        }
    }
}

pub fn arg_count(machine: &mut dyn Machine) -> Result<Word, Stop> {
    Ok(machine.system().arguments.len() as Word)
}

pub fn arg(machine: &mut dyn Machine, index: Word) -> Result<Word, Stop> {
    let arguments = &machine.system().arguments;
    let argument = arguments.get(index as usize).ok_or_else(|| out_of_bounds(index, arguments.len() as Word))?;
    machine.string_from(argument.clone())
}

pub fn executable_name(machine: &mut dyn Machine) -> Result<Word, Stop> {
    Ok(machine.system().executable_name.map_or(0, |name| name.as_ptr() as Word))
}

pub fn clock_ns(machine: &mut dyn Machine) -> Result<Word, Stop> {
    Ok(machine.system().answer(Question::Clock, machine.system().started.elapsed().as_nanos() as Word))
}

pub fn exit(_: &mut dyn Machine, status: Word) -> Result<(), Stop> {
    Err(Stop::Exit(status as i64))
}

/// The machine has found no invoke.
pub fn throw(_: &mut dyn Machine, _value: Word) -> Result<(), Stop> {
    Err(uncaught())
}

pub fn uncaught() -> Stop {
    Stop::Trap("uncaught exception".into())
}

pub fn trap_bounds(_: &mut dyn Machine, index: Word, length: Word) -> Result<(), Stop> {
    Err(out_of_bounds(index, length))
}

pub fn trap_slice(_: &mut dyn Machine, from: Word, to: Word, length: Word) -> Result<(), Stop> {
    Err(Stop::Trap(format!("slice {}..{} is out of bounds for length {length}", from as i64, to as i64)))
}

fn out_of_bounds(index: Word, length: Word) -> Stop {
    Stop::Trap(format!("index {} is out of bounds for length {length}", index as i64))
}
