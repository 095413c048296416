//! Identity hashes are well spread and repeat from run to run. The model checks that they survive moves.

use std::collections::HashSet;

use sidle_abi::{Header, Shape};
use sidle_gc::{Collector, Config};

use crate::embedder::{ALWAYS, KIB, NODE, Program, header_of, read};

/// The hashes of objects that die at once, so that they share a few addresses.
fn hashes(config: Config, count: usize) -> Vec<u64> {
    let mut program = Program::new(Config { nursery: Some(16 * KIB), ..config });
    let headers = [NODE, Header::array(Shape::References, 1), Header::object(300, 8).unwrap()];
    let hash = |header| {
        let object = program.allocate(header).unwrap();
        program.hash(object)
    };
    headers.into_iter().cycle().take(count).map(hash).collect()
}

#[test]
fn both_ends_of_a_hash_are_spread() {
    let hashes = hashes(Config::default(), 1 << 16);
    assert_eq!(hashes.iter().collect::<HashSet<_>>().len(), hashes.len());
    for shift in [0, 56] {
        let mut buckets = [0; 256];
        hashes.iter().for_each(|hash| buckets[(hash >> shift) as u8 as usize] += 1);
        assert!(buckets.iter().all(|count| (180..340).contains(count)), "{buckets:?}");
    }
}

#[test]
fn hashes_do_not_depend_on_the_collector() {
    let stressed = Config { collector: Collector::SEMISPACE, stress: ALWAYS, ..Config::default() };
    assert_eq!(hashes(Config::default(), 100), hashes(stressed, 100));
}

#[test]
fn static_objects_hash_alike_wherever_they_are_loaded() {
    let hashes = |object: &[usize; 2]| {
        let mut program = Program::new(Config::default());
        let (first, second) = (&raw const object[0] as usize, &raw const object[1] as usize);
        [0, 1, first, second, first].map(|reference| program.hash(reference))
    };
    let (here, there) = (Box::new([0; 2]), Box::new([0; 2]));
    let found = hashes(&here);
    assert_eq!(found, hashes(&there));
    assert_eq!(found[2], found[4]);
    assert_eq!(found.iter().collect::<HashSet<_>>().len(), 4);
}

#[test]
fn a_copied_header_brings_no_hash_along() {
    let mut program = Program::new(Config::default());
    for header in [NODE, Header::array(Shape::References, 2), Header::object(300, 8).unwrap()] {
        let original = program.allocate(header).unwrap();
        program.hash(original);
        assert_eq!(header_of(program.allocate(header_of(original)).unwrap()), header);
    }
}

#[test]
fn an_immediate_among_the_objects_is_hashed_by_its_bits_and_changes_no_object() {
    let (mut program, mut other) = (Program::new(Config::default()), Program::new(Config::default()));
    let object = program.allocate(NODE).unwrap();
    for immediate in (object + 1..object + 8).chain([1 << 20, 1 << 50]) {
        assert_eq!(program.hash(immediate), other.hash(immediate));
        assert_ne!(program.hash(immediate), other.hash(immediate + 8));
    }
    assert_eq!((header_of(object), read(object, 0)), (NODE, 0));
}
