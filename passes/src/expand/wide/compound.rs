//! The operations on wide integers that are written with simpler ones of the same width.

use sidle_ir::BinaryOp::{self, Add, LShr, Mul, Or, SDiv, SRem, Shl, Sub, UDiv, URem, Xor};
use sidle_ir::IntPredicate::{self, Eq, Ne, Sgt, Slt, Uge, Ugt, Ult};
use sidle_ir::{CastOp, Intrinsic, IntrinsicKind, Op, Type, Value};
use smallvec::smallvec;

use super::MAX_PRODUCT_BITS;
use crate::expand::Sequence;
use crate::expand::floats::format;

const I128: Type = Type::int(128);

impl Sequence<'_> {
    /// Also takes vectors apart, so that only moves of them are left.
    pub(super) fn compound(&mut self) -> Option<Value> {
        let data = &self.function[self.current];
        if !data.ty.is_wide() && !data.operands.iter().any(|&operand| self.type_of(operand).is_wide()) {
            return None;
        }
        let (op, ty, operands) = (data.op.clone(), data.ty, data.operands.clone());
        let counts = match op {
            Op::Cast(CastOp::Bitcast) => return None,
            Op::Binary(_) | Op::IntCompare(_) | Op::Cast(_) | Op::Select => return self.each_lane(op, ty, &operands),
            Op::Call(_) if data.intrinsic_kind() == Some(IntrinsicKind::Arithmetic) && !data.is_statepoint() => {
                let arguments = data.arguments().to_vec();
                return self.each_lane(op, ty, &arguments);
            }
            Op::Switch => return self.number_cases(&operands),
            Op::Gep { .. } | Op::Alloca { .. } => 0..operands.len(),
            Op::ExtractElement | Op::InsertElement => operands.len() - 1..operands.len(),
            Op::Call(_) if data.intrinsic().is_some() => 0..data.arguments().len(),
            _ => return None,
        };
        // An index or a length means no more than its low word.
        for position in counts {
            let ty = self.type_of(operands[position]);
            if ty.is_wide() {
                let word = ty.with_lane(sidle_ir::Scalar::Int { bits: 64 });
                let word = self.each_lane(Op::Cast(CastOp::Trunc), word, &[operands[position]])?;
                self.function[self.current].operands[position] = word;
            }
        }
        None
    }

    fn each_lane(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        let on_scalars = |this: &mut Self, operands: &[Value], types: &[Type]| {
            Some(smallvec![this.on_scalars(&op, types[0], operands)?])
        };
        Some(self.lanewise(operands, &[ty], on_scalars)?[0])
    }

    fn on_scalars(&mut self, op: &Op, ty: Type, operands: &[Value]) -> Option<Value> {
        let (first, runs) = (operands[0], |ty| ty == Type::F32 || ty == Type::F64);
        Some(match *op {
            Op::Binary(op) if op.is_division() => self.divide(op, first, operands[1])?,
            Op::Cast(op @ (CastOp::SiToFp | CastOp::UiToFp)) if runs(ty) => {
                self.int_to_float(first, ty, op == CastOp::SiToFp)
            }
            Op::Cast(CastOp::FpToSi | CastOp::FpToUi) if runs(self.type_of(first)) => {
                self.float_to_int(first, ty, true)
            }
            Op::Cast(CastOp::PtrToInt) => {
                let address = self.cast(CastOp::PtrToInt, first, Type::I64);
                self.resize(address, ty, false)
            }
            Op::Cast(CastOp::IntToPtr) => {
                let address = self.resize(first, Type::I64, false);
                self.cast(CastOp::IntToPtr, address, ty)
            }
            Op::Call(_) => self.wide_intrinsic(self.function[self.current].intrinsic()?, ty, operands)?,
            _ => self.push(op.clone(), ty, operands),
        })
    }

    fn wide_intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, arguments: &[Value]) -> Option<Value> {
        let first = arguments[0];
        let mut best = |better: IntPredicate| {
            let is_better = self.compare(better, first, arguments[1]);
            self.select(is_better, first, arguments[1])
        };
        Some(match intrinsic {
            Intrinsic::SMin => best(Slt),
            Intrinsic::SMax => best(Sgt),
            Intrinsic::UMin => best(Ult),
            Intrinsic::UMax => best(Ugt),
            Intrinsic::Abs => self.magnitude_and_sign(first)[0],
            Intrinsic::LeadingZeroes | Intrinsic::TrailingZeroes => {
                let count = self.count_zeroes(first, intrinsic);
                self.resize(count, ty, false)
            }
            Intrinsic::SwapBytes => self.reverse(first, Self::reverse_bytes),
            Intrinsic::FunnelLeft | Intrinsic::FunnelRight => {
                self.funnel_shift(*arguments.first_chunk()?, intrinsic == Intrinsic::FunnelLeft)
            }
            Intrinsic::FpToSiSat if matches!(self.type_of(first), Type::F32 | Type::F64) => {
                self.saturate(first, ty, true)
            }
            _ => return None,
        })
    }

    /// The switch goes by the position of the case that is equal.
    fn number_cases(&mut self, operands: &[Value]) -> Option<Value> {
        let mut found = self.function.int(Type::I64, 0);
        for (position, &case) in operands.iter().enumerate().skip(1) {
            let (is_equal, number) =
                (self.compare(Eq, operands[0], case), self.function.int(Type::I64, position as i64));
            found = self.select(is_equal, number, found);
            self.function[self.current].operands[position] = number;
        }
        self.function[self.current].operands[0] = found;
        None
    }

    fn magnitude_and_sign(&mut self, value: Value) -> [Value; 2] {
        let sign = self.sign(value);
        [self.negate_if(value, sign), sign]
    }

    /// As an `i64`.
    fn count_zeroes(&mut self, value: Value, intrinsic: Intrinsic) -> Value {
        let (mut words, bits, is_poison) = (self.words_of(value), self.width(value), self.function.int(Type::I1, 0));
        let mut unused = 0;
        if intrinsic == Intrinsic::LeadingZeroes {
            words.reverse();
            unused = 64 * words.len() as i64 - bits;
        }
        words.into_iter().enumerate().rfold(self.function.int(Type::I64, bits), |beyond, (index, word)| {
            let (within, is_zero) =
                (self.intrinsic(intrinsic, Type::I64, &[word, is_poison]), self.compare_with_zero(Eq, word));
            let count = self.with_constant(Add, within, 64 * index as i64 - unused);
            self.select(is_zero, beyond, count)
        })
    }

    fn funnel_shift(&mut self, [high, low, count]: [Value; 3], is_left: bool) -> Value {
        let bits = self.function.int(Type::I64, self.width(high));
        let count = match (self.function.as_int(count), self.width(high)) {
            (Some(known @ 0..), bits) => self.function.int(Type::I64, known % bits),
            (_, power) if power.count_ones() == 1 => {
                let low = self.resize(count, Type::I64, false);
                self.binary(URem, low, bits)
            }
            _ => {
                let words = self.words_of(count);
                self.divide_by_word(&words, bits).1
            }
        };
        let (count, last) = (self.resize(count, self.type_of(high), false), self.int_like(high, self.width(high) - 1));
        let ((main, towards), (filler, away)) =
            if is_left { ((high, Shl), (low, LShr)) } else { ((low, LShr), (high, Shl)) };
        let (rest, filler) = (self.binary(Sub, last, count), self.with_constant(away, filler, 1));
        let (main, filler) = (self.binary(towards, main, count), self.binary(away, filler, rest));
        self.binary(Or, main, filler)
    }

    fn divide(&mut self, op: BinaryOp, dividend: Value, divisor: Value) -> Option<Value> {
        if self.width(dividend) > 2 * MAX_PRODUCT_BITS {
            return None;
        }
        if matches!(op, UDiv | URem) {
            return Some(self.divide_unsigned(dividend, divisor)[usize::from(op == URem)]);
        }
        let [[dividend, sign], [divisor, other]] = [dividend, divisor].map(|value| self.magnitude_and_sign(value));
        let result = self.divide_unsigned(dividend, divisor)[usize::from(op == SRem)];
        let sign = if op == SDiv { self.binary(Xor, sign, other) } else { sign };
        Some(self.negate_if(result, sign))
    }

    /// The quotient and the remainder.
    fn divide_unsigned(&mut self, dividend: Value, divisor: Value) -> [Value; 2] {
        let (ty, above) = (self.type_of(dividend), self.with_constant(LShr, divisor, 64));
        let is_one_word = self.compare_with_zero(Eq, above);
        let by_word = |this: &mut Self| {
            let (words, divisor) = (this.words_of(dividend), this.resize(divisor, Type::I64, false));
            let (quotient, remainder) = this.divide_by_word(&words, divisor);
            [this.join_words(&quotient, ty), this.resize(remainder, ty, false)]
        };
        self.either(is_one_word, by_word, |this| {
            if this.width(dividend) > 128 {
                return this.divide_by_bits(dividend, divisor);
            }
            let [dividend, divisor] = [dividend, divisor].map(|value| this.resize(value, I128, false));
            this.divide_by_two_words(dividend, divisor).map(|value| this.resize(value, ty, false))
        })
    }

    fn divide_by_word(&mut self, words: &[Value], divisor: Value) -> (Vec<Value>, Value) {
        let (&top, lower) = words.split_last().expect("a number has a word");
        // The top word is often less than the divisor, as in a product modulo a prime.
        let (is_less, zero) = (self.compare(Ult, top, divisor), self.int_like(top, 0));
        let [first] = self.either(is_less, |_| [zero], |this| [this.binary(UDiv, top, divisor)]);
        let (mut quotient, multiple) = (vec![first], self.binary(Mul, first, divisor));
        let mut remainder = self.binary(Sub, top, multiple);
        for &word in lower.iter().rev() {
            let digit = self.intrinsic(Intrinsic::UDivPair, Type::I64, &[remainder, word, divisor]);
            let multiple = self.binary(Mul, digit, divisor);
            remainder = self.binary(Sub, word, multiple);
            quotient.push(digit);
        }
        quotient.reverse();
        (quotient, remainder)
    }

    /// Dividing by the divisor's highest 64 bits gives the quotient or one more: Warren, "Hacker's Delight", section 9-5.
    fn divide_by_two_words(&mut self, dividend: Value, divisor: Value) -> [Value; 2] {
        let (words, is_poison) = (self.words_of(divisor), self.function.int(Type::I1, 0));
        let zeroes = self.intrinsic(Intrinsic::LeadingZeroes, Type::I64, &[words[1], is_poison]);
        let top = self.intrinsic(Intrinsic::FunnelLeft, Type::I64, &[words[1], words[0], zeroes]);
        let half = self.with_constant(LShr, dividend, 1);
        let (half, excess) = (self.words_of(half), self.with_constant(Xor, zeroes, 63));
        let scaled = self.intrinsic(Intrinsic::UDivPair, Type::I64, &[half[1], half[0], top]);
        let (estimate, one) = (self.binary(LShr, scaled, excess), self.int_like(scaled, 1));
        let estimate = self.intrinsic(Intrinsic::UMax, Type::I64, &[estimate, one]);
        let quotient = self.binary(Sub, estimate, one);
        let quotient = self.resize(quotient, I128, false);
        let multiple = self.binary(Mul, quotient, divisor);
        let remainder = self.binary(Sub, dividend, multiple);
        self.take_divisor([quotient, remainder], divisor)
    }

    /// Moves one divisor from the remainder to the quotient, if there is one.
    fn take_divisor(&mut self, [quotient, remainder]: [Value; 2], divisor: Value) -> [Value; 2] {
        let (fits, less) = (self.compare(Uge, remainder, divisor), self.binary(Sub, remainder, divisor));
        let step = self.resize(fits, self.type_of(quotient), false);
        [self.binary(Add, quotient, step), self.select(fits, less, remainder)]
    }

    /// Long division. The quotient comes into the dividend's place as that moves into the remainder.
    fn divide_by_bits(&mut self, dividend: Value, divisor: Value) -> [Value; 2] {
        let (bits, zero) = (self.width(dividend), self.int_like(dividend, 0));
        let count = self.function.int(Type::I64, bits);
        let [quotient, remainder, _] = self.repeat([dividend, zero, count], |this, [quotient, remainder, count]| {
            let next = this.with_constant(LShr, quotient, bits - 1);
            let [quotient, remainder] = [quotient, remainder].map(|value| this.with_constant(Shl, value, 1));
            let (remainder, count) = (this.binary(Or, remainder, next), this.with_constant(Sub, count, 1));
            let [quotient, remainder] = this.take_divisor([quotient, remainder], divisor);
            ([quotient, remainder, count], this.compare_with_zero(Eq, count))
        });
        [quotient, remainder]
    }

    /// Converts the highest 64 bits, of which the last also stands for all that follow, so that it rounds only once.
    fn int_to_float(&mut self, value: Value, ty: Type, is_signed: bool) -> Value {
        let (bits, magnitude) = (self.width(value), if is_signed { self.magnitude_and_sign(value)[0] } else { value });
        let nonzero = self.with_constant(Or, magnitude, 1);
        let zeroes = self.count_zeroes(nonzero, Intrinsic::LeadingZeroes);
        let count = self.resize(zeroes, self.type_of(value), false);
        let normal = self.binary(Shl, magnitude, count);
        let (top, rest) = (self.with_constant(LShr, normal, bits - 64), self.with_constant(Shl, normal, 64));
        let is_inexact = self.compare_with_zero(Ne, rest);
        let [top, sticky] = [top, is_inexact].map(|part| self.resize(part, Type::I64, false));
        let (top, most) = (self.binary(Or, top, sticky), self.int_like(top, bits - 64));
        let (rounded, exponent) = (self.cast(CastOp::UiToFp, top, ty), self.binary(Sub, most, zeroes));
        let exponent = self.clamp(exponent, -64, format(ty).1);
        let factor = self.power_of_two(exponent, ty);
        let float = self.binary(BinaryOp::FMul, rounded, factor);
        if !is_signed {
            return float;
        }
        let (is_negative, negated) = (self.compare_with_zero(Slt, value), self.push(Op::FloatNegate, ty, &[float]));
        self.select(is_negative, negated, float)
    }

    /// Truncates. The result is undefined if it does not fit.
    pub fn float_to_int(&mut self, value: Value, ty: Type, is_signed: bool) -> Value {
        if !ty.is_wide() {
            return self.cast(if is_signed { CastOp::FpToSi } else { CastOp::FpToUi }, value, ty);
        }
        let ((fraction, bias), double) = (format(Type::F64), self.cast(CastOp::FpExt, value, Type::F64));
        let bits = self.bits_of(double);
        let (biased, digits) = (self.field(bits, fraction, 2 * bias + 1), self.field(bits, 0, (1 << fraction) - 1));
        let (exponent, digits) =
            (self.with_constant(Sub, biased, bias + fraction), self.with_constant(Or, digits, 1 << fraction));
        let negated = self.with_constant(Mul, exponent, -1);
        let (up, down) = (self.clamp(exponent, 0, bias), self.clamp(negated, 0, 63));
        let (whole, sign) = (self.binary(LShr, digits, down), self.sign(bits));
        let [whole, up, sign] = [whole, up, sign].map(|word| self.resize(word, ty, true));
        let magnitude = self.binary(Shl, whole, up);
        self.negate_if(magnitude, sign)
    }
}
