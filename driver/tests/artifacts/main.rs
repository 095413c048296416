//! What the compiler's artifacts do once the runtime has loaded them.

mod damaged_maps;
mod loading;

use std::io;

use sidle_abi::Artifact;
use sidle_driver::input::{Input, Language};
use sidle_driver::pipeline::{self, Level};
use sidle_gc::{Collector, Config, Stress};
use sidle_vm::builtins::{Reader, System};
use sidle_vm::{Runtime, Settings, Stop, Stopped};

fn compile(name: &str, text: &str, level: Level) -> Artifact {
    let input = Input { name: name.into(), text: text.into(), language: Language::of(name.as_ref()) };
    pipeline::generate(pipeline::lower(input.program().unwrap(), level).unwrap(), Collector::SEMISPACE, false).unwrap()
}

/// Every object moves at every safepoint.
fn start(artifact: Artifact) -> Runtime {
    let heap =
        Config { collector: Collector::SEMISPACE, stress: Some(Stress { every: 1, from: 0 }), ..Config::default() };
    let system = System::new(Vec::new(), Reader::empty(), Box::new(io::sink()), Box::new(io::sink()));
    let settings = Settings { heap, stack_bytes: Some(1 << 20), on_collection: None, on_sample: None };
    Runtime::new(sidle_vm::load(artifact).unwrap(), system, settings).unwrap()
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
