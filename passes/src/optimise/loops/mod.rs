//! The passes on loops, and the view of a function's loops that they share.

mod cursors;
mod hoist;
mod invariance;
mod peel;
mod rotate;
mod short;
mod unchecked;
mod unroll;

use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_ir::analysis::{Cfg, Dominators, Loop, Loops, cold_blocks, only_value};
use sidle_ir::edit::{redirect, remove_blocks_outside};
use sidle_ir::{Block, Blocks, Context, Function, Value, ValueData};

pub use cursors::introduce_cursors;
pub use hoist::hoist_invariants;
pub use peel::peel_loops;
pub use rotate::rotate_loops;
pub use short::unroll_completely;
pub use unroll::unroll_loops;

use super::control::can_redirect;

struct Nest {
    cfg: Cfg,
    dominators: Dominators,
    loops: Loops,
    cold: EntitySet<Block>,
    /// Each loop's blocks that are in no inner loop, in reverse postorder, so the header is first.
    own_blocks: SecondaryMap<Loop, Vec<Block>>,
}

impl Nest {
    /// `None` if there is no loop to work on.
    fn of(context: &Context, function: &mut Function) -> Option<Nest> {
        let cfg = (function.layout.len() > 1).then(|| Cfg::new(function)).filter(Cfg::has_cycle)?;
        remove_blocks_outside(function, &cfg);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        let mut own_blocks = SecondaryMap::<Loop, Vec<Block>>::new();
        for &block in cfg.reverse_postorder() {
            loops.innermost(block).into_iter().for_each(|id| own_blocks[id].push(block));
        }
        Some(Nest { cold: cold_blocks(context, function, &cfg), cfg, dominators, loops, own_blocks })
    }

    /// The loops, innermost first, whose entering edges and back edges can all be redirected. The others stay as they
    /// are.
    fn workable(&self, function: &Function) -> Vec<Loop> {
        let is_workable = |&id: &Loop| {
            let header = self.loops.header(id);
            self.cfg.predecessors(header).iter().all(|&from| can_redirect(function, from, header))
        };
        self.loops.inside_out().filter(is_workable).collect()
    }

    fn only_latch(&self, id: Loop) -> Option<Block> {
        only_value(self.loops.latches(&self.cfg, id))
    }

    /// Those of the header's predecessors that are outside the loop.
    fn entries(&self, id: Loop, predecessors: &[Block]) -> Blocks {
        predecessors.iter().copied().filter(|&from| !self.loops.contains(id, from)).collect()
    }

    fn is_defined_in(&self, function: &Function, id: Loop, value: Value) -> bool {
        function[value].block.expand().is_some_and(|block| self.loops.contains(id, block))
    }

    /// The one block that leads into the loop and nowhere else. It is made if there is none; the nest's analyses
    /// do not cover a block made so.
    fn preheader(&self, function: &mut Function, id: Loop) -> Block {
        let header = self.loops.header(id);
        let entries = self.entries(id, self.cfg.predecessors(header));
        if let [only] = entries[..]
            && function.successors(only).len() == 1
        {
            return only;
        }
        let preheader = function.add_block();
        for phi in function.phis(header).to_vec() {
            let data = function[phi].clone();
            let (blocks, operands) = data.incoming().filter(|(from, _)| entries.contains(from)).unzip();
            let first = match (ValueData { blocks, operands, ..data.clone() }) {
                merged if entries.len() == 1 => merged.operands[0],
                merged => function.append(preheader, merged),
            };
            let round = data.incoming().filter(|(from, _)| !entries.contains(from));
            (function[phi].blocks, function[phi].operands) = [(preheader, first)].into_iter().chain(round).unzip();
        }
        function.append(preheader, ValueData::jump(header));
        entries.iter().for_each(|&entry| redirect(function, entry, header, preheader));
        preheader
    }
}
