//! Stress and the verifier turn an embedder's mistakes into errors.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;

use sidle_abi::{Header, Shape, WORD};
use sidle_gc::{Collector, Config, Error, Fault, Problem};

use crate::embedder::{ALWAYS, COLLECTORS, NODE, Program, is_readable, nodes, read, write};

fn fault(result: Result<(), Error>) -> Fault {
    match result {
        Err(Error::Fault(fault)) => fault,
        other => panic!("expected a fault, not {other:?}"),
    }
}

fn verified(collector: Collector) -> Program {
    Program::new(Config { collector, verify: true, ..Config::default() })
}

fn stressed(collector: Collector) -> Program {
    Program::new(Config { collector, stress: ALWAYS, ..Config::default() })
}

fn each_checked_program() -> impl Iterator<Item = Program> {
    COLLECTORS.into_iter().flat_map(|collector| [verified(collector), stressed(collector)])
}

/// Stores a young object in an old one without the barrier.
fn skip_a_barrier(program: &mut Program) {
    program.push_node(0, 0).unwrap();
    program.mutator.collect().unwrap();
    let young = program.allocate_inline(NODE).unwrap();
    write(program.root(0), 1, young);
}

#[test]
fn a_stale_root_is_named() {
    for mut program in each_checked_program() {
        let stale = program.allocate(NODE).unwrap();
        program.mutator.collect().unwrap();
        assert!(program.is_vacated(stale));
        program.host.globals[3].store(stale, Relaxed);
        let number = program.heap.stats().collections + 1;
        let expected =
            format!("before collection {number}: global 3 holds {stale:#x}, a stale pointer into vacated memory");
        assert_eq!(program.mutator.collect().unwrap_err().to_string(), expected);
    }
}

#[test]
fn a_fault_stops_every_later_safepoint() {
    let mut program = verified(Collector::GENERATIONAL);
    let object = program.allocate(NODE).unwrap();
    program.set_root(0, object + 4096);
    let first = fault(program.mutator.collect());
    program.set_root(0, 0);
    assert_eq!(fault(program.mutator.poll()).value, first.value);
    assert_eq!(fault(program.allocate_inline(NODE).map(drop)).value, first.value);
}

#[test]
fn a_derived_pointer_is_no_base() {
    for mut program in each_checked_program() {
        program.push_node(0, 0).unwrap();
        write(program.root(0), 1, program.root(0) + WORD);
        let fault = fault(program.mutator.collect());
        assert_eq!(fault.problem, Problem::NoObject);
        assert_eq!(fault.place, format!("slot 1 of the object at {:#x}", program.root(0)));
    }
}

#[test]
fn an_overwritten_header_is_found() {
    for header in [Header::array(Shape::Words, 1 << 30).0, 1, 0x0900, Header::laid_out(7, 0).0] {
        for mut program in each_checked_program() {
            program.push_node(0, 0).unwrap();
            write(program.root(0) - WORD, 0, header as usize);
            assert_eq!(fault(program.mutator.collect()).problem, Problem::BrokenHeader);
        }
    }
}

#[test]
fn without_the_verifier_a_header_that_leads_out_of_the_heap_is_an_error_too() {
    for header in [Shape::Words, Shape::References].map(|shape| Header::array(shape, u32::MAX)) {
        for (collector, is_old) in COLLECTORS.into_iter().flat_map(|collector| [(collector, false), (collector, true)])
        {
            let mut program = Program::new(Config { collector, heap_limit: Some(1 << 26), ..Config::default() });
            program.grow_list(0, 2 * NODE.allocation_bytes()).unwrap();
            if is_old {
                program.mutator.collect().unwrap();
            }
            write(read(program.root(0), 0) - WORD, 0, header.0 as usize);
            assert!(matches!(program.mutator.collect(), Err(Error::Corrupt)));
            assert!(matches!(program.mutator.poll(), Err(Error::Corrupt)) && program.heap.is_broken());
        }
    }
}

#[test]
fn the_verifier_finds_a_missing_barrier() {
    let mut program = verified(Collector::GENERATIONAL);
    skip_a_barrier(&mut program);
    assert_eq!(fault(program.mutator.collect()).problem, Problem::MissingBarrier);
}

#[test]
fn stress_poisons_what_a_missing_barrier_loses() {
    let mut program = stressed(Collector::GENERATIONAL);
    skip_a_barrier(&mut program);
    program.mutator.poll().unwrap();
    let poison = read(read(program.root(0), 1), 0);
    assert!(program.is_vacated(poison) && !is_readable(poison));
    assert_eq!(fault((0..100).try_for_each(|_| program.mutator.poll())).problem, Problem::Vacated);
}

#[test]
fn semispace_stress_moves_each_object_its_own_distance_to_a_fresh_place() {
    let mut program = stressed(Collector::SEMISPACE);
    program.grow_list(0, 20 * NODE.allocation_bytes()).unwrap();
    program.mutator.poll().unwrap();
    let mut places = HashSet::new();
    for _ in 0..500 {
        let before: Vec<usize> = nodes(program.root(0)).collect();
        program.mutator.poll().unwrap();
        let distances: HashSet<_> =
            nodes(program.root(0)).zip(&before).map(|(to, from)| to.wrapping_sub(*from)).collect();
        assert_eq!(distances.len(), 20);
        assert!(before.iter().all(|&stale| places.insert(stale) && program.is_vacated(stale)));
        assert!(!is_readable(before[0]) && is_readable(program.root(0)));
    }
}

#[test]
fn a_header_that_no_object_can_have_is_refused() {
    let more_references_than_words = Header(Header::record(0, 2, 2).0 & !0xff_0000);
    for header in [more_references_than_words, Header(NODE.0 | 1), Header::laid_out(0, 0), Header::laid_out(1, 0)] {
        let mut program = verified(Collector::GENERATIONAL);
        assert!(catch_unwind(AssertUnwindSafe(|| program.allocate(header))).is_err());
        program.mutator.collect().unwrap();
    }
}
