//! The generational collector does no more work than a program calls for.

use std::sync::atomic::Ordering::Relaxed;

use sidle_abi::{Header, Shape};
use sidle_gc::{Config, Kind};

use crate::embedder::{KIB, MIB, NODE, Program, check_list, nodes, read, write};

fn fixed_nursery() -> Program {
    Program::new(Config { nursery: Some(64 * KIB), ..Config::default() })
}

#[test]
fn the_nursery_grows_while_survival_is_costly_and_shrinks_after() {
    let mut program = Program::new(Config::default());
    program.churn(8 * MIB);
    let small = program.last_collection().nursery_bytes;
    assert!(small <= 4 * MIB as u64);
    for _ in 0..8 {
        program.set_root(0, 0);
        program.grow_list(0, 6 * MIB).unwrap();
    }
    assert!(program.last_collection().nursery_bytes >= 16 * MIB as u64);
    program.churn(1024 * MIB);
    assert_eq!(program.last_collection().nursery_bytes, small);
}

#[test]
fn the_nursery_does_not_grow_for_what_would_survive_anyway() {
    let mut program = Program::new(Config::default());
    program.grow_list(0, 100 * MIB).unwrap();
    assert!(program.last_collection().nursery_bytes <= 32 * MIB as u64);
    program.grow_list(0, 300 * MIB).unwrap();
    assert_eq!(program.last_collection().nursery_bytes, 8 * MIB as u64);
}

#[test]
fn a_thread_that_has_not_run_costs_a_minor_collection_nothing() {
    let mut sleeper = fixed_nursery();
    let (heap, host) = (sleeper.heap.clone(), sleeper.host.clone());
    for round in 1..=3 {
        sleeper.push_node(0, round - 1).unwrap();
        sleeper.mutator.blocking(|| Program::attach(&heap, &host).churn(4 * MIB));
        assert_eq!(check_list(sleeper.root(0)), round);
        assert!(!sleeper.is_vacated(sleeper.root(0)));
    }
    let visits_of_sleeper = host.threads_visited.load(Relaxed) as u64 - heap.stats().collections;
    assert!(visits_of_sleeper <= 6, "{visits_of_sleeper} in {:?}", heap.stats());
}

#[test]
fn what_lives_long_is_copied_about_once() {
    let mut program = fixed_nursery();
    program.grow_list(0, 6 * MIB).unwrap();
    let length = check_list(program.root(0)) as u64;
    assert!(program.heap.stats().objects_moved < length + length / 8);
}

#[test]
fn what_lives_briefly_is_not_promoted() {
    let mut program = fixed_nursery();
    for _ in 0..500 {
        program.set_root(0, 0);
        program.grow_list(0, 15 * KIB).unwrap();
    }
    let stats = program.heap.stats();
    assert!(stats.objects_moved > 10_000 && stats.bytes_promoted == 0, "{stats:?}");
}

#[test]
fn a_deep_stack_is_not_scanned_over_and_over() {
    let (mut program, depth) = (fixed_nursery(), 50_000);
    for frame in 0..depth {
        program.push_node(frame, frame).unwrap();
    }
    program.churn(4 * MIB);
    assert!((0..depth).all(|frame| read(program.root(frame), 2) == frame));
    assert!(program.host.frames_visited.load(Relaxed) <= 2 * depth);
}

#[test]
fn repeated_stores_between_safepoints_are_all_remembered() {
    let (mut program, length) = (fixed_nursery(), 100_000);
    let array = program.allocate(Header::array(Shape::References, length as u32)).unwrap();
    program.set_root(0, array);
    let young = program.allocate_inline(NODE).unwrap();
    write(young, 2, 77);
    (0..10 * length).for_each(|index| program.store(array, index % length, young));
    program.churn(128 * KIB);
    assert_eq!(program.last_collection().kind, Kind::Minor);
    assert!((0..length).all(|index| read(array, index) != young && read(read(array, index), 2) == 77));
}

#[test]
fn a_static_slot_may_pass_the_barrier() {
    let mut program = fixed_nursery();
    program.push_node(0, 0).unwrap();
    let slot = program.host.globals[0].as_ptr() as usize;
    program.store(slot, 0, program.root(0));
    program.churn(MIB);
    assert_eq!(program.host.globals[0].load(Relaxed), program.root(0));
}

/// The dead tail of a queue is old and remembered, and leads to every node that was ever added after it.
#[test]
fn a_dead_old_object_does_not_get_a_whole_queue_promoted() {
    let mut program = Program::new(Config { nursery: Some(16 * MIB), verify: true, ..Config::default() });
    program.push_node(0, 0).unwrap();
    program.set_root(1, program.root(0));
    let (added, length) = (256 * MIB / NODE.allocation_bytes(), 1000);
    for number in 1..added {
        let node = program.allocate_inline(NODE).unwrap();
        write(node, 2, number);
        program.store(program.root(1), 0, node);
        program.set_root(1, node);
        if number >= length {
            program.set_root(0, read(program.root(0), 0));
        }
        if number == length {
            program.mutator.collect().unwrap();
        }
    }
    assert!(nodes(program.root(0)).map(|node| read(node, 2)).eq(added - length..added));
    assert!(program.heap.stats().bytes_promoted < 48 * MIB as u64, "{:?}", program.heap.stats());
}

#[test]
fn a_minor_collection_that_turns_into_a_full_one_loses_nothing() {
    let mut program = Program::new(Config { nursery: Some(16 * MIB), verify: true, ..Config::default() });
    program.push_node(1, 0).unwrap();
    program.mutator.collect().unwrap();
    program.grow_list(0, 12 * MIB).unwrap();
    program.store(program.root(1), 1, program.root(0));
    program.set_root(0, 0);
    program.churn(8 * MIB);
    assert_eq!(program.last_collection().kind, Kind::Full);
    assert_eq!(check_list(read(program.root(1), 1)), 12 * MIB / NODE.allocation_bytes());
}
