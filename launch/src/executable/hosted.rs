//! A runtime in a process whose `main` is somebody else's, who also sees to its signals and its end.

use std::env;
use std::os::unix::ffi::OsStringExt;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sidle_gc::Collector;
use sidle_measure::RunStats;
use sidle_vm::{Code, Runtime};

use super::{Options, Reports};
use crate::output::Output;
use crate::{Failure, run};

pub struct Hosted {
    pub runtime: Runtime,
    reports: Mutex<Option<Reports>>,
}

impl Hosted {
    /// The code has the barrier of `built_for`.
    pub fn start(code: Code, built_for: Collector) -> Result<Hosted, Failure> {
        let started = Instant::now();
        super::open_standard_streams();
        let remedy = |_: &str| "store references with `sidle_store`, and tell `sidle_start` so".into();
        let options = Box::leak(Box::new(Options::from_environment(built_for, remedy)?));
        let settings = options.settings()?;
        let json = options.runtime.stats_json.as_deref().map(|path| Output::open(path, &[])).transpose()?;
        let reports = Reports { heap: settings.heap.clone(), json, prints_stats: options.runtime.stats, started };
        let arguments = env::args_os().skip(1).map(OsStringExt::into_vec).collect();
        let system = run::system(arguments, None).map_err(Failure::cannot_start)?;
        let runtime = Runtime::new(code, system, settings).map_err(Failure::usage)?;
        Ok(Hosted { runtime, reports: Mutex::new(Some(reports)) })
    }

    /// Gives the statistics that were asked for, once.
    pub fn report(&self) {
        self.conclude(Ok(0));
    }

    /// Ends the process after a trap. No exit handler runs.
    pub fn fail(&self, failure: Failure) -> ! {
        let status = failure.status;
        _ = self.runtime.system().flush();
        self.conclude(Err(failure));
        Hosted::abort(Failure { status, message: String::new() })
    }

    /// The same without the runtime, which may be in the middle of a collection.
    pub fn abort(failure: Failure) -> ! {
        sidle_vm::flush_c_streams();
        // SAFETY: it takes only a number.
        unsafe { libc::_exit(failure.report().into()) }
    }

    fn conclude(&self, ending: Result<u8, Failure>) {
        let mut reports = self.reports.lock();
        let Some(Reports { json, prints_stats, started, .. }) = reports.take() else {
            _ = ending.map_err(Failure::report);
            return;
        };
        let report =
            RunStats { stats: self.runtime.stats(), compile_time: Duration::ZERO, run_time: started.elapsed() };
        self.runtime.system().give_back_input();
        _ = run::conclude(ending, report, json, prints_stats).map_err(Failure::report);
    }
}
