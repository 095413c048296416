//! A weak reference follows its target wherever the two of them go, until nothing else holds the target.

use std::cell::Cell;

use fastrand::Rng;
use sidle_abi::{Header, Shape};
use sidle_gc::{Config, Stress};

use crate::embedder::{COLLECTORS, KIB, MIB, Program, read, write};

const PAIRS: usize = 40;
const HOLDER: Header = Header::record(0, 0, 1);

/// Root `2 * pair` holds a holder, and the next its target or nothing. A target's first word is its number. A
/// holder is new, static, or used again with or without being zeroed.
#[test]
fn targets_are_followed_and_then_cleared() {
    for (seed, collector) in (0..).zip(COLLECTORS) {
        for stress in [None, Some(Stress { every: 3, from: 0 })] {
            let (nursery, statics) = (Some(16 * KIB), [const { Cell::new(0_usize) }; PAIRS]);
            let mut program = Program::new(Config { collector, nursery, stress, verify: true, ..Config::default() });
            let (mut random, mut numbers, mut cleared) = (Rng::with_seed(seed), [0; PAIRS], 0);
            for number in 1..1500 {
                let pair = random.usize(..PAIRS);
                match random.u32(..20) {
                    0..8 => {
                        let words = if random.u32(..10) == 0 { 2000 } else { 1 };
                        let target = program.allocate(Header::array(Shape::Words, words)).unwrap();
                        write(target, 0, number);
                        program.set_root(2 * pair + 1, target);
                        let holder = match (random.u32(..4), program.root(2 * pair)) {
                            (0, _) => statics[pair].as_ptr() as usize,
                            (1, _) | (_, 0) => program.allocate(HOLDER).unwrap(),
                            (2, used) => used,
                            (_, used) => {
                                write(used, 0, 0);
                                used
                            }
                        };
                        program.set_weak(holder, program.root(2 * pair + 1));
                        program.set_root(2 * pair, holder);
                        numbers[pair] = number;
                    }
                    8..12 => program.set_root(2 * pair + 1, 0),
                    12..19 => program.churn(4 * KIB),
                    _ => {
                        program.mutator.collect().unwrap();
                        for pair in (0..PAIRS).filter(|&pair| numbers[pair] != 0 && program.root(2 * pair + 1) == 0) {
                            assert_eq!(read(program.root(2 * pair), 0), 0);
                            cleared += 1;
                        }
                    }
                }
                for pair in (0..PAIRS).filter(|&pair| numbers[pair] != 0) {
                    let (weak, strong) = (read(program.root(2 * pair), 0), program.root(2 * pair + 1));
                    assert!(weak == strong || strong == 0 && read(weak, 0) == numbers[pair]);
                }
            }
            assert!(cleared > 100);
        }
    }
}

#[test]
fn a_target_that_is_not_in_the_heap_stays() {
    static STATIC_OBJECT: usize = 0;
    for collector in COLLECTORS {
        let mut program = Program::new(Config { collector, verify: true, ..Config::default() });
        let holder = program.allocate(HOLDER).unwrap();
        program.set_root(0, holder);
        for target in [&raw const STATIC_OBJECT as usize, 0, 7, 1 << 60, holder + 1] {
            let dead = program.allocate(HOLDER).unwrap();
            for target in [dead, target] {
                program.set_weak(program.root(0), target);
            }
            program.churn(5 * MIB);
            program.mutator.collect().unwrap();
            assert_eq!(read(program.root(0), 0), target);
        }
    }
}
