//! What is known of values at one point of a walk over the dominator tree, and what follows from it.

use cranelift_entity::SecondaryMap;
use sidle_ir::IntPredicate::{self, *};
use sidle_ir::{BinaryOp, Function, Op, Value};

use super::interval::Interval;
use crate::optimise::equivalence::decide;

/// How many of a value's relations are looked at, newest first.
const MAX_RELATIONS: usize = 8;
/// How many values one proof may visit.
const PROOF_STEPS: u32 = 16;

struct Relation {
    left: Value,
    predicate: IntPredicate,
    right: Value,
    /// The one before it with the same `left`.
    previous: Option<u32>,
}

pub struct Facts<'a> {
    function: &'a Function,
    intervals: SecondaryMap<Value, Option<(i64, i64)>>,
    overwritten: Vec<(Value, Option<(i64, i64)>)>,
    relations: Vec<Relation>,
    newest_relation: SecondaryMap<Value, Option<u32>>,
}

/// A state to go back to.
#[derive(Clone, Copy)]
pub struct Mark(usize, usize);

impl<'a> Facts<'a> {
    pub fn new(function: &'a Function) -> Facts<'a> {
        let (intervals, overwritten, relations, newest_relation) = Default::default();
        Facts { function, intervals, overwritten, relations, newest_relation }
    }

    pub fn mark(&self) -> Mark {
        Mark(self.overwritten.len(), self.relations.len())
    }

    pub fn rewind(&mut self, mark: Mark) {
        self.overwritten.drain(mark.0..).rev().for_each(|(value, old)| self.intervals[value] = old);
        self.relations.drain(mark.1..).rev().for_each(|gone| self.newest_relation[gone.left] = gone.previous);
    }

    /// `None` unless the value is an integer of at most 64 bits.
    pub fn interval(&self, value: Value) -> Option<Interval> {
        let all = Interval::of_type(self.function[value].ty)?;
        let known = self.intervals[value].map(|(low, high)| Interval { low: low.into(), high: high.into() });
        known.or(self.function.as_int(value).map(Interval::exactly)).or(Some(all))
    }

    pub fn is_at_least(&self, value: Value, least: i128) -> bool {
        self.interval(value).is_some_and(|interval| interval.low >= least)
    }

    /// A contradiction is ignored: it can only be met in code that never runs.
    pub fn narrow(&mut self, value: Value, bounds: Interval) {
        let Some(old) = self.interval(value).filter(|_| self.function.as_constant(value).is_none()) else { return };
        if let Some(new) = old.intersection(bounds).filter(|&new| new != old) {
            self.overwritten.push((value, self.intervals[value].replace((new.low as i64, new.high as i64))));
        }
    }

    pub fn assume_condition(&mut self, condition: Value, outcome: bool) {
        let data = &self.function[condition];
        let parts = match (&data.op, outcome) {
            (Op::Binary(BinaryOp::And), true) | (Op::Binary(BinaryOp::Or), false) => &data.operands[..],
            _ => &[],
        };
        for &part in parts.iter().chain([&condition]) {
            self.narrow(part, Interval::exactly(-i64::from(outcome)));
            if let (&Op::IntCompare(predicate), &[left, right]) =
                (&self.function[part].op, &self.function[part].operands[..])
            {
                self.assume(left, if outcome { predicate } else { predicate.negated() }, right);
            }
        }
    }

    pub fn assume(&mut self, left: Value, predicate: IntPredicate, right: Value) {
        let (Some(lesser), Some(greater)) = (self.interval(left), self.interval(right)) else {
            // The order of two objects changes when they move.
            if matches!(predicate, Eq | Ne) {
                self.relate(left, predicate, right);
            }
            return;
        };
        match predicate {
            Sgt | Sge | Ugt | Uge => return self.assume(right, predicate.swapped(), left),
            Ult | Ule if greater.low >= 0 => {
                self.narrow(left, Interval::up_to(greater.high));
                return self.assume(left, if predicate == Ult { Slt } else { Sle }, right);
            }
            Ult | Ule => {}
            Slt | Sle => {
                let gap = i128::from(predicate == Slt);
                self.narrow(left, Interval { high: greater.high - gap, ..lesser });
                self.narrow(right, Interval { low: lesser.low + gap, ..greater });
            }
            Eq => {
                self.narrow(left, greater);
                self.narrow(right, lesser);
            }
            Ne if greater == Interval::exactly(lesser.low as i64) => return self.assume(right, Slt, left),
            Ne if self.proves(left, Sle, right) => return self.assume(left, Slt, right),
            Ne => {}
        }
        self.relate(left, predicate, right);
    }

    fn relate(&mut self, left: Value, predicate: IntPredicate, right: Value) {
        for (left, predicate, right) in [(left, predicate, right), (right, predicate.swapped(), left)] {
            if self.function.as_constant(left).is_none() {
                let previous = self.newest_relation[left].replace(self.relations.len() as u32);
                self.relations.push(Relation { left, predicate, right, previous });
            }
        }
    }

    fn relations_of(&self, value: Value) -> impl Iterator<Item = &Relation> {
        let at = |index: Option<u32>| index.map(|index| &self.relations[index as usize]);
        std::iter::successors(at(self.newest_relation[value]), move |newer| at(newer.previous)).take(MAX_RELATIONS)
    }

    pub fn decide(&self, left: Value, predicate: IntPredicate, right: Value) -> Option<bool> {
        let outcomes = [(predicate, true), (predicate.negated(), false)];
        outcomes.into_iter().find(|&(claim, _)| self.proves(left, claim, right)).map(|(_, outcome)| outcome)
    }

    pub fn proves(&self, left: Value, predicate: IntPredicate, right: Value) -> bool {
        let implies = |known: IntPredicate| decide(predicate, [known].into_iter()) == Some(true);
        if self.relations_of(left).any(|known| known.right == right && implies(known.predicate)) {
            return true;
        }
        let is_below = |lesser, gap, greater| self.is_below(lesser, gap, greater, &mut { PROOF_STEPS });
        match predicate {
            Sgt | Sge | Ugt | Uge => self.proves(right, predicate.swapped(), left),
            Slt | Sle => is_below(left, (predicate == Slt).into(), right),
            Ult | Ule => self.is_at_least(left, 0) && is_below(left, (predicate == Ult).into(), right),
            Eq => is_below(left, 0, right) && is_below(right, 0, left),
            Ne => is_below(left, 1, right) || is_below(right, 1, left),
        }
    }

    /// Whether `lesser + gap <= greater`, as whole numbers.
    fn is_below(&self, lesser: Value, gap: i128, greater: Value, steps: &mut u32) -> bool {
        let (Some(below), Some(above), 1..) = (self.interval(lesser), self.interval(greater), *steps) else {
            return false;
        };
        *steps -= 1;
        if lesser == greater && gap <= 0 || below.high + gap <= above.low {
            return true;
        }
        if lesser == greater || below.low + gap > above.high {
            return false;
        }
        let mut bounds = self.relations_of(lesser).filter(|known| matches!(known.predicate, Slt | Sle | Eq));
        let gap_after = |known: &Relation| gap - i128::from(known.predicate == Slt);
        bounds.any(|known| self.is_below(known.right, gap_after(known), greater, steps))
            || self.as_exact_sum(lesser).is_some_and(|(from, added)| self.is_below(from, gap + added, greater, steps))
            || self.as_exact_sum(greater).is_some_and(|(from, added)| self.is_below(lesser, gap - added, from, steps))
    }

    /// `x` and `c`, if `value` is `x + c` and that does not wrap.
    fn as_exact_sum(&self, value: Value) -> Option<(Value, i128)> {
        let (from, added) = self.function.with_constant(value, BinaryOp::Add)?;
        let all = Interval::of_type(self.function[value].ty)?;
        self.interval(from)?.apply(BinaryOp::Add, Interval::exactly(added), all).map(|_| (from, added.into()))
    }
}
