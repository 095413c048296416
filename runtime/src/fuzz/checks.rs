//! Puts one program through every check. What it does in the interpreter, before any pass, is taken to be right.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use sidle_gc::{Collector, Config, Stress};
use sidle_ir::Module;
use sidle_ir::interpret::{self, Counters, Stage};
use sidle_jit::Code;
use sidle_passes::Pass;

use super::finding::{Check, Finding, Verdict};
use super::{Program, threads};
use crate::interpreted;
use crate::validate::{Captured, first_difference};
use sidle_driver::pipeline::{self, CompileError, Level, Lowered};
use sidle_vm::Stop;
use sidle_vm::{Outcome, Runtime, Settings, Stopped};

/// No generated program comes near this many instructions.
const FUEL: u64 = 100_000_000;
/// The passes and the rewrite make no program run this many times as many instructions.
const FUEL_MARGIN: u64 = 100;
/// Small, because setting up a heap and a stack is much of what a case costs.
const HEAP_BYTES: usize = 16 << 20;
const NURSERY_BYTES: usize = 16 << 10;
/// Room for the large graph of a program with threads, and enough in the nursery to share.
const PARALLEL_HEAP_BYTES: usize = 128 << 20;
const PARALLEL_NURSERY_BYTES: usize = 3 << 20;
const PARALLEL_THREADS: usize = 3;
const STACK_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Default, clap::Args)]
pub struct Checks {
    #[cfg(feature = "planted-faults")]
    #[command(flatten)]
    planted: super::planted::Planted,
}

/// Sums over the cases that passed.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Measures {
    pub cases: u64,
    /// In the IR, before any pass.
    pub instructions: u64,
    /// Executed by the code of `-O0`.
    pub safepoints: u64,
    /// The collections that several threads shared.
    pub parallel_collections: u64,
}

impl AddAssign for Measures {
    fn add_assign(&mut self, other: Measures) {
        self.cases += other.cases;
        self.instructions += other.instructions;
        self.safepoints += other.safepoints;
        self.parallel_collections += other.parallel_collections;
    }
}

#[derive(Clone, Copy)]
enum Build<'a> {
    Level(Level),
    Passes(&'a [&'static Pass]),
}

#[derive(Clone, Copy, PartialEq)]
enum HeapMode {
    /// A collector, and how many safepoints it takes for stress to collect.
    Small(Collector, Option<u64>),
    /// The program gets an argument, which makes its heap large.
    Parallel,
}

impl Build<'_> {
    /// Stress sends every allocation down the slow path, so the fast one needs a run without it.
    fn heap_modes(self, has_threads: bool) -> impl Iterator<Item = HeapMode> {
        use Collector::{Generational, Semispace};
        use HeapMode::Small;
        let small: &[HeapMode] = match self {
            Build::Level(Level::O0) => &[Small(Generational, Some(1)), Small(Semispace, Some(1))],
            Build::Level(Level::O2) => {
                &[Small(Generational, Some(1)), Small(Semispace, Some(1)), Small(Generational, None)]
            }
            Build::Passes(_) => &[Small(Generational, Some(3))],
        };
        small
            .iter()
            .copied()
            .chain((has_threads && matches!(self, Build::Level(Level::O2))).then_some(HeapMode::Parallel))
    }
}

impl fmt::Display for Build<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Build::Level(Level::O0) => out.write_str("-O0"),
            Build::Level(Level::O2) => out.write_str("-O2"),
            Build::Passes(_) => out.write_str("--passes"),
        }
    }
}

impl HeapMode {
    fn config(self) -> Config {
        let verified = Config { verify: true, ..Config::default() };
        match self {
            HeapMode::Small(collector, every) => {
                let stress = every.map(|every| Stress { every, from: 0 });
                Config { collector, stress, heap_limit: Some(HEAP_BYTES), nursery: Some(NURSERY_BYTES), ..verified }
            }
            HeapMode::Parallel => {
                let (heap_limit, nursery) = (Some(PARALLEL_HEAP_BYTES), Some(PARALLEL_NURSERY_BYTES));
                Config { heap_limit, nursery, threads: Some(PARALLEL_THREADS), ..verified }
            }
        }
    }
}

