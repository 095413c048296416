//! The dominator tree and dominance frontiers, with constant-time queries (Cooper, Harvey and Kennedy, "A Simple, Fast
//! Dominance Algorithm", 2001).

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::Cfg;
use crate::{Block, Blocks};

#[derive(Clone, Default)]
struct Node {
    parent: PackedOption<Block>,
    children: Blocks,
    /// The subtree is `preorder[first..first + size]`.
    first: u32,
    size: u32,
}

/// Covers the reachable blocks.
pub struct Dominators {
    nodes: SecondaryMap<Block, Node>,
    preorder: Vec<Block>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Dominators {
        let order = cfg.reverse_postorder();
        let parents = immediate_dominator_ranks(cfg);
        let mut nodes: SecondaryMap<Block, Node> = SecondaryMap::new();
        for (rank, &block) in order.iter().enumerate().rev() {
            nodes[block].size += 1;
            if rank > 0 {
                nodes[order[parents[rank] as usize]].size += nodes[block].size;
            }
        }
        let mut preorder = order.to_vec();
        for (rank, &block) in order.iter().enumerate().skip(1) {
            let parent = order[parents[rank] as usize];
            let first = match nodes[parent].children.last() {
                Some(&sibling) => nodes[sibling].first + nodes[sibling].size,
                None => nodes[parent].first + 1,
            };
            nodes[parent].children.push(block);
            (nodes[block].parent, nodes[block].first) = (parent.into(), first);
            preorder[first as usize] = block;
        }
        Dominators { nodes, preorder }
    }

    /// The immediate dominator.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent.expand()
    }

    /// `block`, and then each block that dominates it, nearest first.
    pub fn ancestors(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |&below| self.parent(below))
    }

    /// The blocks that `block` immediately dominates, in reverse postorder.
    pub fn children(&self, block: Block) -> &[Block] {
        &self.nodes[block].children
    }

    /// Each block, followed by all that it dominates.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// A reachable block dominates itself. An unreachable one neither dominates nor is dominated.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (above, below) = (&self.nodes[above], &self.nodes[below]);
        below.size > 0 && below.first.wrapping_sub(above.first) < above.size
    }

    /// Where a block and all that it dominates are in [`Self::preorder`].
    pub fn subtree(&self, block: Block) -> std::ops::Range<u32> {
        self.nodes[block].first..self.nodes[block].first + self.nodes[block].size
    }

    /// For each block, the joins that it reaches but does not strictly dominate.
    pub fn frontiers(&self, cfg: &Cfg) -> SecondaryMap<Block, Blocks> {
        let mut frontiers: SecondaryMap<Block, Blocks> = SecondaryMap::new();
        for &join in cfg.reverse_postorder() {
            for &predecessor in cfg.predecessors(join) {
                for block in self.ancestors(predecessor).take_while(|&block| Some(block) != self.parent(join)) {
                    if frontiers[block].last() == Some(&join) {
                        break;
                    }
                    frontiers[block].push(join);
                }
            }
        }
        frontiers
    }

    /// The nearest block that dominates both reachable blocks.
    pub fn common(&self, first: Block, second: Block) -> Block {
        self.ancestors(first).find(|&above| self.dominates(above, second)).expect("the entry dominates both")
    }
}

fn immediate_dominator_ranks(cfg: &Cfg) -> Vec<u32> {
    const UNKNOWN: u32 = u32::MAX;
    let order = cfg.reverse_postorder();
    let mut parents = vec![UNKNOWN; order.len()];
    parents[0] = 0;
    // Where a long chain of tests falls into one join, the paths up from its predecessors overlap. Each link is marked
    // with the search that climbed it, and is climbed once.
    let (mut climbed_by, mut search) = (vec![0_usize; order.len()], 0);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (rank, &block) in order.iter().enumerate().skip(1) {
            search += 1;
            let predecessors = cfg.predecessors(block).iter().map(|&predecessor| cfg.rank(predecessor));
            let parent = predecessors.filter(|&rank| parents[rank as usize] != UNKNOWN).reduce(|mut top, mut other| {
                while top != other && climbed_by[other as usize] != search {
                    let later = if top > other { &mut top } else { &mut other };
                    climbed_by[*later as usize] = search;
                    *later = parents[*later as usize];
                }
                top
            });
            let parent = parent.expect("a block comes after one of its predecessors");
            changed |= std::mem::replace(&mut parents[rank], parent) != parent;
        }
    }
    parents
}
