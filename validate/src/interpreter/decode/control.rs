//! Decodes terminators, and the copies that phis make on their edges.

use cranelift_entity::SecondaryMap;
use sidle_ir::Block;
use sidle_ir::analysis::Cfg;

use super::Decoder;
use crate::interpreter::code::{Edge, Operand, Step};

impl Decoder<'_, '_> {
    /// To the current terminator's first block.
    pub(super) fn jump(&mut self) {
        let edge = self.edge(0);
        self.emit(Step::Jump(edge));
    }

    pub(super) fn switch(&mut self) {
        let first_case = self.code.cases.len();
        for position in 1..self.function[self.current].operands.len() {
            let case = self.program.constants[(self.operand(position).first.0 - Operand::FIRST_CONSTANT) as usize];
            let edge = self.edge(position);
            self.code.cases.push((case.bits(), edge));
        }
        self.code.cases[first_case..].sort_unstable();
        let (first_case, case_count) = (first_case as u32, (self.code.cases.len() - first_case) as u32);
        let default = self.edge(0);
        self.emit(Step::Switch { scrutinee: self.operand(0).first, default, first_case, case_count });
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

    pub(super) fn finish_edges(&mut self, cfg: &Cfg, starts: &SecondaryMap<Block, u32>) {
        let mut moves = Vec::new();
        for &block in cfg.reverse_postorder() {
            for &phi in self.function.phis(block) {
                for (from, input) in self.function[phi].incoming() {
                    let Some(&edge) = self.edges.get(&(from, block)) else { continue };
                    let pairs = self.code.spans[phi].operands().zip(self.code.spans[input].operands());
                    moves.extend(pairs.map(|pair| (edge, pair)));
                }
            }
        }
        moves.sort_by_key(|&(edge, _)| edge);
        for (&(_, to), &edge) in &self.edges {
            let [start, end] = [edge, edge + 1].map(|bound| moves.partition_point(|&(other, _)| other < bound) as u32);
            let cost = self.function[to].instructions.len() as u32;
            self.code.edges[edge as usize] = Edge { target: starts[to], cost, moves: start..end };
        }
        self.code.moves = moves.into_iter().map(|(_, pair)| pair).collect();
    }
}
