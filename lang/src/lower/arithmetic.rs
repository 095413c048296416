//! Operators and casts on values that are already evaluated.

use sidle_ir::{BinaryOp, CastOp, FloatPredicate, IntPredicate, Intrinsic, Type, Value};

use super::emitter::Emitter;
use super::formatting::Piece;
use crate::syntax::ast::Operator;
use crate::types::Ty;

impl Emitter<'_, '_, '_> {
    /// Any operator but `&&` and `||`, on two values of type `ty`.
    pub fn operate(&mut self, operator: Operator, ty: Ty, left: &[Value], right: &[Value]) -> Value {
        use Operator::*;
        if let Equal | NotEqual = operator {
            return self.equal(ty, left, right, operator == Equal);
        }
        let (left, right) = (left[0], right[0]);
        let (on_ints, on_floats) = match operator {
            Less => return self.order(ty, IntPredicate::Slt, FloatPredicate::Olt, left, right),
            LessOrEqual => return self.order(ty, IntPredicate::Sle, FloatPredicate::Ole, left, right),
            Greater => return self.order(ty, IntPredicate::Sgt, FloatPredicate::Ogt, left, right),
            GreaterOrEqual => return self.order(ty, IntPredicate::Sge, FloatPredicate::Oge, left, right),
            ShiftLeft => return self.shift(BinaryOp::Shl, left, right),
            ShiftRight => return self.shift(BinaryOp::AShr, left, right),
            BitAnd => return self.ir.binary(BinaryOp::And, left, right),
            BitOr => return self.ir.binary(BinaryOp::Or, left, right),
            BitXor => return self.ir.binary(BinaryOp::Xor, left, right),
            Add => (BinaryOp::Add, BinaryOp::FAdd),
            Subtract => (BinaryOp::Sub, BinaryOp::FSub),
            Multiply => (BinaryOp::Mul, BinaryOp::FMul),
            Divide => (BinaryOp::SDiv, BinaryOp::FDiv),
            Remainder => (BinaryOp::SRem, BinaryOp::FRem),
            Equal | NotEqual | And | Or => unreachable!("handled before"),
        };
        match ty {
            Ty::STRING => self.concatenate(&[Piece::Text(left), Piece::Text(right)]),
            Ty::FLOAT => self.ir.binary(on_floats, left, right),
            _ if on_ints.is_division() => self.divide(on_ints, left, right),
            _ => self.ir.binary(on_ints, left, right),
        }
    }

    fn order(&mut self, ty: Ty, on_ints: IntPredicate, on_floats: FloatPredicate, left: Value, right: Value) -> Value {
        match ty {
            Ty::FLOAT => self.ir.compare_floats(on_floats, left, right),
            Ty::STRING => {
                let ordering = self.call_helper("_compare_bytes", &[left, right]);
                self.compare_with(on_ints, ordering, 0)
            }
            _ => self.ir.compare(on_ints, left, right),
        }
    }

    pub fn shift(&mut self, op: BinaryOp, value: Value, count: Value) -> Value {
        let mask = self.int(63);
        let count = match self.ir.function.as_int(count) {
            Some(count) => self.int(count & 63),
            None => self.ir.binary(BinaryOp::And, count, mask),
        };
        self.ir.binary(op, value, count)
    }

    /// The IR leaves a divisor of zero undefined, and the least `int` over -1 too.
    fn divide(&mut self, op: BinaryOp, dividend: Value, divisor: Value) -> Value {
        if self.ir.function.as_int(divisor).is_some_and(|divisor| divisor != 0 && divisor != -1) {
            return self.ir.binary(op, dividend, divisor);
        }
        let is_nonzero = self.compare_with(IntPredicate::Ne, divisor, 0);
        self.require(is_nonzero, |out| out.trap("division by zero"));
        let (is_minus_one, one) = (self.compare_with(IntPredicate::Eq, divisor, -1), self.int(1));
        let safe_divisor = self.ir.select(is_minus_one, one, divisor);
        let result = self.ir.binary(op, dividend, safe_divisor);
        if op == BinaryOp::SRem {
            return result;
        }
        let negated = self.negate(dividend);
        self.ir.select(is_minus_one, negated, result)
    }

    pub fn negate(&mut self, value: Value) -> Value {
        if self.ir.function[value].ty == Type::F64 {
            return self.ir.negate_float(value);
        }
        let zero = self.int(0);
        self.ir.binary(BinaryOp::Sub, zero, value)
    }

    pub fn cast(&mut self, value: Value, from: Ty, to: Ty) -> Value {
        match (from, to) {
            (Ty::INT, Ty::FLOAT) => self.ir.cast(CastOp::SiToFp, value, Type::F64),
            (Ty::FLOAT, Ty::INT) => self.ir.intrinsic(Intrinsic::FpToSiSat, Type::I64, &[value]),
            (Ty::BOOL, Ty::INT) => self.convert(value, Type::I64),
            _ => value,
        }
    }
}
