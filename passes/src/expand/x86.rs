//! The intrinsics of SSE2 that standard libraries and `emmintrin.h` leave in their IR.

use sidle_ir::BinaryOp::{AShr, Add, LShr, Mul, Or, Shl, Sub};
use sidle_ir::IntPredicate::Ult;
use sidle_ir::{CastOp, FloatPredicate, Intrinsic, Op, Ordering, Type, Value};

use super::Sequence;
use super::vectors::lanes_of;

impl Sequence<'_> {
    /// The call's result, if it is one of these.
    pub fn of_x86(&mut self, name: &str) -> Option<Value> {
        let name = name.strip_prefix("x86.sse.").or(name.strip_prefix("x86.sse2."))?;
        let (ty, arguments) = (self.type_of(self.current), self.function[self.current].arguments().to_vec());
        let (operation, variant) = name.split_once('.').unwrap_or((name, ""));
        let lanes = match (operation, &arguments[..]) {
            ("pause", []) if ty == Type::Void => return Some(self.nothing()),
            ("lfence" | "sfence" | "mfence", []) if ty == Type::Void => {
                return Some(self.push(Op::Fence(Ordering::SeqCst), Type::Void, &[]));
            }
            (_, &[first, ..]) if self.register_lanes(first).is_none() => return None,
            ("pmovmskb" | "movmsk", &[vector]) if ty == Type::I32 => return Some(self.sign_bits(vector)),
            (
                "cvtss2si" | "cvtsd2si" | "cvtss2si64" | "cvtsd2si64" | "cvttss2si" | "cvttsd2si" | "cvttss2si64"
                | "cvttsd2si64",
                &[vector],
            ) => {
                let lowest = self.lane(vector, 0);
                return self.x86_to_int(operation, lowest, ty);
            }
            ("cvtps2dq" | "cvtpd2dq" | "cvttps2dq" | "cvttpd2dq", &[vector]) => {
                let converted = self.lanes(vector).into_iter().map(|lane| self.x86_to_int(operation, lane, Type::I32));
                let mut lanes: Vec<Value> = converted.collect::<Option<_>>()?;
                lanes.resize(4, self.function.int(Type::I32, 0));
                lanes
            }
            ("min" | "max", &[left, right]) if self.type_of(right) == ty => self.x86_extreme(name, left, right)?,
            (_, &[left, right]) if self.register_lanes(left)?.int_bits().is_some() => match operation {
                "pslli" | "psrli" | "psrai" | "psll" | "psrl" | "psra" => self.x86_shift(operation, left, right)?,
                _ if self.type_of(left) != self.type_of(right) => return None,
                _ => self.x86_integers(operation, variant, [left, right], lanes_of(ty)?.0)?,
            },
            _ => return None,
        };
        self.vector(ty, &lanes)
    }

    /// The type of the lanes of a vector of 128 bits.
    fn register_lanes(&self, vector: Value) -> Option<Type> {
        let (element, count) = lanes_of(self.type_of(vector))?;
        (self.width(vector) * count as i64 == 128 && count > 1 && !element.is_pointer()).then_some(element)
    }

    fn sign_bits(&mut self, vector: Value) -> Value {
        (0..).zip(self.lanes(vector)).fold(self.function.int(Type::I32, 0), |mask, (index, lane)| {
            let bits = self.bits_of(lane);
            let sign = self.with_constant(LShr, bits, self.width(bits) - 1);
            let sign = self.resize(sign, Type::I32, false);
            let sign = self.with_constant(Shl, sign, index);
            self.binary(Or, mask, sign)
        })
    }

    /// A second `t` in the name truncates. What does not fit gives the least integer.
    fn x86_to_int(&mut self, name: &str, float: Value, ty: Type) -> Option<Value> {
        let bits = ty.int_bits().filter(|&bits| bits <= 64 && matches!(self.type_of(float), Type::F32 | Type::F64))?;
        let whole = if name.starts_with("cvtt") { float } else { self.round_to_even(float) };
        let (saturated, least) =
            (self.intrinsic(Intrinsic::FpToSiSat, ty, &[whole]), self.function.int(ty, -1 << (bits - 1)));
        let fits = self.compare_with_float(FloatPredicate::Olt, whole, 2f64.powi(bits as i32 - 1));
        Some(self.select(fits, saturated, least))
    }

    /// The second operand wins a tie, and when either is a NaN. The forms for one scalar keep the other lanes.
    fn x86_extreme(&mut self, name: &str, left: Value, right: Value) -> Option<Vec<Value>> {
        self.register_lanes(left)
            .filter(|lane| lane.int_bits().is_none() && self.type_of(left) == self.type_of(right))?;
        let better = if name.starts_with("min") { FloatPredicate::Olt } else { FloatPredicate::Ogt };
        let mut lanes = self.lanes(left);
        for (index, lane) in lanes.iter_mut().enumerate().take(if name.contains(".p") { usize::MAX } else { 1 }) {
            let other = self.lane(right, index);
            let is_better = self.compare_floats(better, *lane, other);
            *lane = self.select(is_better, *lane, other);
        }
        Some(lanes)
    }

    /// The count is a scalar, or a vector's low word. A large one shifts out every bit.
    fn x86_shift(&mut self, operation: &str, vector: Value, count: Value) -> Option<Vec<Value>> {
        let count = match self.type_of(count) {
            Type::I32 => count,
            _ => self.register_lanes(count).map(|_| self.cast(CastOp::Bitcast, count, Type::int(128)))?,
        };
        let (count, element) = (self.resize(count, Type::I64, false), self.register_lanes(vector)?);
        let [width, most] = [0, 1].map(|less| self.function.int(Type::I64, self.width(vector) - less));
        let (is_small, count) =
            (self.compare(Ult, count, width), self.intrinsic(Intrinsic::UMin, Type::I64, &[count, most]));
        let (count, zero) = (self.resize(count, element, false), self.function.int(element, 0));
        let lanes = self.lanes(vector);
        let shift = |lane| match &operation[..4] {
            "psra" => self.binary(AShr, lane, count),
            logical => {
                let shifted = self.binary(if logical == "psll" { Shl } else { LShr }, lane, count);
                self.select(is_small, shifted, zero)
            }
        };
        Some(lanes.into_iter().map(shift).collect())
    }

    /// These compute in words, and cut each result to a lane of type `element`.
    fn x86_integers(
        &mut self,
        operation: &str,
        variant: &str,
        vectors: [Value; 2],
        element: Type,
    ) -> Option<Vec<Value>> {
        let (bits, is_signed) =
            (element.int_bits().filter(|&bits| bits <= 64)?, !matches!(operation, "pavg" | "pmulhu" | "psad"));
        let [left, right] = vectors.map(|vector| {
            self.lanes(vector).into_iter().map(|lane| self.resize(lane, Type::I64, is_signed)).collect::<Vec<_>>()
        });
        let mut paired = |op| left.iter().zip(&right).map(|(&left, &right)| self.binary(op, left, right)).collect();
        let (words, group): (Vec<Value>, usize) = match (operation, variant) {
            ("packsswb" | "packssdw" | "packuswb", _) => ([left, right].concat(), 1),
            ("pavg", _) => (paired(Add), 1),
            ("pmulh" | "pmulhu", _) => (paired(Mul), 1),
            ("pmadd", "wd") => (paired(Mul), 2),
            ("psad", "bw") => (paired(Sub), 8),
            _ => return None,
        };
        let greatest = i64::MAX >> (64 - bits);
        let finish = |word| match operation {
            "packsswb" | "packssdw" => self.clamp(word, !greatest, greatest),
            "packuswb" => self.clamp(word, 0, 0xff),
            "pavg" => {
                let rounded = self.with_constant(Add, word, 1);
                self.with_constant(LShr, rounded, 1)
            }
            "pmulh" | "pmulhu" => self.with_constant(LShr, word, 16),
            "psad" => {
                let sign = self.sign(word);
                self.negate_if(word, sign)
            }
            _ => word,
        };
        let words: Vec<Value> = words.into_iter().map(finish).collect();
        let sum = |terms: &[Value]| {
            let sum = terms[1..].iter().fold(terms[0], |sum, &term| self.binary(Add, sum, term));
            self.resize(sum, element, false)
        };
        Some(words.chunks(group).map(sum).collect())
    }
}
