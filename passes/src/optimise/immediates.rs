//! References that are no objects, and what is known of a reference's bits.
//!
//! Objects lie at multiples of 8, so the low three bits of a reference are the only ones that no safepoint changes.

use sidle_ir::{BinaryOp, CastOp, Constant, Function, Op, Type, Value};

use super::patterns::origins;
use crate::word::TAG_MASK;

/// How many definitions are followed, which keeps the cost of a question constant.
const MAX_DEPTH: u8 = 4;

/// Whether the value is an immediate that `getelementptr` has made from null or from another constant.
pub fn is_offset_from_null(function: &Function, value: Value) -> bool {
    let is_number =
        |origin| matches!(function.as_constant(origin), Some(Constant::Address { symbol: None, .. } | Constant::Zero));
    function[value].ty.is_relocatable() && origins(function, value).skip(1).any(is_number)
}

/// The known bits among the low three of an integer or a reference.
#[derive(Clone, Copy, Default)]
pub struct Tag {
    zeroes: i64,
    ones: i64,
}

impl Tag {
    pub fn of(function: &Function, value: Value) -> Tag {
        Tag::within(function, value, MAX_DEPTH)
    }

    /// The bits under `mask`, if all of them are known.
    pub fn masked(self, mask: i64) -> Option<i64> {
        (mask & !(self.zeroes | self.ones) == 0).then_some(self.ones & mask)
    }

    /// Whether no object has these bits.
    pub fn is_immediate(self) -> bool {
        self.ones != 0
    }

    pub fn contradicts(self, other: Tag) -> bool {
        self.ones & other.zeroes | self.zeroes & other.ones != 0
    }

    fn exactly(bits: i64) -> Tag {
        Tag { zeroes: !bits & TAG_MASK, ones: bits & TAG_MASK }
    }

    fn within(function: &Function, value: Value, depth: u8) -> Tag {
        use BinaryOp::*;
        let data = &function[value];
        let operand = |position: usize| match depth {
            0 => Tag::default(),
            _ => Tag::within(function, data.operands[position], depth - 1),
        };
        match data.op {
            _ if !matches!(data.ty, Type::I64 | Type::REF) => Tag::default(),
            Op::Constant(Constant::Int(bits) | Constant::Address { symbol: None, offset: bits }) => Tag::exactly(bits),
            Op::Call(_) if data.is_allocation() => Tag::exactly(0),
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) => operand(0),
            Op::Gep { element: Type::I8 } if data.operands.len() == 2 => operand(0).plus(operand(1)),
            Op::Binary(Add) => operand(0).plus(operand(1)),
            Op::Binary(And) => operand(0).and(operand(1)),
            Op::Binary(Or) => operand(0).or(operand(1)),
            Op::Binary(Shl) => match function.as_int(data.operands[1]) {
                Some(count @ 0..64) => Tag { zeroes: !(-1 << count) & TAG_MASK, ones: 0 },
                _ => Tag::default(),
            },
            _ => Tag::default(),
        }
    }

    fn and(self, other: Tag) -> Tag {
        Tag { zeroes: self.zeroes | other.zeroes, ones: self.ones & other.ones }
    }

    fn or(self, other: Tag) -> Tag {
        Tag { zeroes: self.zeroes & other.zeroes, ones: self.ones | other.ones }
    }

    /// A bit of a sum is known if it, and all below it, are known on both sides.
    fn plus(self, other: Tag) -> Tag {
        let known = (1 << ((self.zeroes | self.ones) & (other.zeroes | other.ones)).trailing_ones()) - 1;
        let sum = self.ones + other.ones;
        Tag { zeroes: !sum & known, ones: sum & known }
    }
}

#[cfg(test)]
mod tests {
    use super::{TAG_MASK, Tag};

    #[test]
    fn what_is_known_of_a_sum_is_true() {
        let partly = |bits: i64, known: i64| Tag { zeroes: !bits & known, ones: bits & known };
        for case in 0..1 << 12 {
            let [left, left_known, right, right_known] = [0, 3, 6, 9].map(|shift| case >> shift & TAG_MASK);
            let sum = partly(left, left_known).plus(partly(right, right_known));
            assert!(!sum.contradicts(Tag::exactly(left + right)), "{case:o}");
            assert_eq!(sum.masked(1).is_some(), left_known & right_known & 1 == 1, "{case:o}");
        }
    }
}
