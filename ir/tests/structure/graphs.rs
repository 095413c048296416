//! Dominators and loops against their definitions.

use cranelift_entity::EntityRef;
use fastrand::Rng;
use sidle_ir::analysis::{Cfg, Dominators, Loops};
use sidle_ir::{Block, Function, Op, Symbol, Type, ValueData};

use crate::random_graph;

type Graph = [Vec<usize>];

fn for_random_graphs(check: impl Fn(&Graph, &Cfg, &Dominators)) {
    for seed in 0..1000 {
        let graph = random_graph(&mut Rng::with_seed(seed));
        let mut function = Function::new(Symbol::new(0), &[]);
        (1..graph.len()).for_each(|_| _ = function.add_block());
        for (block, successors) in graph.iter().enumerate() {
            let successors: Vec<_> = successors.iter().copied().map(Block::new).collect();
            function.append(
                Block::new(block),
                ValueData::new(Op::IndirectBranch, Type::Void, &[]).with_blocks(&successors),
            );
        }
        let cfg = Cfg::new(&function);
        check(&graph, &cfg, &Dominators::new(&cfg));
    }
}

fn reaches(graph: &Graph, from: usize, to: usize, avoiding: Option<usize>) -> bool {
    let (mut seen, mut pending) = (vec![false; graph.len()], vec![from]);
    while let Some(block) = pending.pop() {
        if Some(block) != avoiding && !std::mem::replace(&mut seen[block], true) {
            pending.extend(&graph[block]);
        }
    }
    seen[to]
}

fn dominates(graph: &Graph, above: usize, below: usize) -> bool {
    reaches(graph, 0, below, None) && !reaches(graph, 0, below, Some(above))
}

/// Whether `block` is in the natural loop of `header`.
fn is_in_loop(graph: &Graph, header: usize, block: usize) -> bool {
    let mut latches = (0..graph.len()).filter(|&it| graph[it].contains(&header) && dominates(graph, header, it));
    dominates(graph, header, block)
        && latches.any(|latch| block == header || reaches(graph, block, latch, Some(header)))
}

#[test]
fn predecessors_are_the_distinct_reachable_ones() {
    for_random_graphs(|graph, cfg, _| {
        for block in 0..graph.len() {
            assert_eq!(cfg.is_reachable(Block::new(block)), reaches(graph, 0, block, None), "{graph:?}");
            let expected = cfg.reverse_postorder().iter().filter(|from| graph[from.index()].contains(&block));
            assert!(expected.eq(cfg.predecessors(Block::new(block))), "{graph:?}");
        }
    });
}

#[test]
fn a_dominator_is_on_every_path() {
    for_random_graphs(|graph, _, tree| {
        for (above, below) in (0..graph.len()).flat_map(|above| (0..graph.len()).map(move |below| (above, below))) {
            let found = tree.dominates(Block::new(above), Block::new(below));
            assert_eq!(found, dominates(graph, above, below), "{above} over {below} in {graph:?}");
        }
    });
}

#[test]
fn parents_and_common_dominators_are_the_nearest() {
    for_random_graphs(|graph, cfg, tree| {
        let order = cfg.reverse_postorder();
        let over = |above: Block, below: Block| dominates(graph, above.index(), below.index());
        for &first in order {
            let parent = order.iter().copied().rfind(|&above| above != first && over(above, first));
            assert_eq!(tree.parent(first), parent, "{graph:?}");
            assert!(parent.is_none_or(|parent| tree.children(parent).contains(&first)), "{graph:?}");
            let subtree = tree.preorder().iter().skip_while(|&&it| it != first).take_while(|&&it| over(first, it));
            assert_eq!(subtree.count(), order.iter().filter(|&&it| over(first, it)).count(), "{graph:?}");
            for &second in order {
                let common = order.iter().copied().rfind(|&above| over(above, first) && over(above, second));
                assert_eq!(Some(tree.common(first, second)), common, "{graph:?}");
            }
        }
    });
}

#[test]
fn loops_hold_what_reaches_a_latch() {
    for_random_graphs(|graph, cfg, tree| {
        let loops = Loops::new(cfg, tree);
        for block in 0..graph.len() {
            let innermost_first = cfg.reverse_postorder().iter().rev().copied();
            let headers: Vec<_> = innermost_first.filter(|header| is_in_loop(graph, header.index(), block)).collect();
            let block = Block::new(block);
            assert_eq!(loops.enclosing(block).map(|id| loops.header(id)).collect::<Vec<_>>(), headers, "{graph:?}");
            assert_eq!(loops.depth(block) as usize, headers.len(), "{graph:?}");
            assert_eq!(loops.headed_by(block).is_some(), headers.contains(&block), "{graph:?}");
            for id in loops.inside_out() {
                assert_eq!(loops.contains(id, block), headers.contains(&loops.header(id)), "{graph:?}");
            }
        }
    });
}
