//! A program that is ready to be called.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::access::{Entrance, HasEntrance, Way};
use super::compile::{Compiler, input_of};
use super::function::call_by_name;
use super::names::Names;
use super::program::Program;
use super::{Error, ErrorKind, FromValues, Interrupter, IntoValues, TypedFunction, ir};
use sidle_driver::input::{Input, Language};
use sidle_vm::builtins::System;
use sidle_vm::{AppendOnly, MainThread, Settings, StartError};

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
    pub fn function<A: FromValues, R: FromValues>(&self, name: &str) -> Result<TypedFunction<A, R>, Error> {
        TypedFunction::find(&self.program, &self.runtime, name)
    }

    /// Adds a file of source, and initialises its statics. It has types of its own, and calls an earlier file's function by
    /// declaring it as an `extern fn`. Only `int`, `float`, `bool` and `string` can go from one file to another.
    ///
    /// A name that is defined again means the new function from then on, but earlier code keeps the one that it had. After an
    /// error every name means what it did before.
    ///
    /// ```
    /// let mut runtime = sidle::Runtime::builder().compile("a.sid", "fn double(n: int) -> int { 2 * n }")?;
    /// runtime.add("b.sid", "extern fn double(n: int) -> int; fn answer() -> int { double(21) }")?;
    /// assert_eq!(runtime.call::<i64>("answer", ())?, 42);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn add(&mut self, file_name: &str, source: &str) -> Result<(), Error> {
        self.entrance().add(&Input::new(file_name, source, Language::Source))
    }

    /// Adds IR in LLVM's text, and runs its constructors. It uses a function or a global of earlier IR by declaring it with
    /// the same type. Defining a name again, and an error, are as for [`add`](Self::add).
    ///
    /// # Safety
    /// As for [`Builder::compile_ir`](super::Builder::compile_ir), for all the runtime's IR together.
    ///
    /// ```
    /// let mut runtime = sidle::Runtime::builder().start()?;
    /// // SAFETY: the one global is read as it was defined.
    /// unsafe {
    ///     runtime.add_ir("a.ll", "@x = global i64 7")?;
    ///     runtime.add_ir("b.ll", "@x = external global i64  define i64 @get() { %x = load i64, ptr @x  ret i64 %x }")?;
    /// }
    /// assert_eq!(runtime.call::<i64>("get", ())?, 7);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub unsafe fn add_ir(&mut self, file_name: &str, text: &str) -> Result<(), Error> {
        self.entrance().add(&Input::new(file_name, text, Language::Ir))
    }

    /// Like [`add_ir`](Self::add_ir), for IR from the [builder](ir).
    ///
    /// # Safety
    /// As for [`add_ir`](Self::add_ir).
    ///
    /// ```
    /// let mut module = sidle::ir::Module::new("a.mine");
    /// let nothing = module.declare("nothing", &[], None);
    /// module.define(nothing, |body| body.ret(None));
    /// let mut runtime = sidle::Runtime::builder().start()?;
    /// // SAFETY: it touches no memory.
    /// unsafe { runtime.add_module(&module) }?;
    /// runtime.call::<()>("nothing", ())?;
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub unsafe fn add_module(&mut self, module: &ir::Module) -> Result<(), Error> {
        self.entrance().add(&input_of(module))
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
        input: &Input,
        mut compiler: Compiler,
        system: System,
        mut settings: Settings,
    ) -> Result<Runtime, Error> {
        let (names, imports) = (Names::default(), AppendOnly::default());
        let (artifact, compiled) = compiler.compile(input, &names)?;
        let refused = |error: &dyn fmt::Display| Error::new(ErrorKind::Resources, error);
        let code = sidle_vm::load_with_room(artifact, compiler.libraries.clone()).map_err(|error| refused(&error))?;
        compiler.follow(compiled.loaded, &code.units()[0]);
        imports.append(compiled.imports);
        // A host function that the initialiser calls may call back, and a failure leaves no runtime.
        names.define(compiled.names);
        let program = Arc::new(Program { compiler: compiler.into(), names, imports });
        settings.host_functions = Some(program.clone());
        let runtime = Arc::new(sidle_vm::Runtime::new(code, system, settings).map_err(|error| refused(&error))?);
        let main_thread = MainThread::new(&runtime).map_err(|error| refused(&StartError::from(error)))?;
        let mut started = Runtime { program, main_thread, runtime };
        started.entrance().initialise(compiled.initialiser)?;
        Ok(started)
    }
}

impl HasEntrance for Runtime {
    #[inline]
    fn entrance(&mut self) -> Entrance<'_> {
        Entrance { program: &self.program, runtime: &self.runtime, way: Way::Outermost(&mut self.main_thread) }
    }
}

/// Runs the destructors of IR, and what it has given `atexit`. Their failure has nobody to go to.
impl Drop for Runtime {
    fn drop(&mut self) {
        if self.runtime.has_exit_handlers() && !std::thread::panicking() {
            _ = self
                .runtime
                .enter(&mut self.main_thread, &mut |thread| thread.run_exit_handlers(0).map(|()| Vec::new()));
        }
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Runtime").field("file", &self.runtime.code().units()[0].artifact.file_name).finish()
    }
}
