//! The builder's types and operators, and what each is in the full IR.

use sidle_ir::{BinaryOp, Builder, CastOp, Constant, FloatPredicate, IntPredicate, Intrinsic, Scalar};

use super::{Body, Value};

/// The type of a value. All but a composite and an integer of more than 64 bits fit in one slot of an object.
///
#[doc = example!("let five = body.int(5);" "let result = body.convert(five, Type::Float);" => Float 5.0)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type {
    /// A signed integer of 64 bits.
    Int,
    /// An IEEE double.
    Float,
    /// True or false.
    Bool,
    /// A reference to an object, or null, or another [immediate](Body::convert).
    Ref,
    /// The address of a function. The collector does not look at it.
    Code,
    /// An address outside the heap. To the IR this and `Code` are one type.
    Pointer,
    /// An integer of so many bits: C's `int` is `Bits(32)`.
    Bits(u16),
    /// An IEEE single: C's `float`.
    Single,
    /// A [struct](super::Module::structure), an [array](super::Module::array) or a [vector](super::Module::vector).
    Composite(Composite),
}

/// The members of a type, in one [`Module`](super::Module).
///
/// ```
/// use sidle::ir::{Module, Type};
///
/// assert!(matches!(Module::new("a.mine").array(Type::Ref, 4), Type::Composite(_)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Composite(pub(super) sidle_ir::Type);

/// What [`Body::binary`](super::Body::binary) does with two values of one type.
///
#[doc = example!(
    "let (two, three) = (body.float(2.0), body.float(3.0));"
    "let result = body.binary(Operator::Less, two, three);" => Bool true
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operator {
    /// Adds numbers. Integers wrap, here and below.
    Add,
    /// Subtracts numbers.
    Subtract,
    /// Multiplies numbers.
    Multiply,
    /// Divides numbers. Integers truncate, and to divide one by zero, or the least by -1, is undefined.
    Divide,
    /// The remainder of that division.
    Remainder,
    /// On integers, bit by bit, or on truth values.
    And,
    /// On integers, bit by bit, or on truth values.
    Or,
    /// On integers, bit by bit, or on truth values.
    Xor,
    /// Shifts an integer. A count that is negative, or not below its number of bits, is undefined.
    ShiftLeft,
    /// The same, and keeps the sign.
    ShiftRight,
    /// Compares values of any type, and references by identity.
    Equal,
    /// The opposite of `Equal`.
    NotEqual,
    /// Compares numbers. It is false if either is NaN.
    Less,
    /// Compares numbers. It is false if either is NaN.
    LessOrEqual,
    /// Divides integers that have no sign.
    DivideUnsigned,
    /// The remainder of that division.
    RemainderUnsigned,
    /// Shifts an integer right, and fills with zeroes.
    ShiftRightUnsigned,
    /// Compares integers that have no sign, or addresses.
    LessUnsigned,
    /// Compares integers that have no sign, or addresses.
    LessOrEqualUnsigned,
}

impl Type {
    pub(super) fn full(self) -> sidle_ir::Type {
        match self {
            Type::Int => sidle_ir::Type::I64,
            Type::Float => sidle_ir::Type::F64,
            Type::Bool => sidle_ir::Type::I1,
            Type::Ref => sidle_ir::Type::REF,
            Type::Code | Type::Pointer => sidle_ir::Type::PTR,
            Type::Bits(bits) => sidle_ir::Type::int(bits),
            Type::Single => sidle_ir::Type::F32,
            Type::Composite(Composite(ty)) => ty,
        }
    }

    pub(super) fn full_result(result: Option<Type>) -> sidle_ir::Type {
        result.map_or(sidle_ir::Type::Void, Type::full)
    }
}

