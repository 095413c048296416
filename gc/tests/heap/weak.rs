//! A weak reference follows its target wherever the two of them go, until nothing else holds the target.

use fastrand::Rng;
use sidle_gc::abi::{Header, Shape};
use sidle_gc::{Config, Stress};

use crate::embedder::{COLLECTORS, KIB, Program, read, write};

const PAIRS: usize = 40;
const HOLDER: Header = Header::record(0, 0, 1);

/// Root `2 * pair` holds a holder, and the next its target or nothing. A target's first word is its number.
#[test]
fn targets_are_followed_and_then_cleared() {
    for (seed, collector) in (0..).zip(COLLECTORS) {
        for stress in [None, Some(Stress { every: 3, from: 0 })] {
            let nursery = Some(16 * KIB);
            let mut program = Program::new(Config { collector, nursery, stress, verify: true, ..Config::default() });
            let (mut random, mut numbers, mut cleared) = (Rng::with_seed(seed), [0; PAIRS], 0);
            for number in 1..1500 {
                let pair = random.usize(..PAIRS);
                match random.u32(..20) {
                    0..8 => {
                        let words = if random.u32(..10) == 0 { 2000 } else { 1 };
                        let target = program.mutator.allocate(Header::array(Shape::Words, words)).unwrap();
                        write(target, 0, number);
                        program.set_root(2 * pair + 1, target);
                        let holder = program.mutator.allocate(HOLDER).unwrap();
                        // SAFETY: both are live objects, and the holder has no references.
                        assert!(unsafe { program.mutator.set_weak(holder, program.root(2 * pair + 1)) });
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
