//! Checked, saturating, bit-counting and floating-point functions of scalars, as plain instructions. Most of the
//! sequences are in Warren, "Hacker's Delight", 2002.

use std::sync::Arc;

use sidle_ir::BinaryOp::{self, AShr, Add, And, FAdd, FMul, LShr, Mul, Or, Shl, Sub, UDiv, URem, Xor};
use sidle_ir::IntPredicate::{Eq, Ne, Slt, Ult};
use sidle_ir::{CastOp, Constant, FloatKind, Intrinsic, Op, Scalar, Type, Types, Value};

use super::Sequence;

/// The C functions that are intrinsics of the same meaning, with how many arguments they take.
const MATHEMATICS: [(&str, Intrinsic, usize); 11] = [
    ("sqrt", Intrinsic::Sqrt, 1),
    ("fabs", Intrinsic::Fabs, 1),
    ("floor", Intrinsic::Floor, 1),
    ("ceil", Intrinsic::Ceil, 1),
    ("sin", Intrinsic::Sin, 1),
    ("cos", Intrinsic::Cos, 1),
    ("exp", Intrinsic::Exp, 1),
    ("log", Intrinsic::Log, 1),
    ("pow", Intrinsic::Pow, 2),
    ("fmin", Intrinsic::MinNum, 2),
    ("fmax", Intrinsic::MaxNum, 2),
];

