//! The process that is one run: `sidle run`, with its figures written down.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sidle_launch::run::Ended;
use sidle_measure::{Pauses, Sample};
use sidle_vm::builtins::Listener;

use crate::command::Failure;
use crate::command::run::Run;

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
    run.runtime.0.stats_json = run.runtime.0.stats_json.map(|_| stats);
    let input = copy_input.map(File::create).transpose().map_err(cannot_measure)?.map(copy_to);
    let pauses = Arc::new(Mutex::new(Pauses::default()));
    let listener = Arc::clone(&pauses);
    let Ended { status, was_stopped, report } = run.observe(input, move |event| listener.lock().add(event.pause))?;
    if !was_stopped {
        let sample = Sample::of_this_process(&report).map_err(cannot_measure)?;
        let measured = Measured { exit_status: status, sample, pauses: std::mem::take(&mut pauses.lock()) };
        fs::write(figures, serde_json::to_vec(&measured).expect("the keys are numbers")).map_err(cannot_measure)?;
    }
    Ok(status)
}

fn copy_to(mut file: File) -> Listener {
    Box::new(move |bytes| {
        // Every later run would be cut short.
        if let Err(error) = file.write_all(bytes) {
            std::process::exit(cannot_measure(error).report().into());
        }
    })
}

pub fn cannot_measure(error: io::Error) -> Failure {
    Failure::usage(format!("cannot measure a run: {error}"))
}
