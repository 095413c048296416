//! Floating-point arithmetic and conversions.

use sidle_abi::artifact::Helper;
use sidle_ir::{BinaryOp, CastOp, FloatPredicate, IntPredicate, Scalar};
use smallvec::smallvec;

use super::Selector;
use crate::lir::{Conversion, FloatOp, Op, Precision, Test, Virtual, Virtuals};
use crate::registers::Class;

pub(super) fn precision_of(scalar: Scalar) -> Precision {
    if scalar.bits() == 32 { Precision::Single } else { Precision::Double }
}

impl Selector<'_> {
    pub(super) fn float(&mut self, op: FloatOp, scalar: Scalar, uses: &[Virtual]) -> Virtual {
        self.compute(Op::Float(op, precision_of(scalar)), Class::Float, uses)
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, scalar: Scalar, left: Virtual, right: Virtual) -> Virtual {
        let op = match op {
            BinaryOp::FAdd => FloatOp::Add,
            BinaryOp::FSub => FloatOp::Subtract,
            BinaryOp::FMul => FloatOp::Multiply,
            BinaryOp::FDiv => FloatOp::Divide,
            _ => return self.math_helper(Helper::Remainder, scalar, &[left, right]),
        };
        self.float(op, scalar, &[left, right])
    }

    pub(super) fn negate_float(&mut self, scalar: Scalar, value: Virtual) -> Virtual {
        let sign = self.constant(Class::Float, 1 << (scalar.bits() - 1));
        self.float(FloatOp::Xor, scalar, &[value, sign])
    }

    pub(super) fn float_magnitude(&mut self, scalar: Scalar, value: Virtual) -> Virtual {
        let all_but_sign = self.constant(Class::Float, i64::MAX >> (64 - scalar.bits()));
        self.float(FloatOp::And, scalar, &[value, all_but_sign])
    }

    /// `left` if it is `better` than `right` or `right` is NaN. Of two zeroes, the negative one is the lesser.
    pub(super) fn best_number(
        &mut self,
        better: FloatPredicate,
        scalar: Scalar,
        left: Virtual,
        right: Virtual,
    ) -> Virtual {
        let precision = precision_of(scalar);
        let best = self.choose(&(Test::Float(better, precision), smallvec![left, right]), left, right);
        let signs = if better == FloatPredicate::Olt { FloatOp::Or } else { FloatOp::And };
        let tied = self.float(signs, scalar, &[left, right]);
        let best = self.choose(&(Test::Float(FloatPredicate::Oeq, precision), smallvec![left, right]), tied, best);
        self.choose(&(Test::Float(FloatPredicate::Uno, precision), smallvec![right, right]), left, best)
    }

    /// Calls a helper that takes and returns doubles.
    pub(super) fn math_helper(&mut self, helper: Helper, scalar: Scalar, arguments: &[Virtual]) -> Virtual {
        let doubles: Virtuals = arguments.iter().map(|&argument| self.widen(argument, scalar)).collect();
        let result = self.call_helper(helper, &doubles, Class::Float);
        match precision_of(scalar) {
            Precision::Single => self.convert(Conversion::ToOtherPrecision, Precision::Double, result),
            Precision::Double => result,
        }
    }

    fn widen(&mut self, value: Virtual, scalar: Scalar) -> Virtual {
        match precision_of(scalar) {
            Precision::Single => self.convert(Conversion::ToOtherPrecision, Precision::Single, value),
            Precision::Double => value,
        }
    }

    fn convert(&mut self, conversion: Conversion, precision: Precision, value: Virtual) -> Virtual {
        let class = if conversion == Conversion::ToInt { Class::Int } else { Class::Float };
        self.compute(Op::Convert(conversion, precision), class, &[value])
    }

    pub(super) fn float_cast(&mut self, op: CastOp, value: Virtual, from: Scalar, to: Scalar) -> Virtual {
        match op {
            CastOp::SiToFp => {
                let signed = self.sign_extend(value, from.bits());
                self.convert(Conversion::FromInt, precision_of(to), signed)
            }
            CastOp::UiToFp if from.bits() < 64 => self.convert(Conversion::FromInt, precision_of(to), value),
            CastOp::UiToFp if to.bits() == 32 => self.call_helper(Helper::UnsignedToSingle, &[value], Class::Float),
            CastOp::UiToFp => self.call_helper(Helper::UnsignedToDouble, &[value], Class::Float),
            CastOp::FpToUi if to.bits() == 64 => {
                let double = self.widen(value, from);
                self.call_helper(Helper::DoubleToUnsigned, &[double], Class::Int)
            }
            CastOp::FpToUi | CastOp::FpToSi => {
                let wide = self.convert(Conversion::ToInt, precision_of(from), value);
                self.cut(wide, to.bits())
            }
            _ => self.convert(Conversion::ToOtherPrecision, precision_of(from), value),
        }
    }

    pub(super) fn saturate_to_int(&mut self, value: Virtual, from: Scalar, to: Scalar) -> Virtual {
        let mut result = self.convert(Conversion::ToInt, precision_of(from), value);
        if to.bits() < 64 {
            let unused = 64 - to.bits();
            for (within, bound) in [(IntPredicate::Slt, i64::MAX >> unused), (IntPredicate::Sgt, i64::MIN >> unused)] {
                let bound = self.constant(Class::Int, bound);
                result = self.best_int(within, 64, result, bound);
            }
        }
        self.cut(result, to.bits())
    }
}
