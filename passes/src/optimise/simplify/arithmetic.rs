//! Canonical arithmetic: a constant stands on the right, constants meet, and powers of two become shifts.

use sidle_ir::{BinaryOp, Callee, CastOp, Constant, Intrinsic, Op, Type, Value};

use super::{Rewrite, Simplifier, binary};
use crate::optimise::patterns::exact_log2;
use crate::word::TAG_MASK;

impl Simplifier<'_> {
    pub(super) fn rewrite_binary(&mut self, value: Value, op: BinaryOp, left: Value, right: Value) -> Option<Rewrite> {
        use BinaryOp::*;
        if op.is_commutative() && self.is_constant(left) && !self.is_constant(right) {
            return binary(op, right, left);
        }
        if op == FDiv {
            return binary(FMul, left, self.exact_reciprocal(right)?);
        }
        let (ty, constant) = (self.function[value].ty, self.function.as_int(right)?);
        let bits = i64::from(ty.int_bits().filter(|&bits| bits <= 64)?);
        let inner = self.function.with_constant(left, op);
        let (op, left, constant) = match (op, constant, inner) {
            (Add | Mul | And | Or | Xor, _, Some((first, _))) => {
                let both = self.fold_to_constant(&Op::Binary(op), ty, &[self.function[left].operands[1], right])?;
                return binary(op, first, both);
            }
            (Xor, -1, _) => return self.negate_comparison(left),
            (Mul | SDiv, -1, _) => return binary(Sub, self.function.int(ty, 0), left),
            (Shl | LShr | AShr, 0..64, Some((first, count @ 0..64))) if count + constant < bits => {
                (op, first, count + constant)
            }
            // Untagging drops the tag, and tagging again puts it back.
            (LShr | AShr, 1..=3, _)
                if constant < bits
                    && let Some((untagged, tag)) = self.function.with_constant(left, Or)
                    && tag >> constant == 0 =>
            {
                (op, untagged, constant)
            }
            (Shl, 1..=3, _)
                if constant < bits
                    && let Some((tagged, count)) = self.function.with_constant(left, AShr)
                    && count == constant =>
            {
                (And, tagged, -1 << count)
            }
            (Or, 1..=TAG_MASK, _)
                if let Some((tagged, mask)) = self.function.with_constant(left, And)
                    && mask | constant == -1 =>
            {
                (Or, tagged, constant)
            }
            (Sub, ..) => (Add, left, constant.wrapping_neg()),
            (Mul, ..) => (Shl, left, exact_log2(constant)?),
            (UDiv, ..) => (LShr, left, exact_log2(constant)?),
            (URem, ..) => (And, left, (1 << exact_log2(constant)?) - 1),
            _ => return None,
        };
        binary(op, left, self.function.int(ty, constant))
    }

    /// Subtracting a constant becomes a sum, so its check for overflow must too, if one instruction is to do both.
    pub(super) fn check_as_sum(&mut self, check: Value, subtrahend: Value) -> Option<Rewrite> {
        let addend = self.function.int(Type::I64, self.function.as_int(subtrahend)?.checked_neg()?);
        let arguments = [self.function[check].operands[0], addend];
        self.function[check].retarget(Callee::Intrinsic(Intrinsic::AddOverflows), &arguments);
        Some(Rewrite::Edited)
    }

    /// Dividing by a power of two rounds just as multiplying by its reciprocal does.
    fn exact_reciprocal(&mut self, divisor: Value) -> Option<Value> {
        let &Constant::Float(bits) = self.function.as_constant(divisor)? else { return None };
        let (number, has_no_fraction) = (f64::from_bits(bits), bits.trailing_zeros() >= f64::MANTISSA_DIGITS - 1);
        (self.function[divisor].ty == Type::F64 && has_no_fraction && number.is_normal() && number.recip().is_normal())
            .then(|| self.function.constant(Type::F64, Constant::Float(number.recip().to_bits())))
    }

    pub(super) fn rewrite_cast(&mut self, value: Value, op: CastOp, operand: Value) -> Option<Rewrite> {
        use CastOp::*;
        let Op::Cast(inner) = self.function[operand].op else { return None };
        if !matches!((op, inner), (ZExt | SExt, ZExt) | (SExt, SExt) | (Trunc, Trunc)) {
            return None;
        }
        self.function[value].op = Op::Cast(inner);
        self.function[value].operands[0] = self.function[operand].operands[0];
        Some(Rewrite::Edited)
    }
}
