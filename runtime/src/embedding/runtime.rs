//! A program that is ready to be called.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::access::{Entrance, HasEntrance, Way};
use super::function::call_by_name;
use super::program::Program;
use super::{Error, ErrorKind, FromValues, Function, Interrupter, IntoValues};
use sidle_abi::Artifact;
use sidle_vm::builtins::System;
use sidle_vm::{MainThread, Settings};

/// A compiled program with its own heap and statics.
///
/// Runtimes share nothing, and each can move to another thread. Dropping one frees its code, heap and stack.
///
/// ```
/// let source = "static mut COUNT: int = 10; fn next() -> int { COUNT += 1; COUNT }";
/// let mut first = sidle::Runtime::builder().compile("a.sid", source)?;
/// let mut second = sidle::Runtime::builder().compile("a.sid", source)?;
/// assert_eq!(first.call::<i64>("next", ())?, 11);
/// assert_eq!(first.call::<i64>("next", ())?, 12);
/// assert_eq!(second.call::<i64>("next", ())?, 11);
/// # Ok::<(), sidle::Error>(())
/// ```
pub struct Runtime {
    program: Arc<Program>,
    main_thread: MainThread,
    runtime: Arc<sidle_vm::Runtime>,
}

impl Runtime {
    /// Calls a function of the program, on this thread.
    ///
    /// In source, that is any function that is not generic and takes no view, and a method is named `Type::method`.
    /// In IR, it is any that is not `internal`. The types are checked first; [`IntoValues`] lists them.
    ///
    /// Threads that the call starts end with it. After an error, statics and objects are as the program left them;
    /// but where memory ran out, the optimiser may have left out a store that a later one was to overwrite.
    ///
    /// # Panics
    /// If a host function does. The panic goes on from here, and the runtime stays usable.
    ///
    /// ```
    /// let mut runtime = sidle::Runtime::builder().compile("a.sid", "fn add(a: int, b: int) -> int { a + b }")?;
    /// assert_eq!(runtime.call::<i64>("add", (2, 3))?, 5);
    ///
    /// let error = runtime.call::<i64>("add", (2, 3.0)).unwrap_err();
    /// assert_eq!(error.to_string(), "`add` is `fn(int, int) -> int`, but the host's types are `fn(i64, f64) -> i64`");
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn call<R: FromValues>(&mut self, name: &str, arguments: impl IntoValues) -> Result<R, Error> {
        call_by_name(self.entrance(), name, arguments)
    }

    /// Looks up a function that [`call`](Self::call) could, and checks its types, for calls that need do neither.
    ///
    /// ```
    /// let runtime = sidle::Runtime::builder().compile("a.sid", "fn half(x: float) -> float { x / 2.0 }")?;
    /// assert!(runtime.function::<f64, f64>("half").is_ok());
    /// assert_eq!(runtime.function::<i64, f64>("half").unwrap_err().kind(), sidle::ErrorKind::Mismatch);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn function<A: FromValues, R: FromValues>(&self, name: &str) -> Result<Function<A, R>, Error> {
        Function::find(&self.program, &self.runtime, name)
    }

    /// A handle with which another thread can end this runtime's calls.
    ///
    /// ```
    /// let interrupter = sidle::Runtime::builder().compile("a.sid", "")?.interrupter();
    /// assert!(!interrupter.interrupt());
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn interrupter(&self) -> Interrupter {
        self.runtime.system().may_be_interrupted.store(true, Relaxed);
        Interrupter(Arc::downgrade(&self.runtime))
    }

    pub(super) fn start(
        artifact: Artifact,
        program: Program,
        system: System,
        mut settings: Settings,
    ) -> Result<Runtime, Error> {
        let refused = |error: sidle_vm::StartError| Error::new(ErrorKind::Resources, error);
        let code = sidle_vm::load(artifact).map_err(|error| Error::new(ErrorKind::Resources, error))?;
        let program = Arc::new(program);
        settings.host_functions = Some(program.clone());
        let runtime = Arc::new(sidle_vm::Runtime::new(code, system, settings).map_err(refused)?);
        let main_thread = MainThread::new(&runtime).map_err(|error| refused(error.into()))?;
        let mut started = Runtime { program, main_thread, runtime };
        if let Some(initialiser) = started.program.initialiser {
            started.entrance().enter(&mut |thread| thread.call(initialiser, &[]))?;
        }
        Ok(started)
    }
}

impl HasEntrance for Runtime {
    #[inline]
    fn entrance(&mut self) -> Entrance<'_> {
        Entrance { program: &self.program, runtime: &self.runtime, way: Way::Outermost(&mut self.main_thread) }
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Runtime").field("file", &self.runtime.code().units()[0].artifact.file_name).finish()
    }
}
