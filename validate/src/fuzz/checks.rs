//! Puts one program through every check. What it does in the interpreter, before any pass, is taken to be right.

use sidle_abi::Artifact;
use sidle_driver::backend::{Backend, Llc};
use sidle_driver::input::Input;
use sidle_driver::pipeline::{self, CompileError, Level, Lowered};
use sidle_gc::Collector;
use sidle_ir::Module;
use sidle_jit::Host;
use sidle_passes::Pass;
use sidle_vm::builtins::{System, Word};
use sidle_vm::{Code, Libraries, Outcome, Runtime, Settings, StartError, Stop, Stopped};

use super::finding::{Check, Finding, Measures, Verdict};
use super::mode::{Build, HeapMode};
use super::{Program, make_explicit, threads};
use crate::behaviour::{Captured, Ending, ending_of, first_difference};
use crate::interpreter::{self, Counters, Stage};
use crate::linked::{self, Halt};

/// No generated program comes near this many instructions.
const FUEL: u64 = 100_000_000;
/// The passes and the rewrite make no program run this many times as many instructions.
const FUEL_MARGIN: u64 = 100;
/// Small, because setting up a stack is much of what a case costs.
const STACK_BYTES: usize = 256 << 10;
/// Barriers do nothing on a heap without generations, so code with this one's serves each collector.
const BARRIER: Collector = Collector::GENERATIONAL;

/// The stages that a case is compiled and run with. Each is Sidle's own unless it is replaced.
pub trait Stages {
    /// Optimises and rewrites. An error is a finding of the safepoint verifier.
    fn lower(&self, module: Module, level: Level) -> Result<Lowered, CompileError> {
        pipeline::lower(module, level)
    }

    /// Makes machine code. An error is a finding of the barrier verifier or the stack-map checker.
    fn generate(&self, lowered: Lowered) -> Result<Artifact, CompileError> {
        lowered.checking_maps(true).generate(BARRIER.barrier_spec(), &Default::default())
    }

    /// LLVM's code generator, and one in how many cases it gets.
    fn llvm(&self) -> Option<(&Llc, u64)> {
        None
    }

    /// Gives the code a heap.
    fn start(&self, code: Code, system: System, settings: Settings) -> Result<Runtime, StartError> {
        Runtime::new(code, system, settings)
    }

    /// Whether a run that fails this check is a finding. If not, the case goes on to the later checks.
    fn heeds(&self, _: Check) -> bool {
        true
    }
}

/// Sidle's own stages, with every check.
pub struct Standard;

impl Stages for Standard {}

/// The same, with LLVM's code generator as one more voice.
pub struct WithLlvm {
    pub llc: Llc,
    pub period: u64,
}

impl Stages for WithLlvm {
    fn llvm(&self) -> Option<(&Llc, u64)> {
        Some((&self.llc, self.period))
    }
}

/// A run of `llc` costs far more than the rest of a case. So a generated one gets at most one, mostly with the optimiser.
fn llvm_builds(seed: Option<u64>, period: u64) -> &'static [Build] {
    match seed.map(|seed| (seed % period, seed / period % 4)) {
        None => &[Build::LlvmO0, Build::LlvmO2],
        Some((0, 0)) => &[Build::LlvmO0],
        Some((0, _)) => &[Build::LlvmO2],
        Some(_) => &[],
    }
}

struct Behaviour {
    output: Vec<u8>,
    ending: Ending,
}

impl Behaviour {
    fn new(result: Result<Word, Stop>, output: &Captured) -> Behaviour {
        Behaviour { output: output.take(), ending: ending_of(result) }
    }

    fn matches(&self, expected: &Behaviour) -> Result<(), String> {
        let describe = |ending: &Ending| match ending {
            Ok(status) => format!("status {status}"),
            Err(message) => format!("the trap {message:?}"),
        };
        if self.ending != expected.ending {
            return Err(format!("it ends with {}, instead of {}", describe(&self.ending), describe(&expected.ending)));
        }
        first_difference(&expected.output, &self.output).map_or(Ok(()), |difference| Err(format!("it {difference}")))
    }
}