impl fmt::Display for HeapMode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let HeapMode::Small(collector, every) = *self else {
            return write!(
                out,
                "--gc-threads {PARALLEL_THREADS} --gc-verify --nursery {PARALLEL_NURSERY_BYTES}, with an argument"
            );
        };
        let collector = if collector == Collector::Semispace { "semispace" } else { "generational" };
        write!(out, "--gc {collector} --gc-verify --nursery {NURSERY_BYTES}")?;
        every.map_or(Ok(()), |every| write!(out, " --gc-stress={every}"))
    }
}

struct Behaviour {
    output: Vec<u8>,
    /// The exit status, or the message of the trap.
    ending: Result<u8, String>,
}

impl Behaviour {
    /// The error is a fault that the runtime caught.
    fn new(result: Result<u64, Stopped>, output: &Captured) -> Result<Behaviour, String> {
        let ending = match result {
            Ok(status) => Ok(status as u8),
            Err(Stopped { stop: Stop::Exit(status), .. }) => Ok(status as u8),
            Err(Stopped { stop: Stop::Trap(message), .. }) => Err(message),
            Err(Stopped { stop: Stop::Ended | Stop::Host(_), .. }) => unreachable!("a generated program has no host"),
            Err(Stopped { stop: Stop::Output(error), .. }) => Err(error.to_string()),
            Err(Stopped { stop: Stop::Fault(message), backtrace }) => return Err(format!("{message}\n{backtrace}")),
        };
        Ok(Behaviour { output: output.take(), ending })
    }

    fn matches(&self, expected: &Behaviour) -> Result<(), String> {
        let describe = |ending: &Result<u8, String>| match ending {
            Ok(status) => format!("status {status}"),
            Err(message) => format!("the trap {message:?}"),
        };
        if self.ending != expected.ending {
            return Err(format!("it ends with {}, instead of {}", describe(&self.ending), describe(&expected.ending)));
        }
        first_difference(&expected.output, &self.output).map_or(Ok(()), |difference| Err(format!("it {difference}")))
    }
}

