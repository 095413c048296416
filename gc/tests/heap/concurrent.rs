//! What only the concurrent collector does. No test reads a clock: each bounds the work of a stop instead.

use sidle_abi::{Header, Shape, WORD};
use sidle_gc::{Cause, Collector, Config, Error, Kind, Phase, Stress};

use crate::embedder::{KIB, MIB, NODE, Program, check_list, nodes, read, write};
use crate::random_graphs::run_on;

fn concurrent() -> Config {
    Config { collector: Collector::CONCURRENT, ..Config::default() }
}

/// Fills a table in the first root with numbered nodes.
fn with_table(config: Config, count: usize) -> Program {
    let mut program = Program::new(config);
    let table = program.allocate(Header::array(Shape::References, count as u32)).unwrap();
    program.set_root(0, table);
    (0..count).for_each(|index| renew(&mut program, index, NODE));
    program
}

fn renew(program: &mut Program, index: usize, header: Header) {
    let node = program.allocate_inline(header).unwrap();
    write(node, 2, index);
    program.store(program.root(0), index, node);
}

fn is_numbered(program: &Program, mut indices: impl Iterator<Item = usize>) -> bool {
    indices.all(|index| read(read(program.root(0), index), 2) == index)
}

#[test]
fn random_programs_race_with_the_helper() {
    let stress = Some(Stress { every: 3, from: 0 });
    run_on(Collector::CONCURRENT, &Config { stress, threads: Some(2), ..concurrent() }, 10_000, 3000, |stats| {
        assert!(stats.concurrent_cycles > 10 && stats.fallback_collections == 0, "{stats:?}");
    });
}

#[test]
fn stress_repeats_exactly() {
    let log = || {
        let mut program = with_table(Config { stress: Some(Stress { every: 5, from: 0 }), ..concurrent() }, 3000);
        (0..9000).for_each(|step| renew(&mut program, step * 7 % 3000, NODE));
        assert!(program.heap.stats().concurrent_cycles > 3);
        Vec::from_iter(program.host.log.lock().iter().map(|it| (it.phase, it.bytes_after, it.objects_moved)))
    };
    assert_eq!(log(), log());
}

#[test]
fn stress_moves_an_old_object_that_only_a_settled_frame_has() {
    let mut program = Program::new(Config { stress: Some(Stress { every: 1, from: 0 }), ..concurrent() });
    program.push_node(0, 0).unwrap();
    program.churn(10 * KIB);
    let before = program.root(0);
    program.stack.lock()[0].derived = Some(before + 1000);
    let mut has_moved = || {
        program.churn(KIB);
        program.root(0) != before
    };
    assert!((0..100).any(|_| has_moved()));
    let derived = program.stack.lock()[0].derived;
    assert_eq!(derived, Some(program.root(0) + 1000));
    assert_eq!(check_list(program.root(0)), 1);
}

#[test]
fn scattered_garbage_is_reused_within_the_limit() {
    const ENTRY: Header = Header::record(0, 2, 63);
    for threads in [Some(1), None] {
        let count = 40_000;
        let mut program = with_table(Config { heap_limit: Some(40 * MIB), threads, ..concurrent() }, count);
        let mut random = fastrand::Rng::with_seed(1);
        (0..10 * count).for_each(|_| renew(&mut program, random.usize(..count), ENTRY));
        let stats = program.heap.stats();
        assert!(is_numbered(&program, 0..count));
        assert!(stats.concurrent_cycles > 5 && stats.fallback_collections == 0, "{stats:?}");
    }
}

#[test]
fn a_sparse_heap_is_compacted_while_the_program_only_makes_garbage() {
    let count = MIB;
    let mut program = with_table(concurrent(), count);
    (0..count).filter(|index| index % 10 != 0).for_each(|index| program.store(program.root(0), index, 0));
    let spread = |program: &Program| {
        let pages = (0..count).step_by(10).map(|index| read(program.root(0), index) / (64 * KIB));
        std::collections::HashSet::<usize>::from_iter(pages).len() * 64 * KIB
    };
    assert!(spread(&program) > 30 * MIB);
    let mut is_compact = || {
        program.churn(64 * MIB);
        spread(&program) < 6 * MIB
    };
    assert!((0..100).any(|_| is_compact()));
    assert!(is_numbered(&program, (0..count).step_by(10)));
    assert_eq!(program.heap.stats().fallback_collections, 0);
    assert!(program.host.log.lock().iter().all(|event| event.objects_moved < 200_000));
}

#[test]
fn many_stores_of_one_young_object_stop_the_world_early() {
    let (mut program, count) = (Program::new(concurrent()), 4 * MIB);
    let table = program.allocate(Header::array(Shape::References, count as u32)).unwrap();
    program.set_root(0, table);
    program.push_node(1, 0).unwrap();
    let young = program.root(1);
    let mut stores_before_stop = 0;
    for index in 0..count {
        program.store(table, index, program.root(1));
        program.mutator.poll().unwrap();
        stores_before_stop += usize::from(program.root(1) == young);
    }
    assert_eq!(program.host.log.lock()[0].cause, Cause::Roots);
    assert!(stores_before_stop < 20_000);
    assert!((0..count).all(|index| read(table, index) == program.root(1)));
}

#[test]
fn a_request_frees_all_that_is_dead_in_short_stops() {
    let mut program = Program::new(concurrent());
    program.grow_list(0, 4 * MIB).unwrap();
    program.grow_list(1, 60 * MIB).unwrap();
    // A dead old object leads to a young one.
    program.push_node(2, 0).unwrap();
    let last = nodes(program.root(1)).last().unwrap();
    program.store(last, 1, program.root(2));
    (1..3).for_each(|root| program.set_root(root, 0));
    program.mutator.collect().unwrap();

    let (stats, event) = (program.heap.stats(), program.last_collection());
    assert_eq!((stats.live_bytes, stats.fallback_collections), (4 * MIB as u64, 0));
    assert_eq!((event.kind, event.phase), (Kind::Full, Some(Phase::Ended)));
    assert_eq!(check_list(program.root(0)), 4 * MIB / NODE.allocation_bytes());
}

#[test]
fn large_garbage_does_not_outrun_the_cycles() {
    for bytes in [100 * KIB, 3 * MIB, 40 * MIB] {
        let mut program = Program::new(concurrent());
        program.grow_list(0, 4 * MIB).unwrap();
        for _ in 0..1024 * MIB / bytes {
            program.allocate(Header::array(Shape::Words, (bytes / WORD) as u32)).unwrap();
        }
        let stats = program.heap.stats();
        assert!(stats.peak_heap_bytes < 130 * MIB as u64 && stats.fallback_collections == 0, "{bytes}: {stats:?}");
    }
}

#[test]
fn a_marking_that_is_larger_than_the_last_is_not_outrun() {
    let mut program = Program::new(Config { threads: Some(1), ..concurrent() });
    program.grow_list(0, 140 * MIB).unwrap();
    assert!(program.heap.stats().concurrent_cycles > 0);
}

#[test]
fn a_full_stop_comes_only_just_before_running_out() {
    let mut program = Program::new(Config { heap_limit: Some(32 * MIB), ..concurrent() });
    program.grow_list(0, 28 * MIB).unwrap();
    assert_eq!(program.heap.stats().fallback_collections, 0);
    assert!(matches!(program.grow_list(1, 8 * MIB), Err(Error::OutOfMemory { .. })));
    assert!((1..=2).contains(&program.heap.stats().fallback_collections));
    program.set_root(1, 0);
    program.churn(8 * MIB);
    assert_eq!(check_list(program.root(0)), 28 * MIB / NODE.allocation_bytes());
}
