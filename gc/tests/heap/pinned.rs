//! A pinned array stays where it is, and is collected like any other, under every plan.

use std::collections::BTreeSet;

use sidle_abi::{Header, Shape, WORD};
use sidle_gc::{Address, Collector, Config, Error};

use crate::embedder::{ALWAYS, COLLECTORS, KIB, MIB, Program, read, write};
use crate::own_plan::DEPTH_FIRST;

pub const PLANS: [Collector; 3] = [Collector::GENERATIONAL, Collector::SEMISPACE, DEPTH_FIRST];

pub fn pin(program: &mut Program, length: usize) -> Result<usize, Error> {
    Ok(program.mutator.allocate_pinned(length as u32)?.0)
}

/// Keeps an object at the front of the list in root 0.
fn keep(program: &mut Program, object: usize) -> Result<(), Error> {
    program.set_root(1, object);
    program.push_node(0, 0)?;
    program.store(program.root(0), 1, program.root(1));
    Ok(())
}

#[test]
fn arrays_of_every_size_are_zeroed_aligned_and_apart() {
    for collector in PLANS {
        let mut program = Program::new(Config { collector, heap_limit: Some(64 * MIB), ..Config::default() });
        let lengths = (0..600).chain((600..40 * KIB).step_by(397)).chain(16 * KIB - 24..16 * KIB + 8).chain([MIB]);
        let mut kept = Vec::new();
        for (number, length) in (0..3).flat_map(|_| lengths.clone()).enumerate() {
            let (array, words) = (pin(&mut program, length).unwrap(), length.div_ceil(WORD));
            assert!(array % 16 == 0 && program.heap.is_pinned(Address(array)));
            assert!((0..words).all(|index| read(array, index) == 0));
            (0..words).for_each(|index| write(array, index, number));
            if number % 7 == 0 {
                keep(&mut program, array).unwrap();
                kept.push((array, words, number));
            }
            if number % 100 == 0 {
                program.mutator.collect().unwrap();
            }
        }
        assert!(kept.iter().all(|&(array, words, number)| (0..words).all(|index| read(array, index) == number)));
    }
}

#[test]
fn no_other_object_counts_as_pinned() {
    for collector in COLLECTORS {
        let mut program = Program::new(Config { collector, ..Config::default() });
        for length in [0, 8, 24, MIB as u32, MIB as u32 + 8] {
            let array = program.allocate(Header::array(Shape::Bytes, length)).unwrap();
            program.set_root(0, array);
            program.mutator.collect().unwrap();
            assert!(!program.heap.is_pinned(Address(array)) && !program.heap.is_pinned(Address(program.root(0))));
        }
    }
}

/// The few survivors lie in every page, so only using their dead neighbours' cells again keeps the heap small.
#[test]
fn small_arrays_are_collected_unasked_and_share_pages() {
    for collector in PLANS {
        let mut program = Program::new(Config { collector, heap_limit: Some(6 * MIB), ..Config::default() });
        let mut pages = BTreeSet::new();
        for number in 0..1_000_000 {
            let array = pin(&mut program, 24).unwrap();
            pages.insert(array / (4 * KIB));
            if number % 100 == 0 {
                keep(&mut program, array).unwrap();
            }
        }
        assert!(pages.len() <= 512, "{collector:?} used {} pages", pages.len());
        assert!(program.heap.stats().full_collections < 40, "{:?}", program.heap.stats());
    }
}

#[test]
fn they_count_towards_the_heap_limit() {
    for (collector, length) in COLLECTORS.into_iter().flat_map(|collector| [(collector, 1000), (collector, 100 * KIB)])
    {
        let mut program = Program::new(Config { collector, heap_limit: Some(8 * MIB), ..Config::default() });
        let mut add = || pin(&mut program, length).and_then(|array| keep(&mut program, array));
        let bytes = length * std::iter::from_fn(|| add().ok()).take(20_000).count();
        assert!((6 * MIB..8 * MIB).contains(&bytes), "{collector:?} held {bytes}");
        assert!(matches!(program.allocate(Header::array(Shape::Bytes, 2 << 20)), Err(Error::OutOfMemory { .. })));
        assert!(program.heap.stats().full_collections < 30, "{:?}", program.heap.stats());
        program.set_root(0, 0);
        pin(&mut program, 4 * MIB).unwrap();
    }
}

#[test]
fn a_dead_one_is_poisoned_under_stress_and_a_reference_to_it_is_a_fault() {
    for collector in PLANS {
        let config = Config { collector, stress: ALWAYS, verify: true, heap_limit: Some(MIB), ..Config::default() };
        let mut program = Program::new(config);
        for root in 0..2 {
            let array = pin(&mut program, 8).unwrap();
            program.set_root(root, array);
        }
        let dead = program.root(1);
        program.set_root(1, 0);
        program.mutator.collect().unwrap();
        assert!(program.is_vacated(dead) && read(dead, 0) != 0 && !program.is_vacated(program.root(0)));
        // A root may hold its address as a plain pointer, but a slot may not.
        program.set_root(1, dead);
        program.mutator.collect().unwrap();
        keep(&mut program, dead).unwrap();
        assert!(matches!(program.mutator.collect(), Err(Error::Fault(_))));
    }
}
