//! Running out of memory is an error that comes soon and leaves the heap whole.

use sidle_abi::{Header, Shape, WORD};
use sidle_gc::{Collector, Config, Error};

use crate::embedder::{ALWAYS, COLLECTORS, KIB, MIB, NODE, Program, check_list, nodes, read, write};

fn limited(collector: Collector, limit: usize) -> Program {
    Program::new(Config { collector, heap_limit: Some(limit), ..Config::default() })
}

fn words(bytes: usize) -> Header {
    Header::array(Shape::Words, (bytes / WORD) as u32)
}

/// The share of the limit that a collector should be able to fill.
fn usable(collector: Collector, limit: usize) -> usize {
    if collector == Collector::GENERATIONAL { limit / 10 * 8 } else { limit / 10 * 4 }
}

#[test]
fn a_growing_list_fills_most_of_the_limit_and_survives_the_error() {
    for collector in COLLECTORS {
        for limit in [MIB, 24 * MIB] {
            let mut program = limited(collector, limit);
            let error = program.grow_list(0, usize::MAX).unwrap_err();
            assert!(error.to_string().starts_with("out of memory: no room for 32 B beside"), "{error}");
            assert!(check_list(program.root(0)) * NODE.allocation_bytes() > usable(collector, limit));
            let stats = program.heap.stats();
            assert!(stats.peak_heap_bytes <= limit as u64 && stats.full_collections < 10, "{stats:?}");

            assert!(matches!(program.allocate(NODE), Err(Error::OutOfMemory { .. })));
            program.set_root(0, 0);
            program.grow_list(0, limit / 4).unwrap();
        }
    }
}

/// Objects just below the size of a large one waste the most of a region, which the copy reserve must cover.
#[test]
fn objects_of_any_size_run_out_within_the_limit() {
    let limit = 4 * MIB;
    for collector in COLLECTORS {
        for (length, stress) in [(100, None), (460, None), (511, None), (512, None), (511, ALWAYS), (70_000, ALWAYS)] {
            let nursery = Some(limit);
            let mut program = Program::new(Config {
                collector,
                heap_limit: Some(limit),
                nursery,
                stress,
                verify: true,
                ..Config::default()
            });
            let mut count = 0;
            while let Ok(array) = program.allocate(Header::array(Shape::References, length)) {
                program.store(array, 0, program.root(0));
                program.set_root(0, array);
                count += 1;
            }
            assert_eq!(nodes(program.root(0)).count(), count);
            assert!(count * length as usize * WORD > limit / 3, "{collector:?} {length}");
            assert!(program.heap.stats().peak_heap_bytes <= limit as u64);
            program.mutator.collect().unwrap();
        }
    }
}

#[test]
fn an_absurd_array_fails_without_a_collection() {
    for collector in COLLECTORS {
        let mut program = limited(collector, 256 * MIB);
        let error = program.allocate(Header::array(Shape::Words, u32::MAX)).unwrap_err();
        assert!(matches!(error, Error::OutOfMemory { requested, .. } if requested == 1 << 35));
        assert_eq!(program.heap.stats().collections, 0);
        program.allocate(words(255 * MIB)).unwrap_err();
        program.allocate(words(100 * MIB)).unwrap();
    }
}

#[test]
fn a_limit_too_small_for_anything_is_out_of_memory() {
    for collector in COLLECTORS {
        for limit in [0, 1, 40] {
            let result = limited(collector, limit).allocate(NODE);
            assert!(matches!(result, Err(Error::OutOfMemory { .. })), "{result:?}");
        }
        limited(collector, usize::MAX).grow_list(0, MIB).unwrap();
    }
}

#[test]
fn dead_large_objects_make_room_for_new_ones() {
    for collector in COLLECTORS {
        let mut program = limited(collector, 8 * MIB);
        for round in 0..100 {
            let bytes = (100 + round * 37 % 700) * KIB;
            let array = program.allocate(words(bytes)).unwrap();
            assert_eq!(read(array, bytes / WORD - 1), 0);
            write(array, bytes / WORD - 1, round + 1);
            program.set_root(round % 3, array);
        }
    }
}

#[test]
fn fragmentation_is_repaired_without_spare_memory() {
    let limit = 16 * MIB;
    let mut program = limited(Collector::GENERATIONAL, limit);
    program.grow_list(0, 13 * MIB).unwrap();
    program.mutator.collect().unwrap();
    let all: Vec<usize> = nodes(program.root(0)).collect();
    let kept: Vec<usize> =
        all.into_iter().enumerate().filter(|(index, _)| index % 3 != 1).map(|(_, node)| node).collect();
    let numbers: Vec<usize> = kept.iter().map(|&node| read(node, 2)).collect();
    kept.windows(2).for_each(|pair| program.store(pair[0], 0, pair[1]));
    program.store(kept[kept.len() - 1], 0, 0);

    program.allocate(words(5 * MIB)).unwrap();
    assert!(nodes(program.root(0)).map(|node| read(node, 2)).eq(numbers));
    assert!(program.heap.stats().peak_heap_bytes <= limit as u64);
}

#[test]
fn statistics_are_exact() {
    for collector in COLLECTORS {
        let mut program = Program::new(Config { collector, nursery: Some(64 * KIB), ..Config::default() });
        program.grow_list(0, 320 * KIB).unwrap();
        let array = program.allocate(words(100 * KIB)).unwrap();
        program.set_root(1, array);
        program.churn(MIB);
        program.mutator.collect().unwrap();
        program.churn(KIB);
        let Program { mutator, heap, host, .. } = program;
        drop(mutator);
        let (stats, live) = (heap.stats(), (420 * KIB + WORD) as u64);
        assert_eq!((stats.live_bytes, stats.bytes_allocated), (live, live + 1025 * KIB as u64));
        assert_eq!(stats.bytes_promoted, if collector == Collector::SEMISPACE { 0 } else { 320 << 10 });
        assert!(host.log.lock().iter().map(|event| event.number).eq(1..=stats.collections));
    }
}
