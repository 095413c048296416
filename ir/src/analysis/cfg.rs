//! Predecessors and a depth-first order of the reachable blocks.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use crate::{Block, Blocks, Function, Value};

pub struct Cfg {
    predecessors: SecondaryMap<Block, Blocks>,
    reverse_postorder: Vec<Block>,
    ranks: SecondaryMap<Block, u32>,
}

const UNREACHABLE: u32 = u32::MAX;

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        // In a large function each terminator is a cache miss. Here they overlap; in the walk they would queue.
        let mut successors: Vec<&[Block]> = vec![&[]; function.blocks.len()];
        for &block in &function.layout {
            if let Some(&last) = function[block].instructions.last() {
                successors[block.index()] = &function[last].blocks;
            }
        }
        let reverse_postorder = reverse_postorder(function.entry(), &successors);
        let mut predecessors: SecondaryMap<Block, Blocks> = SecondaryMap::with_capacity(function.blocks.len());
        let mut ranks = SecondaryMap::with_default(UNREACHABLE);
        ranks.resize(function.blocks.len());
        for (rank, &block) in (0..).zip(&reverse_postorder) {
            ranks[block] = rank;
            for &successor in successors[block.index()] {
                if predecessors[successor].last() != Some(&block) {
                    predecessors[successor].push(block);
                }
            }
        }
        Cfg { predecessors, reverse_postorder, ranks }
    }

    /// The distinct, reachable predecessors, in reverse postorder.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    /// Each block comes before its successors, but for the edges that close a cycle.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// The block's position in reverse postorder.
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.ranks[block]
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.ranks[block] != UNREACHABLE
    }

    /// The instructions of the reachable blocks. Each comes after those that dominate it.
    pub fn instructions<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = Value> + Clone + 'a {
        self.reverse_postorder.iter().flat_map(|&block| function[block].instructions.iter().copied())
    }

    /// Whether a retreating edge leads to the block.
    pub fn heads_cycle(&self, block: Block) -> bool {
        self.predecessors(block).last().is_some_and(|&latest| self.is_retreating(latest, block))
    }

    pub fn has_cycle(&self) -> bool {
        self.reverse_postorder.iter().any(|&block| self.heads_cycle(block))
    }

    /// Whether the edge goes backwards in reverse postorder. Every cycle, reducible or not, has such an edge.
    pub fn is_retreating(&self, from: Block, to: Block) -> bool {
        self.ranks[to] <= self.ranks[from]
    }
}

/// Visits the last successor first, so that the order lists a branch's true side before its false side.
fn reverse_postorder(entry: Block, successors: &[&[Block]]) -> Vec<Block> {
    let mut order = Vec::with_capacity(successors.len());
    let mut seen = EntitySet::with_capacity(successors.len());
    seen.insert(entry);
    let mut path = vec![(entry, successors[entry.index()].iter())];
    while let Some((block, unvisited)) = path.last_mut() {
        match unvisited.next_back() {
            Some(&successor) if seen.insert(successor) => path.push((successor, successors[successor.index()].iter())),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
