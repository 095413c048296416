//! What the compiler's artifacts do once the runtime has loaded them.

mod damaged_maps;
mod loading;

use std::io;

use sidle_abi::{Artifact, BarrierSpec};
use sidle_driver::input::{Input, Language};
use sidle_driver::pipeline::{self, Level};
use sidle_gc::{Collector, Config, Stress};
use sidle_vm::builtins::{Reader, System};
use sidle_vm::{Runtime, Settings, StartError, Stop, Stopped};

fn compile(name: &str, text: &str, level: Level) -> Artifact {
    let input = Input::new(name, text, Language::of(name.as_ref()));
    pipeline::lower(input.program().unwrap(), level).unwrap().generate(BarrierSpec::None, &Default::default()).unwrap()
}

/// Every object moves at every safepoint.
fn start(artifact: Artifact) -> Runtime {
    start_on(Collector::SEMISPACE, artifact).unwrap()
}

fn start_on(collector: Collector, artifact: Artifact) -> Result<Runtime, StartError> {
    let heap = Config { collector, stress: Some(Stress { every: 1, from: 0 }), ..Config::default() };
    let system = System::new(Vec::new(), Reader::empty(), Box::new(io::sink()), Box::new(io::sink()));
    let settings = Settings { heap, stack_bytes: Some(1 << 20), ..Settings::default() };
    Runtime::new(sidle_vm::load(artifact).unwrap(), system, settings)
}

/// The exit status, or the fault that the runtime caught.
fn run(runtime: &Runtime) -> Result<i64, String> {
    match runtime.run_main().unwrap().result {
        Ok(results) => Ok(results[0] as i64),
        Err(Stopped { stop: Stop::Exit(status), .. }) => Ok(status),
        Err(Stopped { stop: Stop::Fault(message), backtrace }) => Err(format!("{message}\n{backtrace}")),
        Err(Stopped { stop, backtrace }) => panic!("{stop:?}\n{backtrace}"),
    }
}

#[test]
fn code_without_barriers_is_refused_a_generational_heap() {
    let artifact = compile("empty.sid", "fn main() {}", Level::O0);
    assert!(matches!(start_on(Collector::GENERATIONAL, artifact), Err(StartError::Barrier)));
}
