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
            // Untagging drops the tag, and tagging puts back what a mask has cleared.
            (LShr | AShr, 1..=3, _)
                if constant < bits
                    && let Some((untagged, tag)) = self.function.with_constant(left, Or)
                    && tag >> constant == 0 =>
            {
                (op, untagged, constant)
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

    /// Makes a mask of the two shifts that untag a number and tag it again, with perhaps constants added. That is only for an
    /// immediate's bits: in an index, the signed shift is what tells the statepoint rewrite that it is no address.
    fn cancel_untagging(&mut self, cast: Value, mut bits: Value) -> Option<Value> {
        let (function, mut steps) = (&*self.function, Vec::new());
        for op in [BinaryOp::Add, BinaryOp::Or] {
            if let Some((operand, _)) = function.with_constant(bits, op) {
                steps.push((op, function[bits].operands[1]));
                bits = operand;
            }
        }
        let (untagged, count @ 1..=3) = function.with_constant(bits, BinaryOp::Shl)? else { return None };
        let (tagged, _) = function.with_constant(untagged, BinaryOp::AShr).filter(|&(_, right)| right == count)?;
        let ty = Some(function[tagged].ty).filter(|&ty| ty == Type::I64)?;
        steps.push((BinaryOp::And, self.function.int(ty, -1 << count)));
        Some(
            steps
                .into_iter()
                .rev()
                .fold(tagged, |left, (op, right)| self.emit(cast, Op::Binary(op), ty, &[left, right])),
        )
    }

    pub(super) fn rewrite_cast(&mut self, value: Value, op: CastOp, operand: Value) -> Option<Rewrite> {
        use CastOp::*;
        if op == IntToPtr && self.function[value].ty == Type::REF {
            self.function[value].operands[0] = self.cancel_untagging(value, operand)?;
            return Some(Rewrite::Edited);
        }
        let Op::Cast(inner) = self.function[operand].op else { return None };
        if !matches!((op, inner), (ZExt | SExt, ZExt) | (SExt, SExt) | (Trunc, Trunc)) {
            return None;
        }
        self.function[value].op = Op::Cast(inner);
        self.function[value].operands[0] = self.function[operand].operands[0];
        Some(Rewrite::Edited)
    }
}
