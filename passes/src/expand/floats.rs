//! The functions of floats that need no library: rounding, extremes, classes, exponents and conversions.

use std::f64::consts::PI;

use sidle_ir::BinaryOp::{Add, And, FAdd, FDiv, FMul, FRem, FSub, LShr, Or, Shl, Sub, Xor};
use sidle_ir::FloatPredicate::{self, Oeq, Oge, Ole, Olt, Ule, Uno};
use sidle_ir::IntPredicate::{Eq, Ne, Slt, Ugt, Ule as AtMost, Ult};
use sidle_ir::{CastOp, Constant, Intrinsic, Op, Type, Value};
use smallvec::smallvec;

use super::Sequence;
use super::arithmetic::{Operation, Results};

/// The bits of a float's fraction, and the bias of its exponent.
pub fn format(ty: Type) -> (i64, i64) {
    if ty == Type::F32 { (23, 127) } else { (52, 1023) }
}

impl Sequence<'_> {
    pub fn of_floats(&mut self, &Operation { name, arguments, results, shape }: &Operation) -> Option<Results> {
        let ty = self.type_of(*arguments.first()?);
        Some(smallvec![match (name, shape, arguments) {
            ("fmuladd", "FFF>F", &[left, right, addend]) => {
                let product = self.binary(FMul, left, right);
                self.binary(FAdd, product, addend)
            }
            ("copysign", "FF>F", &[magnitude, sign]) => self.copy_sign(magnitude, sign),
            ("trunc", "F>F", &[value]) => self.truncate(value),
            ("round", "F>F", &[value]) => self.round(value),
            ("rint" | "nearbyint" | "roundeven", "F>F", &[value]) => self.round_to_even(value),
            ("lround" | "llround" | "lrint" | "llrint", "F>i", &[value]) => {
                let whole = if name.ends_with("round") { self.round(value) } else { self.round_to_even(value) };
                // Out of range, the result is unspecified but no poison.
                self.intrinsic(Intrinsic::FpToSiSat, results[0], &[whole])
            }
            ("minimumnum", "FF>F", _) => self.intrinsic(Intrinsic::MinNum, ty, arguments),
            ("maximumnum", "FF>F", _) => self.intrinsic(Intrinsic::MaxNum, ty, arguments),
            ("minimum", "FF>F", &[left, right]) => self.extreme_or_nan(Intrinsic::MinNum, left, right),
            ("maximum", "FF>F", &[left, right]) => self.extreme_or_nan(Intrinsic::MaxNum, left, right),
            ("canonicalize", "F>F", &[value]) => self.extreme_or_nan(Intrinsic::MaxNum, value, value),
            ("arithmetic.fence", "F>F", &[value]) => value,
            ("fptoui.sat", "F>i", &[value]) => self.saturate(value, results[0], false),
            ("is.fpclass", "Fi>i", &[value, classes]) if results[0] == Type::I1 => {
                self.is_in_classes(value, self.function.as_int(classes)?)
            }
            ("exp10", "F>F", &[value]) => {
                let ten = self.float_like(value, 10.0);
                self.intrinsic(Intrinsic::Pow, ty, &[ten, value])
            }
            ("powi", "Fi>F", &[base, exponent]) => self.integer_power(base, exponent),
            ("ldexp", "Fi>F", &[value, exponent]) => self.scale(value, exponent),
            ("frexp", "F>Fi", &[value]) => return Some(self.fraction_and_exponent(value, results[1]).into()),
            ("modf", "F>FF", &[value]) => return Some(self.fraction_and_whole(value).into()),
            ("sincos", "F>FF", &[angle]) => return Some(self.sine_and_cosine(angle).into()),
            ("sincospi", "F>FF", &[turns]) => return Some(self.sine_and_cosine_of_half_turns(turns).into()),
            _ => return None,
        }])
    }

    pub fn float_like(&mut self, value: Value, constant: f64) -> Value {
        let ty = self.type_of(value);
        let exact = if ty == Type::F32 { (constant as f32).into() } else { constant };
        self.function.constant(ty, Constant::Float(exact.to_bits()))
    }

    pub fn compare_floats(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.push(Op::FloatCompare(predicate), Type::I1, &[left, right])
    }

    pub fn compare_with_float(&mut self, predicate: FloatPredicate, value: Value, constant: f64) -> Value {
        let constant = self.float_like(value, constant);
        self.compare_floats(predicate, value, constant)
    }

    pub fn bits_of(&mut self, float: Value) -> Value {
        self.cast(CastOp::Bitcast, float, Type::int(self.width(float) as u16))
    }

    fn magnitude(&mut self, value: Value) -> Value {
        self.intrinsic(Intrinsic::Fabs, self.type_of(value), &[value])
    }

    fn copy_sign(&mut self, magnitude: Value, sign: Value) -> Value {
        let ([kept, taken], all_but_sign) =
            ([magnitude, sign].map(|float| self.bits_of(float)), i64::MAX >> (64 - self.width(sign)));
        let (kept, taken) =
            (self.with_constant(And, kept, all_but_sign), self.with_constant(And, taken, !all_but_sign));
        let joined = self.binary(Or, kept, taken);
        self.cast(CastOp::Bitcast, joined, self.type_of(sign))
    }

    /// The least float that has no bits for a fraction.
    fn first_whole(&mut self, like: Value) -> Value {
        self.float_like(like, (1u64 << format(self.type_of(like)).0) as f64)
    }

    /// `whole` with the sign of `value`, or `value` itself if that is too large to have a fraction.
    fn unless_large(&mut self, value: Value, whole: Value) -> Value {
        let (magnitude, limit, signed) = (self.magnitude(value), self.first_whole(value), self.copy_sign(whole, value));
        let is_small = self.compare_floats(Olt, magnitude, limit);
        self.select(is_small, signed, value)
    }

    fn truncate(&mut self, value: Value) -> Value {
        let integer = self.intrinsic(Intrinsic::FpToSiSat, Type::I64, &[value]);
        let whole = self.cast(CastOp::SiToFp, integer, self.type_of(value));
        self.unless_large(value, whole)
    }

    /// Adding a whole half would round up the float just below it.
    fn round(&mut self, value: Value) -> Value {
        let below_half = if self.type_of(value) == Type::F32 { 0.5f32.next_down().into() } else { 0.5f64.next_down() };
        let step = self.float_like(value, below_half);
        let step = self.copy_sign(step, value);
        let further = self.binary(FAdd, value, step);
        self.truncate(further)
    }

    pub fn round_to_even(&mut self, value: Value) -> Value {
        let shift = self.first_whole(value);
        let shift = self.copy_sign(shift, value);
        let rounded = self.binary(FAdd, value, shift);
        let whole = self.binary(FSub, rounded, shift);
        self.unless_large(value, whole)
    }

    pub fn extreme_or_nan(&mut self, extreme: Intrinsic, left: Value, right: Value) -> Value {
        let (best, not_a_number) =
            (self.intrinsic(extreme, self.type_of(left), &[left, right]), self.binary(FAdd, left, right));
        let is_unordered = self.compare_floats(Uno, left, right);
        self.select(is_unordered, not_a_number, best)
    }

    /// To an integer, or to its least or greatest value. A NaN gives zero.
    pub fn saturate(&mut self, value: Value, ty: Type, is_signed: bool) -> Value {
        let limit = 2f64.powi(ty.int_bits().unwrap_or(0) as i32 - i32::from(is_signed));
        let (zero, is_above) = (self.function.int(ty, 0), self.compare_with_float(Oge, value, limit));
        let greatest = if is_signed { self.greatest_signed(ty) } else { self.function.int(ty, -1) };
        let mut result = self.float_to_int(value, ty, is_signed);
        result = self.select(is_above, greatest, result);
        if is_signed {
            let (is_below, least) =
                (self.compare_with_float(Ole, value, -limit), self.with_constant(Xor, greatest, -1));
            result = self.select(is_below, least, result);
        }
        let is_zero = self.compare_with_float(if is_signed { Uno } else { Ule }, value, 0.0);
        self.select(is_zero, zero, result)
    }

    /// The bits of `classes` are two kinds of NaN, and then the numbers from minus to plus infinity. Each class is a range
    /// of the magnitude's bits.
    fn is_in_classes(&mut self, value: Value, classes: i64) -> Value {
        let ((fraction, bias), bits) = (format(self.type_of(value)), self.bits_of(value));
        let (infinity, normal, all) = ((2 * bias + 1) << fraction, 1 << fraction, i64::MAX >> (64 - self.width(bits)));
        let (magnitude, is_negative) = (self.with_constant(And, bits, all), self.compare_with_zero(Slt, bits));
        let ranges = [
            ([0, 0], infinity + 1, infinity + normal / 2 - 1),
            ([1, 1], infinity + normal / 2, all),
            ([2, 9], infinity, infinity),
            ([3, 8], normal, infinity - 1),
            ([4, 7], 1, normal - 1),
            ([5, 6], 0, 0),
        ];
        ranges.into_iter().fold(self.function.int(Type::I1, 0), |found, (signs, lowest, highest)| {
            let [negative, positive] = signs.map(|bit| classes >> bit & 1 == 1);
            if !negative && !positive {
                return found;
            }
            let (above, span) = (self.with_constant(Sub, magnitude, lowest), self.int_like(bits, highest - lowest));
            let mut is_member = self.compare(AtMost, above, span);
            if negative != positive {
                let has_sign = self.with_constant(Xor, is_negative, positive.into());
                is_member = self.binary(And, is_member, has_sign);
            }
            self.binary(Or, found, is_member)
        })
    }

    /// Squares and multiplies in the order of the compilers' own libraries, and so rounds as they do.
    fn integer_power(&mut self, base: Value, exponent: Value) -> Value {
        let (one, exponent) = (self.float_like(base, 1.0), self.resize(exponent, Type::I64, true));
        let sign = self.sign(exponent);
        let count = self.negate_if(exponent, sign);
        let [power, ..] = self.repeat([one, base, count], |this, [power, square, count]| {
            let (is_odd, product) = (this.resize(count, Type::I1, false), this.binary(FMul, power, square));
            let (power, rest) = (this.select(is_odd, product, power), this.with_constant(LShr, count, 1));
            ([power, this.binary(FMul, square, square), rest], this.compare_with_zero(Eq, rest))
        });
        let (is_negative, reciprocal) = (self.compare_with_zero(Ne, sign), self.binary(FDiv, one, power));
        self.select(is_negative, reciprocal, power)
    }

    /// `exponent` is an `i64` in the range of normal numbers.
    pub fn power_of_two(&mut self, exponent: Value, ty: Type) -> Value {
        let (fraction, bias) = format(ty);
        let biased = self.with_constant(Add, exponent, bias);
        let bits = self.with_constant(Shl, biased, fraction);
        let bits = self.resize(bits, if ty == Type::F32 { Type::I32 } else { Type::I64 }, false);
        self.cast(CastOp::Bitcast, bits, ty)
    }

    pub fn clamp(&mut self, integer: Value, least: i64, greatest: i64) -> Value {
        [(Intrinsic::SMax, least), (Intrinsic::SMin, greatest)].into_iter().fold(integer, |integer, (best, bound)| {
            let bound = self.int_like(integer, bound);
            self.intrinsic(best, self.type_of(integer), &[integer, bound])
        })
    }

    /// Gives the fraction as much of the exponent as leaves it normal, so that only the last product rounds.
    fn scale(&mut self, value: Value, exponent: Value) -> Value {
        let (ty, (_, bias)) = (self.type_of(value), format(self.type_of(value)));
        let exponent = self.resize(exponent, Type::int(self.width(exponent).max(64) as u16), true);
        let exponent = self.clamp(exponent, -4 * bias, 4 * bias);
        let (exponent, [fraction, own]) =
            (self.resize(exponent, Type::I64, true), self.fraction_and_exponent(value, Type::I64));
        let total = self.binary(Add, own, exponent);
        let first = self.clamp(total, 2 - bias, bias);
        let rest = self.binary(Sub, total, first);
        [first, self.clamp(rest, 1 - bias, bias)].into_iter().fold(fraction, |scaled, exponent| {
            let factor = self.power_of_two(exponent, ty);
            self.binary(FMul, scaled, factor)
        })
    }

    /// The fraction is at least a half, and less than one. Zero, infinity and NaN stay, with the exponent 0.
    fn fraction_and_exponent(&mut self, value: Value, exponent_type: Type) -> [Value; 2] {
        let (ty, (fraction, bias)) = (self.type_of(value), format(self.type_of(value)));
        let (magnitude, lift) = (self.magnitude(value), self.first_whole(value));
        let is_subnormal = self.compare_with_float(Olt, magnitude, 2f64.powi(1 - bias as i32));
        let lifted = self.binary(FMul, value, lift);
        let normal = self.select(is_subnormal, lifted, value);
        let bits = self.bits_of(normal);
        let biased = self.field(bits, fraction, 2 * bias + 1);
        let [excess, more, zero] = [bias - 1, bias - 1 + fraction, 0].map(|constant| self.int_like(bits, constant));
        let excess = self.select(is_subnormal, more, excess);
        let (exponent, rest) =
            (self.binary(Sub, biased, excess), self.with_constant(And, bits, !((2 * bias + 1) << fraction)));
        let halved = self.with_constant(Or, rest, (bias - 1) << fraction);
        let halved = self.cast(CastOp::Bitcast, halved, ty);
        let (from_one, count) = (self.with_constant(Sub, biased, 1), self.int_like(bits, 2 * bias));
        let is_number = self.compare(Ult, from_one, count);
        let exponent = self.select(is_number, exponent, zero);
        [self.select(is_number, halved, value), self.resize(exponent, exponent_type, true)]
    }

    fn fraction_and_whole(&mut self, value: Value) -> [Value; 2] {
        let (whole, zero) = (self.truncate(value), self.float_like(value, 0.0));
        let (is_whole, rest) = (self.compare_floats(Oeq, whole, value), self.binary(FSub, value, whole));
        let fraction = self.select(is_whole, zero, rest);
        [self.copy_sign(fraction, value), whole]
    }

    fn sine_and_cosine(&mut self, angle: Value) -> [Value; 2] {
        [Intrinsic::Sin, Intrinsic::Cos].map(|function| self.intrinsic(function, self.type_of(angle), &[angle]))
    }

    /// Takes off whole quarter turns exactly, and then turns the result by them.
    fn sine_and_cosine_of_half_turns(&mut self, turns: Value) -> [Value; 2] {
        let [zero, two, half_pi] = [0.0, 2.0, PI / 2.0].map(|constant| self.float_like(turns, constant));
        let within = self.binary(FRem, turns, two);
        let quarters = self.binary(FMul, within, two);
        let whole = self.round_to_even(quarters);
        let (rest, count) =
            (self.binary(FSub, quarters, whole), self.intrinsic(Intrinsic::FpToSiSat, Type::I64, &[whole]));
        let (angle, count) = (self.binary(FMul, rest, half_pi), self.with_constant(And, count, 3));
        (0..3).fold(self.sine_and_cosine(angle), |[sine, cosine], done| {
            let (done, negated) = (self.int_like(count, done), self.binary(FSub, zero, sine));
            let turns_more = self.compare(Ugt, count, done);
            [self.select(turns_more, cosine, sine), self.select(turns_more, negated, cosine)]
        })
    }
}
