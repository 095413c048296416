//! Intervals of signed integers, and the arithmetic on them.

use sidle_ir::{BinaryOp, Type};

/// Both ends are included. They are wider than any value, so arithmetic on them cannot overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    /// Every value of an integer type of at most 64 bits.
    pub fn of_type(ty: Type) -> Option<Interval> {
        let half = 1 << (ty.int_bits().filter(|&bits| bits <= 64)? - 1);
        Some(Interval { low: -half, high: half - 1 })
    }

    pub fn exactly(value: i64) -> Interval {
        Interval { low: value.into(), high: value.into() }
    }

    pub fn up_to(high: i128) -> Interval {
        Interval { low: 0, high }
    }

    pub fn only_value(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low as i64)
    }

    pub fn contains(self, inner: Interval) -> bool {
        self.low <= inner.low && inner.high <= self.high
    }

    pub fn union(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn intersection(self, other: Interval) -> Option<Interval> {
        Some(Interval { low: self.low.max(other.low), high: self.high.min(other.high) })
            .filter(|both| both.low <= both.high)
    }

    /// The results of `op` on operands of the type whose values are `all`; `None` if they might be anything.
    pub fn apply(self, op: BinaryOp, right: Interval, all: Interval) -> Option<Interval> {
        use BinaryOp::*;
        let (left, bits) = (self, (all.high - all.low + 1).ilog2());
        let is_shift = Interval::up_to(i128::from(bits) - 1).contains(right);
        let result = match op {
            Add => left.corners(right, |left, right| left + right),
            Sub => left.corners(right, |left, right| left - right),
            Mul => left.corners(right, |left, right| left * right),
            Shl if is_shift => left.corners(right, |left, count| left << count),
            AShr if is_shift => left.corners(right, |left, count| left >> count),
            LShr if is_shift && left.low >= 0 => left.corners(right, |left, count| left >> count),
            LShr if is_shift => Interval::up_to((all.high - all.low) >> right.low),
            SDiv if right.low > 0 => left.corners(right, |left, right| left / right),
            UDiv if left.low >= 0 => Interval::up_to(left.high / right.low.max(1)),
            SRem => {
                let greatest = (right.low.abs().max(right.high.abs()) - 1).max(0);
                Interval { low: left.low.clamp(-greatest, 0), high: left.high.clamp(0, greatest) }
            }
            URem if right.low >= 0 => Interval::up_to((right.high - 1).max(0)),
            And if left.low >= 0 && right.low >= 0 => Interval::up_to(left.high.min(right.high)),
            And | URem if left.low >= 0 => Interval::up_to(left.high),
            And if right.low >= 0 => Interval::up_to(right.high),
            Or | Xor if left.low >= 0 && right.low >= 0 => {
                Interval::up_to((left.high.max(right.high) as u128 + 1).next_power_of_two() as i128 - 1)
            }
            _ => return None,
        };
        all.contains(result).then_some(result)
    }

    /// For an operation that is monotonic in each operand.
    pub fn corners(self, other: Interval, operate: impl Fn(i128, i128) -> i128) -> Interval {
        let at = |own| {
            let (first, second) = (operate(own, other.low), operate(own, other.high));
            Interval { low: first.min(second), high: first.max(second) }
        };
        at(self.low).union(at(self.high))
    }
}

#[cfg(test)]
mod tests {
    use sidle_ir::BinaryOp::*;
    use sidle_ir::{Constant, Type};

    use super::Interval;
    use crate::optimise::fold::evaluate;

    #[test]
    fn holds_every_result_on_three_bits() {
        let ty = Type::int(3);
        let intervals: Vec<_> = (-4..4).flat_map(|low| (low..4).map(move |high| Interval { low, high })).collect();
        let pairs = intervals.iter().flat_map(|&left| intervals.iter().map(move |&right| (left, right)));
        for (left, right) in pairs {
            for op in [Add, Sub, Mul, SDiv, UDiv, SRem, URem, And, Or, Xor, Shl, LShr, AShr] {
                let Some(claimed) = left.apply(op, right, Interval::of_type(ty).unwrap()) else { continue };
                let operands = (left.low..=left.high)
                    .flat_map(|first| (right.low..=right.high).map(move |second| (first, second)));
                for result in operands.filter_map(|(first, second)| evaluate(op, 3, first as i64, second as i64)) {
                    let Constant::Int(result) = Constant::int(ty, result) else { unreachable!() };
                    assert!(claimed.contains(Interval::exactly(result)), "{op:?} {left:?} {right:?} gives {result}");
                }
            }
        }
    }
}