impl Checks {
    pub fn judge(&self, program: Program, passes: &[&'static Pass]) -> Verdict {
        let module = match program {
            Program::Built(mut module) => match sidle_passes::make_explicit(&mut module, &|_| true).first() {
                Some(refusal) => return Err(Check::Input.found("", &refusal.message)),
                None => *module,
            },
            Program::Text(input) => input.program().map_err(|errors| {
                let line = 1 + input.text[..errors[0].span.start].matches('\n').count();
                Check::Input.found("", format_args!("line {line}: {}", errors[0].message))
            })?,
        };
        let (expected, counters) =
            interpret(&module, Stage::BeforeRewrite, FUEL).map_err(|message| Check::Input.found("", message))?;
        let fuel = counters.instructions * FUEL_MARGIN;
        let instructions = module.functions.iter().map(|function| function.instructions().count() as u64).sum();
        let unoptimised = self.check_build(module.clone(), Build::Level(Level::O0), &expected, fuel)?;
        if !passes.is_empty() {
            self.check_build(module.clone(), Build::Passes(passes), &expected, fuel)?;
        }
        let optimised = self.check_build(module, Build::Level(Level::O2), &expected, fuel)?;
        Ok(Measures { cases: 1, instructions, safepoints: unoptimised.safepoints, ..optimised })
    }

    /// Measures the runs of the compiled code.
    fn check_build(&self, module: Module, build: Build, expected: &Behaviour, fuel: u64) -> Verdict {
        let lowered = lower(module, build)?;
        #[cfg(feature = "planted-faults")]
        let lowered = self.planted.damage_rewrite(lowered).map_err(|message| Check::Verifier.found(build, message))?;
        let interpreted = interpret(&lowered.module, Stage::AfterRewrite, fuel);
        self.require(Check::Interpreter, build, interpreted.and_then(|(behaviour, _)| behaviour.matches(expected)))?;
        #[cfg(feature = "planted-faults")]
        if !self.planted.needs_code() {
            return Ok(Measures::default());
        }
        // Barriers do nothing on a heap without generations, so the same code serves both collectors.
        let options = lowered.jit_options(Collector::Generational, true);
        #[cfg(feature = "planted-faults")]
        let options = self.planted.damage_code(options);
        let heaps = build.heap_modes(threads::starts_threads(&lowered.module));
        let code = lowered.generate(&options).map_err(|error| Check::MapChecker.found(build, describe(error)))?;
        self.check_code(code, build, heaps, expected)
    }

    fn check_code(
        &self,
        mut code: Code,
        build: Build,
        heaps: impl Iterator<Item = HeapMode>,
        expected: &Behaviour,
    ) -> Verdict {
        let mut measures = Measures::default();
        for heap in heaps {
            let output = Captured::default();
            let settings =
                Settings { heap: heap.config(), stack_bytes: Some(STACK_BYTES), on_collection: None, on_sample: None };
            let arguments = Vec::from_iter((heap == HeapMode::Parallel).then(|| b"large".to_vec()));
            let runtime = Runtime::new(code, output.system(arguments), settings).expect("a small heap can be had");
            #[cfg(feature = "planted-faults")]
            self.planted.damage_collector(runtime.heap());
            let Outcome { result, stats } = runtime.run_main().expect("a small stack can be had");
            let mode = format_args!("{build} {heap}");
            match Behaviour::new(result.map(|results| results[0]), &output) {
                Ok(behaviour) => self.require(Check::Comparison, mode, behaviour.matches(expected))?,
                Err(fault) => self.require(Check::Stress, mode, Err(fault))?,
            }
            measures.safepoints = measures.safepoints.max(stats.safepoints);
            measures.parallel_collections += stats.parallel_collections;
            code = runtime.into_code();
        }
        Ok(measures)
    }

    #[cfg(not(feature = "planted-faults"))]
    pub fn counts(&self, _: Check) -> bool {
        true
    }

    /// A test may let one check alone judge.
    #[cfg(feature = "planted-faults")]
    pub fn counts(&self, check: Check) -> bool {
        !self.planted.skips(check)
    }

    fn require(&self, check: Check, mode: impl fmt::Display, held: Result<(), String>) -> Result<(), Finding> {
        held.or_else(|message| if self.counts(check) { Err(check.found(mode, message)) } else { Ok(()) })
    }
}

fn lower(mut module: Module, build: Build) -> Result<Lowered, Finding> {
    let level = match build {
        Build::Level(level) => level,
        Build::Passes(passes) => {
            sidle_passes::run_passes_checked(&mut module, passes)
                .map_err(|message| Check::Passes.found(build, message))?;
            Level::O0
        }
    };
    pipeline::lower(module, level).map_err(|error| Check::Verifier.found(build, describe(error)))
}

/// Runs `main` on a heap that moves. The error says why the interpreter stopped it.
fn interpret(module: &Module, stage: Stage, fuel: u64) -> Result<(Behaviour, Counters), String> {
    let serial = threads::serialised(module);
    let module = serial.as_ref().unwrap_or(module);
    let (program, output) = (interpret::Program::new(module, stage), Captured::default());
    let main = module.context.lookup("main").expect("a program has a main");
    let run =
        interpreted::run(&program, main, interpret::Options { fuel, ..Default::default() }, &output.system(Vec::new()));
    let result = match run.result {
        Ok(status) => Ok(status),
        Err(interpreted::Halt { cause: interpreted::Cause::Builtin(stop), backtrace }) => {
            Err(Stopped { stop, backtrace })
        }
        Err(interpreted::Halt { cause: interpreted::Cause::Interpreter(stop), .. }) => {
            return Err(match stop {
                interpret::Stop::Fault(fault) => interpreted::describe_fault(&program, &fault),
                other => other.to_string(),
            });
        }
    };
    Ok((Behaviour::new(result, &output)?, run.counters))
}

pub fn describe(error: CompileError) -> String {
    match error {
        CompileError::Miscompiled(message) | CompileError::Resources(message) => message,
        CompileError::Rejected(errors) => errors[0].message.clone(),
    }
}
