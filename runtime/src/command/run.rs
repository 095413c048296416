//! `sidle run`.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use clap::Args;
use sidle_driver::backend::Backend;
use sidle_driver::input::Input;
use sidle_driver::pipeline::{self, CompileError};
use sidle_gc::{Collection, Config};
use sidle_launch::run::{self, Ended, conclude, exit_status};
use sidle_measure::RunStats;
use sidle_pages::report::Recorder;
use sidle_vm::builtins::{Listener, System};
use sidle_vm::{Libraries, Outcome, Settings};

use super::failure::compiling;
use super::links::Links;
use super::options::{BackendOption, CompileOptions, RuntimeFlags};
use super::output::Output;
use super::running::{Executable, Program, compile};
use super::{Failure, files, perf_map, replay, spelling};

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
    links: Links,
    #[command(flatten)]
    compile: CompileOptions,
    #[command(flatten)]
    backend: BackendOption,
    #[command(flatten)]
    pub runtime: RuntimeFlags,
    /// Run the IR in the reference interpreter, as it is and on a heap that moves at every safepoint
    #[arg(long, conflicts_with_all = ["nursery", "gc-threads", "gc-log"])]
    interpret: bool,
    /// Write /tmp/perf-PID.map and keep frame pointers, so that `perf` can name and unwind compiled code
    #[arg(long, conflicts_with = "interpret")]
    perf_map: bool,
    /// Tell gdb the functions, lines and frames of compiled code
    #[arg(long, conflicts_with = "interpret")]
    pub gdb: bool,
    /// Write a page with plots of heap size, pauses and survival, and the top allocation sites
    #[arg(long, value_name = "PAGE.html", conflicts_with = "interpret")]
    pub gc_report: Option<PathBuf>,
    /// Read the program from here, and use FILE only as its name
    #[arg(long, hide = true)]
    program_text: Option<PathBuf>,
    /// Replay the record at the first path, and write the departures from it to the second
    #[arg(long, hide = true, num_args = 2)]
    replay: Vec<PathBuf>,
}

/// The files of `--stats-json` and `--gc-report`.
pub struct Reports<'a> {
    pub json: Option<Output<'a>>,
    pub page: Option<Output<'a>>,
}

impl Run {
    pub fn execute(self) -> Result<u8, Failure> {
        self.observe(None, |_| {}).map(|ended| ended.status)
    }

    pub fn reports_on_standard_error(&self) -> bool {
        self.runtime.0.stats || self.runtime.0.gc_log
    }

    pub fn open_reports(&self) -> Result<Reports<'_>, Failure> {
        let program = Vec::from_iter(self.links.paths.iter().chain([&self.file]).map(PathBuf::as_path));
        let open = |path| Output::open(path, &program);
        let (json, page) =
            (self.runtime.0.stats_json.as_deref().map(open).transpose()?, self.gc_report.as_deref().map(open));
        match (json, page.transpose()?) {
            (Some(json), Some(page)) if page.replaces(&json) => {
                Err(Failure::usage("--stats-json and --gc-report name the same file"))
            }
            (json, page) => Ok(Reports { json, page }),
        }
    }

    /// `on_input` is shown what is read from standard input.
    pub fn observe(
        self,
        on_input: Option<Listener>,
        on_collection: impl Fn(&Collection) + Send + Sync + 'static,
    ) -> Result<Ended, Failure> {
        let started = Instant::now();
        let mut settings = self.runtime.0.settings(self.compile.collector)?;
        let heap = settings.heap.clone();
        let input = files::read_copy(&self.file, self.program_text.as_ref().unwrap_or(&self.file))?;
        let input = self.links.join(input)?;
        let libraries = match self.replay.is_empty() {
            true => self.links.libraries()?,
            false => Libraries::only(sidle_validate::linked::is_repeatable).into(),
        };
        if self.interpret && self.backend.is_llvm {
            return Err(Failure::usage("--interpret generates no code, so it cannot be used with --backend llvm"));
        }
        let backend = self.backend.find()?;
        let executable =
            compile(|| self.executable(&input, &backend, libraries, &heap).map_err(|error| compiling(&input, error)))?;
        let compile_time = started.elapsed();
        let Reports { json, page } = self.open_reports()?;

        settings.on_collection.push(Box::new(on_collection));
        let page = page.map(|page| (page, self.command_line(&settings), Recorder::attach(&mut settings)));
        let program = Program::new(executable, self.system(on_input).map_err(Failure::cannot_start)?, settings)?;
        let Outcome { result, stats } = program.run()?;
        let report = RunStats { stats, compile_time, run_time: started.elapsed() - compile_time };
        if let Some(journal) = program.system().take_journal() {
            replay::end(journal, &self.replay[1]).map_err(Failure::usage)?;
        }
        let ending = exit_status(result, &heap);
        let failure = ending.as_ref().err().map(Failure::describe);
        let page = page
            .map_or(Ok(()), |(page, command, recorder)| page.write(recorder.page(&input, command, &report, failure)));
        let ended = conclude(ending, report, json, self.runtime.0.stats);
        page.and(ended)
    }

    /// The words that make this run again, for its page.
    fn command_line(&self, settings: &Settings) -> Vec<String> {
        let flags = [("--gc-log", self.runtime.0.gc_log), ("--perf-map", self.perf_map)];
        let flags = flags.into_iter().filter(|&(_, is_set)| is_set).map(|(flag, _)| flag.to_owned());
        let flags = flags.chain(self.backend.words().iter().map(|&word| word.to_owned()));
        let flags = flags.chain(self.links.words().map(|word| word.to_string_lossy().into_owned())).collect();
        let compiler = spelling::of_compiler(self.compile.level, self.compile.collector);
        let operands = [self.file.as_os_str()].into_iter().chain(self.arguments.iter().map(OsString::as_os_str));
        let operands = Vec::from_iter(operands.map(|word| word.to_string_lossy().into_owned()));
        let separator = Vec::from_iter(operands.iter().any(|word| word.starts_with('-')).then(|| "--".to_owned()));
        [vec!["sidle".into(), "run".into()], compiler, spelling::of_runtime(settings), flags, separator, operands]
            .concat()
    }

    fn system(&self, on_input: Option<Listener>) -> io::Result<System> {
        let system = run::system(self.arguments.iter().cloned().map(OsString::into_vec).collect(), on_input)?;
        match self.replay.first() {
            Some(record) => Ok(system.with_journal(replay::begin(record)?)),
            None => Ok(system),
        }
    }

    fn executable(
        &self,
        input: &Input,
        backend: &Backend,
        libraries: Arc<Libraries>,
        heap: &Config,
    ) -> Result<Executable, CompileError> {
        if self.interpret {
            let mut module = input.program()?;
            sidle_passes::statepoints::keep_addresses_current(&mut module);
            return Ok(Executable::Ir(module, input.host([])));
        }
        let mut lowered = pipeline::lower(input.program()?, self.compile.level)?.checking_maps(heap.verify);
        lowered.options.frame_pointers = self.perf_map;
        // The first of several merged allocations would be charged with them all.
        lowered.options.merge_allocations &= self.gc_report.is_none();
        let artifact = lowered.generate_with(backend, heap.collector.barrier_spec())?;
        let code = sidle_vm::load_linked(artifact, libraries).map_err(|it| CompileError::Resources(it.to_string()))?;
        if self.perf_map {
            perf_map::write(&code)?;
        }
        if self.gdb {
            // The code stays until the process ends.
            std::mem::forget(crate::gdb::Registration::new(&code.units()[0]));
        }
        Ok(Executable::Code(code))
    }
}
