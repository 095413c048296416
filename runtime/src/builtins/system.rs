//! A program's view of the outside world: its arguments, its standard streams, files and the clock.

use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::time::Instant;

use parking_lot::Mutex;

use super::{Machine, Word, out_of_bounds};
use crate::stop::Stop;

pub struct System {
    pub(super) arguments: Vec<Vec<u8>>,
    input: Mutex<BufReader<Box<dyn Read + Send>>>,
    output: Mutex<Box<dyn Write + Send>>,
    errors: Mutex<Box<dyn Write + Send>>,
    started: Instant,
}

impl System {
    /// `output` should do its own buffering.
    pub fn new(
        arguments: Vec<Vec<u8>>,
        input: Box<dyn Read + Send>,
        output: Box<dyn Write + Send>,
        errors: Box<dyn Write + Send>,
    ) -> System {
        let input = Mutex::new(BufReader::new(input));
        System { arguments, input, output: output.into(), errors: errors.into(), started: Instant::now() }
    }

    pub(super) fn print(&self, pieces: &[&[u8]]) -> Result<Word, Stop> {
        let mut output = self.output.lock();
        pieces.iter().try_for_each(|piece| output.write_all(piece)).map(|()| 0).map_err(Stop::Output)
    }

    /// Flushes the output first, so that the two streams stay in order where they meet.
    pub(super) fn print_error(&self, text: &[u8]) -> Result<Word, Stop> {
        self.flush()?;
        // A program's results are not lost because nobody reads its messages.
        _ = self.errors.lock().write_all(text);
        Ok(0)
    }

    pub fn flush(&self) -> Result<(), Stop> {
        self.output.lock().flush().map_err(Stop::Output)
    }

    pub(super) fn clock_ns(&self) -> Word {
        self.started.elapsed().as_nanos() as Word
    }

    /// A prompt is shown before this waits, but a filter with input at hand does not flush for each line.
    fn next_line(&self) -> Result<Option<Vec<u8>>, Stop> {
        let (mut input, mut line) = (self.input.lock(), Vec::new());
        if !input.buffer().contains(&b'\n') {
            self.flush()?;
        }
        let read = input.read_until(b'\n', &mut line);
        let length = read.map_err(|error| Stop::Trap(format!("cannot read standard input: {error}")))?;
        if line.pop_if(|last| *last == b'\n').is_some() {
            line.pop_if(|last| *last == b'\r');
        }
        Ok((length > 0).then_some(line))
    }
}

fn blocking<T>(machine: &mut dyn Machine, work: impl Fn(&System) -> T) -> T {
    let mut result = None;
    machine.blocking(&mut |system| result = Some(work(system)));
    result.expect("the machine ran the work")
}

fn string_or_null(machine: &mut dyn Machine, bytes: Option<Vec<u8>>) -> Result<Word, Stop> {
    bytes.map_or(Ok(0), |bytes| machine.new_string(&bytes))
}

pub fn argument(machine: &mut dyn Machine, words: &[Word]) -> Result<Word, Stop> {
    let arguments = &machine.system().arguments;
    let argument = arguments.get(words[0] as usize).ok_or_else(|| out_of_bounds(words[0], arguments.len() as Word))?;
    machine.new_string(&argument.clone())
}

pub fn read_line(machine: &mut dyn Machine, _: &[Word]) -> Result<Word, Stop> {
    let line = blocking(machine, System::next_line)?;
    string_or_null(machine, line)
}

pub fn read_file(machine: &mut dyn Machine, words: &[Word]) -> Result<Word, Stop> {
    let path = machine.bytes(words[0])?.to_vec();
    let contents = blocking(machine, |_| fs::read(OsStr::from_bytes(&path)).ok());
    string_or_null(machine, contents)
}

pub fn write_file(machine: &mut dyn Machine, words: &[Word]) -> Result<Word, Stop> {
    let (path, contents) = (machine.bytes(words[0])?.to_vec(), machine.bytes(words[1])?.to_vec());
    Ok(blocking(machine, |_| fs::write(OsStr::from_bytes(&path), &contents).is_ok()).into())
}
