//! A program's view of the outside world: its arguments, its standard streams and the clock.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use super::journal::{Journal, Question};
use super::monitors::Monitors;
use super::output::Output;
use super::reader::Reader;
use super::streams::{Blocking, StandardError};
use super::{Machine, Word, out_of_bounds};
use crate::stop::Stop;

/// A thread that waits for the outside world sees that the program has ended after an eighth of its wait so far, within
/// these bounds.
const LEAST_PATIENCE: Duration = Duration::from_millis(1);
const MOST_PATIENCE: Duration = Duration::from_millis(100);

pub struct System {
    pub(super) arguments: Vec<Vec<u8>>,
    pub(super) input: Mutex<Reader>,
    pub(super) output: Output,
    pub monitors: Monitors,
    pub(super) files_being_written: AtomicUsize,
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
        let (monitors, files_being_written) = Default::default();
        System { arguments, input, output, monitors, files_being_written, journal: None, started: Instant::now() }
    }

    /// Prints on the process's own streams.
    pub fn standard(arguments: Vec<Vec<u8>>, input: Reader) -> System {
        System::new(arguments, input, Box::new(Blocking(io::stdout())), Box::new(StandardError::default()))
    }

    /// Has everything written out as soon as it is printed.
    pub fn unbuffered(mut self) -> System {
        self.output.capacity = 0;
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

    pub fn flush(&self) -> Result<(), Stop> {
        self.output.flush()
    }

    /// Costs next to nothing if nothing was printed.
    pub fn flush_pending(&self) -> Result<(), Stop> {
        if self.output.is_pending() { self.flush() } else { Ok(()) }
    }

    pub fn is_writing_a_file(&self) -> bool {
        self.files_being_written.load(SeqCst) > 0
    }

    /// What the program is told: `actual`, unless this run is a replay.
    #[inline]
    pub(super) fn answer(&self, question: Question, actual: Word) -> Result<Word, Stop> {
        Ok(self.journal().map_or(actual, |mut journal| journal.answer(question, actual)))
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

pub fn argument(machine: &mut dyn Machine, words: &[Word]) -> Result<Word, Stop> {
    let arguments = &machine.system().arguments;
    let argument = arguments.get(words[0] as usize).ok_or_else(|| out_of_bounds(words[0], arguments.len() as Word))?;
    machine.string_from(argument.clone())
}

pub fn clock_ns(machine: &mut dyn Machine, _: &[Word]) -> Result<Word, Stop> {
    machine.system().answer(Question::Clock, machine.system().started.elapsed().as_nanos() as Word)
}

pub fn identity_hash(machine: &mut dyn Machine, words: &[Word]) -> Result<Word, Stop> {
    let hash = machine.identity_hash(words[0])?;
    machine.system().answer(Question::Hash, hash)
}

/// A replay can hide a target that is still there, but cannot bring back one that is gone.
pub fn weak_target(machine: &mut dyn Machine, words: &[Word]) -> Result<Word, Stop> {
    let target = machine.get_weak(words[0])?;
    let is_alive = machine.system().answer(Question::IsWeakTargetAlive, (target != 0).into())? != 0;
    if is_alive && target == 0 {
        machine.system().vary();
    }
    Ok(if is_alive { target } else { 0 })
}
