//! Each use must come after its definition on every path.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Checker;
use crate::analysis::{Cfg, Dominators};
use crate::{Block, Function, Op, Value};

const UNLISTED: u32 = u32::MAX;

impl Checker<'_> {
    pub(super) fn check_dominance(&mut self) {
        let function = self.function;
        let order = Order::new(function);
        for user in function.instructions() {
            let data = &function[user];
            for (position, &operand) in data.operands.iter().enumerate() {
                let is_available = match function[operand].op {
                    Op::Constant(_) => true,
                    Op::Parameter(index) => function.parameters.get(index as usize) == Some(&operand),
                    _ if order.positions[operand] == UNLISTED => {
                        self.report(user, format!("operand {position} is an instruction that was removed"));
                        continue;
                    }
                    _ if data.is_phi() => order.reaches_edge(operand, data.blocks[position], data.block.unwrap()),
                    _ => order.reaches(operand, data.block.unwrap(), order.positions[user]),
                };
                if !is_available {
                    let name = self.text().value(operand);
                    self.report(user, format!("{name} is not defined on every path to this use"));
                }
            }
        }
    }
}

struct Order<'a> {
    function: &'a Function,
    cfg: Cfg,
    dominators: Dominators,
    /// Each instruction's index in its block.
    positions: SecondaryMap<Value, u32>,
    /// The blocks with one predecessor that they do not dominate.
    entered_once: EntitySet<Block>,
}

impl<'a> Order<'a> {
    fn new(function: &'a Function) -> Order<'a> {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let mut positions = SecondaryMap::with_default(UNLISTED);
        positions.resize(function.values.len());
        let mut entered_once = EntitySet::with_capacity(function.blocks.len());
        for &block in &function.layout {
            (0..).zip(&function[block].instructions).for_each(|(position, &value)| positions[value] = position);
            if cfg.predecessors(block).iter().filter(|&&from| !dominators.dominates(block, from)).count() == 1 {
                entered_once.insert(block);
            }
        }
        Order { function, cfg, dominators, positions, entered_once }
    }

    /// Whether `definition` has run whenever control is at `position` of `block`. In dead code, anything has.
    fn reaches(&self, definition: Value, block: Block, position: u32) -> bool {
        let data = &self.function[definition];
        let home = data.block.unwrap();
        if !self.cfg.is_reachable(block) {
            true
        } else if data.is_terminator() {
            // An invoke's result exists only past its normal edge, so that edge must be the one way in.
            let normal = data.blocks[0];
            self.entered_once.contains(normal)
                && self.dominators.parent(normal) == Some(home)
                && self.dominators.dominates(normal, block)
        } else if home == block {
            self.positions[definition] < position
        } else {
            self.dominators.dominates(home, block)
        }
    }

    fn reaches_edge(&self, definition: Value, from: Block, to: Block) -> bool {
        let data = &self.function[definition];
        let is_own_edge = data.is_terminator() && data.block.unwrap() == from && data.blocks[0] == to;
        is_own_edge || self.reaches(definition, from, UNLISTED)
    }
}
