//! Runs a program in the reference interpreter, with the same built-ins, statuses and backtraces as compiled code.

mod describe;
mod host;

use std::sync::atomic::AtomicBool;

use sidle_gc::{Config, Stats};
use sidle_ir::{Module, Symbol, Value};
use sidle_vm::Backtrace;
use sidle_vm::Stop;
use sidle_vm::builtins::{System, Word};
use sidle_vm::{Outcome, Settings, Stopped};

use crate::interpreter::{self, Counters, FaultKind, Machine, Options, Program, Stage};
use host::Builtins;

pub use describe::{describe_fault, describe_values};

pub struct Run {
    pub result: Result<Word, Halt>,
    /// The program chose the words of its trap.
    pub has_panicked: bool,
    pub counters: Counters,
}

/// Why and where `main` did not return.
pub struct Halt {
    pub cause: Cause,
    pub backtrace: Backtrace,
}

pub enum Cause {
    Builtin(Stop),
    Interpreter(interpreter::Stop),
}

/// The interpreter's frames are about this many times as large as compiled ones.
const STACK_FACTOR: u64 = 4;

/// Its objects are up to this many times as large.
const HEAP_FACTOR: u64 = 4;

/// The defaults, within the memory that the process may use.
pub fn options() -> Options<'static> {
    let (options, memory) = (Options::default(), Config::default().limit() as u64);
    let (heap_limit, stack_limit) = (options.heap_limit.min(memory / HEAP_FACTOR), options.stack_limit.min(memory));
    Options { heap_limit, stack_limit, ..options }
}

/// Runs a program as compiled code would, until `interrupted` is set. The error says what the interpreter cannot run.
pub fn run_main(
    module: &Module,
    system: &System,
    settings: &Settings,
    interrupted: &AtomicBool,
) -> Result<Outcome, String> {
    let program = Program::new(module, Stage::BeforeRewrite);
    let stack_bytes =
        settings.stack_bytes.unwrap_or(Settings::DEFAULT_STACK_BYTES.min(sidle_gc::largest_default_stack()));
    let mut options = Options { stack_limit: stack_bytes as u64 * STACK_FACTOR, interrupted, ..options() };
    options.heap_limit = settings.heap.heap_limit.map_or(options.heap_limit, |limit| limit as u64);
    let Run { result, counters, .. } =
        run(&program, module.context.lookup("main").expect("a program has a main"), options, system);
    let Counters { collections, bytes_allocated, peak_heap_bytes, live_bytes, .. } = counters;
    let stats = Stats {
        collections,
        full_collections: collections,
        bytes_allocated,
        peak_heap_bytes,
        live_bytes,
        ..Stats::default()
    };
    let result = match result {
        Ok(status) => Ok(vec![status]),
        Err(halt) => Err(halt.into_stopped(&program)?),
    };
    Ok(Outcome { result, stats })
}

/// Runs a function that takes nothing and returns an exit status, and flushes what it printed.
pub fn run(program: &Program, entry: Symbol, options: Options, system: &System) -> Run {
    let mut machine = Machine::new(program, options);
    let mut builtins = Builtins::new(&program.module.context, system, options.heap_limit as usize);
    let status = machine.call(entry, &[], &mut builtins).and_then(|results| machine.number(results[0]));
    let status = status.map_err(|stop| builtins.stop.take().map_or(Cause::Interpreter(stop), Cause::Builtin));
    let result = match (status, system.flush()) {
        (Ok(_) | Err(Cause::Builtin(Stop::Exit(_))), Err(stop)) => Err(Cause::Builtin(stop)),
        (status, _) => status,
    };
    let result = result.map_err(|cause| Halt { cause, backtrace: backtrace(&machine) });
    Run { result, has_panicked: builtins.has_panicked, counters: machine.counters().clone() }
}

pub fn backtrace(machine: &Machine) -> Backtrace {
    let program = machine.program();
    let calls: Vec<(Symbol, Value)> = machine.backtrace().map(|(function, value)| (function.symbol, value)).collect();
    Backtrace::new(&calls, |&(symbol, value)| {
        describe::source_frames(&program.module.context, program.function(symbol).expect("it has a frame"), value)
    })
}

impl Halt {
    /// How compiled code would have stopped; or, if the interpreter gave up, why.
    fn into_stopped(self, program: &Program) -> Result<Stopped, String> {
        let stop = match self.cause {
            Cause::Builtin(stop) => stop,
            Cause::Interpreter(interpreter::Stop::Fault(fault)) => {
                let message = describe_fault(program, &fault);
                if let FaultKind::Relocation(_) = fault.kind { Stop::Fault(message) } else { Stop::Trap(message) }
            }
            Cause::Interpreter(stop @ (interpreter::Stop::StackOverflow | interpreter::Stop::OutOfMemory)) => {
                Stop::Trap(stop.to_string())
            }
            // The fuel is unlimited, so only an interrupt takes it away.
            Cause::Interpreter(interpreter::Stop::OutOfFuel) => Stop::Ended,
            Cause::Interpreter(stop) => return Err(format!("{stop}\n{}", self.backtrace).trim_end().to_owned()),
        };
        Ok(Stopped { stop, backtrace: self.backtrace })
    }
}
