//! `float` and `double`, exactly as IEEE 754 rounds them. No result that is a NaN is folded: its bits are the machine's.

use std::cmp::Ordering;

use sidle_ir::{BinaryOp, CastOp, Constant, FloatPredicate, Intrinsic, Op, Type, Value};

use super::{Folded, Folder, unsigned};

impl Folder<'_> {
    fn as_float(&self, value: Value) -> Option<f64> {
        match (&self.function[value].op, self.function[value].ty) {
            (&Op::Constant(Constant::Float(bits)), ty @ (Type::F32 | Type::F64)) => {
                Some(f64::from_bits(bits)).filter(|&number| !self.may_be_flushed(ty, number))
            }
            _ => None,
        }
    }

    /// Whether the number is subnormal, in a function where the machine may take such a number for zero.
    fn may_be_flushed(&self, ty: Type, number: f64) -> bool {
        let is_subnormal = if ty == Type::F32 { (number as f32).is_subnormal() } else { number.is_subnormal() };
        is_subnormal
            && self.context.function_has(self.function.symbol, |has| {
                let modes =
                    ["denormal-fp-math", "denormal-fp-math-f32"].into_iter().filter_map(|key| has.string_value(key));
                modes.flat_map(|modes| modes.split(',')).any(|mode| mode != "ieee")
            })
    }

    /// A `double` has so many more bits that rounding its result again gives the right `float`.
    fn float(&self, value: f64) -> Option<Folded> {
        let rounded = match self.ty {
            Type::F32 => f64::from(value as f32),
            Type::F64 => value,
            _ => return None,
        };
        (!rounded.is_nan() && !self.may_be_flushed(self.ty, rounded))
            .then(|| Folded::Constant(Constant::Float(rounded.to_bits())))
    }

    pub(super) fn float_binary(&self, op: BinaryOp, left: Value, right: Value) -> Option<Folded> {
        let neutral: f64 = match op {
            BinaryOp::FAdd => -0.0,
            BinaryOp::FSub => 0.0,
            _ => 1.0,
        };
        let is_neutral = |value: f64| op != BinaryOp::FRem && value.to_bits() == neutral.to_bits();
        match (self.as_float(left), self.as_float(right)) {
            (Some(left), Some(right)) => self.float(match op {
                BinaryOp::FAdd => left + right,
                BinaryOp::FSub => left - right,
                BinaryOp::FMul => left * right,
                BinaryOp::FDiv => left / right,
                _ => left % right,
            }),
            (_, Some(constant)) if is_neutral(constant) => Some(Folded::Value(left)),
            (_, Some(0.0)) if op == BinaryOp::FAdd && self.is_never_negative_zero(left) => Some(Folded::Value(left)),
            (Some(constant), _) if is_neutral(constant) && op.is_commutative() => Some(Folded::Value(right)),
            _ => None,
        }
    }

    fn is_never_negative_zero(&self, value: Value) -> bool {
        let data = &self.function[value];
        let is_other_constant =
            |&value: &Value| self.as_float(value).is_some_and(|it| it != 0.0 || it.is_sign_positive());
        match data.op {
            Op::Cast(CastOp::SiToFp | CastOp::UiToFp) => true,
            Op::Select => data.operands[1..].iter().all(is_other_constant),
            _ => data.intrinsic() == Some(Intrinsic::Fabs),
        }
    }

    pub(super) fn float_negate(&self, operand: Value) -> Option<Folded> {
        match self.function[operand].op {
            Op::FloatNegate => Some(Folded::Value(self.function[operand].operands[0])),
            _ => self.float(-self.as_float(operand)?),
        }
    }

    pub(super) fn compare_floats(&self, predicate: FloatPredicate, left: Value, right: Value) -> Option<Folded> {
        let outcome = match self.as_float(left)?.partial_cmp(&self.as_float(right)?) {
            Some(Ordering::Equal) => FloatPredicate::Oeq,
            Some(Ordering::Greater) => FloatPredicate::Ogt,
            Some(Ordering::Less) => FloatPredicate::Olt,
            None => FloatPredicate::Uno,
        };
        self.int((predicate as u8 & outcome as u8 != 0).into())
    }

    pub(super) fn float_cast(&self, op: CastOp, operand: Value) -> Option<Folded> {
        match op {
            CastOp::FpTrunc | CastOp::FpExt => self.float(self.as_float(operand)?),
            CastOp::SiToFp | CastOp::UiToFp => {
                let (value, bits) = self.narrow_int(operand)?;
                let exact = if op == CastOp::SiToFp { i128::from(value) } else { unsigned(value, bits).into() };
                self.float(if self.ty == Type::F32 { (exact as f32).into() } else { exact as f64 })
            }
            CastOp::FpToSi | CastOp::FpToUi => {
                let exact = self.as_float(operand).filter(|value| value.is_finite())? as i128;
                let (least, greatest) = self.integer_limits(op == CastOp::FpToSi)?;
                (least..=greatest).contains(&exact).then(|| self.int(exact as i64))?
            }
            CastOp::Bitcast => match (self.function[operand].ty, self.ty) {
                (Type::F64, Type::I64) => self.int(self.as_float(operand)?.to_bits() as i64),
                (Type::I64, Type::F64) => self.float(f64::from_bits(self.function.as_int(operand)? as u64)),
                _ => None,
            },
            _ => None,
        }
    }

    fn integer_limits(&self, signed: bool) -> Option<(i128, i128)> {
        let count = 1i128 << self.ty.int_bits().filter(|&bits| bits <= 64)?;
        Some(if signed { (-count / 2, count / 2 - 1) } else { (0, count - 1) })
    }

    /// `minnum` and `maxnum`, for which -0.0 is less than 0.0.
    pub(super) fn float_extreme(&self, intrinsic: Intrinsic, left: Value, right: Value) -> Option<Folded> {
        let number = |value| self.as_float(value).filter(|number| !number.is_nan());
        let is_left_less = number(left)?.total_cmp(&number(right)?).is_lt();
        Some(Folded::Value(if is_left_less == (intrinsic == Intrinsic::MinNum) { left } else { right }))
    }

    /// Only the operations that IEEE 754 defines to the last bit.
    pub(super) fn float_intrinsic(&self, intrinsic: Intrinsic, operand: Value) -> Option<Folded> {
        let value = self.as_float(operand)?;
        match intrinsic {
            Intrinsic::Sqrt => self.float(value.sqrt()),
            Intrinsic::Fabs => self.float(value.abs()),
            Intrinsic::Floor => self.float(value.floor()),
            Intrinsic::Ceil => self.float(value.ceil()),
            Intrinsic::FpToSiSat => {
                let (least, greatest) = self.integer_limits(true)?;
                self.int((value as i128).clamp(least, greatest) as i64)
            }
            _ => None,
        }
    }
}
