//! What an embedder chooses before a program is compiled.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{error, fmt};

use sidle_gc::Stress;

use super::compile::{Compiler, Functions, input_of};
use super::program::HostFunction;
use super::streams::{HostOutput, Streams};
use super::{Caller, Error, ErrorKind, FromValues, IntoValues, Runtime, ir};
use sidle_driver::input::{Input, Language};
use sidle_driver::pipeline::Level;
use sidle_vm::builtins::HostInput;
use sidle_vm::{Libraries, Settings};

/// Settings and host functions, from which any number of [`Runtime`]s can be made.
///
/// ```
/// let builder = sidle::Runtime::builder().heap_limit(64 << 20).function("seed", |_, ()| Ok(4));
/// for factor in 1..3 {
///     let mut runtime = builder.compile("a.sid", &format!("extern fn seed() -> int; fn f() -> int {{ {factor} * seed() }}"))?;
///     assert_eq!(runtime.call::<i64>("f", ())?, factor * 4);
/// }
/// # Ok::<(), sidle::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Builder {
    heap: sidle_gc::Config,
    stack_bytes: Option<usize>,
    level: Level,
    functions: Functions,
    streams: Streams,
    libraries: Vec<PathBuf>,
    #[cfg(feature = "gdb")]
    tells_gdb: bool,
}

/// Which garbage collector a runtime has. All move objects.
///
/// ```
/// assert_eq!(sidle::Collector::default(), sidle::Collector::Generational);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Collector {
    /// The fast one.
    #[default]
    Generational,
    /// Moves every object in every collection, which suits [`Builder::stress`].
    Semispace,
    /// Has short pauses, however large the heap. See [`Builder::pause_goal`].
    Concurrent,
}

impl Runtime {
    /// The settings of `sidle run`, and no host functions.
    ///
    /// ```
    /// let mut runtime = sidle::Runtime::builder().compile("hello.sid", r#"fn main() { println("hello") }"#)?;
    /// runtime.call::<()>("main", ())?;
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn builder() -> Builder {
        let (heap, functions, streams, libraries) = Default::default();
        Builder {
            heap,
            stack_bytes: None,
            level: Level::O2,
            functions,
            streams,
            libraries,
            #[cfg(feature = "gdb")]
            tells_gdb: false,
        }
    }
}

impl Builder {
    /// Chooses the collector.
    ///
    /// ```
    /// let builder = sidle::Runtime::builder().collector(sidle::Collector::Semispace);
    /// builder.compile("a.sid", "fn main() { gc_collect() }")?.call::<()>("main", ())?;
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn collector(mut self, collector: Collector) -> Builder {
        self.heap.collector = match collector {
            Collector::Generational => sidle_gc::Collector::GENERATIONAL,
            Collector::Semispace => sidle_gc::Collector::SEMISPACE,
            Collector::Concurrent => sidle_gc::Collector::CONCURRENT,
        };
        self
    }

    /// Chooses the concurrent collector, and how long it lets a pause be. That is kept between 100 µs and a minute, and is by
    /// default a millisecond.
    ///
    /// ```
    /// let builder = sidle::Runtime::builder().pause_goal(std::time::Duration::from_millis(2));
    /// builder.compile("a.sid", "fn main() { gc_collect() }")?.call::<()>("main", ())?;
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn pause_goal(mut self, goal: Duration) -> Builder {
        self.heap.pause_goal = Some(goal);
        self.collector(Collector::Concurrent)
    }

    /// The most memory for the heap, from 4 KiB to 16 TiB. By default it is three quarters of the machine's.
    ///
    /// A runtime reserves address space in proportion, so set this if many are to exist at once.
    ///
    /// ```
    /// let builder = sidle::Runtime::builder().heap_limit(8 << 20);
    /// let mut runtime = builder.compile("a.sid", "fn zeroes(n: int) -> [int] { [0; n] }")?;
    /// let error = runtime.call::<sidle::Handle>("zeroes", 2_000_000).unwrap_err();
    /// assert!(error.to_string().starts_with("out of memory"));
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn heap_limit(mut self, bytes: usize) -> Builder {
        self.heap.heap_limit = Some(bytes);
        self
    }

