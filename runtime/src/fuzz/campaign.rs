//! Hands out cases to workers until the count or the time is reached.

use std::io;
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::finding::Check;
use super::shrink::shrink;
use super::{Case, Checks, Finding, Generator, Measures, Request, Worker};
use crate::process::interrupts;

/// Consecutive cases of one generator that go to a worker together.
const BATCH: u64 = 20;
/// With both generators, one batch in this many is source, which takes about as long as all the others.
const SOURCE_PERIOD: u64 = 21;
/// Further findings that are alike are only counted.
const SHRUNK_OF_A_LIKENESS: usize = 2;

pub struct Campaign {
    pub seed: u64,
    /// `None` for both.
    pub generator: Option<Generator>,
    pub cases: u64,
    pub duration: Duration,
    pub jobs: NonZeroUsize,
    pub timeout: Duration,
    pub fail_fast: bool,
    pub checks: Checks,
}

pub enum Event {
    /// A batch is done, and its worker took this long.
    Ran {
        generator: Generator,
        passed: Measures,
        findings: u64,
        time: Duration,
    },
    Shrunk(Case, Finding),
}

struct Progress {
    started: Instant,
    next_case: AtomicU64,
    stopped: AtomicBool,
    seen: Mutex<FxHashMap<(Check, String), usize>>,
}

impl Campaign {
    /// Which cases run depends on the seed alone, and not on the number of jobs.
    pub fn run(&self, report: impl Fn(Event) -> io::Result<()> + Sync) -> io::Result<()> {
        let (next_case, stopped, seen) = Default::default();
        let progress = Progress { started: Instant::now(), next_case, stopped, seen };
        let job = || self.work(&progress, &report).inspect_err(|_| progress.stopped.store(true, Relaxed));
        thread::scope(|scope| {
            let others = (1..self.jobs.get()).map(|_| thread::Builder::new().spawn_scoped(scope, job));
            let others: Vec<_> = others.collect();
            let own = job();
            others.into_iter().try_for_each(|other| other?.join().expect("a job does not panic")).and(own)
        })
    }

    fn work(&self, progress: &Progress, report: impl Fn(Event) -> io::Result<()>) -> io::Result<()> {
        let mut worker = Worker::new(self.timeout);
        while let Some(cases) = self.next_batch(progress) {
            let (generator, started) = (cases[0].generator, Instant::now());
            let verdicts = worker.judge(&cases.iter().cloned().map(Request::Generate).collect::<Vec<_>>())?;
            if verdicts.is_empty() {
                break;
            }
            let (mut passed, mut findings) = (Measures::default(), Vec::new());
            for (case, verdict) in cases.into_iter().zip(verdicts) {
                match verdict {
                    Ok(measures) => passed += measures,
                    Err(finding) if self.checks.counts(finding.check) => findings.push((case, finding)),
                    Err(_) => {}
                }
            }
            report(Event::Ran { generator, passed, findings: findings.len() as u64, time: started.elapsed() })?;
            for (case, finding) in findings {
                let alike =
                    *progress.seen.lock().entry(finding.likeness()).and_modify(|count| *count += 1).or_insert(1);
                if alike <= SHRUNK_OF_A_LIKENESS && !progress.stopped.fetch_or(self.fail_fast, Relaxed) {
                    let (case, finding) = shrink(&mut worker, case, finding)?;
                    report(Event::Shrunk(case, finding))?;
                }
            }
        }
        Ok(())
    }

    fn next_batch(&self, progress: &Progress) -> Option<Vec<Case>> {
        let first = progress.next_case.fetch_add(BATCH, Relaxed);
        let is_stopped = progress.stopped.load(Relaxed) || interrupts::has_come();
        if first >= self.cases || is_stopped || progress.started.elapsed() >= self.duration {
            return None;
        }
        let in_turn = if first / BATCH % SOURCE_PERIOD == 1 { Generator::Source } else { Generator::Ir };
        let generator = self.generator.unwrap_or(in_turn);
        // Scrambled, so that campaigns with neighbouring seeds share no cases.
        let origin = fastrand::Rng::with_seed(self.seed).u64(..);
        let case = |number| Case { generator, seed: origin.wrapping_add(number), omitted: Vec::new(), tidied: false };
        Some((first..self.cases.min(first + BATCH)).map(case).collect())
    }
}
