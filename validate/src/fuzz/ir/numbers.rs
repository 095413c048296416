//! Arithmetic on integers, floats and vectors of them, with the guards that keep it defined.

use sidle_ir::{BinaryOp, CastOp, Constant, FloatPredicate, IntPredicate, Intrinsic, Op, Scalar, Type, Value};

use super::Body;
use super::kinds::Kind;
use super::plan::scalar_type;
use crate::fuzz::choices::Chooser;

const INT_PREDICATES: [IntPredicate; 10] = {
    use IntPredicate::*;
    [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge]
};

const FLOAT_PREDICATES: [FloatPredicate; 16] = {
    use FloatPredicate::*;
    [False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True]
};

pub fn lane(ty: Type) -> Scalar {
    ty.lane().expect("a number is a scalar or a vector")
}

pub fn is_float(ty: Type) -> bool {
    matches!(lane(ty), Scalar::Float(_))
}

/// The integers of the same width.
pub fn as_integers(ty: Type) -> Type {
    ty.with_lane(Scalar::Int { bits: lane(ty).bits() as u16 })
}

impl Body<'_> {
    pub(super) fn number(&mut self, ty: Type, depth: usize) -> Value {
        let Some(lower) = depth.checked_sub(1) else {
            return if self.one_in(3) { self.literal(ty) } else { self.converted(ty, 0) };
        };
        match (self.below(10), ty) {
            (0, _) => self.converted(ty, depth),
            (1, _) => self.loaded_number(ty),
            (2..5, Type::Vector { element, lanes, .. }) => {
                let (kind, lane) = (Kind::Number(ty), Kind::Number(Type::Scalar(element)));
                if self.one_in(2) {
                    self.shuffled(&kind, lanes)
                } else {
                    self.assembled(&kind, &vec![lane; lanes.into()], depth)
                }
            }
            _ if is_float(ty) => self.float_operation(ty, lower),
            (..8, _) if lane(ty).bits() == 1 => self.comparison(ty, lower),
            _ => self.integer_operation(ty, lower),
        }
    }

    fn operand(&mut self, ty: Type, depth: usize) -> Value {
        if self.one_in(4) { self.literal(ty) } else { self.value(&Kind::Number(ty), depth) }
    }

    pub(super) fn literal(&mut self, ty: Type) -> Value {
        let scalar = Type::Scalar(lane(ty));
        self.constant_lanes(ty, |body| {
            if !is_float(ty) {
                return Constant::int(scalar, body.interesting_integer());
            }
            let special = body.pick(&[-0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.1, 1e-310, 1e300]);
            let ordinary = body.interesting_integer() as f64 / body.pick(&[1.0, 1.0, 2.0, 3.0]);
            float_constant(scalar, body.pick(&[special, ordinary, ordinary, ordinary]))
        })
    }

    pub(super) fn constant_lanes(&mut self, ty: Type, mut make: impl FnMut(&mut Self) -> Constant) -> Value {
        let constant = match ty {
            Type::Vector { lanes, .. } => Constant::Members((0..lanes).map(|_| make(self)).collect()),
            _ => make(self),
        };
        self.builder.constant(ty, constant)
    }

    pub(super) fn splat(&mut self, ty: Type, value: i64) -> Value {
        self.constant_lanes(ty, |_| Constant::int(Type::Scalar(lane(ty)), value))
    }

    fn float_splat(&mut self, ty: Type, value: f64) -> Value {
        self.constant_lanes(ty, |_| float_constant(Type::Scalar(lane(ty)), value))
    }

    pub(super) fn with_constant(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        let right = self.splat(self.type_of(left), right);
        self.builder.binary(op, left, right)
    }

    /// An `i64` from 0 up to `limit`, which is positive.
    pub(super) fn index_below(&mut self, limit: Value) -> Value {
        let any = self.value(&Kind::WORD, 0);
        self.builder.binary(BinaryOp::URem, any, limit)
    }

    fn integer_operation(&mut self, ty: Type, depth: usize) -> Value {
        use BinaryOp::*;
        let (left, width) = (self.operand(ty, depth), i64::from(lane(ty).bits()));
        let (op, right) = match self.below(16) {
            0..3 => (self.pick(&[Shl, LShr, AShr]), self.shift_count(ty, width, depth)),
            3..6 if width > 2 => (self.pick(&[SDiv, UDiv, SRem, URem]), self.divisor(ty, depth)),
            6 => {
                let intrinsic = self.pick(&[Intrinsic::SMin, Intrinsic::SMax, Intrinsic::UMin, Intrinsic::UMax]);
                let right = self.operand(ty, depth);
                return self.builder.intrinsic(intrinsic, ty, &[left, right]);
            }
            7 if self.one_in(3) => return self.push(Op::Freeze, ty, &[left]),
            7 => {
                let minimum_is_poison = self.builder.int(Type::I1, 0);
                return self.builder.intrinsic(Intrinsic::Abs, ty, &[left, minimum_is_poison]);
            }
            8 | 9 => {
                let right = self.operand(ty, depth);
                return self.integer_function([left, right]);
            }
            _ => (self.pick(&[Add, Add, Sub, Mul, And, Or, Xor]), self.operand(ty, depth)),
        };
        self.builder.binary(op, left, right)
    }

    fn shift_count(&mut self, ty: Type, width: i64, depth: usize) -> Value {
        if self.one_in(2) {
            return self.constant_lanes(ty, |body| Constant::int(Type::Scalar(lane(ty)), body.within(0..=width - 1)));
        }
        let any = self.value(&Kind::Number(ty), depth);
        self.with_constant(BinaryOp::And, any, width - 1)
    }

    /// Neither 0 nor -1.
    fn divisor(&mut self, ty: Type, depth: usize) -> Value {
        if self.one_in(2) {
            return self.constant_lanes(ty, |body| {
                match Constant::int(Type::Scalar(lane(ty)), body.interesting_integer()) {
                    Constant::Int(0 | -1) => Constant::Int(3),
                    other => other,
                }
            });
        }
        let (any, one) = (self.value(&Kind::Number(ty), depth), self.splat(ty, 1));
        let next = self.builder.binary(BinaryOp::Add, any, one);
        let is_safe = self.builder.compare(IntPredicate::Ugt, next, one);
        self.builder.select(is_safe, any, one)
    }

    fn float_operation(&mut self, ty: Type, depth: usize) -> Value {
        use Intrinsic::*;
        let left = self.operand(ty, depth);
        let (intrinsic, arguments) = match self.below(12) {
            0 => return self.builder.negate_float(left),
            1 | 2 => (self.pick(&[Sqrt, Fabs, Floor, Ceil]), vec![left]),
            3 if self.one_in(2) => return self.rounded(left),
            3 => (self.pick(&[Sin, Cos, Tan, Atan, Exp, Exp2, Log, Log10]), vec![left]),
            4 => {
                // Adding zero removes what these leave unspecified: signalling NaNs, and the sign of a zero.
                let (right, zero) = (self.operand(ty, depth), self.float_splat(ty, 0.0));
                let arguments = [left, right].map(|side| self.builder.binary(BinaryOp::FAdd, side, zero));
                (self.pick(&[MinNum, MaxNum, Pow]), arguments.into())
            }
            _ => {
                use BinaryOp::*;
                let (op, right) =
                    (self.pick(&[FAdd, FAdd, FSub, FSub, FMul, FMul, FDiv, FRem]), self.operand(ty, depth));
                return self.builder.binary(op, left, right);
            }
        };
        self.builder.intrinsic(intrinsic, ty, &arguments)
    }

    /// A type with the lanes of `ty`, most often one that a variable has.
    fn related_type(&mut self, ty: Type) -> Type {
        match self.local_where(|kind| matches!(kind, Kind::Number(_))).map(|local| local.kind) {
            Some(Kind::Number(other)) if !self.one_in(6) => ty.with_lane(lane(other)),
            _ => ty.with_lane(lane(scalar_type(self))),
        }
    }

    /// `ty` is `i1` or a vector of it.
    pub(super) fn comparison(&mut self, ty: Type, depth: usize) -> Value {
        if let Some(local) = self.local_where(|kind| kind.is_comparable_as(ty)).filter(|_| self.one_in(4)) {
            let (left, right) = (self.read(&local), self.value(&local.kind, depth));
            let predicate = self.pick(&[IntPredicate::Eq, IntPredicate::Ne]);
            return self.builder.compare(predicate, left, right);
        }
        let compared = self.related_type(ty);
        let left = self.value(&Kind::Number(compared), depth);
        let right = if self.one_in(2) { self.literal(compared) } else { self.operand(compared, depth) };
        let op = match is_float(compared) {
            true => Op::FloatCompare(self.pick(&FLOAT_PREDICATES)),
            false => Op::IntCompare(self.pick(&INT_PREDICATES)),
        };
        self.push(op, ty, &[left, right])
    }

    /// A cast of another number. With nothing better to cast, that is the digest so far.
    fn converted(&mut self, ty: Type, depth: usize) -> Value {
        let fits = |kind: &Kind| matches!(*kind, Kind::Number(other) if other.with_lane(lane(ty)) == ty);
        let source = match self.local_where(fits) {
            _ if depth > 0 => {
                let from = self.related_type(ty);
                self.value(&Kind::Number(from), depth - 1)
            }
            Some(local) => self.read(&local),
            None if ty.is_vector() => return self.literal(ty),
            None => self.builder.read(self.digest),
        };
        self.cast_to(source, ty)
    }

    pub(super) fn cast_to(&mut self, value: Value, to: Type) -> Value {
        let from = self.type_of(value);
        let widens = lane(from).bits() < lane(to).bits();
        let op = match (is_float(from), is_float(to)) {
            _ if from == to => return value,
            (false, false) if widens => self.pick(&[CastOp::ZExt, CastOp::SExt]),
            (false, false) => CastOp::Trunc,
            (true, true) if widens => CastOp::FpExt,
            (true, true) => CastOp::FpTrunc,
            (false, true) if as_integers(to) == from && self.one_in(4) => CastOp::Bitcast,
            (false, true) => self.pick(&[CastOp::SiToFp, CastOp::UiToFp]),
            (true, false) => return self.float_to_integer(value, to),
        };
        self.builder.cast(op, value, to)
    }

    fn float_to_integer(&mut self, value: Value, to: Type) -> Value {
        if self.one_in(2) {
            return self.builder.intrinsic(Intrinsic::FpToSiSat, to, &[value]);
        }
        let (from, width) = (self.type_of(value), lane(to).bits() as i32);
        let size = self.builder.intrinsic(Intrinsic::Fabs, from, &[value]);
        let (op, value, bits) = self.pick(&[(CastOp::FpToSi, value, width - 1), (CastOp::FpToUi, size, width)]);
        let (limit, zero) = (self.float_splat(from, 2f64.powi(bits)), self.float_splat(from, 0.0));
        let fits = self.builder.compare_floats(FloatPredicate::Olt, size, limit);
        let in_range = self.builder.select(fits, value, zero);
        self.builder.cast(op, in_range, to)
    }

    /// The same number, but with a fixed value in place of a NaN, whose bits are unspecified.
    pub(super) fn without_nan(&mut self, value: Value) -> Value {
        let ty = self.type_of(value);
        if !is_float(ty) {
            return value;
        }
        let (is_nan, instead) =
            (self.builder.compare_floats(FloatPredicate::Uno, value, value), self.float_splat(ty, 0.75));
        self.builder.select(is_nan, instead, value)
    }
}

fn float_constant(ty: Type, value: f64) -> Constant {
    Constant::Float(if ty == Type::F32 { f64::from(value as f32) } else { value }.to_bits())
}
