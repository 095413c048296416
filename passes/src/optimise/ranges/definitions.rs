//! What an instruction's operands say about its result, and how that lets it be simpler.

use sidle_ir::{Allocation, BinaryOp, CastOp, Function, IntPredicate, Intrinsic, Op, Value};

use super::facts::Facts;
use super::interval::Interval;
use crate::optimise::effects::is_pure;

/// No array has more elements than the address space has bytes.
const LENGTH_BOUND: i128 = 1 << 48;

pub enum Edit {
    Constant(i64),
    Same(Value),
    Operation(BinaryOp),
    /// The condition of a branch, switch or select is this constant.
    Condition(i64),
}

/// Adds what running `value` shows.
pub fn learn(facts: &mut Facts, function: &Function, value: Value) {
    let data = &function[value];
    if let Some(Allocation::Array { length, .. }) = data.allocation() {
        facts.narrow(length, Interval::up_to(LENGTH_BOUND));
    }
    let Some(all) = Interval::of_type(data.ty) else { return };
    if let Some(interval) = result_interval(facts, function, value, all).filter(|&interval| all.contains(interval)) {
        facts.narrow(value, interval);
    }
    learn_bounds(facts, function, value);
}

fn result_interval(facts: &Facts, function: &Function, value: Value, all: Interval) -> Option<Interval> {
    let data = &function[value];
    let operand = |position: usize| facts.interval(data.operands[position]);
    match (&data.op, data.intrinsic()) {
        (&Op::Binary(BinaryOp::Sub), _) => difference(facts, data.operands[0], data.operands[1], all),
        (&Op::Binary(op), _) => operand(0)?.apply(op, operand(1)?, all),
        (&Op::IntCompare(predicate), _) => facts
            .decide(data.operands[0], predicate, data.operands[1])
            .map(|holds| Interval::exactly(-i64::from(holds))),
        (Op::Cast(CastOp::ZExt), _) if operand(0)?.low < 0 => {
            Some(Interval::up_to(2 * Interval::of_type(function[data.operands[0]].ty)?.high + 1))
        }
        (Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc), _) => operand(0),
        (Op::Select, _) => Some(operand(1)?.union(operand(2)?)),
        (_, Some(Intrinsic::Length)) => Some(Interval::up_to(LENGTH_BOUND)),
        (_, Some(Intrinsic::Tag)) => Some(Interval::up_to(u16::MAX.into())),
        (_, Some(Intrinsic::SMin)) => Some(operand(0)?.corners(operand(1)?, i128::min)),
        (_, Some(Intrinsic::SMax)) => Some(operand(0)?.corners(operand(1)?, i128::max)),
        _ => None,
    }
}

/// `length - i` is not negative where `i <= length`, whatever their intervals.
fn difference(facts: &Facts, left: Value, right: Value, all: Interval) -> Option<Interval> {
    let interval = facts.interval(left)?.apply(BinaryOp::Sub, facts.interval(right)?, all)?;
    let orders = [(IntPredicate::Slt, 1), (IntPredicate::Sle, 0)];
    let least = orders.into_iter().find(|&(order, _)| facts.proves(right, order, left));
    least.map_or(Some(interval), |(_, low)| interval.intersection(Interval { low, ..all }))
}

/// The operands that the result cannot exceed.
fn learn_bounds(facts: &mut Facts, function: &Function, value: Value) {
    use BinaryOp::*;
    use IntPredicate::{Sle, Slt};
    let data = &function[value];
    let &[left, right] = &data.operands[..] else { return };
    let (natural_left, natural_right) = (facts.is_at_least(left, 0), facts.is_at_least(right, 0));
    let bounds = match data.op {
        Op::Binary(And) => [natural_left.then_some(Sle), natural_right.then_some(Sle)],
        Op::Binary(SRem | URem) => [natural_left.then_some(Sle), natural_right.then_some(Slt)],
        Op::Binary(SDiv | UDiv | AShr | LShr) => [natural_left.then_some(Sle), None],
        Op::Binary(Sub) if facts.is_at_least(left, -1) && natural_right => {
            [Some(if facts.is_at_least(right, 1) { Slt } else { Sle }), None]
        }
        _ if data.intrinsic() == Some(Intrinsic::SMin) => [Some(Sle); 2],
        _ => return,
    };
    for (operand, order) in [left, right].into_iter().zip(bounds) {
        if let (Some(order), None) = (order, function.as_constant(operand)) {
            facts.assume(value, order, operand);
        }
    }
}

/// Call this after [`learn`].
pub fn improvement(facts: &Facts, function: &Function, value: Value) -> Option<Edit> {
    use BinaryOp::*;
    let data = &function[value];
    if let Some(constant) = facts.interval(value).and_then(Interval::only_value) {
        return is_pure(function, value).then_some(Edit::Constant(constant));
    }
    match (&data.op, &data.operands[..]) {
        (Op::Branch | Op::Switch | Op::Select, &[condition, ..]) => {
            facts.interval(condition)?.only_value().map(Edit::Condition)
        }
        (Op::Binary(SRem | URem), &[left, right])
            if facts.is_at_least(left, 0) && facts.proves(left, IntPredicate::Slt, right) =>
        {
            Some(Edit::Same(left))
        }
        (&Op::Binary(op @ (SDiv | SRem)), &[left, right])
            if facts.is_at_least(left, 0) && facts.is_at_least(right, 0) =>
        {
            Some(Edit::Operation(if op == SDiv { UDiv } else { URem }))
        }
        (Op::Binary(And), &[left, mask]) => {
            let mask = function.as_int(mask).filter(|&mask| mask > 0 && mask & mask.wrapping_add(1) == 0)?;
            Interval::up_to(mask.into()).contains(facts.interval(left)?).then_some(Edit::Same(left))
        }
        _ => None,
    }
}