/// `seed` is that of a generated program.
pub fn judge(stages: &dyn Stages, program: Program, passes: &[&'static Pass], seed: Option<u64>) -> Verdict {
    let module = runnable(program).map_err(|message| Check::Input.found(None, message))?;
    // To the interpreter, a word that is not read as a reference is a number.
    let mut followed = module.clone();
    sidle_passes::statepoints::follow_words(&mut followed);
    let (expected, counters) =
        interpret(&followed, Stage::BeforeRewrite, FUEL).map_err(|message| Check::Input.found(None, message))?;
    let checks = Checks { stages, expected, fuel: counters.instructions * FUEL_MARGIN };
    let instructions = module.functions.iter().map(|function| function.instructions().count() as u64).sum();
    let unoptimised = checks.check_build(module.clone(), Build::O0)?;
    if !passes.is_empty() {
        let mut module = module.clone();
        sidle_passes::run_passes_checked(&mut module, passes)
            .map_err(|message| Check::Passes.found(Some(Build::Passes), message))?;
        checks.check_build(module, Build::Passes)?;
    }
    let optimised = checks.check_build(module.clone(), Build::O2)?;
    let builds = stages.llvm().map_or(&[][..], |(_, period)| llvm_builds(seed, period));
    builds.iter().try_for_each(|&build| checks.check_build(module.clone(), build).map(drop))?;
    let with_llvm = (!builds.is_empty()).into();
    Ok(Measures { cases: 1, instructions, safepoints: unoptimised.safepoints, with_llvm, ..optimised })
}

fn runnable(program: Program) -> Result<Module, String> {
    match program {
        Program::Built(mut module) => {
            let mut refused = make_explicit(&mut module);
            refused.extend(sidle_passes::expand_exceptions(&mut module));
            sidle_passes::expand_library_calls(&mut module);
            refused.first().map_or(Ok(*module), |refusal| Err(refusal.message.clone()))
        }
        Program::Text(input) => {
            Input { c_names: Some(linked::standard_c()), ..input.clone() }.program().map_err(|errors| {
                let line = 1 + input.text[..errors[0].span.start].matches('\n').count();
                format!("line {line}: {}", errors[0].message)
            })
        }
    }
}

/// What every build of one case is held to.
struct Checks<'a> {
    stages: &'a dyn Stages,
    expected: Behaviour,
    fuel: u64,
}

impl Checks<'_> {
    /// Measures the runs of the compiled code.
    fn check_build(&self, module: Module, build: Build) -> Verdict {
        let failed = |check: Check, error| check.found(Some(build), describe(error));
        let require = |check: Check, heap, held: Result<(), String>| match held {
            Err(message) if self.stages.heeds(check) => Err(Finding { heap, ..check.found(Some(build), message) }),
            _ => Ok(()),
        };
        let lowered = self.stages.lower(module, build.level()).map_err(|error| failed(Check::Verifier, error))?;
        let llvm = self.stages.llvm().filter(|_| matches!(build, Build::LlvmO0 | Build::LlvmO2));
        if llvm.is_none() {
            let interpreted = interpret(&lowered.module, Stage::AfterRewrite, self.fuel);
            require(Check::Interpreter, None, interpreted.and_then(|(seen, _)| seen.matches(&self.expected)))?;
        }
        if ![Check::MapChecker, Check::Stress, Check::Comparison].into_iter().any(|check| self.stages.heeds(check)) {
            return Ok(Measures::default());
        }
        let heaps = build.heap_modes(threads::starts_threads(&lowered.module));
        let artifact = match llvm {
            None => self.stages.generate(lowered).map_err(|error| failed(Check::MapChecker, error))?,
            Some((llc, _)) => lowered
                .generate_with(&Backend::Llvm(llc.clone()), BARRIER.barrier_spec())
                .map_err(|error| failed(Check::Llc, error))?,
        };
        let mut measures = Measures::default();
        for heap in heaps {
            let output = Captured::default();
            let settings = Settings { heap: heap.config(), stack_bytes: Some(STACK_BYTES), ..Settings::default() };
            let system = output.system(heap.arguments());
            let code = sidle_vm::load_linked(artifact.clone(), Libraries::only(linked::is_repeatable).into())
                .expect("a small program can be mapped");
            let runtime = self.stages.start(code, system, settings).expect("a small heap can be had");
            let Outcome { result, stats } = runtime.run_main().expect("a small stack can be had");
            match result {
                Err(Stopped { stop: Stop::Fault(message), backtrace }) => {
                    require(Check::Stress, Some(heap), Err(format!("{message}\n{backtrace}")))?;
                }
                _ => {
                    let seen = Behaviour::new(result.map(|results| results[0]).map_err(|it| it.stop), &output);
                    require(Check::Comparison, Some(heap), seen.matches(&self.expected))?;
                }
            }
            measures.safepoints = measures.safepoints.max(stats.safepoints);
            measures.parallel_collections += if heap == HeapMode::Parallel { stats.parallel_collections } else { 0 };
        }
        Ok(measures)
    }
}

/// Runs `main` on a heap that moves. The error says why the interpreter stopped it.
fn interpret(module: &Module, stage: Stage, fuel: u64) -> Result<(Behaviour, Counters), String> {
    let serial = threads::serialised(module);
    let module = serial.as_ref().unwrap_or(module);
    let (program, output) = (interpreter::Program::new(module, stage), Captured::default());
    let host = Host::default().and_c(linked::standard_c());
    let run =
        linked::run(&program, &host, interpreter::Options { fuel, ..Default::default() }, &output.system(Vec::new()));
    let result = match run.result {
        Ok(status) => Ok(status),
        Err(Halt::Builtin(stop)) => Err(stop),
        Err(Halt::Interpreter(interpreter::Stop::Fault(fault))) => {
            return Err(linked::describe_fault(&program, &fault));
        }
        Err(Halt::Interpreter(stop)) => return Err(stop.to_string()),
    };
    Ok((Behaviour::new(result, &output), run.counters))
}

fn describe(error: CompileError) -> String {
    match error {
        CompileError::Miscompiled(message) | CompileError::Resources(message) => message,
        CompileError::Rejected(errors) => errors[0].message.clone(),
    }
}
