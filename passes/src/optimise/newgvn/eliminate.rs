//! Changes the function to what the fixed point has shown.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use sidle_ir::analysis::memory::MemorySsa;
use sidle_ir::edit::{drop_dead_edges, jump_to};
use sidle_ir::{Block, Context, Function, Value};

use super::classes::{Class, Identity};
use super::nodes::{Job, Member};
use super::{Exits, Solver, replace_all};
use crate::optimise::equivalence::{Role, is_exact_constant};

#[derive(Default)]
pub struct Conclusions {
    /// A redundant store has the identity of the value that it stores.
    identities: SecondaryMap<Value, Option<Identity>>,
    /// An instruction, the position of an operand, and the constant that branches have shown that to be.
    constants: Vec<(Value, usize, Value)>,
    jumps: Vec<(Block, Block)>,
}

impl Solver<'_> {
    pub(super) fn conclude(mut self) -> Conclusions {
        let mut conclusions = Conclusions::default();
        for node in self.nodes.all() {
            self.current = node;
            let (data, block) = (&self.nodes[node], self.block());
            let (Job::Instruction(value, _) | Job::Exit(value)) = data.job else { continue };
            if !self.reached.contains(block) {
                continue;
            }
            let identity = self.classes.identity(data.member);
            match (data.job, self.exits[block]) {
                (Job::Exit(_), Exits::One(target)) => conclusions.jumps.push((block, target)),
                (Job::Instruction(_, Role::Store), _) => {
                    let found =
                        self.memory.state_before(value).map(|state| self.classes.identity(Member::State(state)));
                    let stored = Identity::Itself(Member::Value(self.function[value].operands[0]));
                    conclusions.identities[value] = (found == Some(identity)).then_some(stored);
                }
                _ => conclusions.identities[value] = Some(identity),
            }
            if !data.job.is_phi() {
                self.find_constant_operands(value, &mut conclusions.constants);
            }
        }
        conclusions
    }

    fn find_constant_operands(&mut self, value: Value, found: &mut Vec<(Value, usize, Value)>) {
        for position in 0..self.function[value].operands.len() {
            let operand = self.function[value].operands[position];
            let name = self.name(operand);
            if name != operand && is_exact_constant(self.function, name) {
                found.push((value, position, name));
            }
        }
    }
}

impl Conclusions {
    /// Returns whether edges died. They go first, because some values dominate their equals only without them.
    pub fn apply(self, context: &Context, function: &mut Function, memory: &mut MemorySsa) -> bool {
        for &(value, position, constant) in &self.constants {
            function[value].operands[position] = constant;
        }
        if !self.jumps.is_empty() {
            self.jumps.iter().for_each(|&(block, target)| jump_to(function, block, target));
            drop_dead_edges(function);
            memory.update_edges(context, function);
        }
        replace_all(self.replacements(function, memory), function, memory);
        !self.jumps.is_empty()
    }

    /// Each redundant instruction, with the congruent one that dominates it.
    fn replacements(&self, function: &Function, memory: &MemorySsa) -> Vec<(Value, Value)> {
        let dominators = memory.dominators();
        let mut latest = SecondaryMap::<Class, PackedOption<Value>>::new();
        let mut replacements = Vec::new();
        for &block in dominators.preorder() {
            for &value in &function[block].instructions {
                let dominates = |&earlier: &Value| dominators.dominates(function[earlier].block.unwrap(), block);
                match self.identities[value] {
                    Some(Identity::Itself(Member::Value(same))) if same != value => replacements.push((value, same)),
                    Some(Identity::Class(class)) => match latest[class].expand().filter(dominates) {
                        Some(earlier) => replacements.push((value, earlier)),
                        None => latest[class] = value.into(),
                    },
                    _ => {}
                }
            }
        }
        replacements
    }
}
