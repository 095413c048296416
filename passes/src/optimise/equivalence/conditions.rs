//! What the branches that dominate a block say about the values that they tested.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use sidle_ir::analysis::Dominators;
use sidle_ir::analysis::memory::MemorySsa;
use sidle_ir::{BinaryOp, Block, Constant, Function, IntPredicate, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

/// How many parts of one condition are looked at, and how many facts about one value.
const MAX_FACTS: usize = 12;
/// An edge of a larger switch tells nothing, because finding its case would take too long.
const MAX_CASES: usize = 64;

/// `value predicate other` holds.
#[derive(Clone, Copy)]
pub struct Fact {
    pub value: Value,
    pub predicate: IntPredicate,
    pub other: Value,
}

struct Entry {
    fact: Fact,
    /// It holds wherever this block dominates.
    block: Block,
    /// The latest earlier entry for the value that holds there too.
    outer: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct List(u32);
entity_impl!(List);

#[derive(Default)]
pub struct Conditions {
    preorder: SecondaryMap<Block, u32>,
    list_of: SecondaryMap<Value, PackedOption<List>>,
    /// Each in the preorder of its blocks.
    lists: PrimaryMap<List, SmallVec<[Entry; 2]>>,
    entered: u32,
}

impl Conditions {
    /// Learns what the way into `block` tells. The blocks must come in the preorder of the dominator tree.
    pub fn enter(&mut self, function: &mut Function, memory: &MemorySsa, block: Block) {
        let dominators = memory.dominators();
        self.entered += 1;
        self.preorder[block] = self.entered;
        let Some((&from, others)) = memory.cfg().predecessors(block).split_first() else { return };
        if !others.iter().all(|&other| dominators.dominates(block, other)) {
            return;
        }
        for fact in facts_on_edge(function, from, block) {
            if self.list_of[fact.value].is_none() {
                self.list_of[fact.value] = self.lists.push(SmallVec::new()).into();
            }
            let list = &mut self.lists[self.list_of[fact.value].unwrap()];
            let outer = outward(list, list.len()).find(|&at| dominators.dominates(list[at as usize].block, block));
            list.push(Entry { fact, block, outer });
        }
    }

    pub fn mentions(&self, value: Value) -> bool {
        self.list_of[value].is_some()
    }

    /// The nearest facts about `value` that hold in a block that has been entered.
    pub fn about<'a>(&'a self, dominators: &'a Dominators, value: Value, block: Block) -> impl Iterator<Item = Fact> {
        let list = self.list_of[value].expand().map_or(&[][..], |list| &self.lists[list]);
        let earlier = list.partition_point(|entry| self.preorder[entry.block] <= self.preorder[block]);
        let entries = outward(list, earlier).take(MAX_FACTS).map(|at| &list[at as usize]);
        entries.filter(move |entry| dominators.dominates(entry.block, block)).map(|entry| entry.fact)
    }
}

/// The last of the first `count` entries, and then each one around it.
fn outward(list: &[Entry], count: usize) -> impl Iterator<Item = u32> {
    std::iter::successors((count as u32).checked_sub(1), |&at| list[at as usize].outer)
}

/// What holds when control goes from `from` to `to`.
pub fn facts_on_edge(function: &mut Function, from: Block, to: Block) -> SmallVec<[Fact; 4]> {
    let exit = &function[function.terminator(from)];
    let mut facts = match exit.op {
        Op::Branch if exit.blocks[0] != exit.blocks[1] => {
            let (condition, holds) = (exit.operands[0], exit.blocks[0] == to);
            facts_of_condition(function, condition, holds)
        }
        Op::Switch if exit.blocks.len() <= MAX_CASES && exit.blocks[0] != to => {
            let cases = exit.incoming().filter(|&(target, _)| target == to);
            let equality = |(_, other)| Fact { value: exit.operands[0], predicate: IntPredicate::Eq, other };
            Some(cases.map(equality).collect::<SmallVec<_>>()).filter(|cases| cases.len() == 1).unwrap_or_default()
        }
        _ => SmallVec::new(),
    };
    facts.retain(|fact| function.as_constant(fact.value).is_none());
    facts
}

fn facts_of_condition(function: &mut Function, condition: Value, holds: bool) -> SmallVec<[Fact; 4]> {
    let mut facts = SmallVec::new();
    let mut pending: SmallVec<[(Value, bool); 4]> = smallvec![(condition, holds)];
    while let Some((value, holds)) = pending.pop().filter(|_| facts.len() < MAX_FACTS) {
        facts.push(Fact { value, predicate: IntPredicate::Eq, other: function.int(Type::I1, holds.into()) });
        let is = |operand, truth: bool| function.as_int(operand).is_some_and(|known| (known != 0) == truth);
        match (&function[value].op, &function[value].operands[..], holds) {
            (&Op::IntCompare(tested), &[left, right], _) => {
                let predicate = if holds { tested } else { tested.negated() };
                facts.push(Fact { value: left, predicate, other: right });
                facts.push(Fact { value: right, predicate: predicate.swapped(), other: left });
            }
            (Op::Binary(BinaryOp::And), &[left, right], true) | (Op::Binary(BinaryOp::Or), &[left, right], false) => {
                pending.extend([(left, holds), (right, holds)]);
            }
            (Op::Binary(BinaryOp::Xor), &[left, right], _) if is(right, true) => pending.push((left, !holds)),
            (Op::Select, &[test, chosen, other], _) if is(other, !holds) => {
                pending.extend([(test, true), (chosen, holds)])
            }
            (Op::Select, &[test, other, chosen], _) if is(other, !holds) => {
                pending.extend([(test, false), (chosen, holds)])
            }
            _ => {}
        }
    }
    facts
}

/// Whether a value that compares equal to this one may be replaced by it. Of pointers only null will do: an equal one
/// may belong to another object, or be derived where a base is needed.
pub fn is_exact_constant(function: &Function, value: Value) -> bool {
    matches!(function.as_constant(value), Some(Constant::Int(_) | &Constant::NULL))
}

/// Whether `asked` holds of two values, given predicates that do.
pub fn decide(asked: IntPredicate, known: impl Iterator<Item = IntPredicate>) -> Option<bool> {
    let possible = known.fold(ALL_ORDERS, |possible, predicate| possible & orders(predicate));
    match possible & orders(asked) {
        0 => Some(false),
        accepted => (accepted == possible).then_some(true),
    }
}

const ALL_ORDERS: u8 = 0b11111;

/// Two integers are equal, or else less or greater when signed and, independently, when unsigned: a bit for each case.
fn orders(predicate: IntPredicate) -> u8 {
    match predicate {
        IntPredicate::Eq => 0b00001,
        IntPredicate::Slt => 0b00110,
        IntPredicate::Sgt => 0b11000,
        IntPredicate::Ult => 0b01010,
        IntPredicate::Ugt => 0b10100,
        loose => ALL_ORDERS & !orders(loose.negated()),
    }
}

#[cfg(test)]
mod tests {
    use super::decide;
    use sidle_ir::IntPredicate::*;

    #[test]
    fn a_decision_is_made_exactly_when_all_values_agree() {
        let holds = |predicate, left: i8, right: i8| match predicate {
            Eq | Ne => (left == right) == (predicate == Eq),
            Slt | Sge => (left < right) == (predicate == Slt),
            Sgt | Sle => (left > right) == (predicate == Sgt),
            Ult | Uge => ((left as u8) < right as u8) == (predicate == Ult),
            Ugt | Ule => (left as u8 > right as u8) == (predicate == Ugt),
        };
        let all = [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge];
        for (known, asked) in all.into_iter().flat_map(|known| all.map(|asked| (known, asked))) {
            let pairs = (-2..2).flat_map(|left| (-2..2).map(move |right| (left, right)));
            let answers: Vec<bool> = pairs
                .filter(|&(left, right)| holds(known, left, right))
                .map(|(left, right)| holds(asked, left, right))
                .collect();
            let agreed = answers.iter().all(|&answer| answer == answers[0]).then_some(answers[0]);
            assert_eq!(decide(asked, [known].into_iter()), agreed, "{known:?} then {asked:?}");
        }
    }
}
