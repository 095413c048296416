//! Natural loops and their nesting, found from the inside out (Tarjan, "Testing Flow Graph Reducibility", 1974). A cycle
//! with several entries is no loop here; see [`Cfg::is_retreating`].

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::{Cfg, Dominators};
use crate::{Block, Function, IntPredicate, Op, Value};

/// Loops are numbered from the inside out.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

struct LoopData {
    header: Block,
    parent: PackedOption<Loop>,
    depth: u32,
}

#[derive(Default)]
pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, PackedOption<Loop>>,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Loops {
        let mut found = Loops::default();
        let mut pending = Vec::new();
        for &header in cfg.reverse_postorder().iter().rev() {
            pending.extend(cfg.predecessors(header).iter().filter(|&&latch| dominators.dominates(header, latch)));
            if !pending.is_empty() {
                found.gather(cfg, header, &mut pending);
            }
        }
        for id in found.loops.keys().rev() {
            found.loops[id].depth = found.parent(id).map_or(1, |parent| found.loops[parent].depth + 1);
        }
        found
    }

    /// Walks back from the latches to the header, stepping over the inner loops that are already known.
    fn gather(&mut self, cfg: &Cfg, header: Block, pending: &mut Vec<Block>) {
        let new = self.loops.push(LoopData { header, parent: None.into(), depth: 0 });
        self.innermost[header] = new.into();
        while let Some(block) = pending.pop() {
            match self.enclosing(block).last() {
                None => {
                    self.innermost[block] = new.into();
                    pending.extend(cfg.predecessors(block));
                }
                Some(inner) if inner != new => {
                    self.loops[inner].parent = new.into();
                    pending.extend(cfg.predecessors(self.header(inner)));
                }
                Some(_) => {}
            }
        }
    }

    /// Every loop, each before the one that holds it.
    pub fn inside_out(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        self.loops.keys()
    }

    pub fn header(&self, id: Loop) -> Block {
        self.loops[id].header
    }

    pub fn parent(&self, id: Loop) -> Option<Loop> {
        self.loops[id].parent.expand()
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block].expand()
    }

    /// The loop that `block` is the header of.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost(block).filter(|&id| self.header(id) == block)
    }

    /// The loops that hold `block`, innermost first.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost(block), |&id| self.parent(id))
    }

    /// How many loops hold `block`.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |id| self.loops[id].depth)
    }

    /// The sources of the loop's back edges.
    pub fn latches<'a>(&self, cfg: &'a Cfg, id: Loop) -> impl Iterator<Item = Block> + Clone + use<'a> {
        let header = self.header(id);
        cfg.predecessors(header).iter().copied().filter(move |&from| cfg.is_retreating(from, header))
    }

    /// The two sides of the branch that ends `block`, if one stays in the loop and the other leaves it.
    pub fn stay_and_exit(&self, function: &Function, id: Loop, block: Block) -> Option<(Block, Block)> {
        let branch = &function[function.terminator(block)];
        let (Op::Branch, &[first, second]) = (&branch.op, &branch.blocks[..]) else { return None };
        let stays = self.contains(id, first);
        (stays != self.contains(id, second)).then_some(if stays { (first, second) } else { (second, first) })
    }

    /// The comparison of integers that holds when such a branch stays in the loop.
    pub fn staying_test(&self, function: &Function, id: Loop, block: Block) -> Option<(Value, IntPredicate, Value)> {
        let (stay, _) = self.stay_and_exit(function, id, block)?;
        let branch = &function[function.terminator(block)];
        let test = &function[branch.operands[0]];
        let (&Op::IntCompare(predicate), &[left, right]) = (&test.op, &test.operands[..]) else { return None };
        Some((left, if branch.blocks[0] == stay { predicate } else { predicate.negated() }, right))
    }

    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.enclosing(block).find(|&around| around >= id) == Some(id)
    }
}