impl Operator {
    pub(super) fn apply(self, ir: &mut Builder, left: sidle_ir::Value, right: sidle_ir::Value) -> sidle_ir::Value {
        let on_floats = is_float(ir.function[left].ty);
        let pick = |int, float| if on_floats { float } else { int };
        let mut compare = |int, float| match on_floats {
            true => ir.compare_floats(float, left, right),
            false => ir.compare(int, left, right),
        };
        let operation = match self {
            Operator::Add => pick(BinaryOp::Add, BinaryOp::FAdd),
            Operator::Subtract => pick(BinaryOp::Sub, BinaryOp::FSub),
            Operator::Multiply => pick(BinaryOp::Mul, BinaryOp::FMul),
            Operator::Divide => pick(BinaryOp::SDiv, BinaryOp::FDiv),
            Operator::Remainder => pick(BinaryOp::SRem, BinaryOp::FRem),
            Operator::And => BinaryOp::And,
            Operator::Or => BinaryOp::Or,
            Operator::Xor => BinaryOp::Xor,
            Operator::ShiftLeft => BinaryOp::Shl,
            Operator::ShiftRight => BinaryOp::AShr,
            Operator::Equal => return compare(IntPredicate::Eq, FloatPredicate::Oeq),
            Operator::NotEqual => return compare(IntPredicate::Ne, FloatPredicate::Une),
            Operator::Less => return compare(IntPredicate::Slt, FloatPredicate::Olt),
            Operator::LessOrEqual => return compare(IntPredicate::Sle, FloatPredicate::Ole),
            Operator::DivideUnsigned => BinaryOp::UDiv,
            Operator::RemainderUnsigned => BinaryOp::URem,
            Operator::ShiftRightUnsigned => BinaryOp::LShr,
            Operator::LessUnsigned => return ir.compare(IntPredicate::Ult, left, right),
            Operator::LessOrEqualUnsigned => return ir.compare(IntPredicate::Ule, left, right),
        };
        ir.binary(operation, left, right)
    }

    /// Its part in the name of `llvm.*.with.overflow`.
    pub(super) fn checked_name(self) -> &'static str {
        match self {
            Operator::Add => "sadd",
            Operator::Subtract => "ssub",
            Operator::Multiply => "smul",
            _ => panic!("{self:?} cannot be checked"),
        }
    }

    /// Its word in an `atomicrmw`.
    pub(super) fn atomic_name(self, ty: sidle_ir::Type) -> &'static str {
        match self {
            Operator::Add if is_float(ty) => "fadd",
            Operator::Subtract if is_float(ty) => "fsub",
            Operator::Add => "add",
            Operator::Subtract => "sub",
            Operator::And => "and",
            Operator::Or => "or",
            Operator::Xor => "xor",
            _ => panic!("{self:?} cannot be atomic"),
        }
    }
}

fn is_float(ty: sidle_ir::Type) -> bool {
    matches!(ty.lane(), Some(Scalar::Float(_)))
}

pub(super) fn convert(body: &mut Body<'_>, value: Value, to: Type, signed: bool) -> Value {
    use Scalar::{Float, Int, Pointer};
    let (Some(source), Some(target)) = (body.type_of(value).lane(), to.full().lane()) else {
        panic!("this value cannot be converted to {to:?}")
    };
    let cast = match (source, target) {
        _ if source == target => return value,
        (_, Int { bits: 1 }) => {
            let ty = body.type_of(value);
            let zero = body.ir.constant(ty, Constant::zero(ty));
            return body.binary(Operator::NotEqual, value, Value(zero));
        }
        (Int { .. }, Int { .. }) if target.bits() < source.bits() => CastOp::Trunc,
        (Int { bits: 2.. }, Int { .. }) if signed => CastOp::SExt,
        (Int { .. }, Int { .. }) => CastOp::ZExt,
        (Int { bits: 2.. }, Float(_)) if signed => CastOp::SiToFp,
        (Int { .. }, Float(_)) => CastOp::UiToFp,
        (Float(_), Int { .. }) if signed => {
            return Value(body.ir.intrinsic(Intrinsic::FpToSiSat, to.full(), &[value.0]));
        }
        (Float(_), Int { bits }) => {
            return body.query(&format!("llvm.fptoui.sat.i{bits}.f{}", source.bits()), &[value], to);
        }
        (Float(_), Float(_)) if target.bits() < source.bits() => CastOp::FpTrunc,
        (Float(_), Float(_)) => CastOp::FpExt,
        (Int { .. }, Pointer { .. }) => CastOp::IntToPtr,
        (Pointer { .. }, Int { .. }) => CastOp::PtrToInt,
        (Pointer { .. }, Pointer { .. }) => CastOp::AddrSpaceCast,
        (Float(_), Pointer { .. }) | (Pointer { .. }, Float(_)) => panic!("this value cannot be converted to {to:?}"),
    };
    Value(body.ir.cast(cast, value.0, to.full()))
}
