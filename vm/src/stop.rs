//! The ways in which a program ends other than by returning.

use std::any::Any;
use std::io;

use crate::builtins::Stream;

#[derive(Debug)]
pub enum Stop {
    /// The program called `exit`.
    Exit(i64),
    /// Another thread has ended the program. Only the first ending counts, so only a host function sees this.
    Ended,
    /// The program failed.
    Trap(String),
    /// The runtime caught a stale pointer, a broken heap or a wrong stack map.
    Fault(String),
    /// The program's output could not be written.
    Output(Stream, io::Error),
    /// A host function failed, with this error or panic.
    Host(Box<dyn Any + Send>),
}

/// How a call ended, if it did not return.
pub struct Stopped {
    pub stop: Stop,
    pub backtrace: String,
}

impl From<Stop> for Stopped {
    fn from(stop: Stop) -> Stopped {
        Stopped { stop, backtrace: String::new() }
    }
}

impl Stop {
    /// What C's `abort` does.
    pub fn aborted() -> Stop {
        Stop::Trap("the program called `abort`".into())
    }

    /// What C's `assert` does.
    pub fn failed_assertion(assertion: &[u8], file: &[u8], line: u32) -> Stop {
        let [assertion, file] = [assertion, file].map(String::from_utf8_lossy);
        Stop::Trap(format!("assertion `{assertion}` failed at {file}:{line}"))
    }

    pub fn cannot_start_thread(error: io::Error) -> Stop {
        Stop::Trap(format!("out of memory: cannot start another thread: {error}"))
    }
}

impl From<sidle_gc::Error> for Stop {
    fn from(error: sidle_gc::Error) -> Stop {
        match error {
            sidle_gc::Error::Fault(_) | sidle_gc::Error::Corrupt => Stop::Fault(error.to_string()),
            sidle_gc::Error::Interrupted => Stop::Ended,
            _ => Stop::Trap(error.to_string()),
        }
    }
}
