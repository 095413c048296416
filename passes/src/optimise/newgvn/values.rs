//! Evaluates phis and pure instructions under the current classes.

use sidle_ir::analysis::memory::MemorySsa;
use sidle_ir::{Block, Constant, IntPredicate, Op, Operands, Type, Value};
use smallvec::SmallVec;

use super::classes::Classes;
use super::nodes::{Member, Node};
use super::{Solver, Verdict};
use crate::optimise::equivalence::{Conditions, Fact, Key, decide, facts_on_edge, is_exact_constant};
use crate::optimise::fold::fold;

/// An operation on a phi of more constants than this is not tried on each.
const MAX_THREADED_INPUTS: usize = 8;

impl Classes<'_> {
    fn value_leader(&mut self, value: Value, reader: Node) -> Value {
        let identity = self.read(Member::Value(value), reader);
        let Member::Value(leader) = self.leader(identity) else { unreachable!("a value is congruent only to values") };
        leader
    }
}

impl Solver<'_> {
    /// The value that stands for `value` in the current node.
    pub(super) fn name(&mut self, value: Value) -> Value {
        self.name_in(value, self.block(), &[])
    }

    /// The leader of its class, or of an earlier class that branches have shown it to equal.
    fn name_in(&mut self, value: Value, block: Block, on_edge: &[Fact]) -> Value {
        let leader = self.classes.value_leader(value, self.current);
        if !self.conditions.mentions(value) && !self.conditions.mentions(leader) && on_edge.is_empty() {
            return leader;
        }
        let on_edge = on_edge.iter().copied().filter(|fact| fact.value == value || fact.value == leader);
        let facts = facts_about(&self.conditions, self.memory, [value, leader], block).chain(on_edge);
        let is_integer = self.function[value].ty.int_bits().is_some();
        let age = |value| (self.function.as_constant(value).is_none(), self.nodes.of(Member::Value(value)), value);
        let equals = facts.filter(|fact| fact.predicate == IntPredicate::Eq);
        let others = equals.map(|fact| self.classes.value_leader(fact.other, self.current)).filter(|&other| {
            is_exact_constant(self.function, other) || (is_integer && self.function.as_constant(other).is_none())
        });
        others.fold(leader, |oldest, other| if age(other) < age(oldest) { other } else { oldest })
    }

    pub(super) fn evaluate_phi(&mut self, phi: Value) -> Verdict {
        let (block, ty) = (self.block(), self.function[phi].ty);
        let mut live: SmallVec<[(Block, Value); 4]> =
            self.function[phi].incoming().filter(|&(from, _)| self.is_live(from, block)).collect();
        live.sort_unstable();
        let mut names = Operands::new();
        for &(from, input) in &live {
            let on_edge = facts_on_edge(self.function, from, block);
            names.push(self.name_in(input, from, &on_edge));
        }
        match self.only_input(phi, &live, &names) {
            Some(only) => Verdict::Same(Member::Value(only)),
            None => Verdict::Computes(Key::phi(ty, names, self.memory.head(block))),
        }
    }

    /// The name that all inputs share, leaving out poison and those that bring the phi's own value round a loop.
    fn only_input(&mut self, phi: Value, live: &[(Block, Value)], names: &[Value]) -> Option<Value> {
        let mut only = None;
        for (&(_, input), &name) in live.iter().zip(names) {
            let is_poison = self.function.as_constant(name) == Some(&Constant::Poison);
            if input != phi && !is_poison && !self.is_own_value(phi, name) && *only.get_or_insert(name) != name {
                return None;
            }
        }
        let is_above = |value| {
            self.nodes
                .of(Member::Value(value))
                .is_none_or(|node| self.nodes[node].block != self.block() && self.is_available(Member::Value(value)))
        };
        // A value that arrives on every live edge dominates the phi once the dead ones are gone.
        let mut inputs = live.iter().map(|&(_, input)| input).filter(|&input| input != phi);
        let is_one_value = inputs.next().is_some_and(|first| inputs.all(|other| other == first));
        let has_one_name = names.iter().all(|&name| Some(name) == only || name == phi);
        only.filter(|&only| {
            is_above(only) || (has_one_name && (is_one_value || live.iter().any(|&(_, input)| is_above(input))))
        })
    }

    fn is_own_value(&mut self, phi: Value, name: Value) -> bool {
        let identity = self.classes.identity(Member::Value(name));
        let head = Some(self.memory.head(self.block()));
        self.classes.key(identity).is_some_and(|key| key.op == Op::Phi && key.state == head)
            && self.classes.read(Member::Value(phi), self.current) == identity
    }

    pub(super) fn evaluate_pure(&mut self, value: Value) -> Verdict {
        let names = self.operand_names(value);
        if let Some(same) = self.folded(value, &names).or_else(|| self.decided(value, &names)) {
            return Verdict::Same(Member::Value(same));
        }
        self.threaded(value, &names).unwrap_or_else(|| {
            let key = self.key_of(value, &names);
            match key.address {
                Some(address) if address.index.is_none() && address.offset == 0 => {
                    Verdict::Same(Member::Value(address.anchor))
                }
                _ => Verdict::Computes(key),
            }
        })
    }

    pub(super) fn operand_names(&mut self, value: Value) -> Operands {
        (0..self.function[value].operands.len()).map(|at| self.name(self.function[value].operands[at])).collect()
    }

    pub(super) fn key_of(&mut self, value: Value, names: &[Value]) -> Key {
        match Key::of(self.context, self.function, value, names) {
            key @ Key { address: Some(address), .. } => Key { address: Some(self.named_address(address)), ..key },
            key => key,
        }
    }

    /// The folder looks at how its operands were computed, which says something only of a leader that is available.
    pub(super) fn folded(&mut self, value: Value, names: &[Value]) -> Option<Value> {
        let data = &self.function[value];
        let stand_in = |&name: &Value| match names.iter().position(|&first| first == name) {
            Some(first) if !self.is_available(Member::Value(name)) => data.operands[first],
            _ => name,
        };
        let operands: Operands = names.iter().map(stand_in).collect();
        let (ty, folded) = (data.ty, fold(self.context, self.function, &data.op, data.ty, &operands)?);
        let same = folded.into_value(self.function, ty);
        Some(self.name(same))
    }

    /// The outcome of a comparison that earlier branches have settled.
    fn decided(&mut self, value: Value, names: &[Value]) -> Option<Value> {
        let Op::IntCompare(asked) = self.function[value].op else { return None };
        let (asked, side) =
            if self.function.as_constant(names[0]).is_some() { (asked.swapped(), 1) } else { (asked, 0) };
        let subjects = [self.function[value].operands[side], names[side]];
        let facts = facts_about(&self.conditions, self.memory, subjects, self.nodes[self.current].block);
        let relevant = facts.filter(|fact| self.classes.value_leader(fact.other, self.current) == names[1 - side]);
        let holds = decide(asked, relevant.map(|fact| fact.predicate))?;
        Some(self.function.int(Type::I1, holds.into()))
    }

    /// An operation on constants and a phi of constants is itself a phi of constants, which may all be one.
    fn threaded(&mut self, value: Value, names: &[Value]) -> Option<Verdict> {
        let is_constant = |value: &Value| self.function.as_constant(*value).is_some();
        let merged = *names.iter().find(|name| !is_constant(name))?;
        let phi = self.classes.key(self.classes.identity(Member::Value(merged))).filter(|key| key.op == Op::Phi)?;
        if phi.operands.len() > MAX_THREADED_INPUTS
            || !phi.operands.iter().all(is_constant)
            || !names.iter().all(|name| is_constant(name) || *name == merged)
        {
            return None;
        }
        let (inputs, head, ty) = (phi.operands.clone(), phi.state?, self.function[value].ty);
        let mut results = Operands::new();
        for input in inputs {
            let operands: Operands = names.iter().map(|&name| if name == merged { input } else { name }).collect();
            let result = fold(self.context, self.function, &self.function[value].op, ty, &operands)?;
            results.push(
                Some(result.into_value(self.function, ty))
                    .filter(|&result| self.function.as_constant(result).is_some())?,
            );
        }
        Some(match results.iter().all(|&result| result == results[0]) {
            true => Verdict::Same(Member::Value(*results.first()?)),
            false => Verdict::Computes(Key::phi(ty, results, head)),
        })
    }
}

/// What is known in `block` of a value and of its leader.
fn facts_about<'a>(
    conditions: &'a Conditions,
    memory: &'a MemorySsa,
    [value, leader]: [Value; 2],
    block: Block,
) -> impl Iterator<Item = Fact> {
    let subjects = std::iter::once(value).chain((leader != value).then_some(leader));
    subjects.flat_map(move |subject| conditions.about(memory.dominators(), subject, block))
}