    /// The size of the stack that each of the program's threads runs on, from 4 KiB to 16 TiB. By default it is
    /// 256 MiB, of which only what is touched costs memory. Compiled code uses none of the host's stack.
    ///
    /// ```
    /// let builder = sidle::Runtime::builder().stack_size(64 << 10);
    /// let mut runtime = builder.compile("a.sid", "fn endless(n: int) -> int { endless(n + 1) / n }")?;
    /// assert_eq!(runtime.call::<i64>("endless", 1).unwrap_err().to_string(), "stack overflow");
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn stack_size(self, bytes: usize) -> Builder {
        Builder { stack_bytes: Some(bytes), ..self }
    }

    /// Whether to run the optimiser, as by default. Without it, compiling is faster and the code slower.
    ///
    /// ```
    /// let mut runtime = sidle::Runtime::builder().optimise(false).compile("a.sid", "fn one() -> int { 1 }")?;
    /// assert_eq!(runtime.call::<i64>("one", ())?, 1);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn optimise(self, optimise: bool) -> Builder {
        Builder { level: if optimise { Level::O2 } else { Level::O0 }, ..self }
    }

    /// Whether to tell gdb the functions, lines and frames of all code that a runtime compiles, like `--gdb`. It needs
    /// the feature `gdb`.
    ///
    /// ```
    /// let mut runtime = sidle::Runtime::builder().gdb(true).compile("a.sid", "fn one() -> int { 1 }")?;
    /// assert_eq!(runtime.call::<i64>("one", ())?, 1);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    #[cfg(feature = "gdb")]
    pub fn gdb(self, tells_gdb: bool) -> Builder {
        Builder { tells_gdb, ..self }
    }

    /// Whether to collect at every safepoint and check the heap each time, like `--gc-stress --gc-verify`. This is very
    /// slow, and shows at once where a front end's IR hides a reference from the collector.
    ///
    /// ```
    /// let source = "fn collections() -> int { keep_alive([1]); keep_alive([2]); gc_count() }";
    /// let mut runtime = sidle::Runtime::builder().stress(true).compile("a.sid", source)?;
    /// assert!(runtime.call::<i64>("collections", ())? > 0);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn stress(mut self, stress: bool) -> Builder {
        self.heap.stress = stress.then_some(Stress { every: 1, from: 0 });
        self.heap.verify = stress;
        self
    }

    /// What the program gets from `args()`, or from `@sidle_arg`. By default there are none.
    ///
    /// ```
    /// let builder = sidle::Runtime::builder().arguments(["fast", "7"]);
    /// let mut runtime = builder.compile("a.sid", "fn last() -> string { args()[1] }")?;
    /// assert_eq!(runtime.call::<String>("last", ())?, "7");
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn arguments(mut self, arguments: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Builder {
        self.streams.arguments = arguments.into_iter().map(Into::into).collect();
        self
    }

    /// What the program reads as standard input, in place of the process's. The builder's runtimes share it.
    ///
    /// It is read on another thread, when the program wants more, and perhaps beyond what the program then takes.
    ///
    /// ```
    /// let builder = sidle::Runtime::builder().stdin(&b"one\ntwo\n"[..]);
    /// let mut runtime = builder.compile("a.sid", "fn line() -> string { read_line().unwrap() }")?;
    /// assert_eq!(runtime.call::<String>("line", ())?, "one");
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn stdin(mut self, input: impl Read + Send + 'static) -> Builder {
        self.streams.input = Some(HostInput::new(input));
        self
    }

    /// Where the program prints, in place of the process's standard output. The builder's runtimes share it.
    ///
    /// All is written and flushed by the time that a call returns, or a host function starts. An error or a panic of the
    /// writer is a trap. C's own streams stay the process's.
    ///
    /// ```
    /// let (printed, output) = std::io::pipe()?;
    /// let mut runtime = sidle::Runtime::builder().stdout(output).compile("a.sid", r#"fn main() { println("hi") }"#)?;
    /// runtime.call::<()>("main", ())?;
    /// drop(runtime);
    /// assert_eq!(std::io::read_to_string(printed)?, "hi\n");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn stdout(mut self, output: impl Write + Send + 'static) -> Builder {
        self.streams.output = Some(HostOutput::new(output));
        self
    }

    /// Like [`stdout`](Self::stdout), for standard error.
    ///
    /// ```
    /// let builder = sidle::Runtime::builder().stderr(std::io::sink());
    /// builder.compile("a.sid", r#"fn main() { eprintln("unseen") }"#)?.call::<()>("main", ())?;
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn stderr(mut self, errors: impl Write + Send + 'static) -> Builder {
        self.streams.errors = Some(HostOutput::new(errors));
        self
    }

    /// Lets IR use the functions and globals of a shared library, as `--link` does. The C library and its maths library
    /// need no asking. It is loaded when a runtime is made, and stays in the process.
    ///
    /// # Safety
    /// Loading it runs its constructors, which may do anything.
    ///
    /// ```
    /// // SAFETY: there is no such file.
    /// let error = unsafe { sidle::Runtime::builder().library("libabsent.so") }.start().unwrap_err();
    /// assert!(error.to_string().starts_with("cannot load libabsent.so"));
    /// ```
    pub unsafe fn library(mut self, path: impl AsRef<Path>) -> Builder {
        self.libraries.push(path.as_ref().into());
        self
    }

    /// Supplies the function that source declares as `extern fn name(..)`, and IR as `declare .. @name(..)`. It
    /// replaces any that was supplied under that name.
    ///
    /// `function` takes a [`Caller`], and its arguments as one value or a tuple. Compiling checks its types against the
    /// declaration. An error that it returns ends the call into the program, and so does a panic.
    ///
    /// Several of the program's threads may run it at once. It may block, and collections go on meanwhile, but the
    /// outermost call does not end before it returns.
    ///
    /// ```
    /// let source = "extern fn parse(text: string, radix: int) -> int; fn hex(text: string) -> int { parse(text, 16) }";
    /// let mut runtime = sidle::Runtime::builder()
    ///     .function("parse", |_, (text, radix): (String, i64)| Ok(i64::from_str_radix(&text, radix.try_into()?)?))
    ///     .compile("a.sid", source)?;
    /// assert_eq!(runtime.call::<i64>("hex", "ff")?, 255);
    /// assert_eq!(runtime.call::<i64>("hex", "zz").unwrap_err().kind(), sidle::ErrorKind::Host);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn function<A: FromValues, R: IntoValues + 'static>(
        mut self,
        name: &str,
        function: impl Fn(&mut Caller<'_>, A) -> Result<R, Box<dyn error::Error + Send + Sync>> + Send + Sync + 'static,
    ) -> Builder {
        self.functions.insert(name.into(), Arc::new(HostFunction::new(function)));
        self
    }

    /// Compiles Sidle source, and initialises its statics. It needs no `main`. Messages call it `file_name`.
    ///
    /// The program cannot misuse memory, but it is in no sandbox: it may use the files of the process, and loop until
    /// it is [interrupted](super::Interrupter).
    ///
    /// ```
    /// let error = sidle::Runtime::builder().compile("a.sid", "fn f() -> int { count }").unwrap_err();
    /// assert!(error.to_string().contains("a.sid:1:17"));
    /// ```
    pub fn compile(&self, file_name: &str, source: &str) -> Result<Runtime, Error> {
        self.load(&Input::new(file_name, source, Language::Source), None)
    }

    /// Compiles IR in LLVM's text, after the checks of `sidle run`. It needs no `@main`.
    ///
    /// # Safety
    /// Like C, IR can misuse memory, and the checks do not prove that it will not. For every call that is made of the
    /// runtime, with the values that it and the host functions are given:
    /// - the IR has no undefined behaviour, as LLVM defines it;
    /// - a reference slot of an object or a global holds only null or a reference, and no other memory holds a
    ///   reference across a safepoint;
    /// - each reference that reaches the host is null or points at the start of an object.
    ///
    /// ```
    /// let text = "
    ///     define i64 @square(i64 %n) {
    ///       %square = mul i64 %n, %n
    ///       ret i64 %square
    ///     }";
    /// // SAFETY: it touches no memory, and multiplication wraps.
    /// let mut runtime = unsafe { sidle::Runtime::builder().compile_ir("a.ll", text) }?;
    /// assert_eq!(runtime.call::<i64>("square", 12)?, 144);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub unsafe fn compile_ir(&self, file_name: &str, text: &str) -> Result<Runtime, Error> {
        self.load(&Input::new(file_name, text, Language::Ir), None)
    }

    /// Compiles IR from the [builder](ir). It gets the same checks as text, and an error shows the module's text.
    ///
    /// # Safety
    /// As for [`compile_ir`](Self::compile_ir).
    ///
    /// ```
    /// let mut module = sidle::ir::Module::new("answer.mine");
    /// let answer = module.declare("answer", &[], Some(sidle::ir::Type::Int));
    /// module.define(answer, |body| {
    ///     let result = body.int(42);
    ///     body.ret(Some(result));
    /// });
    /// // SAFETY: it touches no memory.
    /// let mut runtime = unsafe { sidle::Runtime::builder().compile_module(&module) }?;
    /// assert_eq!(runtime.call::<i64>("answer", ())?, 42);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub unsafe fn compile_module(&self, module: &ir::Module) -> Result<Runtime, Error> {
        self.load(&input_of(module), None)
    }

    /// A runtime with no code yet, for a program that comes in [additions](Runtime::add_ir).
    ///
    /// Any runtime takes those. But this one's code notes which globals it writes, so minor collections take no longer
    /// however many are added.
    ///
    /// ```
    /// let mut runtime = sidle::Runtime::builder().start()?;
    /// runtime.add("a.sid", "fn one() -> int { 1 }")?;
    /// assert_eq!(runtime.call::<i64>("one", ())?, 1);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn start(&self) -> Result<Runtime, Error> {
        self.load(&Input::new("", "", Language::Ir), Some(true))
    }

    fn load(&self, input: &Input, ir_marks_cards: Option<bool>) -> Result<Runtime, Error> {
        let mut sizes = self.heap.heap_limit.into_iter().chain(self.stack_bytes);
        if let Some(size) = sizes.find(|size| !Settings::SIZES.contains(size)) {
            let message = format!("a heap limit or a stack size must be between 4 KiB and 16 TiB, not {size} bytes");
            return Err(Error::new(ErrorKind::Resources, message));
        }
        let mut libraries = Libraries::default();
        let linked = libraries.link(self.libraries.iter().map(AsRef::as_ref));
        linked.map_err(|error| Error::new(ErrorKind::Resources, error))?;
        let mut compiler = Compiler::new(self.functions.clone(), Arc::new(libraries), self.level, &self.heap);
        compiler.loaded.ir_marks_cards = ir_marks_cards;
        #[cfg(feature = "gdb")]
        {
            compiler.registered = self.tells_gdb.then(Vec::new);
        }
        let settings = Settings { heap: self.heap.clone(), stack_bytes: self.stack_bytes, ..Settings::default() };
        Runtime::start(input, compiler, self.streams.system(), settings)
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Builder").field("functions", &self.functions.keys()).finish_non_exhaustive()
    }
}