impl Sequence<'_> {
    /// The call's result, if it is known.
    pub fn arithmetic(&mut self, types: &Types, name: &str) -> Option<Value> {
        let (arguments, result) = (self.function[self.current].arguments().to_vec(), self.type_of(self.current));
        let ty = self.type_of(*arguments.first()?);
        let (mut words, is_llvm) = (name.trim_start_matches("llvm.").split('.'), name.starts_with("llvm."));
        let (operation, variant) = (words.next()?, words.next());
        let is_uniform = arguments.iter().all(|&argument| self.type_of(argument) == ty);
        let is_pair = types.is_struct(result)
            && [0, 1, 2].map(|index| types.member(result, index)) == [Some(ty), Some(Type::I1), None];
        match (ty, &arguments[..]) {
            (Type::Scalar(Scalar::Float(kind)), _) if is_uniform && result == ty => match kind {
                FloatKind::Float if !is_llvm => self.floats(name.strip_suffix('f')?, &arguments),
                FloatKind::Float | FloatKind::Double => self.floats(if is_llvm { operation } else { name }, &arguments),
                _ => None,
            },
            _ if !is_llvm || ty.is_vector() || ty.int_bits()? > 64 => None,
            (_, &[left, right]) if is_uniform && is_pair && variant == Some("with") => {
                let (wrapped, overflows) = self.checked(operation, left, right)?;
                let empty = self.function.constant(result, Constant::Poison);
                let half = self.push(Op::InsertValue { path: Arc::new([0]) }, result, &[empty, wrapped]);
                Some(self.push(Op::InsertValue { path: Arc::new([1]) }, result, &[half, overflows]))
            }
            _ if result != ty => None,
            (_, &[left, right]) if is_uniform && variant == Some("sat") => self.saturating(operation, left, right),
            (_, &[high, low, count]) if is_uniform => self.funnel_shift(operation, high, low, count),
            (_, &[value] | &[value, _]) => self.bits(operation, value),
            _ => None,
        }
    }

    fn width(&self, value: Value) -> i64 {
        self.type_of(value).lane().map_or(0, Scalar::bits).into()
    }

    fn greatest_signed(&self, value: Value) -> i64 {
        i64::MAX >> (64 - self.width(value))
    }

    /// All ones for a negative value, or else zero.
    fn sign(&mut self, value: Value) -> Value {
        self.with_constant(AShr, value, self.width(value) - 1)
    }

    /// The wrapped result, and whether it differs from the true one.
    fn checked(&mut self, operation: &str, left: Value, right: Value) -> Option<(Value, Value)> {
        let (signed, op) = match operation {
            "sadd" | "uadd" => (operation == "sadd", Add),
            "ssub" | "usub" => (operation == "ssub", Sub),
            "smul" | "umul" => (operation == "smul", Mul),
            _ => return None,
        };
        let wrapped = self.binary(op, left, right);
        let overflows = match (op, signed) {
            (Mul, _) => self.product_overflows(signed, left, right),
            (Add, false) => self.compare(Ult, wrapped, left),
            (_, false) => self.compare(Ult, left, right),
            (_, true) => {
                let sign_changed = self.binary(Xor, left, wrapped);
                let may_not_change = self.binary(Xor, right, if op == Add { wrapped } else { left });
                let both = self.binary(And, sign_changed, may_not_change);
                self.compare_with_zero(Slt, both)
            }
        };
        Some((wrapped, overflows))
    }

    /// Whether one factor's magnitude exceeds the largest product's divided by the other's.
    fn product_overflows(&mut self, signed: bool, left: Value, right: Value) -> Value {
        let (mut factors, mut largest) = ([left, right], self.int_like(left, -1));
        if signed {
            let signs = factors.map(|factor| self.sign(factor));
            let minimum_is_poison = self.function.int(Type::I1, 0);
            let ty = self.type_of(left);
            factors = factors.map(|factor| self.intrinsic(Intrinsic::Abs, ty, &[factor, minimum_is_poison]));
            let (negative, positive) = (self.binary(Xor, signs[0], signs[1]), self.greatest_signed(left));
            largest = self.with_constant(Xor, negative, positive);
        }
        let (is_nonzero, one) = (self.compare_with_zero(Ne, factors[0]), self.int_like(left, 1));
        let divisor = self.select(is_nonzero, factors[0], one);
        let limit = self.binary(UDiv, largest, divisor);
        let exceeds = self.compare(Ult, limit, factors[1]);
        self.binary(And, is_nonzero, exceeds)
    }

    fn saturating(&mut self, operation: &str, left: Value, right: Value) -> Option<Value> {
        let bound = match operation {
            "uadd" => self.int_like(left, -1),
            "usub" => self.int_like(left, 0),
            "sadd" | "ssub" => {
                let sign = self.sign(left);
                self.with_constant(Xor, sign, self.greatest_signed(left))
            }
            _ => return None,
        };
        let (wrapped, overflows) = self.checked(operation, left, right)?;
        Some(self.select(overflows, bound, wrapped))
    }

    fn funnel_shift(&mut self, operation: &str, high: Value, low: Value, count: Value) -> Option<Value> {
        let is_left = ["fshr", "fshl"].iter().position(|&known| known == operation)? == 1;
        let count = self.with_constant(URem, count, self.width(high));
        let width = self.int_like(high, self.width(high));
        let rest = self.binary(Sub, width, count);
        let (up, down, unshifted) = if is_left { (count, rest, high) } else { (rest, count, low) };
        let (upper, lower) = (self.binary(Shl, high, up), self.binary(LShr, low, down));
        let (shifted, is_still) = (self.binary(Or, upper, lower), self.compare_with_zero(Eq, count));
        Some(self.select(is_still, unshifted, shifted))
    }

    fn bits(&mut self, operation: &str, value: Value) -> Option<Value> {
        let counted = match operation {
            "bswap" if self.width(value) % 16 == 0 => return Some(self.swap_bytes(value)),
            "ctpop" => value,
            "cttz" => {
                let (below, inverse) = (self.with_constant(Sub, value, 1), self.with_constant(Xor, value, -1));
                self.binary(And, below, inverse)
            }
            "ctlz" => {
                let width = self.width(value);
                let distances = (0..6).map(|power| 1 << power).filter(|&distance| distance < width);
                let smeared = distances.fold(value, |smeared, distance| self.with_shifted(Or, smeared, distance));
                self.with_constant(Xor, smeared, -1)
            }
            _ => return None,
        };
        Some(self.count_ones(counted))
    }

    fn with_shifted(&mut self, op: BinaryOp, value: Value, distance: i64) -> Value {
        let shifted = self.with_constant(LShr, value, distance);
        self.binary(op, value, shifted)
    }

    /// Adds neighbouring fields of 1, 2 and 4 bits, and then all the bytes with one multiplication.
    fn count_ones(&mut self, value: Value) -> Value {
        let mut sums = self.cast(CastOp::ZExt, value, Type::I64);
        for (field, mask) in [(1, 0x5555_5555_5555_5555), (2, 0x3333_3333_3333_3333), (4, 0x0f0f_0f0f_0f0f_0f0f)] {
            let shifted = self.with_constant(LShr, sums, field);
            let (even, odd) = (self.with_constant(And, sums, mask), self.with_constant(And, shifted, mask));
            sums = self.binary(Add, even, odd);
        }
        let in_top_byte = self.with_constant(Mul, sums, 0x0101_0101_0101_0101);
        let count = self.with_constant(LShr, in_top_byte, 56);
        self.cast(CastOp::Trunc, count, self.type_of(value))
    }

    fn swap_bytes(&mut self, value: Value) -> Value {
        (0..self.width(value)).step_by(8).fold(self.int_like(value, 0), |swapped, at| {
            let (earlier, shifted) = (self.with_constant(Shl, swapped, 8), self.with_constant(LShr, value, at));
            let byte = self.with_constant(And, shifted, 0xff);
            self.binary(Or, earlier, byte)
        })
    }

    fn floats(&mut self, operation: &str, arguments: &[Value]) -> Option<Value> {
        let ty = self.type_of(arguments[0]);
        Some(match (operation, arguments) {
            ("fmuladd", &[left, right, addend]) => {
                let product = self.binary(FMul, left, right);
                self.binary(FAdd, product, addend)
            }
            ("copysign", &[magnitude, sign]) => self.copy_sign(magnitude, sign),
            ("trunc", &[value]) => {
                let magnitude = self.intrinsic(Intrinsic::Fabs, ty, &[value]);
                let whole = self.intrinsic(Intrinsic::Floor, ty, &[magnitude]);
                self.copy_sign(whole, value)
            }
            _ => {
                let known = MATHEMATICS.iter().find(|row| row.0 == operation && row.2 == arguments.len())?;
                self.intrinsic(known.1, ty, arguments)
            }
        })
    }

    fn copy_sign(&mut self, magnitude: Value, sign: Value) -> Value {
        let as_int = Type::Scalar(Scalar::Int { bits: self.width(sign) as _ });
        let [kept, taken] = [magnitude, sign].map(|float| self.cast(CastOp::Bitcast, float, as_int));
        let all_but_sign = self.greatest_signed(kept);
        let (kept, taken) =
            (self.with_constant(And, kept, all_but_sign), self.with_constant(And, taken, !all_but_sign));
        let joined = self.binary(Or, kept, taken);
        self.cast(CastOp::Bitcast, joined, self.type_of(sign))
    }
}
