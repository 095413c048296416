//! What can go wrong for an embedder.

use std::any::Any;
use std::{error, fmt, panic};

use sidle_vm::{Stop, Stopped, Thread};

pub type AnyError = Box<dyn error::Error + Send + Sync>;

/// Why a program did not compile, or a call did not return.
///
/// It displays as its message. If a host function's error caused it, that is its [`source`](error::Error::source).
///
/// ```
/// let mut runtime = sidle::Runtime::builder().compile("a.sid", "fn half(n: int) -> int { n / 0 }")?;
/// let error = runtime.call::<i64>("half", 8).unwrap_err();
/// assert_eq!(error.to_string(), "division by zero");
/// # Ok::<(), sidle::Error>(())
/// ```
pub struct Error {
    kind: ErrorKind,
    message: String,
    backtrace: String,
    source: Option<AnyError>,
}

/// The kinds of [`Error`]. A runtime stays usable after any but a `Fault`.
///
/// ```
/// let mut runtime = sidle::Runtime::builder().compile("a.sid", "fn leave() { exit(3) }")?;
/// assert_eq!(runtime.call::<()>("leave", ()).unwrap_err().kind(), sidle::ErrorKind::Exit(3));
/// # Ok::<(), sidle::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The program has errors, or its host functions are not those supplied. The message shows the lines.
    Compile,
    /// There is no such function, or a value has the wrong type or belongs to another runtime.
    Mismatch,
    /// The program trapped. Running out of heap or stack is a trap too.
    Trap,
    /// The program called `exit` with this status. The process goes on.
    Exit(i64),
    /// A host function returned an error of its own.
    Host,
    /// A size is out of range, or the system refused memory, a thread or a library.
    Resources,
    /// Sidle caught a stale pointer or a broken heap. Either loaded IR or Sidle itself is at fault.
    Fault,
    /// An [`Interrupter`](super::Interrupter) ended the call.
    Interrupted,
}

/// How a host function failed, on its way through compiled code.
pub enum HostFailure {
    Error(Error),
    Panic(Box<dyn Any + Send>),
}

impl Error {
    /// What kind of failure this is.
    ///
    /// ```
    /// let error = sidle::Runtime::builder().compile("a.sid", "fn f() -> int { true }").unwrap_err();
    /// assert_eq!(error.kind(), sidle::ErrorKind::Compile);
    /// ```
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Where the program was, a line for each frame and innermost first. Empty if it was not running, or exited.
    ///
    /// ```
    /// let mut runtime = sidle::Runtime::builder().compile("a.sid", r#"fn fail() { panic("no") }"#)?;
    /// assert_eq!(runtime.call::<()>("fail", ()).unwrap_err().backtrace(), "  at fail (a.sid:1:13)\n");
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn backtrace(&self) -> &str {
        &self.backtrace
    }

    pub(super) fn new(kind: ErrorKind, message: impl ToString) -> Error {
        Error { kind, message: message.to_string(), backtrace: String::new(), source: None }
    }

    /// An error of Sidle's that a host function passes on stays as it is.
    pub(super) fn from_host(error: AnyError) -> Error {
        match error.downcast() {
            Ok(own) => *own,
            Err(other) => Error { message: other.to_string(), source: Some(other), ..Error::new(ErrorKind::Host, "") },
        }
    }

    /// Ends the call with this error, which is placed where `thread` is unless it has a place already.
    pub(super) fn into_stop_at(mut self, thread: &Thread<'_, '_>) -> Stop {
        if self.backtrace.is_empty() && !matches!(self.kind, ErrorKind::Exit(_)) {
            self.backtrace = thread.backtrace();
        }
        self.into_stop()
    }

    pub(super) fn into_stop(self) -> Stop {
        Stop::Host(Box::new(HostFailure::Error(self)))
    }

    /// Resumes the panic of a host function, now that no compiled frame is in its way.
    #[cold]
    pub(super) fn from_stopped(Stopped { stop, backtrace }: Stopped, is_interrupted: bool) -> Error {
        let mut error = match stop {
            Stop::Exit(status) => Error::new(ErrorKind::Exit(status), format!("exited with status {status}")),
            Stop::Ended if is_interrupted => Error::new(ErrorKind::Interrupted, "interrupted"),
            Stop::Ended => Error::new(ErrorKind::Trap, "another thread has ended the call"),
            Stop::Trap(message) => Error::new(ErrorKind::Trap, message),
            Stop::Fault(message) => Error::new(ErrorKind::Fault, message),
            Stop::Output(stream, error) => {
                Error::new(ErrorKind::Trap, format!("cannot write to {}: {error}", stream.name()))
            }
            Stop::Host(failure) => match *failure.downcast().expect("only a host function stops a thread so") {
                HostFailure::Error(error) => error,
                HostFailure::Panic(payload) => panic::resume_unwind(payload),
            },
        };
        if !matches!(error.kind, ErrorKind::Exit(_)) {
            // A host's error brings its own frames, and only the thread's name is added.
            error.backtrace.insert_str(0, &backtrace);
        }
        error
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

/// This is what `unwrap` and a failing `main` print, so it is made to be read.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?}: {}", self.kind, self.message)?;
        self.backtrace.lines().try_for_each(|line| write!(out, "\n{line}"))
    }
}

impl error::Error for Error {
    fn source(&self) -> Option<&(dyn error::Error + 'static)> {
        self.source.as_deref().map(|source| source as _)
    }
}
