//! Evaluates phis and pure instructions under the current classes.

use sidle_ir::analysis::memory::{Address, MemoryAccess, MemorySsa};
use sidle_ir::analysis::only_value;
use sidle_ir::{Block, Blocks, Constant, IntPredicate, Op, Operands, Type, Value};
use smallvec::SmallVec;

use super::classes::Classes;
use super::nodes::{Member, Node};
use super::{Solver, Verdict};
use crate::optimise::equivalence::{Conditions, Fact, Key, decide, facts_on_edge, is_exact_constant};
use crate::optimise::fold::fold;

/// An operation on a phi of more inputs than this is not tried on each.
const MAX_THREADED_INPUTS: usize = 8;

impl Classes<'_> {
    fn value_leader(&mut self, value: Value, reader: Node) -> Value {
        let identity = self.read(Member::Value(value), reader);
        let Member::Value(leader) = self.leader(identity) else { unreachable!("a value is congruent only to values") };
        leader
    }
}

impl Solver<'_> {
    /// A value's *name* is the leader that stands for it in the current node's key.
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

    /// The name that all inputs share, leaving out unset ones and those that bring the phi's own value round a loop.
    fn only_input(&mut self, phi: Value, live: &[(Block, Value)], names: &[Value]) -> Option<Value> {
        let (mut only, mut undef) = (None, None);
        for (&(_, input), &name) in live.iter().zip(names) {
            let is_own = input == phi || self.is_own_value(phi, name);
            match self.function.as_constant(name) {
                _ if is_own => {}
                Some(Constant::Poison) => {}
                Some(Constant::Undef) => undef = Some(name),
                _ if *only.get_or_insert(name) != name => return None,
                _ => {}
            }
        }
        // Poison is worse than `undef`, so it may not take its place. A value that was branched on is not poison.
        let was_tested = |value| self.conditions.about(self.memory.dominators(), value, self.block()).next().is_some();
        let only = only.or(undef).filter(|&only| {
            undef.is_none_or(|undef| undef == only) || is_exact_constant(self.function, only) || was_tested(only)
        });
        let is_above = |value| self.is_defined_above(value, self.block());
        // A value that arrives on every live edge dominates the phi once the dead ones are gone.
        let is_one_value = only_value(live.iter().map(|&(_, input)| input).filter(|&input| input != phi)).is_some();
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
            self.as_plain_pointer(&key).map_or(Verdict::Computes(key), |same| Verdict::Same(Member::Value(same)))
        })
    }

    /// The value that an address equals, if it adds nothing to its anchor, or adds a constant to a constant.
    fn as_plain_pointer(&mut self, key: &Key) -> Option<Value> {
        let Address { anchor, index: None, offset } = key.address? else { return None };
        if offset == 0 {
            return Some(anchor);
        }
        let constant = self.function.as_constant(anchor).filter(|_| key.ty == Type::PTR)?;
        let &Constant::Address { symbol, offset: start } = constant else { return None };
        Some(self.function.constant(key.ty, self.context.types.displaced(key.ty, symbol, start, offset)?))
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

    /// An operation on a phi that folds on every way into the phi's block is itself a phi there, or just one value.
    fn threaded(&mut self, value: Value, names: &[Value]) -> Option<Verdict> {
        let head = names.iter().rev().find_map(|&name| self.phi_key(name))?.state?;
        let (join, ty) = (self.memory.block(head), self.function[value].ty);
        let predecessors = self.memory.cfg().predecessors(join);
        if predecessors.len() > MAX_THREADED_INPUTS {
            return None;
        }
        let mut live: Blocks = predecessors.iter().copied().filter(|&from| self.is_live(from, join)).collect();
        live.sort_unstable();
        let mut results = Operands::new();
        for (edge, &from) in live.iter().enumerate() {
            let operands =
                names.iter().map(|&name| self.on_edge(name, head, from, edge)).collect::<Option<Operands>>()?;
            let result = fold(self.context, self.function, &self.function[value].op, ty, &operands)?;
            let result = result.into_value(self.function, ty);
            results.push(self.classes.value_leader(result, self.current));
        }
        let first = *results.first()?;
        Some(match results.iter().all(|&result| result == first) && self.is_defined_above(first, join) {
            true => Verdict::Same(Member::Value(first)),
            false => Verdict::Computes(Key::phi(ty, results, head)),
        })
    }

    fn phi_key(&self, name: Value) -> Option<&Key> {
        self.classes.key(self.classes.identity(Member::Value(name))).filter(|key| key.op == Op::Phi)
    }

    /// What `name` is when control takes the `edge`th live way into the block of `head`, if that is known in `from`.
    fn on_edge(&mut self, name: Value, head: MemoryAccess, from: Block, edge: usize) -> Option<Value> {
        let join = self.memory.block(head);
        if let Some(key) = self.phi_key(name).filter(|key| key.state == Some(head)) {
            let input = *key.operands.get(edge)?;
            let home = self.function[input].block.expand();
            return home.is_none_or(|home| self.memory.dominators().dominates(home, from)).then_some(input);
        }
        let facts = self.is_defined_above(name, join).then(|| facts_on_edge(self.function, from, join))?;
        Some(self.name_in(name, from, &facts))
    }

    fn is_defined_above(&self, value: Value, block: Block) -> bool {
        let data = &self.function[value];
        let home = match data.blocks[..] {
            // The result of an invoke exists only beyond its normal edge.
            [normal, _] if data.is_terminator() => match self.memory.cfg().predecessors(normal) {
                [_] => Some(normal),
                _ => return false,
            },
            _ => data.block.expand(),
        };
        home.is_none_or(|home| home != block && self.memory.dominators().dominates(home, block))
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
