//! The process that is one run: `sidle run`, with its figures written down.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::record::{Sample, proc_field};
use super::runner::cannot_measure;
use crate::command::Failure;
use crate::command::run::{Ended, Run};
use crate::command::stats::Report;
use crate::pauses::Pauses;
use sidle_vm::builtins::Listener;

#[derive(Serialize, Deserialize)]
pub struct Measured {
    pub exit_status: u8,
    pub sample: Sample,
    pub pauses: Pauses,
}

/// Writes no figures unless the program came to its own end.
pub fn execute(mut run: Run, [figures, stats, page]: [PathBuf; 3], copy_input: Option<&Path>) -> Result<u8, Failure> {
    // Only the first run copies its input. It is the warm-up, so the others are measured without sampling.
    run.gc_report = run.gc_report.and(copy_input).map(|_| page);
    run.stats_json = run.stats_json.map(|_| stats);
    let input = copy_input.map(File::create).transpose().map_err(cannot_measure)?.map(copy_to);
    let pauses = Arc::new(Mutex::new(Pauses::default()));
    let listener = Arc::clone(&pauses);
    let Ended { status, was_stopped, report } = run.observe(input, move |event| listener.lock().add(event.pause))?;
    if !was_stopped {
        let sample = sample_of(&report).map_err(cannot_measure)?;
        let measured = Measured { exit_status: status, sample, pauses: std::mem::take(&mut pauses.lock()) };
        fs::write(figures, serde_json::to_vec(&measured).expect("the keys are numbers")).map_err(cannot_measure)?;
    }
    Ok(status)
}

fn sample_of(Report { stats, compile_time, run_time }: &Report) -> io::Result<Sample> {
    // `getrusage` would include the parent's peak.
    let kibibytes = proc_field("/proc/self/status", "VmHWM").and_then(|peak| peak.strip_suffix(" kB")?.parse().ok());
    let kibibytes: u64 = kibibytes.ok_or_else(|| io::Error::other("/proc/self/status has no VmHWM"))?;
    Ok(Sample {
        compile_seconds: compile_time.as_secs_f64(),
        run_seconds: run_time.as_secs_f64(),
        gc_seconds: stats.gc_time.as_secs_f64(),
        max_pause_seconds: stats.max_pause.as_secs_f64(),
        collections: stats.collections,
        bytes_allocated: stats.bytes_allocated,
        peak_heap_bytes: stats.peak_heap_bytes,
        peak_resident_bytes: kibibytes << 10,
    })
}

fn copy_to(mut file: File) -> Listener {
    Box::new(move |bytes| {
        // Every later run would be cut short.
        if let Err(error) = file.write_all(bytes) {
            std::process::exit(cannot_measure(error).report().into());
        }
    })
}
