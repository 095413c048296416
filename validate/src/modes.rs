//! The modes in which the JIT runs a program. Each run is a process of its own, so that a crash or a hang is a result.

use std::io;

use sidle_driver::pipeline::Level;
use sidle_gc::{Collector, Config, Stress};
use sidle_vm::builtins::journal::Departures;

/// A number of safepoints that no run gets to. Stress that starts there only counts them.
const NEVER: u64 = u64::MAX >> 1;
/// What the collections of one stress run may cost, in objects or frames visited and in bytes copied.
const STRESS_VISITS: u64 = 200_000_000;
const STRESS_BYTES: u64 = 20 << 30;
const LEAST_STRESS_COLLECTIONS: u64 = 10;
const MAX_ERROR_LINES: usize = 12;

pub enum Mode {
    Interpreted,
    Compiled(Level, Config),
    /// With LLVM's code generator.
    Llvm(Level, Config),
}

/// Whose code generator makes the code of the runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Backends {
    Sidle,
    Llvm,
    /// Sidle's in every mode, and LLVM's in a few.
    Both,
}

/// Runs one program, as often as it is asked to.
pub trait Launcher {
    /// `printed` takes the run's output, and returns whether the run may go on. Fails with
    /// [`io::ErrorKind::Interrupted`] after an interrupt, which says nothing about the program.
    fn run(&self, mode: &Mode, printed: &mut dyn FnMut(&[u8]) -> bool) -> io::Result<Ran>;
}

/// What is seen of a run, apart from its output.
pub struct Ran {
    /// The mode, in the launcher's words.
    pub mode: String,
    /// The exit status, or what happened instead.
    pub status: Result<u8, String>,
    /// What it wrote to standard error.
    pub errors: String,
    /// The message and the backtrace, if the program trapped.
    pub trap: Option<String>,
    /// Why Sidle refused the program or something in it, if it did.
    pub refusal: Option<String>,
    /// It died, hung or met a fault of the runtime.
    pub has_crashed: bool,
    /// It met a limit on its time, its output or its memory, which is no fault of the code.
    pub met_a_limit: bool,
    pub departures: Departures,
    /// Counted only under stress.
    pub safepoints: u64,
    pub peak_heap_bytes: u64,
}

/// Calls `run` for both levels and every collector, without and with stress, until it gives `None`.
pub(crate) fn each_compiled_mode(
    backends: Backends,
    mut run: impl FnMut(&Mode) -> io::Result<Option<Ran>>,
) -> io::Result<()> {
    let mut run = |mode: fn(Level, Config) -> Mode, level, collector, stress, verify| {
        run(&mode(level, Config { collector, stress, verify, ..Config::default() }))
    };
    let first = if backends == Backends::Llvm { Mode::Llvm } else { Mode::Compiled };
    let mut every = 1;
    // Two of the collectors run the same code.
    let runs = |level: &Level, collector| *level == Level::O2 || collector != Collector::CONCURRENT;
    for &collector in Collector::ALL {
        for level in [Level::O2, Level::O0].into_iter().filter(|level| runs(level, collector)) {
            // One of these runs also counts the safepoints, to set the period of stress.
            let counts = level == Level::O0 && collector == Collector::SEMISPACE;
            let stress = counts.then_some(Stress { every: 1, from: NEVER });
            let Some(ran) = run(first, level, collector, stress, false)? else { return Ok(()) };
            every = if counts { ran.stress_period() } else { every };
        }
    }
    for &collector in Collector::ALL {
        for level in [Level::O0, Level::O2].into_iter().filter(|level| runs(level, collector)) {
            let verify = collector != Collector::SEMISPACE;
            let Some(_) = run(first, level, collector, Some(Stress { every, from: 0 }), verify)? else { return Ok(()) };
        }
    }
    if backends == Backends::Both {
        let stress = Some(Stress { every, from: 0 });
        for (level, stress) in [(Level::O2, None), (Level::O2, stress), (Level::O0, stress)] {
            let collector = if level == Level::O0 { Collector::SEMISPACE } else { Collector::GENERATIONAL };
            let verify = level == Level::O2 && stress.is_some();
            let Some(_) = run(Mode::Llvm, level, collector, stress, verify)? else { return Ok(()) };
        }
    }
    Ok(())
}

impl Ran {
    /// `period = safepoints / collections`, with as many collections as the budgets allow if each visits an object for
    /// every safepoint of the run, and copies the whole heap. So a small program collects at every safepoint.
    fn stress_period(&self) -> u64 {
        let safepoints = self.safepoints.max(1);
        let affordable = (STRESS_VISITS / safepoints).min(STRESS_BYTES / self.peak_heap_bytes.max(1));
        // An odd period falls less often into step with a loop.
        safepoints.div_ceil(affordable.max(LEAST_STRESS_COLLECTIONS)) | 1
    }

    /// How the run ended, with the start of what it wrote to standard error.
    pub(crate) fn describe_ending(&self) -> String {
        let ending = self.status.clone().map_or_else(|instead| instead, |status| format!("exits with status {status}"));
        self.errors.lines().take(MAX_ERROR_LINES).fold(ending, |text, line| format!("{text}\n    {line}"))
    }
}
