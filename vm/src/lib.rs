//! Runs compiled code on a collected heap.

mod backtrace;
pub mod builtins;
mod copies;
mod crew;
mod entry_points;
mod handles;
mod host_calls;
mod machine;
mod objects;
mod roots;
mod signals;
mod stack;
mod stop;
mod thread;

use std::io;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use sidle_gc::{Collection, Heap, Sample, Stats};
use sidle_ir::Symbol;
use sidle_jit::Code;

pub use backtrace::Backtrace;
pub use crew::{CallResult, Seat};
pub use entry_points::{host, host_with};
pub use handles::{HandleTable, Root};
pub use host_calls::{Entrance, HostFunctions, Work};
pub use stop::Stop;
pub use thread::Thread;

use crate::builtins::{System, Word};
use objects::StaticObjects;
use roots::Roots;

type Listener = Box<dyn Fn(&Collection) + Send + Sync>;
/// Gets each sampled allocation, with an address in each call on the stack, innermost first.
type Profiler = Box<dyn Fn(Sample, &Code, &mut dyn Iterator<Item = usize>) + Send + Sync>;

pub struct Settings {
    pub heap: sidle_gc::Config,
    /// Only the default gives way to a limit on address space.
    pub stack_bytes: Option<usize>,
    pub on_collection: Option<Listener>,
    pub on_sample: Option<Profiler>,
}

impl Settings {
    pub const DEFAULT_STACK_BYTES: usize = stack::DEFAULT_BYTES;
    /// Smaller sizes are mistakes, such as a forgotten unit, and larger ones do not fit in the address space.
    pub const SIZES: RangeInclusive<usize> = 4 << 10..=16 << 40;

    /// Adds a listener after those that there are.
    pub fn listen(&mut self, listener: impl Fn(&Collection) + Send + Sync + 'static) {
        let earlier = self.on_collection.take();
        self.on_collection = Some(Box::new(move |event| {
            earlier.iter().for_each(|earlier| earlier(event));
            listener(event);
        }));
    }
}

/// A compiled module with its heap.
pub struct Runtime {
    roots: Arc<Roots>,
    heap: Arc<Heap>,
    always_mapped: Range<usize>,
    static_objects: StaticObjects,
    system: System,
    host_functions: Option<Arc<dyn HostFunctions>>,
    stack_bytes: Option<usize>,
    under_stress: bool,
}

/// How a call ended, if it did not return.
pub struct Stopped {
    pub stop: Stop,
    pub backtrace: Backtrace,
}

impl From<Stop> for Stopped {
    fn from(stop: Stop) -> Stopped {
        Stopped { stop, backtrace: Backtrace::default() }
    }
}

pub struct Outcome {
    /// One word for each scalar of the result.
    pub result: Result<Vec<Word>, Stopped>,
    pub stats: Stats,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Heap(#[from] sidle_gc::Error),
    #[error("cannot reserve address space for the stack: {0}")]
    Stack(#[from] io::Error),
}

impl Runtime {
    /// `code` must have been linked against [`host`], with barriers if the collector needs them.
    pub fn new(code: Code, system: System, settings: Settings) -> Result<Runtime, StartError> {
        let under_stress = settings.heap.stress.is_some();
        signals::install();
        let static_objects = StaticObjects::new(&code);
        let roots = Arc::new(Roots::new(code, settings.on_collection, settings.on_sample, under_stress));
        let heap = Heap::new(settings.heap, roots.clone())?;
        Ok(Runtime {
            roots,
            always_mapped: heap.always_mapped(),
            heap,
            static_objects,
            system,
            host_functions: None,
            stack_bytes: settings.stack_bytes,
            under_stress,
        })
    }

    /// For code that was linked against [`host_with`].
    pub fn with_host_functions(self, functions: Arc<dyn HostFunctions>) -> Runtime {
        Runtime { host_functions: Some(functions), ..self }
    }

    pub fn handles(&self) -> &Arc<HandleTable> {
        &self.roots.handles
    }

    /// Gives up the heap, and leaves the code ready for another.
    pub fn into_code(self) -> Code {
        drop(self.heap);
        let mut code = Arc::into_inner(self.roots).expect("the heap has gone with its last seat").code;
        code.reset_globals();
        code
    }

    pub fn code(&self) -> &Code {
        &self.roots.code
    }

    #[cfg(feature = "planted-faults")]
    pub fn heap(&self) -> &Heap {
        &self.heap
    }

    pub fn system(&self) -> &System {
        &self.system
    }

    /// Leaves out what threads have allocated since their last collection, unless they have ended.
    pub fn stats(&self) -> Stats {
        self.heap.stats()
    }

    /// Makes every thread that runs unwind at its next safepoint, with [`Stop::Ended`].
    pub fn interrupt(&self) {
        self.heap.interrupt();
    }

    pub fn run_main(&self) -> Result<Outcome, StartError> {
        self.call(self.code().context().lookup("main").expect("a program has a main"), &[])
    }

    /// Calls a function that takes no references, on this thread, and flushes what it printed. The threads that
    /// it starts end with it.
    pub fn call(&self, function: Symbol, arguments: &[Word]) -> Result<Outcome, StartError> {
        let mut seat = Seat::new(self)?;
        let result = self.enter(&mut seat, &mut |thread| thread.call(function, arguments));
        // The thread's allocations are counted when it leaves.
        drop(seat);
        Ok(Outcome { result, stats: self.heap.stats() })
    }

    /// Like [`Self::call`], for any work. A runtime has at most one seat at a time.
    pub fn enter(&self, seat: &mut Seat, work: &mut Work<'_>) -> CallResult {
        self.flushed(crew::run(self, seat, work))
    }

    fn flushed(&self, result: CallResult) -> CallResult {
        match (result, self.system.flush_pending()) {
            (Ok(_) | Err(Stopped { stop: Stop::Exit(_), .. }), Err(stop)) => Err(stop.into()),
            (result, _) => result,
        }
    }
}
