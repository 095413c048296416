//! What a heap costs its process. Each test measures a process of its own.

use std::process::Command;

use sidle_abi::{HEAP_ADDRESSES, Header};
use sidle_gc::Config;

use crate::embedder::{ALWAYS, COLLECTORS, KIB, MIB, Program, check_list};

/// Runs the calling test again in a new process after a shell `prelude`, and `body` only there.
fn alone(prelude: &str, body: impl FnOnce()) {
    const MARKER: &str = "SIDLE_GC_TEST_ALONE";
    if std::env::var_os(MARKER).is_some() {
        return body();
    }
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{prelude} exec \"$0\" --exact \"$1\"")]).env(MARKER, "1");
    let output =
        shell.arg(std::env::current_exe().unwrap()).arg(std::thread::current().name().unwrap()).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && printed.contains("1 passed"), "{printed}");
}

/// The process's address space and resident memory, in bytes.
fn memory() -> (usize, usize) {
    let figures = std::fs::read_to_string("/proc/self/statm").unwrap();
    let mut bytes = figures.split(' ').map(|pages| pages.trim().parse::<usize>().unwrap() * 4 * KIB);
    (bytes.next().unwrap(), bytes.next().unwrap())
}

#[test]
fn dropped_heaps_leak_nothing() {
    alone("", || {
        let cycle = |round: usize| {
            let stress = ALWAYS.filter(|_| round.is_multiple_of(25));
            let mut program = Program::new(Config { collector: COLLECTORS[round % 3], stress, ..Config::default() });
            program.push_node(0, 0).unwrap();
        };
        (0..100).for_each(cycle);
        let before = memory();
        (0..10_000).for_each(cycle);
        let after = memory();
        assert!(after.0 < before.0 + 256 * KIB && after.1 < before.1 + 256 * KIB, "{before:?} {after:?}");
    });
}

#[test]
fn a_small_program_touches_no_huge_page() {
    alone("", || {
        for collector in COLLECTORS {
            let before = memory().1;
            let mut program = Program::new(Config { collector, ..Config::default() });
            program.grow_list(0, 64 * KIB).unwrap();
            assert!(memory().1 < before + MIB);
        }
    });
}

#[test]
fn memory_goes_back_when_the_heap_shrinks() {
    alone("", || {
        for collector in COLLECTORS {
            let before = memory().1;
            let mut program = Program::new(Config { collector, ..Config::default() });
            program.grow_list(0, 96 * MIB).unwrap();
            program.mutator.collect().unwrap();
            assert!(memory().1 > before + 96 * MIB);
            program.set_root(0, 0);
            program.mutator.collect().unwrap();
            assert!(memory().1 < before + 32 * MIB, "{collector:?} keeps {}", memory().1 - before);
        }
    });
}

#[test]
fn resident_memory_stays_near_the_limit() {
    alone("", || {
        for collector in COLLECTORS {
            let before = memory().1;
            let mut program = Program::new(Config { collector, heap_limit: Some(64 * MIB), ..Config::default() });
            while program.grow_list(0, MIB).is_ok() {
                assert!(memory().1 < before + 76 * MIB, "{collector:?} takes {}", memory().1 - before);
            }
        }
    });
}

#[test]
fn a_heap_leaves_room_for_stacks_in_limited_address_space() {
    alone("ulimit -v 4000000;", || {
        for collector in COLLECTORS {
            for (stress, heap_limit) in [(None, None), (ALWAYS, None), (None, Some(1 << 40))] {
                let nursery = heap_limit;
                let mut program =
                    Program::new(Config { collector, stress, heap_limit, nursery, verify: true, ..Config::default() });
                assert!(program.heap.limit() > 512 * MIB);
                assert!(memory().0 + 1024 * MIB < 4_000_000 * KIB);
                program.grow_list(0, KIB).unwrap();
                program.mutator.collect().unwrap();
                assert_eq!(check_list(program.root(0)), 32);
            }
        }
    });
}

#[test]
fn a_holder_that_is_set_over_and_over_takes_no_more_memory() {
    alone("", || {
        let mut program = Program::new(Config::default());
        let holders = [(); 2].map(|()| program.allocate(Header::record(0, 0, 1)).unwrap());
        let before = memory().1;
        for &holder in holders.iter().cycle().take(1_000_000) {
            program.set_weak(holder, holders[0]);
        }
        assert!(memory().1 < before + 2 * MIB);
    });
}

#[test]
fn a_heap_lies_in_the_stated_range_under_either_layout_of_mappings() {
    // An unlimited stack makes Linux map upwards.
    alone("ulimit -s $(ulimit -Hs);", || {
        for (collector, heap_limit) in COLLECTORS.into_iter().zip([None, Some(MIB)]) {
            let mut program = Program::new(Config { collector, heap_limit, ..Config::default() });
            assert!(HEAP_ADDRESSES.contains(&program.allocate(Header::record(0, 0, 1)).unwrap()));
        }
    });
}
