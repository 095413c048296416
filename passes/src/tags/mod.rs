//! What is known of the low three bits of a reference or an integer.
//!
//! Objects lie at multiples of 8, so these are the only bits of a reference that no safepoint changes.

mod flow;

use sidle_ir::{BinaryOp, CastOp, Constant, Function, Op, Type, Value};

use crate::word::TAG_MASK;
pub use flow::KnownTags;

/// How many definitions [`Tag::of`] follows, which keeps the cost of a question constant.
const MAX_DEPTH: u8 = 4;

/// The integer whose bits the reference was given.
pub fn made_from(function: &Function, reference: Value) -> Option<Value> {
    let data = &function[reference];
    let bits = match (&data.op, &data.operands[..]) {
        (Op::Cast(CastOp::IntToPtr), &[bits]) => bits,
        (Op::Gep { element: Type::I8 }, &[null, bits]) if function.as_constant(null) == Some(&Constant::NULL) => bits,
        _ => return None,
    };
    (function[bits].ty == Type::I64).then_some(bits)
}

/// The bits that are known to be clear, and those that are known to be set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tag {
    zeroes: i64,
    ones: i64,
}

impl Tag {
    /// What the nearest definitions show.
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

    fn under(mask: i64, bits: i64) -> Tag {
        Tag { zeroes: !bits & mask & TAG_MASK, ones: bits & mask & TAG_MASK }
    }

    fn within(function: &Function, value: Value, depth: u8) -> Tag {
        Tag::computed(function, value, |operand| match depth {
            0 => Tag::default(),
            _ => Tag::within(function, operand, depth - 1),
        })
    }

    /// What follows from the tags of the value's operands.
    fn computed(function: &Function, value: Value, mut of: impl FnMut(Value) -> Tag) -> Tag {
        use BinaryOp::*;
        let data = &function[value];
        let mut operand = |position: usize| of(data.operands[position]);
        match data.op {
            _ if !has_tag(data.ty) => Tag::default(),
            Op::Constant(Constant::Int(bits) | Constant::Address { symbol: None, offset: bits }) => {
                Tag::under(-1, bits)
            }
            Op::Constant(Constant::Address { offset, .. }) if data.ty == Type::REF => Tag::under(-1, offset),
            Op::Call(_) if data.is_allocation() => Tag::under(-1, 0),
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Trunc | CastOp::ZExt | CastOp::SExt) => operand(0),
            Op::Gep { element: Type::I8 } if data.operands.len() == 2 => operand(0).plus(operand(1), 0),
            Op::Binary(Add) => operand(0).plus(operand(1), 0),
            Op::Binary(Sub) => operand(0).plus(operand(1).not(), 1),
            Op::Binary(Mul) => operand(0).times(operand(1)),
            Op::Binary(And) => operand(0).and(operand(1)),
            Op::Binary(Or) => operand(0).not().and(operand(1).not()).not(),
            Op::Binary(Xor) => operand(0).xor(operand(1)),
            Op::Binary(Shl) if let Some(count @ 0..64) = function.as_int(data.operands[1]) => {
                operand(0).times(Tag::under(-1, 1 << count))
            }
            Op::Select => operand(1).either(operand(2)),
            _ => Tag::default(),
        }
    }

    fn known(self) -> i64 {
        self.zeroes | self.ones
    }

    /// What holds of a value that has one of the two.
    fn either(self, other: Tag) -> Tag {
        Tag { zeroes: self.zeroes & other.zeroes, ones: self.ones & other.ones }
    }

    /// What holds of a value that has both.
    fn both(self, other: Tag) -> Tag {
        Tag { zeroes: self.zeroes | other.zeroes, ones: self.ones | other.ones }
    }

    fn not(self) -> Tag {
        Tag { zeroes: self.ones, ones: self.zeroes }
    }

    fn and(self, other: Tag) -> Tag {
        Tag { zeroes: self.zeroes | other.zeroes, ones: self.ones & other.ones }
    }

    fn xor(self, other: Tag) -> Tag {
        Tag::under(self.known() & other.known(), self.ones ^ other.ones)
    }

    /// A bit of a sum is known if it, and all below it, are known on both sides.
    fn plus(self, other: Tag, carry: i64) -> Tag {
        Tag::under(low_run(self.known() & other.known()), self.ones + other.ones + carry)
    }

    /// The same goes for a product, which also has the trailing zeroes of both factors.
    fn times(self, other: Tag) -> Tag {
        let zeroes = (1 << (self.zeroes.trailing_ones() + other.zeroes.trailing_ones())) - 1;
        Tag::under(low_run(self.known() & other.known()), self.ones * other.ones).both(Tag::under(zeroes, 0))
    }
}

/// The bits that are set, up to the first that is not.
fn low_run(bits: i64) -> i64 {
    (1 << bits.trailing_ones()) - 1
}

fn has_tag(ty: Type) -> bool {
    matches!(ty, Type::REF | Type::I64 | Type::I32 | Type::I8)
}

#[cfg(test)]
mod tests {
    use super::{TAG_MASK, Tag};

    #[test]
    fn what_is_known_of_a_result_is_true() {
        for case in 0..1 << 12 {
            let [left, left_known, right, right_known] = [0, 3, 6, 9].map(|shift| case >> shift & TAG_MASK);
            let (first, second) = (Tag::under(left_known, left), Tag::under(right_known, right));
            let results = [
                (first.plus(second, 0), left + right),
                (first.plus(second.not(), 1), left - right),
                (first.times(second), left * right),
                (first.and(second), left & right),
                (first.xor(second), left ^ right),
            ];
            for (index, (known, bits)) in results.into_iter().enumerate() {
                assert!(!known.contradicts(Tag::under(-1, bits)), "operation {index} of {case:o}");
                assert!(
                    known.masked(1).is_some() || left_known & right_known & 1 == 0,
                    "operation {index} of {case:o}"
                );
            }
        }
    }
}
