//! Hands a [`Record`] to a child that is to replay it: a line of JSON, and then the contents of files as they are.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use sidle_vm::builtins::journal::{Access, Departures, Journal, Record};

use super::process::children::Scratch;

/// The parent's side.
pub struct Replay {
    /// The program, which may have come through a pipe, or be edited meanwhile.
    text: Scratch,
    record: Scratch,
    departures: Scratch,
}

impl Replay {
    pub fn new(text: &str, Record { answers, accesses, contents }: &Record) -> io::Result<Replay> {
        let text = Scratch::holding(text.as_bytes())?;
        let replay = Replay { text, record: Scratch::new()?, departures: Scratch::new()? };
        let mut file = BufWriter::new(File::create(replay.record.path())?);
        let accesses = Vec::from_iter(accesses.iter().map(|access| (access.action, access.written, access.result)));
        let lengths = Vec::from_iter(contents.iter().map(|bytes| bytes.len()));
        serde_json::to_writer(&mut file, &(answers, accesses, lengths))?;
        file.write_all(b"\n")?;
        contents.iter().try_for_each(|bytes| file.write_all(bytes))?;
        file.flush().map(|()| replay)
    }

    /// The options that make `run` replay it.
    pub fn options(&self) -> [OsString; 5] {
        let [text, record, departures] = [&self.text, &self.record, &self.departures].map(|file| file.path().into());
        ["--program-text".into(), text, "--replay".into(), record, departures]
    }

    /// Of the last run. One that died has told of none.
    pub fn take_departures(&self) -> io::Result<Departures> {
        let (varied_at, difference) = serde_json::from_slice(&self.departures.read()?).unwrap_or_default();
        self.departures.clear().map(|()| Departures { varied_at, difference })
    }
}

/// The child's side, before its run.
pub fn begin(record: &Path) -> io::Result<Journal> {
    let (mut file, mut line) = (BufReader::new(File::open(record)?), String::new());
    file.read_line(&mut line)?;
    let (answers, accesses, lengths): (_, Vec<_>, Vec<u64>) = serde_json::from_str(&line)?;
    let accesses = accesses.into_iter().map(|(action, written, result)| Access { action, written, result }).collect();
    let mut contents = Vec::new();
    for length in lengths {
        let mut bytes = Vec::new();
        file.by_ref().take(length).read_to_end(&mut bytes)?;
        contents.push(bytes.into());
    }
    Ok(Journal::replaying(Record { answers, accesses, contents }))
}

/// The child's side, after its run.
pub fn end(journal: Journal, departures: &Path) -> io::Result<()> {
    let (_, Departures { varied_at, difference }) = journal.finish();
    fs::write(departures, serde_json::to_vec(&(varied_at, difference))?)
}
