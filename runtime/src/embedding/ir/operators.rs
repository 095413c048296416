//! The builder's types and operators, and what each is in the full IR.

use sidle_ir::{BinaryOp, Builder, FloatPredicate, IntPredicate, Value};

/// The type of a value. Each fits in one slot of an object.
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
    /// Null, or a reference to an object.
    Ref,
    /// The address of a function. The collector does not look at it.
    Code,
}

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
    /// Shifts an integer. A count outside 0 to 63 is undefined.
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
}

impl Type {
    pub(super) fn full(self) -> sidle_ir::Type {
        match self {
            Type::Int => sidle_ir::Type::I64,
            Type::Float => sidle_ir::Type::F64,
            Type::Bool => sidle_ir::Type::I1,
            Type::Ref => sidle_ir::Type::REF,
            Type::Code => sidle_ir::Type::PTR,
        }
    }

    pub(super) fn full_result(result: Option<Type>) -> sidle_ir::Type {
        result.map_or(sidle_ir::Type::Void, Type::full)
    }
}

impl Operator {
    pub(super) fn apply(self, ir: &mut Builder, left: Value, right: Value) -> Value {
        let on_floats = ir.function[left].ty == sidle_ir::Type::F64;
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
        };
        ir.binary(operation, left, right)
    }
}
