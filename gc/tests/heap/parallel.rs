//! Several threads collect a heap that is large enough to be worth it, or any under stress, and keep its shape.

use fastrand::Rng;
use sidle_abi::{Header, Shape};
use sidle_gc::{Config, Stress};

use crate::embedder::{ALWAYS, KIB, MIB, NODE, Program, check_list, read, write};

const NODES: usize = 400_000;

/// A table of numbered nodes, each of which refers to two others. Threads that start from different slots of the table
/// therefore meet at the same nodes.
struct Graph {
    program: Program,
    random: Rng,
    /// The children of each node ever made.
    children: Vec<[Option<usize>; 2]>,
    table: Vec<Option<usize>>,
}

impl Graph {
    fn new(config: Config, seed: u64, nodes: usize) -> Graph {
        let mut program = Program::new(config);
        let table = program.allocate(Header::array(Shape::References, nodes as u32)).unwrap();
        program.set_root(0, table);
        Graph { program, random: Rng::with_seed(seed), children: Vec::new(), table: vec![None; nodes] }
    }

    fn replace(&mut self, slot: usize) {
        // Now and then an object that takes much of a chunk.
        let words = if self.random.u32(..2000) == 0 { self.random.u64(..5000) } else { 1 };
        let node = self.program.allocate(Header::object(2, 8 + 8 * words).unwrap()).unwrap();
        let (table, chosen) =
            (self.program.root(0), [self.random.usize(..=slot), self.random.usize(..self.table.len())]);
        let chosen = chosen.map(|other| Some(other).filter(|_| self.random.u32(..5) < 2));
        for (field, other) in chosen.into_iter().enumerate() {
            self.program.store(node, field, other.map_or(0, |other| read(table, other)));
        }
        write(node, 2, self.children.len());
        self.children.push(chosen.map(|other| self.table[other?]));
        self.table[slot] = Some(self.children.len() - 1);
        self.program.store(table, slot, node);
    }

    fn compare(&self) {
        let mut addresses = vec![0; self.children.len()];
        let table = self.table.iter().enumerate();
        let mut pending: Vec<_> = table.map(|(slot, &number)| (number, read(self.program.root(0), slot))).collect();
        while let Some((number, node)) = pending.pop() {
            match number.map(|number| (number, std::mem::replace(&mut addresses[number], node))) {
                None => assert_eq!(node, 0),
                Some((number, 0)) => {
                    assert_eq!(read(node, 2), number);
                    pending.extend((0..2).map(|field| (self.children[number][field], read(node, field))));
                }
                Some((_, known)) => assert_eq!(known, node, "one object is in two places"),
            }
        }
    }
}

#[test]
fn a_tangled_graph_stays_the_same() {
    for (threads, heap_limit) in [(2, None), (5, Some(72 * MIB))] {
        let config =
            Config { threads: Some(threads), nursery: Some(6 * MIB), heap_limit, verify: true, ..Config::default() };
        let mut graph = Graph::new(config, threads as u64, NODES);
        (0..NODES).for_each(|slot| graph.replace(slot));
        for _ in 0..2 {
            for _ in 0..NODES {
                let slot = graph.random.usize(..NODES);
                graph.replace(slot);
            }
            graph.compare();
            graph.program.mutator.collect().unwrap();
            graph.compare();
        }
        let stats = graph.program.heap.stats();
        assert!(stats.parallel_collections > stats.full_collections, "{stats:?}");
    }
}

#[test]
fn a_tree_that_only_a_frame_holds_is_aged_by_several_threads() {
    let config = Config { threads: Some(3), nursery: Some(16 * MIB), verify: true, ..Config::default() };
    let mut program = Program::new(config);
    fn build(program: &mut Program, depth: usize) -> usize {
        let children = [(); 2].map(|()| if depth > 0 { build(program, depth - 1) } else { 0 });
        let node = program.allocate_inline(NODE).unwrap();
        [children[0], children[1], depth].into_iter().enumerate().for_each(|(index, word)| write(node, index, word));
        node
    }
    fn is_whole(node: usize, depth: usize) -> bool {
        read(node, 2) == depth && (depth == 0 || (0..2).all(|child| is_whole(read(node, child), depth - 1)))
    }
    // The larger tree overflows the survivor space.
    for depth in [16, 17] {
        program.mutator.collect().unwrap();
        let before = program.heap.stats();
        let tree = build(&mut program, depth);
        assert_eq!(program.heap.stats().collections, before.collections, "nothing moved meanwhile");
        program.set_root(0, tree);
        program.churn(34 * MIB);
        assert!(is_whole(program.root(0), depth));
        assert!(program.heap.stats().parallel_collections > before.parallel_collections);
    }
}

#[test]
fn a_list_and_small_collections_stay_serial() {
    let mut program = Program::new(Config { threads: Some(4), nursery: Some(8 * MIB), ..Config::default() });
    program.grow_list(0, 4 * MIB).unwrap();
    program.churn(40 * MIB);
    assert_eq!(check_list(program.root(0)), 4 * MIB / NODE.allocation_bytes());
    let stats = program.heap.stats();
    assert_eq!((stats.minor_collections, stats.parallel_collections), (5, 0));
}

#[test]
fn stress_shares_every_collection_of_a_small_tangled_graph() {
    let (stress, nodes) = (Some(Stress { every: 100, from: 0 }), 500);
    let mut graph = Graph::new(Config { stress, threads: Some(3), verify: true, ..Config::default() }, 1, nodes);
    for _ in 0..20 {
        (0..nodes).for_each(|slot| graph.replace(slot));
        graph.compare();
    }
    let stats = graph.program.heap.stats();
    assert!(stats.full_collections > 2 && stats.parallel_collections == stats.collections, "{stats:?}");
}

#[test]
fn stress_is_serial_unless_it_is_asked_for_threads() {
    for threads in [None, Some(1)] {
        let mut program = Program::new(Config { stress: ALWAYS, threads, ..Config::default() });
        program.grow_list(0, 2 * KIB).unwrap();
        let stats = program.heap.stats();
        assert!(stats.full_collections > 0 && stats.parallel_collections == 0, "{stats:?}");
    }
}

/// Each thread leaves a chunk partly empty, which the copy reserve must cover.
#[test]
fn many_threads_under_stress_run_out_of_memory_cleanly() {
    let (stress, heap_limit) = (Some(Stress { every: 200, from: 0 }), Some(256 * KIB));
    let config = Config { stress, heap_limit, threads: Some(32), verify: true, ..Config::default() };
    let mut program = Program::new(config);
    let error = (0..).find_map(|number| program.push_node(number % 64, number / 64).err());
    assert!(matches!(error, Some(sidle_gc::Error::OutOfMemory { .. })), "{error:?}");
    assert!((0..64).all(|root| check_list(program.root(root)) > 40));
}
