//! SSA construction for mutable variables, on the finished graph and without recursion (Cytron and others,
//! "Efficiently Computing Static Single Assignment Form and the Control Dependence Graph", 1991).
//!
//! A variable can need a phi only on the iterated dominance frontier of its writes. A read that its own
//! block cannot answer looks up the nearest dominator with a write or such a phi, so its cost does not depend on how
//! many blocks lie between. A phi is made when it is first looked up, so none is dead; those that merge a single value
//! are removed.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Substitution, remove_trivial_phis};
use crate::analysis::{Cfg, Dominators};
use crate::{Block, Blocks, Constant, Function, Op, Type, Value, ValueData};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "variable");

struct VariableData {
    ty: Type,
    /// May repeat a block.
    written_in: Blocks,
    /// What was read before any write in its block.
    placeholders: SmallVec<[Value; 4]>,
}

/// Give it each block's reads and writes in program order; the blocks may come in any order.
#[derive(Default)]
pub struct Variables {
    data: PrimaryMap<Variable, VariableData>,
    newest: FxHashMap<(Variable, Block), Value>,
}

impl Variables {
    pub fn declare(&mut self, ty: Type) -> Variable {
        self.data.push(VariableData { ty, written_in: Blocks::new(), placeholders: SmallVec::new() })
    }

    pub fn write(&mut self, variable: Variable, block: Block, value: Value) {
        self.data[variable].written_in.push(block);
        self.newest.insert((variable, block), value);
    }

    /// The result is a placeholder until [`Self::place_phis`] has run.
    pub fn read(&mut self, function: &mut Function, variable: Variable, block: Block) -> Value {
        *self.newest.entry((variable, block)).or_insert_with(|| {
            let data = &mut self.data[variable];
            let phi = function.create(block, ValueData::new(Op::Phi, data.ty, &[]));
            data.placeholders.push(phi);
            phi
        })
    }

    /// Resolves every read. The function must have no unreachable block.
    pub fn place_phis(mut self, function: &mut Function) {
        let cfg = Cfg::new(function);
        let mut substitution = Substitution::default();
        if self.data.values().any(|data| !data.placeholders.is_empty()) {
            let dominators = Dominators::new(&cfg);
            let frontiers = dominators.frontiers(&cfg);
            let (marks, new_phis) = Default::default();
            let mut placer = Placer { cfg: &cfg, dominators, frontiers, marks, new_phis, found: &mut substitution };
            for variable in self.data.keys() {
                if !self.data[variable].placeholders.is_empty() {
                    placer.resolve(&mut self, variable, function);
                }
            }
            for (block, phis) in placer.new_phis.iter_mut() {
                function[block].instructions.splice(0..0, phis.drain(..));
            }
        }
        remove_trivial_phis(function, &cfg, substitution);
    }
}

/// The last variable for which a block was found to hold a definition, and to need a phi.
#[derive(Clone, Default)]
struct Marks {
    defines: Option<Variable>,
    merges: Option<Variable>,
}

struct Placer<'a> {
    cfg: &'a Cfg,
    dominators: Dominators,
    frontiers: SecondaryMap<Block, Blocks>,
    marks: SecondaryMap<Block, Marks>,
    new_phis: SecondaryMap<Block, Vec<Value>>,
    /// The definition that each placeholder stands for, where it needs no phi.
    found: &'a mut Substitution,
}

impl Placer<'_> {
    fn resolve(&mut self, all: &mut Variables, variable: Variable, function: &mut Function) {
        let definitions = self.defining_blocks(variable, &all.data[variable].written_in);
        let nearest = NearestDominator::among(definitions, &self.dominators);
        // Reading a block that only merges makes its phi, which joins the placeholders still to be resolved.
        let at_end = |all: &mut Variables, function: &mut Function, block: Option<Block>| match block
            .and_then(|block| nearest.of(block, &self.dominators))
        {
            Some(definition) => all.read(function, variable, definition),
            None => function.constant(all.data[variable].ty, Constant::Poison),
        };
        while let Some(phi) = all.data[variable].placeholders.pop() {
            let block = function[phi].block.unwrap();
            if self.marks[block].merges != Some(variable) {
                function[phi].block = None.into();
                self.found.replace(phi, at_end(all, function, self.dominators.parent(block)));
                continue;
            }
            for &predecessor in self.cfg.predecessors(block) {
                let input = at_end(all, function, Some(predecessor));
                function[phi].operands.push(input);
                function[phi].blocks.push(predecessor);
            }
            self.new_phis[block].push(phi);
        }
    }

    /// The blocks that write the variable, and their iterated frontier, which is marked as merging it.
    fn defining_blocks(&mut self, variable: Variable, written_in: &[Block]) -> Vec<Block> {
        let mut pending: Vec<Block> =
            written_in.iter().copied().filter(|&block| self.cfg.is_reachable(block)).collect();
        let mut defining = Vec::new();
        while let Some(block) = pending.pop() {
            if self.marks[block].defines.replace(variable) != Some(variable) {
                defining.push(block);
                for &join in &self.frontiers[block] {
                    self.marks[join].merges = Some(variable);
                    pending.push(join);
                }
            }
        }
        defining
    }
}

/// For some chosen blocks: the positions in the dominator tree's preorder at which the innermost of them changes.
struct NearestDominator(Vec<(u32, Option<Block>)>);

impl NearestDominator {
    fn among(mut chosen: Vec<Block>, dominators: &Dominators) -> NearestDominator {
        chosen.sort_unstable_by_key(|&block| dominators.subtree(block).start);
        let (mut changes, mut open) = (vec![(0, None)], Vec::new());
        for block in chosen.into_iter().map(Some).chain([None]) {
            let start = block.map_or(u32::MAX, |block| dominators.subtree(block).start);
            while let Some(closed) = open.pop_if(|outer| dominators.subtree(*outer).end <= start) {
                changes.push((dominators.subtree(closed).end, open.last().copied()));
            }
            open.extend(block);
            changes.push((start, block));
        }
        NearestDominator(changes)
    }

    /// The nearest chosen block that dominates `block`, or is it.
    fn of(&self, block: Block, dominators: &Dominators) -> Option<Block> {
        let position = dominators.subtree(block).start;
        self.0[self.0.partition_point(|change| change.0 <= position) - 1].1
    }
}
