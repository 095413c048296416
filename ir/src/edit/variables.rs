//! SSA construction for mutable variables, after Braun et al. but on the finished graph and without recursion.
//!
//! A read that its own block cannot answer becomes a phi. The phi's inputs are then read at the end of each
//! predecessor, which may make more phis; those that merge a single value are removed. No dead phi is ever made.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::{Substitution, trivial_phis};
use crate::analysis::Cfg;
use crate::{Block, Constant, Function, Op, Type, Value, ValueData};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "variable");

/// Give it each block's reads and writes in program order; the blocks may come in any order.
#[derive(Default)]
pub struct Variables {
    types: PrimaryMap<Variable, Type>,
    newest: FxHashMap<(Variable, Block), Value>,
    unfilled_phis: Vec<(Variable, Value)>,
}

impl Variables {
    pub fn declare(&mut self, ty: Type) -> Variable {
        self.types.push(ty)
    }

    pub fn write(&mut self, variable: Variable, block: Block, value: Value) {
        self.newest.insert((variable, block), value);
    }

    /// The result is a stand-in until [`Self::place_phis`] has run.
    pub fn read(&mut self, function: &mut Function, variable: Variable, block: Block) -> Value {
        *self.newest.entry((variable, block)).or_insert_with(|| {
            let phi = function.create(block, ValueData::new(Op::Phi, self.types[variable], &[]));
            self.unfilled_phis.push((variable, phi));
            phi
        })
    }

    /// Resolves every read. The function must have no unreachable block.
    pub fn place_phis(mut self, function: &mut Function) {
        let cfg = Cfg::new(function);
        let mut substitution = Substitution::default();
        let mut new_phis: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
        let mut next = 0;
        while let Some(&(variable, phi)) = self.unfilled_phis.get(next) {
            next += 1;
            let block = function[phi].block.unwrap();
            if cfg.predecessors(block).is_empty() {
                function[phi].block = None.into();
                substitution.replace(phi, function.constant(self.types[variable], Constant::Poison));
                continue;
            }
            for &predecessor in cfg.predecessors(block) {
                let input = self.read_at_end(function, &cfg, variable, predecessor);
                function[phi].operands.push(input);
                function[phi].blocks.push(predecessor);
            }
            new_phis[block].push(phi);
        }
        for (block, phis) in new_phis.iter_mut() {
            function[block].instructions.splice(0..0, phis.drain(..));
        }
        trivial_phis(function, &cfg, &mut substitution);
        substitution.apply(function);
    }

    /// Climbs through blocks with one predecessor, which need no phi, and remembers the answer in each.
    fn read_at_end(&mut self, function: &mut Function, cfg: &Cfg, variable: Variable, block: Block) -> Value {
        let mut top = block;
        while let (&[only], false) = (cfg.predecessors(top), self.newest.contains_key(&(variable, top))) {
            top = only;
        }
        let value = self.read(function, variable, top);
        let mut passed = block;
        while passed != top {
            self.write(variable, passed, value);
            passed = cfg.predecessors(passed)[0];
        }
        value
    }
}
