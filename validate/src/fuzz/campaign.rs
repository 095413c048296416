//! Hands out cases to workers until the count or the time is reached.

use std::collections::BTreeMap;
use std::io;
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::finding::{Bucket, Finding, Measures, Verdict};
use super::shrink::shrink;
use super::worker::{Request, Spawner, Worker};
use super::{Case, Generator};

/// Consecutive cases of one generator that go to a worker together.
const BATCH: u64 = 20;
/// With both generators, one batch in this many is source, which takes about as long as all the others.
const SOURCE_PERIOD: u64 = 21;
/// Further findings of a bucket are only counted.
const SHRUNK_PER_BUCKET: usize = 2;

pub struct Campaign<'a> {
    pub seed: u64,
    /// `None` for both.
    pub generator: Option<Generator>,
    pub cases: u64,
    pub duration: Duration,
    pub jobs: NonZeroUsize,
    pub fail_fast: bool,
    pub spawner: Spawner<'a>,
    /// Is told how many cases each batch had, and how many findings there are so far.
    pub on_batch: &'a (dyn Fn(u64, u64) + Sync),
    /// Gets each shrunk case. An error ends the campaign.
    pub on_shrunk: &'a (dyn Fn(Case, Finding) -> io::Result<()> + Sync),
}

/// What the cases of one generator came to.
#[derive(Default)]
pub struct Tally {
    pub passed: Measures,
    pub findings: u64,
    /// Summed over the jobs.
    pub time: Duration,
}

struct Progress {
    started: Instant,
    next_case: AtomicU64,
    stopped: AtomicBool,
    seen: Mutex<FxHashMap<Bucket, usize>>,
    tallies: Mutex<BTreeMap<Generator, Tally>>,
}

impl Campaign<'_> {
    /// Which cases run depends on the seed alone, and not on the number of jobs.
    pub fn run(&self) -> io::Result<BTreeMap<Generator, Tally>> {
        let (next_case, stopped, seen, tallies) = Default::default();
        let progress = Progress { started: Instant::now(), next_case, stopped, seen, tallies };
        let job = || self.work(&progress).inspect_err(|_| progress.stopped.store(true, Relaxed));
        thread::scope(|scope| {
            let others = (1..self.jobs.get()).map(|_| thread::Builder::new().spawn_scoped(scope, job));
            let others: Vec<_> = others.collect();
            let own = job();
            others.into_iter().try_for_each(|other| other?.join().expect("a job does not panic")).and(own)
        })?;
        Ok(progress.tallies.into_inner())
    }

    fn work(&self, progress: &Progress) -> io::Result<()> {
        let mut worker = Worker::new(self.spawner);
        while let Some(cases) = self.next_batch(progress) {
            let started = Instant::now();
            let verdicts = worker.judge(&cases.iter().cloned().map(Request::Generate).collect::<Vec<_>>())?;
            if verdicts.is_empty() {
                break;
            }
            let findings = progress.count(cases[0].generator, &verdicts, started.elapsed());
            (self.on_batch)(verdicts.len() as u64, findings);
            for (case, verdict) in cases.into_iter().zip(verdicts) {
                let Err(finding) = verdict else { continue };
                let alike = *progress.seen.lock().entry(finding.bucket()).and_modify(|count| *count += 1).or_insert(1);
                if alike <= SHRUNK_PER_BUCKET && !progress.stopped.fetch_or(self.fail_fast, Relaxed) {
                    let (case, finding) = shrink(&mut worker, case, finding)?;
                    (self.on_shrunk)(case, finding)?;
                }
            }
        }
        Ok(())
    }

    fn next_batch(&self, progress: &Progress) -> Option<Vec<Case>> {
        let first = progress.next_case.fetch_add(BATCH, Relaxed);
        let is_stopped = progress.stopped.load(Relaxed) || (self.spawner.is_interrupted)();
        if first >= self.cases || is_stopped || progress.started.elapsed() >= self.duration {
            return None;
        }
        let in_turn = if first / BATCH % SOURCE_PERIOD == 1 { Generator::Source } else { Generator::Ir };
        let generator = self.generator.unwrap_or(in_turn);
        // Scrambled, so that campaigns with neighbouring seeds share no cases.
        let origin = fastrand::Rng::with_seed(self.seed).u64(..);
        let case = |number| Case::new(generator, origin.wrapping_add(number));
        Some((first..self.cases.min(first + BATCH)).map(case).collect())
    }
}

impl Progress {
    /// Adds a batch to its tally, and gives the number of all findings so far.
    fn count(&self, generator: Generator, verdicts: &[Verdict], time: Duration) -> u64 {
        let mut tallies = self.tallies.lock();
        let tally = tallies.entry(generator).or_default();
        tally.time += time;
        for verdict in verdicts {
            match verdict {
                Ok(measures) => tally.passed += *measures,
                Err(_) => tally.findings += 1,
            }
        }
        tallies.values().map(|tally| tally.findings).sum()
    }
}
