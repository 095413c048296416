//! Exit statuses, and the messages that go with them.

use std::fmt::Display;
use std::io::{self, Write};

use sidle_vm::builtins::streams::StandardError;
use sidle_vm::{Stop, Stopped};

use crate::interrupts::{self, CLOSED_PIPE};

pub const FOUND_FAULT: u8 = 1;
pub const BAD_INPUT: u8 = 2;
pub const UNFINISHED: u8 = 3;
pub const TRAPPED: u8 = 70;
pub const RUNTIME_FAULT: u8 = 71;

#[derive(Debug)]
pub struct Failure {
    pub status: u8,
    /// Whole lines.
    pub message: String,
}

impl Failure {
    pub fn usage(message: impl Display) -> Failure {
        Failure { status: BAD_INPUT, message: format!("error: {message}\n") }
    }

    pub fn cannot_start(error: io::Error) -> Failure {
        Failure::usage(format!("cannot start: {error}"))
    }

    /// The signal then takes the place of this status.
    pub fn interrupted() -> Failure {
        Failure { status: UNFINISHED, message: String::new() }
    }

    /// A reader that went away, as `head` does, has all it wanted, so that needs no message.
    pub fn writing_output(error: io::Error) -> Failure {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Failure { status: CLOSED_PIPE, message: String::new() },
            _ => Failure { status: TRAPPED, message: format!("error: cannot write to standard output: {error}\n") },
        }
    }

    /// The exit status of a program that did not return from `main`.
    pub fn stopped(Stopped { stop, backtrace }: Stopped) -> Result<u8, Failure> {
        match stop {
            Stop::Exit(status) => Ok(status as u8),
            Stop::Ended => Err(Failure::interrupted()),
            Stop::Host(_) => unreachable!("only an embedder supplies host functions"),
            Stop::Output(_, error) => Err(Failure::writing_output(error)),
            Stop::Trap(message) => Err(Failure { status: TRAPPED, message: format!("trap: {message}\n{backtrace}") }),
            Stop::Fault(message) => {
                Err(Failure { status: RUNTIME_FAULT, message: format!("fault: {message}\n{backtrace}") })
            }
        }
    }

    /// The message, or words in its place where a terminal gets none.
    pub fn describe(&self) -> String {
        match (&self.message[..], self.status) {
            ("", CLOSED_PIPE) => "stopped, since its output was no longer read\n",
            ("", _) => "interrupted\n",
            (message, _) => message,
        }
        .to_owned()
    }

    /// Prints the message and returns the status.
    pub fn report(self) -> u8 {
        tell(&self.message);
        self.status
    }
}

/// Writes to standard error.
pub fn tell(text: &str) {
    if !text.is_empty() && StandardError::default().write_all(text.as_bytes()).is_err() {
        interrupts::pipe_is_closed();
    }
}
