//! The ways in which a case is built, and the heaps that each build runs on.

use serde::{Deserialize, Serialize};
use sidle_driver::pipeline::Level;
use sidle_gc::{Collector, Config, Stress};

/// Small, because setting up a heap is much of what a case costs.
const HEAP_BYTES: usize = 16 << 20;
const NURSERY_BYTES: usize = 16 << 10;
/// Room for the large graph of a program with threads, and enough in the nursery to share.
const PARALLEL_HEAP_BYTES: usize = 128 << 20;
const PARALLEL_NURSERY_BYTES: usize = 3 << 20;
const PARALLEL_THREADS: usize = 3;
/// Starting threads costs far more than a small collection does.
const PARALLEL_STRESS_PERIOD: u64 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Build {
    O0,
    O2,
    /// The case's own order of passes, and then no optimiser.
    Passes,
    /// These two have LLVM's code generator.
    LlvmO0,
    LlvmO2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum HeapMode {
    /// With the period of stress, in safepoints.
    Generational(Option<u64>),
    /// Collects at every safepoint, with the collector at this index of [`Collector::ALL`].
    Stressed(usize),
    /// Large, and collected by several threads.
    Parallel,
    /// Small, and collected by several threads under stress.
    ParallelStress,
}

impl Build {
    pub(super) fn level(self) -> Level {
        if matches!(self, Build::O2 | Build::LlvmO2) { Level::O2 } else { Level::O0 }
    }

    /// Stress sends every allocation down the slow path, so the fast one needs a run without it.
    pub(super) fn heap_modes(self, has_threads: bool) -> Vec<HeapMode> {
        use HeapMode::{Generational, Parallel, ParallelStress, Stressed};
        let stressed = (0..Collector::ALL.len()).map(Stressed);
        match self {
            Build::O0 | Build::LlvmO0 => stressed.collect(),
            Build::O2 | Build::LlvmO2 if has_threads => {
                stressed.chain([Generational(None), Parallel, ParallelStress]).collect()
            }
            Build::O2 | Build::LlvmO2 => stressed.chain([Generational(None)]).collect(),
            Build::Passes => vec![Generational(Some(3)), ParallelStress],
        }
    }
}

impl HeapMode {
    pub fn config(self) -> Config {
        let small = |collector, period: Option<u64>| {
            let (heap_limit, nursery) = (Some(HEAP_BYTES), Some(NURSERY_BYTES));
            let stress = period.map(|every| Stress { every, from: 0 });
            Config { collector, heap_limit, nursery, stress, verify: true, ..Config::default() }
        };
        match self {
            HeapMode::Generational(period) => small(Collector::GENERATIONAL, period),
            HeapMode::Stressed(index) => small(Collector::ALL[index], Some(1)),
            HeapMode::ParallelStress => Config {
                threads: Some(PARALLEL_THREADS),
                ..small(Collector::GENERATIONAL, Some(PARALLEL_STRESS_PERIOD))
            },
            HeapMode::Parallel => {
                let (heap_limit, nursery) = (Some(PARALLEL_HEAP_BYTES), Some(PARALLEL_NURSERY_BYTES));
                Config { heap_limit, nursery, threads: Some(PARALLEL_THREADS), verify: true, ..Config::default() }
            }
        }
    }

    /// A program with threads makes its heap large if it is given an argument.
    pub(super) fn arguments(self) -> Vec<Vec<u8>> {
        Vec::from_iter((self == HeapMode::Parallel).then(|| b"large".to_vec()))
    }
}
