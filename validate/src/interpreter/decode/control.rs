//! Decodes terminators, and the copies that phis make on their edges.

use cranelift_entity::SecondaryMap;
use sidle_ir::Block;

use super::Decoder;
use crate::interpreter::code::{Edge, Operand, Step};

impl Decoder<'_, '_> {
    /// To the current terminator's first block.
    pub(super) fn jump(&mut self) {
        let edge = self.edge(0);
        self.emit(Step::Jump(edge));
    }

    pub(super) fn switch(&mut self) {
        let mut cases = Vec::new();
        for position in 1..self.function[self.current].operands.len() {
            let case = self.program.constants[(self.operand(position).first.0 - Operand::FIRST_CONSTANT) as usize];
            cases.push((case.bits(), self.edge(position)));
        }
        cases.sort_unstable();
        let (scrutinee, default) = (self.operand(0).first, self.edge(0));
        self.emit(Step::Switch { scrutinee, default, cases: self.code.cases.len() as u32 });
        self.code.cases.push(cases);
    }

    /// The edge to one of the current terminator's blocks.
    pub(super) fn edge(&mut self, position: usize) -> u32 {
        let data = &self.function[self.current];
        let from = data.block.expect("an instruction is in a block");
        *self.edges.entry((from, data.blocks[position])).or_insert_with(|| {
            self.code.edges.push(Edge::default());
            self.code.edges.len() as u32 - 1
        })
    }

    pub(super) fn finish_edges(&mut self, starts: &SecondaryMap<Block, u32>) {
        for &block in self.cfg.reverse_postorder() {
            for &phi in self.function.phis(block) {
                for (from, input) in self.function[phi].incoming() {
                    let Some(&edge) = self.edges.get(&(from, block)) else { continue };
                    let pairs = self.code.spans[phi].operands().zip(self.code.spans[input].operands());
                    self.code.edges[edge as usize].moves.extend(pairs);
                }
            }
        }
        for (&(_, to), &edge) in &self.edges {
            let edge = &mut self.code.edges[edge as usize];
            (edge.target, edge.cost) = (starts[to], self.function[to].instructions.len() as u32);
        }
    }
}
