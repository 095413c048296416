//! The life of an executable. Its program runs on the process's first thread, as a C program does.

mod hosted;
mod options;
mod saved;

use std::ffi::{CStr, c_char, c_int};
use std::fs::File;
use std::os::fd::IntoRawFd;
use std::sync::{Once, OnceLock};
use std::time::{Duration, Instant};
use std::{slice, thread};

use parking_lot::Mutex;
use sidle_gc::{Collector, Config};
use sidle_measure::RunStats;
use sidle_vm::{Code, Outcome, Runtime, Stop};

use crate::output::Output;
use crate::run::{self, TIME_TO_UNWIND};
use crate::{Failure, allocator, interrupts};
pub use hosted::Hosted;
pub use options::Options;
pub use saved::{Needed, Saved};

/// It is never freed, since C may have threads of its own, and pointers into the program, until the process ends.
static PROCESS: OnceLock<Process> = OnceLock::new();

/// A program that calls one of these sees to interrupts itself.
const SETS_HANDLERS: [&str; 3] = ["signal", "sigaction", "__sysv_signal"];

struct Process {
    runtime: Runtime,
    /// The thread that ends the process takes this, and keeps the lock.
    reports: Mutex<Option<Reports>>,
}

struct Reports {
    heap: Config,
    json: Option<Output<'static>>,
    prints_stats: bool,
    started: Instant,
}

/// Runs the `main` of what `load` gives, and ends the process. The code has the barrier of `built_for`.
///
/// # Safety
/// `argc` and `argv` are those of C's `main`, which is the caller.
pub unsafe fn main(
    argc: c_int,
    argv: *const *const c_char,
    built_for: Collector,
    load: impl FnOnce() -> Result<Code, Failure>,
) -> ! {
    // SAFETY: `argv` holds `argc` strings, which last as long as the process.
    let words = unsafe { slice::from_raw_parts(argv, argc as usize).iter().map(|&word| CStr::from_ptr(word)) };
    let (process, outcome) = start(words, built_for, load)
        .and_then(|process| match process.runtime.run_main() {
            Ok(outcome) => Ok((process, outcome)),
            Err(error) => {
                // No empty file of statistics is left.
                process.reports.lock().take();
                Err(Failure::usage(error))
            }
        })
        .unwrap_or_else(|failure| interrupts::exit(failure.report()));
    process.end(outcome)
}

fn start(
    mut words: impl Iterator<Item = &'static CStr>,
    built_for: Collector,
    load: impl FnOnce() -> Result<Code, Failure>,
) -> Result<&'static Process, Failure> {
    let started = Instant::now();
    open_standard_streams();
    allocator::tune_for_running();
    let remedy = |name: &str| format!("rebuild it with `--gc {name}`");
    let options = Box::leak(Box::new(Options::from_environment(built_for, remedy)?));
    let settings = options.settings()?;
    let code = load()?;
    if !code.uses_c() {
        // A closed pipe is then an error that the runtime sees. C seldom looks at what `printf` returns.
        // SAFETY: this action needs no handler.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    }
    let json = options.runtime.stats_json.as_deref().map(|path| Output::open(path, &[])).transpose()?;
    let reports = Reports { heap: settings.heap.clone(), json, prints_stats: options.runtime.stats, started };
    let (name, arguments) = (words.next(), words.map(|word| word.to_bytes().to_vec()).collect());
    let mut system = run::system(arguments, None).map_err(Failure::cannot_start)?;
    system.executable_name = name;
    let system = if code.uses_c() { system } else { system.guarded_by(watch_for_interrupts) };
    let sets_handlers = code.units()[0].artifact.c_imports().any(|name| SETS_HANDLERS.contains(&name));
    let has_results = reports.prints_stats || reports.json.is_some() || (code.uses_c() && !sets_handlers);
    let runtime = Runtime::new(code, system, settings).map_err(Failure::usage)?;
    let process = PROCESS.get_or_init(|| Process { runtime, reports: Mutex::new(Some(reports)) });
    if has_results {
        watch_for_interrupts();
    }
    Ok(process)
}

fn watch_for_interrupts() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        interrupts::listen(|| PROCESS.wait().interrupt());
        interrupts::watch();
    });
}

/// As after set-user-ID.
fn is_privileged() -> bool {
    // SAFETY: `getauxval` takes only a number.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// A file that the program opens must not take the place of one that is closed.
fn open_standard_streams() {
    let mut streams = [0, 1, 2].map(|fd| libc::pollfd { fd, events: 0, revents: 0 });
    // SAFETY: there are this many valid entries.
    unsafe { libc::poll(streams.as_mut_ptr(), streams.len() as _, 0) };
    for _ in streams.iter().filter(|stream| stream.revents & libc::POLLNVAL != 0) {
        _ = File::options().read(true).write(true).open("/dev/null").map(File::into_raw_fd);
    }
}

impl Process {
    /// A program that is stuck in a write is left behind.
    fn interrupt(&'static self) {
        let system = self.runtime.system();
        system.monitors.end();
        self.runtime.interrupt();
        _ = thread::Builder::new().spawn(|| system.flush_pending().is_ok());
        _ = thread::Builder::new().spawn(move || {
            loop {
                thread::sleep(TIME_TO_UNWIND);
                if !system.is_writing_a_file() {
                    self.end(Outcome { result: Err(Stop::Ended.into()), stats: self.runtime.stats() })
                }
            }
        });
    }

    fn end(&'static self, Outcome { result, stats }: Outcome) -> ! {
        let mut reports = self.reports.lock();
        let Reports { heap, json, prints_stats, started } = reports.take().expect("the lock is never released");
        let report = RunStats { stats, compile_time: Duration::ZERO, run_time: started.elapsed() };
        self.runtime.system().give_back_input();
        self.runtime.end_with_process(&result);
        let ended = run::conclude(run::exit_status(result, &heap), report, json, prints_stats);
        interrupts::exit(ended.map_or_else(Failure::report, |ended| ended.status))
    }
}
