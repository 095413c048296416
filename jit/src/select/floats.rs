//! Floating-point arithmetic and conversions.

use sidle_abi::artifact::{Helper, Mathematics};
use sidle_ir::{BinaryOp, CastOp, FloatPredicate, IntPredicate, Scalar};
use smallvec::smallvec;

use super::Selector;
use crate::lir::{AluOp, Conversion, FloatOp, Op, Precision, ShiftOp, Test, Virtual};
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
            _ => return self.mathematics(Mathematics::Fmod, scalar, &[left, right]),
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

    pub(super) fn mathematics(&mut self, function: Mathematics, scalar: Scalar, arguments: &[Virtual]) -> Virtual {
        let helper = match precision_of(scalar) {
            Precision::Single => Helper::Single(function),
            Precision::Double => Helper::Double(function),
        };
        self.call_helper(helper, arguments, Class::Float)
    }

    /// Truncates, and takes one `step` if that went the wrong way. From 2 to the 52 on, every float is whole.
    pub(super) fn round_to_whole(&mut self, step: AluOp, scalar: Scalar, value: Virtual) -> Virtual {
        let precision = precision_of(scalar);
        let truncated = self.convert(Conversion::ToInt, precision, value);
        let back = self.convert(Conversion::FromInt, precision, truncated);
        let wrong_way = if step == AluOp::Add { FloatPredicate::Olt } else { FloatPredicate::Ogt };
        let is_off = self.set_if((Test::Float(wrong_way, precision), smallvec![back, value]));
        let whole = self.alu(step, truncated, is_off);
        let whole = self.convert(Conversion::FromInt, precision, whole);
        let sign = self.float_constant(scalar, -0.0);
        let sign = self.float(FloatOp::And, scalar, &[value, sign]);
        let signed = self.float(FloatOp::Or, scalar, &[whole, sign]);
        let (magnitude, limit) =
            (self.float_magnitude(scalar, value), self.float_constant(scalar, (1u64 << 52) as f64));
        self.choose(&(Test::Float(FloatPredicate::Olt, precision), smallvec![magnitude, limit]), signed, value)
    }

    fn float_constant(&mut self, scalar: Scalar, value: f64) -> Virtual {
        let bits = if scalar.bits() == 32 { (value as f32).to_bits().into() } else { value.to_bits() };
        self.constant(Class::Float, bits as i64)
    }

    /// A word with its top bit set is halved, with its low bit kept for the rounding, and doubled again.
    fn unsigned_to_float(&mut self, value: Virtual, to: Scalar) -> Virtual {
        let (half, low) = (self.shift_by(ShiftOp::LogicalRight, value, 1), self.alu_constant(AluOp::And, value, 1));
        let (half, is_large) =
            (self.alu(AluOp::Or, half, low), (Test::Int(IntPredicate::Slt, Some(0)), smallvec![value]));
        let (signed, excess) = (self.choose(&is_large, half, value), self.constant(Class::Int, 0));
        let excess = self.choose(&is_large, half, excess);
        let [signed, excess] = [signed, excess].map(|int| self.convert(Conversion::FromInt, precision_of(to), int));
        self.float(FloatOp::Add, to, &[signed, excess])
    }

    /// The signed conversion saturates from 2 to the 63 on, and there the excess is converted.
    fn float_to_unsigned(&mut self, value: Virtual, from: Scalar) -> Virtual {
        let (precision, limit) = (precision_of(from), self.float_constant(from, (1u64 << 63) as f64));
        let excess = self.float(FloatOp::Subtract, from, &[value, limit]);
        let [small, large] = [value, excess].map(|float| self.convert(Conversion::ToInt, precision, float));
        let large = self.alu_constant(AluOp::Xor, large, i64::MIN);
        self.choose(&(Test::Float(FloatPredicate::Olt, precision), smallvec![value, limit]), small, large)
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
            CastOp::UiToFp => self.unsigned_to_float(value, to),
            CastOp::FpToUi if to.bits() == 64 => self.float_to_unsigned(value, from),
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
