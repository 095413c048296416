//! Whatever a program does, the heap stays the graph that the model says.

use sidle_gc::{Collector, Config, Stats, Stress};

use crate::embedder::{ALWAYS, KIB, MIB, Program};
use crate::model::Model;

fn run(config: Config, steps: usize, longest: u32, check: impl Fn(Stats)) {
    Collector::ALL.iter().for_each(|&collector| run_on(collector, &config, steps, longest, &check));
}

/// Runs a few seeds, or as many as `SIDLE_GC_SEEDS` says.
pub fn run_on(collector: Collector, config: &Config, steps: usize, longest: u32, check: impl Fn(Stats)) {
    for seed in 0..std::env::var("SIDLE_GC_SEEDS").map_or(3, |seeds| seeds.parse().unwrap()) {
        println!("{collector:?}, seed {seed}");
        let mut model = Model::new(Program::new(Config { collector, ..config.clone() }), seed, longest);
        model.run(steps);
        let stats = model.program.heap.stats();
        assert!(stats.objects_moved > 0 && stats.derived_relocated > 0, "{stats:?}");
        check(stats);
    }
}

#[test]
fn with_default_settings() {
    run(Config::default(), 60_000, 30_000, |stats| assert!(stats.collections > 10));
}

#[test]
fn with_a_tiny_nursery_and_verification() {
    let config = Config { nursery: Some(16 * KIB), verify: true, ..Config::default() };
    run(config, 30_000, 1500, |stats| assert!(stats.collections > 10));
}

#[test]
fn with_small_regions() {
    let config = Config { nursery: Some(64 * KIB), heap_limit: Some(8 * MIB), verify: true, ..Config::default() };
    run(config, 40_000, 800, |stats| assert!(stats.peak_heap_bytes <= 8 << 20));
}

#[test]
fn under_stress_at_every_safepoint() {
    let config = Config { stress: ALWAYS, ..Config::default() };
    run(config, 3000, 12_000, |stats| assert_eq!(stats.stress_collections, stats.safepoints));
}

#[test]
fn under_occasional_stress_with_verification() {
    let stress = Some(Stress { every: 7, from: 100 });
    let config = Config { stress, heap_limit: Some(8 * MIB), verify: true, ..Config::default() };
    run(config, 10_000, 1000, |stats| assert_eq!(stats.stress_collections, (stats.safepoints - 100) / 7 + 1));
}

#[test]
fn under_stress_on_several_threads() {
    for (threads, heap_limit) in [(2, None), (5, Some(4 * MIB))] {
        let stress = Some(Stress { every: 5, from: 0 });
        let config = Config { stress, threads: Some(threads), heap_limit, verify: true, ..Config::default() };
        run_on(Collector::GENERATIONAL, &config, 2000, 1000, |stats| {
            assert!(stats.full_collections > 0 && stats.parallel_collections == stats.collections, "{stats:?}");
        });
    }
}
