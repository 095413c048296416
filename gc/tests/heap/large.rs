//! Large objects are born old, or young once that has proved cheaper.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fastrand::Rng;
use sidle_abi::{Header, Shape, WORD};
use sidle_gc::{Config, Stats};

use crate::embedder::{COLLECTORS, Embedder, KIB, MIB, NODE, Program, check_list, read, write};

fn array(shape: Shape, bytes: usize) -> Header {
    Header::array(shape, (bytes / WORD) as u32)
}

fn beside_live_data(config: Config) -> Program {
    let mut program = Program::new(config);
    program.grow_list(0, 4 * MIB).unwrap();
    program.mutator.collect().unwrap();
    program
}

/// Allocates `total` bytes in arrays, of which the last `kept` stay alive.
fn churn_arrays(program: &mut Program, bytes: usize, total: usize, kept: usize) -> Stats {
    for round in 0..total / bytes {
        let array = program.allocate(array(Shape::Words, bytes)).unwrap();
        assert_eq!(read(array, bytes / WORD - 1), 0);
        write(array, bytes / WORD - 1, 1);
        program.set_root(1 + round % kept, array);
    }
    program.heap.stats()
}

#[test]
fn short_lived_ones_of_any_size_stop_calling_for_full_collections() {
    for bytes in [65 * KIB, 300 * KIB, 2 * MIB] {
        let mut program = beside_live_data(Config::default());
        let stats = churn_arrays(&mut program, bytes, 256 * MIB, 1);
        assert!(stats.full_collections <= 4, "{bytes}: {stats:?}");
        assert_eq!(check_list(program.root(0)), 4 * MIB / NODE.allocation_bytes());
    }
}

#[test]
fn long_lived_ones_are_seldom_copied() {
    let mut program = beside_live_data(Config::default());
    let before = program.heap.stats().objects_moved;
    let stats = churn_arrays(&mut program, 128 * KIB, 256 * MIB, 100);
    assert!(stats.objects_moved - before < 2048 / 8, "{stats:?}");
}

#[test]
fn without_costly_full_collections_none_is_copied() {
    assert_eq!(churn_arrays(&mut Program::new(Config::default()), MIB, 64 * MIB, 1).objects_moved, 0);
}

/// Root 1 is an old table, and the next roots are on the stack. Each holds arrays whose slots refer to numbered nodes.
#[test]
fn young_ones_keep_their_children_through_aging_and_promotion() {
    const PLACES: usize = 4;
    for (threads, heap_limit) in [(1, None), (3, None), (1, Some(24 * MIB))] {
        let mut program =
            Program::new(Config { threads: Some(threads), heap_limit, verify: true, ..Config::default() });
        program.grow_list(0, MIB).unwrap();
        let table = program.allocate(Header::array(Shape::References, PLACES as u32)).unwrap();
        program.set_root(1, table);
        let (mut random, mut held, mut moves) = (Rng::with_seed(1), [const { None }; 2 * PLACES], 0);
        let at = |program: &Program, place| match place {
            ..PLACES => read(program.root(1), place),
            _ => program.root(place),
        };
        for number in 0..600 {
            let (bytes, place) = (random.usize(70 * KIB..300 * KIB), random.usize(..20 * PLACES));
            program.set_root(2, 0);
            program.push_node(2, number).unwrap();
            let new = program.allocate(array(Shape::References, bytes)).unwrap();
            let slots = (0..bytes / WORD).rev().step_by(1000);
            slots.clone().for_each(|slot| program.store(new, slot, program.root(2)));
            if place < 2 * PLACES {
                held[place] = Some((number, slots, new));
                if place < PLACES { program.store(program.root(1), place, new) } else { program.set_root(place, new) }
            }
            for (place, held) in held.iter_mut().enumerate() {
                let Some((number, slots, address)) = held else { continue };
                let array = at(&program, place);
                moves += usize::from(std::mem::replace(address, array) != array);
                assert!(slots.clone().all(|slot| read(read(array, slot), 2) == *number));
            }
        }
        assert!(moves > 20, "only {moves} moved");
        assert!(program.heap.stats().peak_heap_bytes <= program.heap.limit() as u64);
    }
}

#[test]
fn another_thread_collects_while_one_is_being_zeroed() {
    for collector in COLLECTORS {
        let mut program = Program::new(Config { collector, verify: true, ..Config::default() });
        let (heap, host, done) = (program.heap.clone(), program.host.clone(), AtomicBool::new(false));
        let slots = 2 * MIB / WORD;
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let mut other = Program::attach(&heap, &host);
                while !done.load(Relaxed) {
                    other.mutator.collect().unwrap();
                }
            });
            // A finished array is no root, so whatever survives was still being zeroed.
            let met = |host: &Embedder| host.log.lock().iter().any(|it| it.bytes_survived > MIB as u64);
            let rounds = (0..10_000).take_while(|_| !met(&host)).map(|_| {
                let array = program.allocate(array(Shape::References, 2 * MIB)).unwrap();
                let is_zeroed = (0..slots).step_by(64).all(|slot| read(array, slot) == 0);
                // Were these words traced when its memory is used again, they would be a fault.
                (0..slots).step_by(64).for_each(|slot| write(array, slot, array + WORD));
                is_zeroed
            });
            let all_zeroed = rounds.filter(|is_zeroed| !is_zeroed).count() == 0;
            done.store(true, Relaxed);
            drop(program);
            assert!(all_zeroed && met(&host));
        });
    }
}
