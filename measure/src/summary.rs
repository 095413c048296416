//! The figures of all runs together.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use crate::pauses::Pauses;
use crate::record::Sample;
use crate::statistics::Spread;

#[derive(Serialize)]
pub struct Summary {
    compile_seconds: Spread,
    run_seconds: Spread,
    gc_seconds: Spread,
    bytes_allocated: Spread,
    bytes_allocated_per_second: Spread,
    peak_heap_bytes: Spread,
    peak_resident_bytes: Spread,
    pauses: PauseSummary,
}

#[derive(Serialize)]
struct PauseSummary {
    count: u64,
    median_seconds: f64,
    p99_seconds: f64,
    max_seconds: f64,
}

impl Summary {
    pub fn new(runs: &[Sample], pauses: &Pauses) -> Summary {
        let spread = |figure: fn(&Sample) -> f64| Spread::of(&runs.iter().map(figure).collect::<Vec<_>>());
        Summary {
            compile_seconds: spread(|run| run.compile_seconds),
            run_seconds: spread(|run| run.run_seconds),
            gc_seconds: spread(|run| run.gc_seconds),
            bytes_allocated: spread(|run| run.bytes_allocated as f64),
            bytes_allocated_per_second: spread(|run| run.bytes_allocated as f64 / run.run_seconds),
            peak_heap_bytes: spread(|run| run.peak_heap_bytes as f64),
            peak_resident_bytes: spread(|run| run.peak_resident_bytes as f64),
            pauses: PauseSummary {
                count: pauses.count(),
                median_seconds: pauses.percentile(50).as_secs_f64(),
                p99_seconds: pauses.percentile(99).as_secs_f64(),
                max_seconds: spread(|run| run.max_pause_seconds).max,
            },
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{:<16}{:>14}{:>14}{:>14}{:>14}", "", "median", "deviation", "least", "most")?;
        let mut row = |name: &str, spread: &Spread, show: fn(f64) -> String| {
            let [median, least, most] = [spread.median, spread.min, spread.max].map(show);
            let deviation = spread.standard_deviation.map_or("-".to_owned(), show);
            writeln!(out, "{name:<16}{median:>14}{deviation:>14}{least:>14}{most:>14}")
        };
        row("compile", &self.compile_seconds, time)?;
        row("run", &self.run_seconds, time)?;
        row("  collecting", &self.gc_seconds, time)?;
        row("allocated", &self.bytes_allocated, size)?;
        row("allocation rate", &self.bytes_allocated_per_second, |rate| size(rate) + "/s")?;
        row("peak heap", &self.peak_heap_bytes, size)?;
        row("peak memory", &self.peak_resident_bytes, size)?;
        let PauseSummary { count, median_seconds, p99_seconds, max_seconds } = self.pauses;
        let [median, p99, longest] = [median_seconds, p99_seconds, max_seconds].map(time);
        match count {
            0 => writeln!(out, "pauses: none"),
            _ => writeln!(out, "pauses: median {median}, 99th percentile {p99}, longest {longest}, of {count} in all"),
        }
    }
}

pub fn time(seconds: f64) -> String {
    format!("{:.2?}", Duration::from_secs_f64(seconds))
}

pub fn size(bytes: f64) -> String {
    let bytes = bytes as u64;
    match bytes.max(1).ilog(1024) as usize {
        0 => format!("{bytes} B"),
        power => format!("{:.2} {}iB", bytes as f64 / (1u64 << (10 * power)) as f64, &"KMGTPE"[power - 1..power]),
    }
}
