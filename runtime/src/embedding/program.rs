//! The functions that a host and its program may call in each other.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use parking_lot::Mutex;
use sidle_driver::input::{Input, Language};
use sidle_vm::builtins::Word;
use sidle_vm::{AppendOnly, HostFunctions, Stop, Thread, WithThread, Words};

use super::access::{Entrance, HasEntrance, Way};
use super::compile::{Compiler, input_of};
use super::error::{AnyError, HostFailure};
use super::function::call_by_name;
use super::names::Names;
use super::signature::{Kinds, Signature, from_words, to_words};
use super::values::kinds_of;
use super::{Error, FromValues, IntoValues, TypedFunction, ir};

pub struct Program {
    /// Held from the start of an addition until it is loaded.
    pub compiler: Mutex<Compiler>,
    pub names: Names,
    /// By the index that compiled code gives.
    pub imports: AppendOnly<Import>,
}

pub type Import = Arc<(Arc<HostFunction>, Signature)>;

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
    runtime: &'a sidle_vm::Runtime,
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
        call_by_name(self.entrance(), name, arguments)
    }

    /// Like [`Runtime::function`](super::Runtime::function).
    ///
    /// ```
    /// let source = "extern fn sum(count: int) -> int; fn square(n: int) -> int { n * n } fn run() -> int { sum(4) }";
    /// let mut runtime = sidle::Runtime::builder()
    ///     .function("sum", |caller, count: i64| {
    ///         let square = caller.function::<i64, i64>("square")?;
    ///         Ok((0..count).map(|n| square.call(caller, n)).sum::<Result<i64, _>>()?)
    ///     })
    ///     .compile("a.sid", source)?;
    /// assert_eq!(runtime.call::<i64>("run", ())?, 14);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn function<A: FromValues, R: FromValues>(&self, name: &str) -> Result<TypedFunction<A, R>, Error> {
        TypedFunction::find(self.program, self.runtime, name)
    }

    /// Like [`Runtime::add`](super::Runtime::add), while the program runs. With [`call`](Self::call), that makes `eval`.
    /// Where several threads may evaluate at once, give each function a name of its own, or one may call another's.
    ///
    /// ```
    /// let mut runtime = sidle::Runtime::builder()
    ///     .function("eval", |caller, text: String| {
    ///         caller.add("eval.sid", &format!("fn evaluated() -> int {{ {text} }}"))?;
    ///         Ok(caller.call::<i64>("evaluated", ())?)
    ///     })
    ///     .compile("a.sid", r#"extern fn eval(text: string) -> int; fn run() -> int { 1 + eval("6 * 7") }"#)?;
    /// assert_eq!(runtime.call::<i64>("run", ())?, 43);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn add(&mut self, file_name: &str, source: &str) -> Result<(), Error> {
        self.entrance().add(&Input::new(file_name, source, Language::Source))
    }

    /// Like [`Runtime::add_ir`](super::Runtime::add_ir), while the program runs.
    ///
    /// # Safety
    /// As for [`Builder::compile_ir`](super::Builder::compile_ir).
    ///
    /// ```
    /// let mut runtime = sidle::Runtime::builder()
    ///     .function("define", |caller, n: i64| {
    ///         // SAFETY: it touches no memory.
    ///         Ok(unsafe { caller.add_ir("b.ll", &format!("define i64 @made() {{ ret i64 {n} }}")) }?)
    ///     })
    ///     .compile("a.sid", "extern fn define(n: int); fn run() { define(5) }")?;
    /// runtime.call::<()>("run", ())?;
    /// assert_eq!(runtime.call::<i64>("made", ())?, 5);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub unsafe fn add_ir(&mut self, file_name: &str, text: &str) -> Result<(), Error> {
        self.entrance().add(&Input::new(file_name, text, Language::Ir))
    }

    /// Like [`add_ir`](Self::add_ir), for IR from the [builder](ir).
    ///
    /// # Safety
    /// As for [`Builder::compile_ir`](super::Builder::compile_ir).
    ///
    /// ```
    /// let builder = sidle::Runtime::builder().function("grow", |caller, ()| {
    ///     // SAFETY: it is empty.
    ///     Ok(unsafe { caller.add_module(&sidle::ir::Module::new("b.mine")) }?)
    /// });
    /// builder.compile("a.sid", "extern fn grow(); fn run() { grow() }")?.call::<()>("run", ())?;
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub unsafe fn add_module(&mut self, module: &ir::Module) -> Result<(), Error> {
        self.entrance().add(&input_of(module))
    }

    /// Whether the call has been [interrupted](super::Interrupter). It then waits for this host function to return.
    ///
    /// ```
    /// let mut runtime = sidle::Runtime::builder()
    ///     .function("wait", |caller, ()| Ok(while !caller.is_interrupted() { std::thread::yield_now() }))
    ///     .compile("a.sid", "extern fn wait(); fn run() { wait() }")?;
    /// let interrupter = runtime.interrupter();
    /// std::thread::spawn(move || while !interrupter.interrupt() { std::thread::yield_now() });
    /// assert_eq!(runtime.call::<()>("run", ()).unwrap_err().kind(), sidle::ErrorKind::Interrupted);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn is_interrupted(&self) -> bool {
        self.runtime.is_interrupted()
    }
}

impl HasEntrance for Caller<'_> {
    #[inline]
    fn entrance(&mut self) -> Entrance<'_> {
        Entrance { program: self.program, runtime: self.runtime, way: Way::Back(self.with_thread) }
    }
}

type Untyped = dyn Fn(&Program, &mut Thread<'_, '_>, &Signature, &[Word]) -> Result<Words, Stop> + Send + Sync;

pub struct HostFunction {
    pub parameters: Kinds,
    pub results: Kinds,
    run: Box<Untyped>,
}

impl HostFunction {
    pub fn new<A: FromValues, R: IntoValues + 'static>(
        function: impl Fn(&mut Caller<'_>, A) -> Result<R, AnyError> + Send + Sync + 'static,
    ) -> HostFunction {
        let run = move |program: &Program, thread: &mut Thread<'_, '_>, signature: &Signature, words: &[Word]| {
            let (arguments, runtime) = (from_words(thread, &signature.parameters, words)?, thread.runtime);
            let results = thread.run_host_code(|with_thread| {
                let run =
                    || function(&mut Caller { program, runtime, with_thread }, arguments).map_err(Error::from_host);
                let panicked = |panic| Stop::Host(Box::new(HostFailure::Panic(panic)));
                panic::catch_unwind(AssertUnwindSafe(run)).map_err(panicked)
            })?;
            let (results, mut words) = (results.map_err(|error| error.into_stop_at(thread))?, Words::new());
            to_words(thread, &signature.results, &results, &mut words)?;
            Ok(words)
        };
        HostFunction { parameters: kinds_of::<A>(), results: kinds_of::<R>(), run: Box::new(run) }
    }
}

impl HostFunctions for Program {
    fn call(&self, thread: &mut Thread<'_, '_>, import: usize, arguments: &[Word]) -> Result<Words, Stop> {
        let (function, signature) = &*self.imports[import];
        (function.run)(self, thread, signature, arguments)
    }
}
