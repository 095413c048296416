//! The two ways into a program: from outside, and back from a host function.

use sidle_driver::input::Input;
use sidle_vm::{MainThread, WithThread, Work};

use super::program::Program;
use super::{Error, ErrorKind};

/// What a [`TypedFunction`](super::TypedFunction) is called through: a [`Runtime`](super::Runtime), or a host function's
/// [`Caller`](super::Caller).
///
/// No other crate can implement this trait.
///
/// ```
/// fn twice(on: &mut impl sidle::Access, step: &sidle::TypedFunction<i64, i64>) -> Result<i64, sidle::Error> {
///     let once = step.call(on, 1)?;
///     step.call(on, once)
/// }
///
/// let mut runtime = sidle::Runtime::builder().compile("a.sid", "fn triple(n: int) -> int { 3 * n }")?;
/// let triple = runtime.function("triple")?;
/// assert_eq!(twice(&mut runtime, &triple)?, 9);
/// # Ok::<(), sidle::Error>(())
/// ```
pub trait Access: HasEntrance {}

impl<T: HasEntrance> Access for T {}

pub trait HasEntrance {
    fn entrance(&mut self) -> Entrance<'_>;
}

/// Another crate can get one through [`Access`], so it shows nothing.
pub struct Entrance<'a> {
    pub(super) program: &'a Program,
    pub(super) runtime: &'a sidle_vm::Runtime,
    pub(super) way: Way<'a>,
}

pub(super) enum Way<'a> {
    Outermost(&'a mut MainThread),
    Back(&'a mut WithThread<'a>),
}

impl Entrance<'_> {
    /// Its names count only once its initialiser has returned, so no other code can meet it half made.
    pub(super) fn add(mut self, input: &Input) -> Result<(), Error> {
        let mut compiler = self.program.compiler.lock();
        let (artifact, compiled) = compiler.compile(input, &self.program.names)?;
        let unit = self.runtime.add(artifact).map_err(|error| Error::new(ErrorKind::Resources, error))?;
        self.program.imports.append(compiled.imports);
        compiler.follow(compiled.loaded, unit);
        // The initialiser may add code too.
        drop(compiler);
        self.initialise(compiled.initialiser)?;
        self.program.names.define(compiled.names);
        Ok(())
    }

    /// A module that was never made is not destroyed either.
    pub(super) fn initialise(&mut self, initialiser: Option<usize>) -> Result<(), Error> {
        let Some(function) = initialiser else { return Ok(()) };
        self.enter(&mut |thread| {
            let runtime = thread.runtime;
            thread.call(function, &[]).inspect_err(|_| runtime.forget_exit_handlers_beside(function))
        })
    }

    /// Runs work on a thread that may call compiled code.
    #[inline]
    pub(super) fn enter(&mut self, work: &mut Work<'_>) -> Result<(), Error> {
        let (result, is_outermost) = match &mut self.way {
            Way::Outermost(main_thread) => (self.runtime.enter(main_thread, work), true),
            Way::Back(with_thread) => (with_thread(work), false),
        };
        // A thread that ends the whole call gives its reason, so only an interrupt leaves that with none.
        result.map(drop).map_err(|stopped| Error::from_stopped(stopped, is_outermost || self.runtime.is_interrupted()))
    }
}
