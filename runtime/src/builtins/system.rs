//! A program's view of the outside world: its arguments, its standard streams, files and the clock.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::monitors::Monitors;
use super::output::Output;
use super::{Machine, Word, blocking, out_of_bounds};
use crate::stop::Stop;

pub struct System {
    pub(super) arguments: Vec<Vec<u8>>,
    pub(super) output: Output,
    pub monitors: Monitors,
    input: Arc<Mutex<BufReader<Box<dyn Read + Send>>>>,
    /// Held while waiting for input, so that any number of readers need one further thread between them.
    turn_to_read: Mutex<()>,
    started: Instant,
}

impl System {
    pub fn new(
        arguments: Vec<Vec<u8>>,
        input: Box<dyn Read + Send>,
        output: Box<dyn Write + Send>,
        errors: Box<dyn Write + Send>,
    ) -> System {
        let (input, output) = (Arc::new(Mutex::new(BufReader::new(input))), Output::new(output, errors));
        let (monitors, turn_to_read) = Default::default();
        System { arguments, output, monitors, input, turn_to_read, started: Instant::now() }
    }

    /// Has everything written out as soon as it is printed.
    pub fn unbuffered(mut self) -> System {
        self.output.capacity = 0;
        self
    }

    /// Reads no further than the program asks, since others read the same input.
    pub fn sharing_input(self) -> System {
        let mut input = self.input.lock();
        *input = BufReader::with_capacity(1, std::mem::replace(input.get_mut(), Box::new(io::empty())));
        drop(input);
        self
    }

    pub fn flush(&self) -> Result<(), Stop> {
        self.output.flush_before(&[])
    }

    /// Costs next to nothing if nothing was printed.
    pub fn flush_pending(&self) -> Result<(), Stop> {
        if self.output.is_pending() { self.flush() } else { Ok(()) }
    }

    pub(super) fn clock_ns(&self) -> Word {
        self.started.elapsed().as_nanos() as Word
    }

    /// The next line, if that needs no waiting.
    fn line_at_hand(&self) -> Option<Line> {
        self.input.try_lock().filter(|input| input.buffer().contains(&b'\n')).map(|mut input| next_line(&mut *input))
    }

    /// A prompt is shown before this waits.
    fn await_line(&self) -> Line {
        self.flush()?;
        let (_turn, input) = (self.turn_to_read.lock(), self.input.clone());
        self.line_at_hand().unwrap_or_else(|| self.monitors.interruptible(move || next_line(&mut *input.lock()))?)
    }

    /// Opening standard input anew would miss what has been read ahead.
    fn read_file(&self, path: PathBuf) -> Result<Option<Vec<u8>>, Stop> {
        if path.as_os_str() != "/dev/stdin" {
            return self.on_file(path, |path| fs::read(path).ok());
        }
        self.flush()?;
        let (_turn, input, mut rest) = (self.turn_to_read.lock(), self.input.clone(), Vec::new());
        self.monitors.interruptible(move || input.lock().read_to_end(&mut rest).ok().map(|_| rest))
    }

    /// A pipe or a device may keep `work` waiting for ever, so the program can end meanwhile. Work on an ordinary file
    /// is finished first, which leaves none half written.
    fn on_file<T: Send + 'static>(
        &self,
        path: PathBuf,
        work: impl FnOnce(PathBuf) -> T + Send + 'static,
    ) -> Result<T, Stop> {
        match fs::metadata(&path) {
            Ok(file) if !file.is_file() => self.monitors.interruptible(|| work(path)),
            _ => Ok(work(path)),
        }
    }
}

/// `None` at the end of the input.
type Line = Result<Option<Vec<u8>>, Stop>;

fn next_line(input: &mut impl BufRead) -> Line {
    let mut line = Vec::new();
    let read = input.read_until(b'\n', &mut line);
    let length = read.map_err(|error| Stop::Trap(format!("cannot read standard input: {error}")))?;
    if line.pop_if(|last| *last == b'\n').is_some() {
        line.pop_if(|last| *last == b'\r');
    }
    Ok((length > 0).then_some(line))
}

fn string_or_null(machine: &mut dyn Machine, bytes: Option<Vec<u8>>) -> Result<Word, Stop> {
    bytes.map_or(Ok(0), |bytes| machine.new_string(&bytes))
}

fn path_in(machine: &dyn Machine, string: Word) -> Result<PathBuf, Stop> {
    Ok(OsStr::from_bytes(machine.bytes(string)?).into())
}

pub fn argument(machine: &mut dyn Machine, words: &[Word]) -> Result<Word, Stop> {
    let arguments = &machine.system().arguments;
    let argument = arguments.get(words[0] as usize).ok_or_else(|| out_of_bounds(words[0], arguments.len() as Word))?;
    machine.new_string(&argument.clone())
}

pub fn read_line(machine: &mut dyn Machine, _: &[Word]) -> Result<Word, Stop> {
    let line = machine.system().line_at_hand().unwrap_or_else(|| blocking(machine, System::await_line))?;
    string_or_null(machine, line)
}

pub fn read_file(machine: &mut dyn Machine, words: &[Word]) -> Result<Word, Stop> {
    let path = path_in(machine, words[0])?;
    let contents = blocking(machine, |system| system.read_file(path))?;
    string_or_null(machine, contents)
}

pub fn write_file(machine: &mut dyn Machine, words: &[Word]) -> Result<Word, Stop> {
    let (path, contents) = (path_in(machine, words[0])?, machine.bytes(words[1])?.to_vec());
    blocking(machine, |system| system.on_file(path, |path| fs::write(path, contents).is_ok())).map(Word::from)
}
