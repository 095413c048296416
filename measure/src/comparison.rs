//! What has changed since a baseline, and what is only noise.

use std::fmt;

use serde::Serialize;

use crate::record::{Record, Sample};
use crate::statistics::{Spread, chance_of_difference};
use crate::summary::{size, time};

/// A difference is noise unless chance gives it less often than this.
const SIGNIFICANCE: f64 = 0.01;
/// The fewest runs on each side that can reach that.
pub const FEWEST_RUNS: usize = 5;
/// A machine drifts this much between two sets of runs, which no test on the sets can see.
const LEAST_CHANGE: f64 = 0.02;

struct Metric {
    key: &'static str,
    name: &'static str,
    figure: fn(&Sample) -> f64,
    unit: Unit,
}

struct Unit {
    show: fn(f64) -> String,
    /// The words for less and for more.
    words: [&'static str; 2],
}

const SPEED: Unit = Unit { show: time, words: ["faster", "slower"] };
const SIZE: Unit = Unit { show: size, words: ["less", "more"] };
const LENGTH: Unit = Unit { show: time, words: ["shorter", "longer"] };

const METRICS: [Metric; 5] = [
    Metric { key: "compile_seconds", name: "compile", figure: |run| run.compile_seconds, unit: SPEED },
    Metric { key: "run_seconds", name: "run", figure: |run| run.run_seconds, unit: SPEED },
    Metric { key: "max_pause_seconds", name: "longest pause", figure: |run| run.max_pause_seconds, unit: LENGTH },
    Metric { key: "bytes_allocated", name: "allocated", figure: |run| run.bytes_allocated as f64, unit: SIZE },
    Metric {
        key: "peak_resident_bytes",
        name: "peak memory",
        figure: |run| run.peak_resident_bytes as f64,
        unit: SIZE,
    },
];

#[derive(Serialize)]
pub struct Comparison {
    /// How the baseline's conditions differ from these.
    notes: Vec<String>,
    /// In the order of [`METRICS`].
    changes: Vec<Change>,
}

#[derive(Serialize)]
struct Change {
    figure: &'static str,
    baseline_median: f64,
    median: f64,
    p_value: f64,
    verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Better,
    Worse,
    Noise,
    Negligible,
    TooFewRuns,
}

impl Comparison {
    pub fn new(baseline: &Record, now: &Record) -> Comparison {
        let change = |metric: &Metric| {
            let [before, after] = [baseline, now].map(|side| side.runs.iter().map(metric.figure).collect::<Vec<_>>());
            Change::new(metric.key, &before, &after)
        };
        let differing = conditions(baseline).into_iter().zip(conditions(now)).filter(|(then, now)| then != now);
        Comparison {
            notes: differing
                .map(|((what, then), (_, now))| format!("the baseline had {what} {then}, not {now}"))
                .collect(),
            changes: METRICS.iter().map(change).collect(),
        }
    }
}

fn conditions(record: &Record) -> [(&'static str, String); 6] {
    let quoted =
        |words: &[String]| if words.is_empty() { "(none)".to_owned() } else { format!("`{}`", words.join(" ")) };
    [
        ("the program", record.file.clone()),
        ("the arguments", quoted(&record.arguments)),
        ("the options", quoted(&record.options)),
        ("the exit status", record.exit_status.to_string()),
        ("Sidle", record.sidle.clone()),
        ("the processor", record.processor.clone()),
    ]
}

impl Change {
    fn new(figure: &'static str, before: &[f64], after: &[f64]) -> Change {
        let (baseline_median, median) = (Spread::of(before).median, Spread::of(after).median);
        let p_value = chance_of_difference(before, after);
        let verdict = if before.len().min(after.len()) < FEWEST_RUNS {
            Verdict::TooFewRuns
        } else if p_value >= SIGNIFICANCE {
            Verdict::Noise
        } else if (median - baseline_median).abs() <= LEAST_CHANGE * baseline_median {
            Verdict::Negligible
        } else if median < baseline_median {
            Verdict::Better
        } else {
            Verdict::Worse
        };
        Change { figure, baseline_median, median, p_value, verdict }
    }

    fn in_words(&self, [less, more]: [&str; 2]) -> String {
        let percent = 100.0 * (self.median / self.baseline_median - 1.0);
        let by = if percent.is_finite() { format!(" ({percent:+.1}%)") } else { String::new() };
        match self.verdict {
            Verdict::Better => format!("{less}{by}"),
            Verdict::Worse => format!("{more}{by}"),
            Verdict::Noise if self.median == self.baseline_median => "no change".to_owned(),
            Verdict::Noise => format!("within the noise{by}"),
            Verdict::Negligible => format!("too small a change to count{by}"),
            Verdict::TooFewRuns => format!("cannot tell{by}: each side needs {FEWEST_RUNS} runs"),
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))?;
        writeln!(out, "{:<16}{:>14}{:>14}", "", "baseline", "now")?;
        for (metric, change) in METRICS.iter().zip(&self.changes) {
            let [before, after] = [change.baseline_median, change.median].map(metric.unit.show);
            writeln!(out, "{:<16}{before:>14}{after:>14}   {}", metric.name, change.in_words(metric.unit.words))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(before: &[f64], after: &[f64]) -> String {
        Change::new("", before, after).in_words(SPEED.words)
    }

    #[test]
    fn verdicts() {
        let steady = [100.0, 100.1, 99.9, 100.2, 99.8];
        let times = |factor: f64| steady.map(|figure| figure * factor);
        assert_eq!(words(&steady, &times(1.1)), "slower (+10.0%)");
        assert_eq!(words(&steady, &times(0.5)), "faster (-50.0%)");
        assert_eq!(words(&steady, &times(1.01)), "too small a change to count (+1.0%)");
        assert_eq!(words(&steady, &[60.0, 90.0, 120.0, 130.0, 900.0]), "within the noise (+20.0%)");
        assert_eq!(words(&steady, &times(3.0)[..1]), "cannot tell (+200.0%): each side needs 5 runs");
        assert_eq!(words(&[0.0; 5], &steady), "slower");
        assert_eq!(words(&[0.0; 5], &[0.0; 5]), "no change");
    }

    #[test]
    fn skewed_noise_is_seldom_called_a_change_and_a_shift_usually_is() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut runs = |time: f64| [(); 10].map(|()| time * (1.0 - 0.1 * random.f64().ln()));
        let mut changes = |factor: f64| {
            let verdicts = (0..100).map(|_| Change::new("", &runs(1.0), &runs(factor)).verdict);
            verdicts.filter(|verdict| matches!(verdict, Verdict::Better | Verdict::Worse)).count()
        };
        let (false_alarms, found) = (changes(1.0), changes(1.3));
        assert!(false_alarms <= 4 && found >= 85, "{false_alarms} {found}");
    }
}
