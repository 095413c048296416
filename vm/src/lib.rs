//! Loads an artifact, and runs it on a collected heap. This crate knows no compiler.

#![deny(clippy::print_stdout, clippy::print_stderr)]

mod append_only;
pub mod backtrace;
pub mod builtins;
mod c;
mod cards;
mod code;
mod copies;
mod entry_points;
mod exceptions;
pub mod foreign;
mod handles;
mod helpers;
mod host_calls;
mod interrupts;
mod layouts;
mod loader;
mod machine;
mod main_thread;
mod mapping;
mod nesting;
mod objects;
mod roots;
mod second_stack;
mod signals;
mod stack;
mod stop;
mod thread;
mod thread_group;

use std::io;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use sidle_abi::Artifact;
use sidle_gc::{Address, Collection, Heap, Sample, Stats};

pub use append_only::AppendOnly;
pub use c::stdio::flush_all as flush_c_streams;
pub use c::{Found, Libraries, LibraryError};
pub use code::{Code, Sources, Unit, Words};
pub use handles::{HandleMap, HandleTable, Root};
pub use host_calls::{HostFunctions, WithThread};
pub use layouts::LayoutError;
pub use loader::{LoadError, Placement, load, load_in_place, load_linked, load_placed, load_with_room};
pub use main_thread::MainThread;
pub use stack::native_bytes_for_c;
pub use stop::{Stop, Stopped};
pub use thread::{Thread, Work};
pub use thread_group::CallResult;

use crate::builtins::{System, Word};
use interrupts::Interrupts;
use roots::Roots;

type Listener = Box<dyn Fn(&Collection) + Send + Sync>;
/// Gets each sampled allocation, with an address in each call on the stack, innermost first.
type Profiler = Box<dyn Fn(Sample, &Code, &mut dyn Iterator<Item = usize>) + Send + Sync>;

#[derive(Default)]
pub struct Settings {
    pub heap: sidle_gc::Config,
    /// Only the default gives way to a limit on address space.
    pub stack_bytes: Option<usize>,
    pub on_collection: Vec<Listener>,
    pub on_sample: Option<Profiler>,
    /// For code that imports an embedder's functions.
    pub host_functions: Option<Arc<dyn HostFunctions>>,
}

impl Settings {
    pub const DEFAULT_STACK_BYTES: usize = stack::DEFAULT_BYTES;
    /// Smaller sizes are mistakes, such as a forgotten unit, and larger ones do not fit in the address space.
    pub const SIZES: RangeInclusive<usize> = 4 << 10..=16 << 40;
}

/// Compiled code with its heap.
pub struct Runtime {
    roots: Arc<Roots>,
    heap: Arc<Heap>,
    always_mapped: Range<usize>,
    system: System,
    host_functions: Option<Arc<dyn HostFunctions>>,
    stack_bytes: Option<usize>,
    under_stress: bool,
    interrupts: Interrupts,
    c: c::State,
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
    #[error("the code lacks the write barrier that this collector needs")]
    Barrier,
}

impl Runtime {
    pub fn new(code: Code, system: System, settings: Settings) -> Result<Runtime, StartError> {
        if !code.units()[0].artifact.barrier.serves(settings.heap.collector.barrier_spec()) {
            return Err(StartError::Barrier);
        }
        let Settings { heap, stack_bytes, on_collection, on_sample, host_functions } = settings;
        let under_stress = heap.stress.is_some();
        signals::install();
        let roots = Arc::new(Roots::new(code, on_collection, on_sample, under_stress));
        let heap = Heap::new(heap, roots.clone())?;
        let always_mapped = heap.always_mapped();
        let (interrupts, c) = (Interrupts::default(), c::State::new(roots.code.code_range()));
        let runtime =
            Runtime { roots, heap, always_mapped, system, host_functions, stack_bytes, under_stress, interrupts, c };
        runtime.prepare_for_c();
        Ok(runtime)
    }

    /// Loads an addition, beside code that was [loaded with room](load_with_room). Threads may run and collect meanwhile.
    /// If it fails, nothing has changed.
    pub fn add(&self, artifact: Artifact) -> Result<&Unit, LoadError> {
        if !artifact.barrier.serves(self.code().units()[0].artifact.barrier) {
            return Err(LoadError::Barrier);
        }
        self.roots.add(artifact).inspect(|_| self.prepare_for_c())
    }

    /// Only a program that uses C pays for it.
    fn prepare_for_c(&self) {
        if self.code().uses_c() && self.system.share_output_with_c() {
            self.heap.allow_quick_crossings();
        }
        if self.code().may_have_visitors.load(Relaxed) {
            self.system.monitors.expect_visitors();
        }
    }

    #[inline]
    pub fn handles(&self) -> &Arc<HandleTable> {
        &self.roots.handles
    }

    pub fn code(&self) -> &Code {
        &self.roots.code
    }

    /// Whether the bits of a reference are a static object's address, or one that an object of the heap may have.
    pub fn may_be_object(&self, bits: Word) -> bool {
        self.heap.holds(Address(bits as usize)) || self.code().static_object_at(bits as usize).is_some()
    }

    pub fn system(&self) -> &System {
        &self.system
    }

    /// Leaves out what threads have allocated since their last collection, unless they have ended.
    pub fn stats(&self) -> Stats {
        self.heap.stats()
    }

    /// Makes every thread that runs unwind at its next safepoint, and every one in C soon, with [`Stop::Ended`].
    pub fn interrupt(&self) {
        self.heap.interrupt();
        self.c.door.evict();
    }

    /// Calls `main` on this thread, and flushes what it printed. The threads that it starts end with it.
    pub fn run_main(&self) -> Result<Outcome, StartError> {
        let functions = &self.code().units()[0].artifact.functions;
        let main = functions.iter().position(|function| function.name == "main").expect("a program has a main");
        let mut main_thread = MainThread::new(self)?;
        let result = self.enter(&mut main_thread, &mut |thread| {
            let result = thread
                .call(main, &[])
                .and_then(|status| thread.run_exit_handlers(status.first().copied().unwrap_or(0)).map(|()| status));
            self.end_if_forked(&result);
            result
        });
        // The thread's allocations are counted when it leaves.
        drop(main_thread);
        Ok(Outcome { result, stats: self.heap.stats() })
    }

    /// Like [`Self::run_main`], for any work.
    pub fn enter(&self, main_thread: &mut MainThread, work: &mut Work<'_>) -> CallResult {
        // Moving a result that has just been written stalls the processor, so the usual one is made anew.
        match main_thread.run(self, work) {
            Ok(words) if words.is_empty() => Ok(self.system.flush_pending().map(|()| Vec::new())?),
            result => self.flushed(result.inspect_err(|_| main_thread.recover(self))),
        }
    }

    #[inline]
    fn flushed(&self, result: CallResult) -> CallResult {
        if matches!(result, Err(Stopped { stop: Stop::Exit(_), .. })) && self.code().uses_c() {
            let flushed = self.system.flush_pending();
            c::stdio::flush_all();
            flushed?;
        }
        match (result, self.system.flush_pending()) {
            (Ok(_) | Err(Stopped { stop: Stop::Exit(_), .. }), Err(stop)) => Err(stop.into()),
            (result, _) => result,
        }
    }
}
