//! Finalisers follow their targets, young, old or pinned, under every plan.

use sidle_gc::{Address, Collector, Config, Kind};

use crate::embedder::{KIB, MIB, NODE, Program};
use crate::pinned::{PLANS, pin};

/// Root `key` holds the target of that key, or nothing.
#[test]
fn a_finaliser_is_queued_once_after_its_target_has_died() {
    const TARGETS: usize = 60;
    for (seed, collector) in (0..).zip(PLANS) {
        let (nursery, heap_limit) = (Some(16 * KIB), Some(8 * MIB));
        let mut program = Program::new(Config { collector, nursery, heap_limit, verify: true, ..Config::default() });
        let (mut random, mut waiting, mut queued_by_minor) = (fastrand::Rng::with_seed(seed), [0; TARGETS], 0);
        for _ in 0..3000 {
            let (key, action) = (random.usize(..TARGETS), random.u32(..40));
            match action {
                0..16 if program.root(key) != 0 || waiting[key] == 0 => {
                    if program.root(key) == 0 {
                        let target = if action < 4 { pin(&mut program, 8) } else { program.allocate(NODE) };
                        program.set_root(key, target.unwrap());
                    }
                    // SAFETY: a root is current.
                    unsafe { program.mutator.finalize(Address(program.root(key)), key as u64) };
                    waiting[key] += 1;
                }
                0..32 => program.set_root(key, 0),
                32..39 => program.churn(4 * KIB),
                _ => program.mutator.collect().unwrap(),
            }
            while let Some(key) = program.mutator.next_finalized() {
                assert!(program.root(key as usize) == 0 && waiting[key as usize] > 0);
                waiting[key as usize] -= 1;
                queued_by_minor += usize::from(program.last_collection().kind == Kind::Minor);
            }
            assert!(action < 39 || (0..TARGETS).all(|key| waiting[key] == 0 || program.root(key) != 0));
        }
        assert_eq!(queued_by_minor > 0, collector == Collector::GENERATIONAL);
    }
}
