//! The functions that a host and its program may call in each other.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sidle_lang::PassedKind;
use sidle_vm::builtins::Word;
use sidle_vm::{HostFunctions, Stop, Thread, WithThread};

use super::error::{AnyError, HostFailure};
use super::signature::{Signature, from_words, to_words};
use super::values::{Datum, data_of, kinds_of};
use super::{Error, ErrorKind, FromValues, IntoValues};

pub struct Program {
    /// Each with its index among the artifact's functions.
    pub exports: FxHashMap<String, (usize, Signature)>,
    /// In the order of the artifact's host functions.
    pub imports: Vec<Import>,
    pub initialiser: Option<usize>,
}

pub type Import = (Arc<HostFunction>, Signature);

impl Program {
    pub fn call<R: FromValues, A: IntoValues>(
        &self,
        with_thread: &mut WithThread<'_>,
        name: &str,
        arguments: A,
    ) -> Result<R, Error> {
        let mismatch = |message| Error::new(ErrorKind::Mismatch, message);
        let missing = || mismatch(format!("there is no function `{name}` to call, or it is generic or internal"));
        let (function, signature) = self.exports.get(name).ok_or_else(missing)?;
        let result_kinds = kinds_of::<R>();
        signature.check(name, &kinds_of::<A>(), &result_kinds).map_err(mismatch)?;
        let (mut arguments, mut results) = (data_of(arguments), Vec::new());
        let outcome = with_thread(&mut |thread| {
            let words = to_words(thread, &signature.parameters, &mut arguments)?;
            let words = thread.call(*function, &words)?;
            results = from_words(thread, &signature.results, &result_kinds, &words)?;
            Ok(words)
        });
        outcome.map_err(Error::from_stopped)?;
        R::take(&mut results.into_iter())
    }
}

/// A host function's way back into the program that called it.
///
/// ```
/// let source = "
///     extern fn twice(step: fn(int) -> int, start: int) -> int;
///     fn apply(step: fn(int) -> int, n: int) -> int { step(n) }
///     fn run(factor: int) -> int { twice(|n| n * factor, 1) }";
/// let mut runtime = sidle::Runtime::builder()
///     .function("twice", |caller, (step, start): (sidle::Handle, i64)| {
///         let once: i64 = caller.call("apply", (&step, start))?;
///         Ok(caller.call::<i64>("apply", (&step, once))?)
///     })
///     .compile("a.sid", source)?;
/// assert_eq!(runtime.call::<i64>("run", 7)?, 49);
/// # Ok::<(), sidle::Error>(())
/// ```
pub struct Caller<'a> {
    program: &'a Program,
    with_thread: &'a mut WithThread<'a>,
}

impl Caller<'_> {
    /// Like [`Runtime::call`](super::Runtime::call), on the thread that called the host function.
    ///
    /// The host function may handle an error, or return it to end its caller too. The failed call lets go of each
    /// `Mutex` that it held, and its deadlock fails no other wait. Nesting more than 1,000 deep, or with less than
    /// 256 KiB left of the native stack, traps as a stack overflow.
    ///
    /// ```
    /// let source = "
    ///     extern fn attempt() -> bool;
    ///     fn risky() { assert(1 > 2) }
    ///     fn run() -> bool { attempt() }";
    /// let mut runtime = sidle::Runtime::builder()
    ///     .function("attempt", |caller, ()| Ok(caller.call::<()>("risky", ()).is_ok()))
    ///     .compile("a.sid", source)?;
    /// assert!(!runtime.call::<bool>("run", ())?);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn call<R: FromValues>(&mut self, name: &str, arguments: impl IntoValues) -> Result<R, Error> {
        self.program.call(self.with_thread, name, arguments)
    }
}

type Data = Vec<Datum<'static>>;
type Untyped = dyn Fn(&mut Caller<'_>, Data) -> Result<Data, AnyError> + Send + Sync;

pub struct HostFunction {
    pub parameters: Vec<PassedKind>,
    pub results: Vec<PassedKind>,
    run: Box<Untyped>,
}

impl HostFunction {
    pub fn new<A: FromValues, R: IntoValues + 'static>(
        function: impl Fn(&mut Caller<'_>, A) -> Result<R, AnyError> + Send + Sync + 'static,
    ) -> HostFunction {
        HostFunction {
            parameters: kinds_of::<A>(),
            results: kinds_of::<R>(),
            run: Box::new(move |caller, data| function(caller, A::take(&mut data.into_iter())?).map(data_of)),
        }
    }
}

impl HostFunctions for Program {
    fn call(&self, thread: &mut Thread<'_, '_>, import: usize, arguments: &[Word]) -> Result<Vec<Word>, Stop> {
        let (function, signature) = &self.imports[import];
        let arguments = from_words(thread, &signature.parameters, &function.parameters, arguments)?;
        let results = thread.run_host_code(|with_thread| {
            let run =
                || (function.run)(&mut Caller { program: self, with_thread }, arguments).map_err(Error::from_host);
            panic::catch_unwind(AssertUnwindSafe(run)).map_err(|panic| Stop::Host(Box::new(HostFailure::Panic(panic))))
        })?;
        let mut results = results.map_err(|error| error.into_stop_at(thread))?;
        to_words(thread, &signature.results, &mut results)
    }
}
