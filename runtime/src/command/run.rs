//! `sidle run`.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use sidle_gc::{Collection, Config};
use sidle_ir::Module;
use sidle_jit::Code;

use super::failure::tell;
use super::options::{CompileOptions, RuntimeOptions};
use super::output::Output;
use super::stats::Report;
use super::{Failure, files, perf_map};
use crate::builtins::System;
use crate::execution::{Outcome, Runtime, Settings};
use crate::input::Input;
use crate::interpreted;
use crate::pages::report::{Recorder, Summary};
use crate::pipeline::{self, CompileError};

#[derive(Args)]
#[command(after_help = "Examples:
  sidle run program.sid 10 -- -v
  sidle run --stats --heap-limit 64M program.sid
  sidle run --gc semispace --gc-stress --gc-verify front.ll")]
pub struct Run {
    /// Sidle source, or IR if it ends in `.ll`
    pub file: PathBuf,
    /// The program's arguments; put those that start with `-` after `--`
    #[arg(value_name = "ARGS")]
    arguments: Vec<OsString>,
    #[command(flatten)]
    compile: CompileOptions,
    #[command(flatten)]
    runtime: RuntimeOptions,
    /// Run the IR in the reference interpreter, as it is and on a heap that moves at every safepoint
    #[arg(long)]
    interpret: bool,
    /// Write /tmp/perf-PID.map and keep frame pointers, so that `perf` can name and unwind compiled code
    #[arg(long, conflicts_with = "interpret")]
    perf_map: bool,
    /// Print a summary of the run at exit
    #[arg(long)]
    stats: bool,
    /// Write that summary as JSON, after a trap too
    #[arg(long, value_name = "PATH")]
    stats_json: Option<PathBuf>,
    /// Write a page with plots of heap size, pauses and survival, and the top allocation sites
    #[arg(long, value_name = "PAGE.html", conflicts_with = "interpret")]
    pub gc_report: Option<PathBuf>,
}

pub struct Ended {
    pub status: u8,
    /// The status is Sidle's, as after a trap, and not the program's.
    pub was_stopped: bool,
    pub report: Report,
}

impl Run {
    pub fn execute(self) -> Result<u8, Failure> {
        self.observe(Box::new(io::stdin()), |_| {}).map(|ended| ended.status)
    }

    pub fn reports_on_standard_error(&self) -> bool {
        self.stats || self.runtime.logs()
    }

    pub fn observe(
        self,
        standard_input: Box<dyn Read + Send>,
        on_collection: impl Fn(&Collection) + Send + Sync + 'static,
    ) -> Result<Ended, Failure> {
        let started = Instant::now();
        let (input, mut settings) = (files::read(&self.file)?, self.runtime.settings(self.compile.collector()));
        let executable = self.executable(&input, &settings.heap).map_err(|error| Failure::compiling(&input, error))?;
        let compile_time = started.elapsed();
        let open = |path| Output::open(path, &self.file);
        let json = self.stats_json.as_deref().map(open).transpose()?;
        let page = self.gc_report.as_deref().map(open).transpose()?;

        settings.listen(on_collection);
        let page = page.map(|page| (page, Recorder::attach(&mut settings)));
        let Outcome { result, stats } =
            executable.run(standard_system(self.arguments.clone(), standard_input), settings)?;
        let report = Report { stats, compile_time, run_time: started.elapsed() - compile_time };
        let ending = exit_status(result);
        let failure = ending.as_ref().err().map(|failure| failure.message.clone());
        let (was_stopped, status) = (ending.is_err(), ending.unwrap_or_else(Failure::report));

        if self.stats {
            tell(&report.to_string());
        }
        if let Some(json) = json {
            json.write(&format!("{:#}\n", report.to_json()))?;
        }
        if let Some((page, recorder)) = page {
            let flags = [("--gc-log", self.runtime.logs()), ("--perf-map", self.perf_map)];
            page.write(&recorder.page(Summary {
                input: &input,
                level: self.compile.level(),
                collector: self.compile.collector(),
                flags: flags.into_iter().filter_map(|(flag, is_set)| is_set.then_some(flag)).collect(),
                arguments: &self.arguments,
                stats: report.to_json(),
                heap_bytes: report.stats.heap_bytes,
                failure,
            }))?;
        }
        Ok(Ended { status, was_stopped, report })
    }

    fn executable(&self, input: &Input, heap: &Config) -> Result<Executable, CompileError> {
        if self.interpret {
            return Ok(Executable::Ir(input.program()?));
        }
        let lowered = pipeline::lower(input.program()?, self.compile.level())?;
        let mut options = lowered.jit_options(heap.collector, heap.verify);
        options.frame_pointers = self.perf_map;
        // The first of several merged allocations would be charged with them all.
        options.merge_allocations &= self.gc_report.is_none();
        let code = lowered.generate(&options)?;
        if self.perf_map {
            perf_map::write(&code)?;
        }
        Ok(Executable::Code(code))
    }
}

enum Executable {
    Code(Code),
    Ir(Module),
}

impl Executable {
    fn run(self, system: System, settings: Settings) -> Result<Outcome, Failure> {
        match self {
            Executable::Code(code) => {
                Runtime::new(code, system, settings).and_then(|runtime| runtime.run_main()).map_err(Failure::usage)
            }
            Executable::Ir(module) => interpreted::run_main(&module, &system, &settings).map_err(Failure::usage),
        }
    }
}

pub fn exit_status(result: Result<Vec<u64>, crate::execution::Stopped>) -> Result<u8, Failure> {
    result.map(|results| results[0] as u8).or_else(Failure::stopped)
}

/// A terminal sees each line as it is printed.
fn standard_system(arguments: Vec<OsString>, input: Box<dyn Read + Send>) -> System {
    let arguments = arguments.into_iter().map(OsString::into_vec).collect();
    let system = System::new(arguments, input, Box::new(io::stdout()), Box::new(io::stderr()));
    if io::stdout().is_terminal() { system.unbuffered() } else { system }
}
