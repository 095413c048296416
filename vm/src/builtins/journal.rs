//! What one run learnt from the outside world and did to it, so that other runs can repeat it without touching that world.

use std::collections::{BTreeSet, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Word;
use crate::stop::Stop;

/// What a program may ask that has another answer in each run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    Clock,
    Hash,
    Collections,
    LiveBytes,
    IsWeakTargetAlive,
    /// The key of a finaliser, or 0.
    NextFinalized,
}

const QUESTIONS: usize = Question::NextFinalized as usize + 1;

#[derive(Clone, Default)]
pub struct Record {
    /// For each [`Question`], in order.
    pub answers: [VecDeque<Word>; QUESTIONS],
    pub accesses: VecDeque<Access>,
    /// What was read from files, each only once.
    pub contents: Vec<Arc<[u8]>>,
}

/// A read or a write of a file, or a message on standard error.
#[derive(Clone, Copy)]
pub struct Access {
    /// A digest of the verb and the path.
    pub action: u64,
    /// A digest of what was written.
    pub written: u64,
    /// 0 for a failure. A read gives the number of its contents, from 1.
    pub result: usize,
}

/// How a run departed from the record.
#[derive(Clone, Default)]
pub struct Departures {
    /// How many bytes it had printed when it first saw something that cannot be repeated.
    pub varied_at: Option<u64>,
    /// The first thing that it did otherwise to the outside world.
    pub difference: Option<String>,
}

#[derive(Default)]
pub struct Journal {
    is_replaying: bool,
    record: Record,
    departures: Departures,
    numbers_of_contents: FxHashMap<Arc<[u8]>, usize>,
    bytes_of_contents: usize,
    /// An object keeps the hash that it was given, when the record has run out.
    hashes: FxHashMap<Word, Word>,
    /// Nor does a clock or a count then go back.
    offsets: [Word; QUESTIONS],
    /// The keys of the finalisers that the collector has queued, and the program has not yet taken.
    finalized: BTreeSet<Word>,
}

fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

impl Journal {
    pub fn recording() -> Journal {
        Journal::default()
    }

    pub fn replaying(record: Record) -> Journal {
        Journal { is_replaying: true, record, ..Journal::default() }
    }

    pub fn is_replaying(&self) -> bool {
        self.is_replaying
    }

    /// About how much memory this run has added to the record.
    pub fn bytes_recorded(&self) -> usize {
        let answers: usize = self.record.answers.iter().map(VecDeque::len).sum();
        let entries = answers * size_of::<Word>() + self.record.accesses.len() * size_of::<Access>();
        if self.is_replaying { 0 } else { entries + self.bytes_of_contents }
    }

    pub fn finish(mut self) -> (Record, Departures) {
        if self.is_replaying && !self.record.accesses.is_empty() {
            self.differ("ends before it has read and written all that it did at first".into());
        }
        (self.record, self.departures)
    }

    /// From here on runs may rightly differ, so the answers of one are of no use to another.
    pub fn vary(&mut self, bytes_printed: u64) {
        if self.departures.varied_at.is_none() {
            self.departures.varied_at = Some(bytes_printed);
            if self.is_replaying {
                self.record.answers = Default::default();
            }
        }
    }

    pub fn answer(&mut self, question: Question, actual: Word) -> Word {
        let (answers, offset) = (&mut self.record.answers[question as usize], &mut self.offsets[question as usize]);
        if !self.is_replaying {
            answers.extend(self.departures.varied_at.is_none().then_some(actual));
            return actual;
        }
        match (question, answers.pop_front()) {
            (Question::Hash, Some(hash)) => *self.hashes.entry(actual).insert_entry(hash).get(),
            (Question::Hash, None) => self.hashes.get(&actual).copied().unwrap_or(actual),
            (Question::Clock | Question::Collections, None) => actual.wrapping_add(*offset),
            (_, recorded) => {
                let answer = recorded.unwrap_or(actual);
                *offset = answer.wrapping_sub(actual);
                answer
            }
        }
    }

    /// Takes in the keys that are newly queued, and gives the one that the first run got. If that is not among them, it
    /// fails with another.
    pub fn next_finalized(&mut self, queued: impl Iterator<Item = Word>) -> Result<Option<Word>, Option<Word>> {
        self.finalized.extend(queued);
        match self.answer(Question::NextFinalized, self.finalized.first().copied().unwrap_or(0)) {
            0 => Ok(None),
            key if self.finalized.remove(&key) => Ok(Some(key)),
            _ => Err(self.finalized.pop_first()),
        }
    }

    pub fn record_read(&mut self, path: &Path, contents: Option<&[u8]>) {
        let result = contents.map_or(0, |contents| {
            self.numbers_of_contents.get(contents).copied().unwrap_or_else(|| {
                self.bytes_of_contents += contents.len();
                let contents = Arc::from(contents);
                self.record.contents.push(Arc::clone(&contents));
                self.numbers_of_contents.insert(contents, self.record.contents.len());
                self.record.contents.len()
            })
        });
        self.record.accesses.push_back(Access { action: digest(("reads", path.as_os_str())), written: 0, result });
    }

    pub fn replay_read(&mut self, path: &Path) -> Result<Option<Vec<u8>>, Stop> {
        let number = self.next_access("reads", path)?.result;
        Ok(number.checked_sub(1).map(|index| self.record.contents[index].to_vec()))
    }

    /// In a replay, gives whether the write succeeded. Otherwise it is to be done, and [`Self::end_write`] told.
    pub fn begin_write(&mut self, path: &Path, contents: &[u8]) -> Result<Option<bool>, Stop> {
        let written = digest(contents);
        if !self.is_replaying {
            self.record.accesses.push_back(Access { action: digest(("writes", path.as_os_str())), written, result: 0 });
            return Ok(None);
        }
        let first = self.next_access("writes", path)?;
        if first.written != written {
            self.differ(format!("writes other bytes to {} than at first", path.display()));
        }
        Ok(Some(first.result != 0))
    }

    pub fn end_write(&mut self, was_written: bool) {
        self.record.accesses.back_mut().expect("a write has begun").result = was_written.into();
    }

    /// A replay cannot go on from an access that is not in the record.
    fn next_access(&mut self, verb: &str, path: &Path) -> Result<Access, Stop> {
        let next = self.record.accesses.pop_front().filter(|next| next.action == digest((verb, path.as_os_str())));
        next.ok_or_else(|| {
            let difference = format!("{verb} {}, which at first it did not do there", path.display());
            self.differ(difference.clone());
            Stop::Trap(difference)
        })
    }

    fn differ(&mut self, difference: String) {
        self.departures.difference.get_or_insert(difference);
    }
}
