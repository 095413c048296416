//! Runs a program in the reference interpreter, with the same built-ins, statuses and backtraces as compiled code.

mod c;
mod describe;
mod host;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use sidle_gc::{Config, Stats};
use sidle_ir::{Module, Symbol, Value};
use sidle_jit::{CNames, Host, Library};
use sidle_vm::builtins::{System, Word};
use sidle_vm::{Libraries, Outcome, Settings, Stop, Stopped};

use crate::interpreter::{self, Counters, FaultKind, Machine, Options, Program, Stage};
use host::Builtins;

pub use c::is_repeatable;
pub(crate) use describe::{describe_fault, describe_values};

pub(crate) struct Run {
    pub result: Result<Word, Halt>,
    /// Where it halted, if it did.
    pub backtrace: String,
    /// The program chose the words of its trap.
    pub has_panicked: bool,
    pub counters: Counters,
}

/// Why `main` did not return.
pub(crate) enum Halt {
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

/// The names of C's standard libraries alone.
pub(crate) fn standard_c() -> CNames {
    Arc::new(|name| Libraries::default().find(name).map(|_| Library::Standard))
}

/// Runs a program as compiled code would, until `interrupted` is set. The error says what the interpreter cannot run.
pub fn run_main(
    module: &Module,
    host: &Host,
    system: &System,
    settings: &Settings,
    interrupted: &AtomicBool,
) -> Result<Outcome, String> {
    let program = Program::new(module, Stage::BeforeRewrite);
    let stack_bytes =
        settings.stack_bytes.unwrap_or(Settings::DEFAULT_STACK_BYTES.min(sidle_gc::largest_default_stack()));
    let mut options = Options { stack_limit: stack_bytes as u64 * STACK_FACTOR, interrupted, ..options() };
    options.heap_limit = settings.heap.heap_limit.map_or(options.heap_limit, |limit| limit as u64);
    let Run { result, backtrace, counters, .. } = run(&program, host, options, system);
    let Counters { collections, bytes_allocated, peak_heap_bytes, live_bytes, .. } = counters;
    let stats = Stats {
        collections,
        full_collections: collections,
        bytes_allocated,
        peak_heap_bytes,
        live_bytes,
        ..Stats::default()
    };
    let stop = match result {
        Ok(status) => return Ok(Outcome { result: Ok(vec![status]), stats }),
        Err(Halt::Builtin(stop)) => stop,
        Err(Halt::Interpreter(stop)) => match &stop {
            interpreter::Stop::Fault(fault) => match fault.kind {
                FaultKind::Relocation(_) => Stop::Fault(describe_fault(&program, fault)),
                FaultKind::Misuse(_) => Stop::Trap(describe_fault(&program, fault)),
            },
            interpreter::Stop::StackOverflow | interpreter::Stop::OutOfMemory => Stop::Trap(stop.to_string()),
            // The fuel is unlimited, so only an interrupt takes it away.
            interpreter::Stop::OutOfFuel => Stop::Ended,
            _ => return Err(format!("{stop}\n{backtrace}").trim_end().to_owned()),
        },
    };
    Ok(Outcome { result: Err(Stopped { stop, backtrace }), stats })
}

/// Runs `main`, and flushes what it printed.
pub(crate) fn run(program: &Program, host: &Host, options: Options, system: &System) -> Run {
    let (mut machine, context) = (Machine::new(program, options), &program.module.context);
    let mut builtins = Builtins::new(context, host, system, options.heap_limit as usize);
    let main = context.lookup("main").expect("a program has a main");
    let status = machine.call(main, &[], &mut builtins).and_then(|results| machine.number(results[0]));
    let status = status.and_then(|status| c::run_exit_handlers(&mut builtins, &mut machine).map(|()| status));
    let status = status.map_err(|stop| builtins.stop.take().map_or(Halt::Interpreter(stop), Halt::Builtin));
    let result = match (status, system.flush()) {
        (Ok(_) | Err(Halt::Builtin(Stop::Exit(_))), Err(stop)) => Err(Halt::Builtin(stop)),
        (status, _) => status,
    };
    let backtrace = if result.is_err() { backtrace(&machine) } else { String::new() };
    Run { result, backtrace, has_panicked: builtins.has_panicked, counters: machine.counters().clone() }
}

pub(crate) fn backtrace(machine: &Machine) -> String {
    let program = machine.program();
    let calls: Vec<(Symbol, Value)> = machine.backtrace().collect();
    sidle_vm::backtrace::of_calls(&calls, |&(symbol, value)| {
        describe::source_frames(&program.module.context, program.function(symbol).expect("it has a frame"), value)
    })
}
