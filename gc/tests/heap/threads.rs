//! Several mutators on one heap.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Barrier, mpsc};
use std::thread;

use sidle_abi::Header;
use sidle_gc::{Config, Stress};

use crate::embedder::{ALWAYS, COLLECTORS, KIB, MIB, NODE, Program, check_list, nodes, read};
use crate::model::Model;

/// Runs `work` on this many new threads, while `main` blocks.
fn in_threads(main: &mut Program, count: u64, work: impl Fn(Program, u64) + Sync) {
    let (heap, host, work) = (&main.heap, &main.host, &work);
    main.mutator.blocking(|| {
        thread::scope(|scope| {
            (0..count).for_each(|index| drop(scope.spawn(move || work(Program::attach(heap, host), index))))
        });
    });
}

#[test]
fn each_thread_keeps_its_own_graph() {
    for collector in COLLECTORS {
        for (stress, steps) in [(None, 20_000), (Some(Stress { every: 23, from: 0 }), 3000)] {
            let nursery = Some(64 * KIB);
            let mut main = Program::new(Config { collector, nursery, stress, verify: true, ..Config::default() });
            main.grow_list(0, KIB).unwrap();
            in_threads(&mut main, 4, |program, seed| Model::new(program, seed, 3000).run(steps));
            assert_eq!(check_list(main.root(0)), KIB / NODE.allocation_bytes());
        }
    }
}

#[test]
fn threads_come_and_go_during_collections() {
    for collector in COLLECTORS {
        let mut main = Program::new(Config { collector, nursery: Some(16 * KIB), verify: true, ..Config::default() });
        let shared = main.allocate(Header::record(0, 3, 3)).unwrap();
        main.host.globals[0].store(shared, SeqCst);
        main.mutator.collect().unwrap();
        in_threads(&mut main, 3, |first, index| {
            let (heap, host) = (first.heap.clone(), first.host.clone());
            drop(first);
            // Each visit leaves a young node in an old object, which only its barrier buffer knows about.
            for number in 0..200 {
                let mut program = Program::attach(&heap, &host);
                program.churn(2 * KIB);
                program.set_root(0, read(host.globals[0].load(SeqCst), index as usize));
                program.push_node(0, number).unwrap();
                program.store(host.globals[0].load(SeqCst), index as usize, program.root(0));
            }
        });
        let shared = main.host.globals[0].load(SeqCst);
        assert!((0..3).all(|index| check_list(read(shared, index)) == 200));
    }
}

#[test]
fn a_thread_that_only_polls_is_stopped_and_gets_its_turn() {
    for stress in [None, ALWAYS] {
        let mut main = Program::new(Config { stress, ..Config::default() });
        let (polling, done) = (AtomicBool::new(false), AtomicBool::new(false));
        in_threads(&mut main, 2, |mut program, index| {
            if index == 0 {
                program.push_node(0, 0).unwrap();
                let born_at = program.root(0);
                polling.store(true, SeqCst);
                while program.root(0) == born_at {
                    program.mutator.poll().unwrap();
                }
                done.store(true, SeqCst);
            }
            while !done.load(SeqCst) {
                if polling.load(SeqCst) { program.mutator.collect() } else { program.mutator.poll() }.unwrap();
            }
        });
        assert!(main.heap.stats().objects_moved > 0);
    }
}

#[test]
fn a_blocked_thread_does_not_hold_up_collections() {
    let mut main = Program::new(Config::default());
    let (attached, (sender, receiver)) = (Barrier::new(2), mpsc::channel());
    let receiver = parking_lot::Mutex::new(receiver);
    in_threads(&mut main, 2, |mut program, index| {
        program.push_node(0, 0).unwrap();
        let born_at = program.root(0);
        program.mutator.blocking(|| attached.wait());
        if index == 0 {
            program.mutator.blocking(|| receiver.lock().recv().unwrap());
            assert_ne!(program.root(0), born_at);
        } else {
            program.churn(16 * MIB);
            sender.send(()).unwrap();
        }
        assert_eq!(check_list(program.root(0)), 1);
    });
}

#[test]
fn racing_threads_agree_on_hashes() {
    let mut main = Program::new(Config::default());
    main.grow_list(0, 512 * KIB).unwrap();
    main.host.globals[0].store(main.root(0), SeqCst);
    let (start, results) = (Barrier::new(3), parking_lot::Mutex::new(Vec::new()));
    in_threads(&mut main, 3, |mut program, _| {
        program.mutator.blocking(|| start.wait());
        let hashes: Vec<u64> = nodes(program.host.globals[0].load(SeqCst)).map(|node| program.hash(node)).collect();
        results.lock().push(hashes);
    });
    assert!(results.lock().windows(2).all(|pair| pair[0] == pair[1]));
}
