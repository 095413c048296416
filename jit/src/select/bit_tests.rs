//! A test of a tag, or of any other bits, as one instruction.

use sidle_ir::{BinaryOp, CastOp, IntPredicate, Op, Type, Value};
use smallvec::smallvec;

use super::Selector;
use super::control::Condition;
use crate::lir::Test;

impl Selector<'_> {
    /// Only for a mask that is taken in this block, so that the whole word is not kept for long.
    pub(super) fn test_of_bits(&mut self, condition: Value) -> Option<Condition> {
        let (function, data) = (self.function, &self.function[condition]);
        let (masked, mut word, mask, predicate) = match (&data.op, &data.operands[..]) {
            (Op::Cast(CastOp::Trunc), &[word]) => (condition, word, 1, IntPredicate::Ne),
            (&Op::IntCompare(predicate @ (IntPredicate::Eq | IntPredicate::Ne)), &[masked, expected]) => {
                let (word, mask) = function.with_constant(masked, BinaryOp::And)?;
                match function.as_int(expected)? {
                    0 => (masked, word, mask, predicate),
                    bit if bit == mask && mask.count_ones() == 1 => (masked, word, mask, predicate.negated()),
                    _ => return None,
                }
            }
            _ => return None,
        };
        let is_one_word = matches!(function[word].ty, Type::Scalar(scalar) if scalar.bits() <= 64);
        let mask = i32::try_from(mask)
            .ok()
            .filter(|_| is_one_word && function[masked].block == function[self.current].block)?;
        if function[word].op == Op::Cast(CastOp::PtrToInt) && mask >= 0 && self.is_since_safepoint(word) {
            word = function[word].operands[0];
        }
        Some((Test::Bits(predicate, mask), smallvec![self.scalar(word)]))
    }
}
