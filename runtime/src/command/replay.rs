//! Hands a [`Record`] to a child that is to replay it: a line of JSON, and then the contents of files as they are.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use crate::process::children::Scratch;
use sidle_vm::builtins::journal::{Departures, Journal, Record};

/// The parent's side.
pub struct Replay {
    record: Scratch,
    departures: Scratch,
}

impl Replay {
    pub fn new(record: &Record) -> io::Result<Replay> {
        let replay = Replay { record: Scratch::new()?, departures: Scratch::new()? };
        let mut file = BufWriter::new(File::create(replay.record.path())?);
        serde_json::to_writer(&mut file, &(record, Vec::from_iter(record.contents.iter().map(|bytes| bytes.len()))))?;
        file.write_all(b"\n")?;
        record.contents.iter().try_for_each(|bytes| file.write_all(bytes))?;
        file.flush().map(|()| replay)
    }

    /// The values of `run --replay`.
    pub fn paths(&self) -> [PathBuf; 2] {
        [self.record.path(), self.departures.path()]
    }

    /// Of the last run. One that died has told of none.
    pub fn take_departures(&self) -> io::Result<Departures> {
        let departures = serde_json::from_slice(&self.departures.read()?).unwrap_or_default();
        self.departures.clear().map(|()| departures)
    }
}

pub fn begin(record: &Path) -> io::Result<Journal> {
    let (mut file, mut line) = (BufReader::new(File::open(record)?), String::new());
    file.read_line(&mut line)?;
    let (mut record, lengths): (Record, Vec<u64>) = serde_json::from_str(&line)?;
    for length in lengths {
        let mut bytes = Vec::new();
        file.by_ref().take(length).read_to_end(&mut bytes)?;
        record.contents.push(bytes.into());
    }
    Ok(Journal::replaying(record))
}

pub fn end(journal: Journal, departures: &Path) -> io::Result<()> {
    fs::write(departures, serde_json::to_vec(&journal.finish().1)?)
}
