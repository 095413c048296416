//! Finds what an operation equals, without changing or adding an instruction.
//!
//! An answer may be more defined than the operation (`x - x` is 0 even for poison), never less.

mod comparisons;
mod floats;
mod integers;
mod limbs;
mod objects;
mod tags;

use sidle_ir::{Callee, CastOp, Constant, Context, Function, Intrinsic, Op, Type, Value, ValueData};

#[cfg(test)]
pub(super) use integers::evaluate;
use integers::unsigned;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Folded {
    /// One of the operands, or a value that an operand is computed from.
    Value(Value),
    /// Of the operation's type.
    Constant(Constant),
}

impl Folded {
    pub fn into_value(self, function: &mut Function, ty: Type) -> Value {
        match self {
            Folded::Value(value) => value,
            Folded::Constant(constant) => function.constant(ty, constant),
        }
    }
}

/// What `op` gives for these operands, which need not be those of any instruction. It has no answer for a phi, nor for
/// anything with an effect, so an instruction that folds may be removed.
pub fn fold(context: &Context, function: &Function, op: &Op, ty: Type, operands: &[Value]) -> Option<Folded> {
    let folder = Folder { context, function, ty };
    match (op, operands) {
        (Op::Binary(_) | Op::FloatNegate | Op::IntCompare(_) | Op::FloatCompare(_) | Op::Cast(_), _)
            if operands.iter().any(|&operand| folder.is_poison(operand)) =>
        {
            Some(Folded::Constant(Constant::Poison))
        }
        (&Op::Binary(op), &[left, right]) if op.is_float() => folder.float_binary(op, left, right),
        (&Op::Binary(op), &[left, right]) => folder.integer_binary(op, left, right),
        (Op::FloatNegate, &[operand]) => folder.float_negate(operand),
        (&Op::IntCompare(predicate), &[left, right]) => folder.compare(predicate, left, right),
        (&Op::FloatCompare(predicate), &[left, right]) => folder.compare_floats(predicate, left, right),
        (&Op::Cast(CastOp::Bitcast), &[operand]) if function[operand].ty == ty => Some(Folded::Value(operand)),
        (&Op::Cast(op), &[operand]) => folder
            .integer_cast(op, operand)
            .or_else(|| folder.float_cast(op, operand))
            .or_else(|| folder.reference_cast(op, operand)),
        (Op::Select, &[condition, if_true, if_false]) => folder.select(condition, if_true, if_false),
        (Op::Freeze, &[operand]) => folder.freeze(operand),
        (&Op::Gep { element }, &[pointer, ref indices @ ..]) => folder.gep(element, pointer, indices),
        (Op::ExtractValue { path }, &[aggregate]) => folder.extract(aggregate, path),
        (Op::InsertValue { path }, &[aggregate, member]) => folder.insert(aggregate, member, path),
        (Op::ExtractElement, &[vector, index]) => folder.lane(vector, index),
        (Op::Load(access), &[pointer]) if access.is_plain() => folder.load(pointer),
        (Op::Call(call), _) if call.bundles.is_empty() && call.statepoint.is_none() && !call.attributes.strict_fp => {
            match call.callee {
                Callee::Intrinsic(intrinsic) => folder.intrinsic(intrinsic, operands),
                Callee::Direct(_) | Callee::Indirect => None,
            }
        }
        _ => None,
    }
}

/// How far a fold follows a chain of definitions, which keeps each fold's cost constant.
const MAX_CHAIN: usize = 16;

struct Folder<'a> {
    context: &'a Context,
    function: &'a Function,
    /// The type of the result.
    ty: Type,
}

impl Folder<'_> {
    fn is_poison(&self, value: Value) -> bool {
        matches!(self.function[value].op, Op::Constant(Constant::Poison))
    }

    fn int(&self, value: i64) -> Option<Folded> {
        self.ty.int_bits().map(|_| Folded::Constant(Constant::int(self.ty, value)))
    }

    fn select(&self, condition: Value, if_true: Value, if_false: Value) -> Option<Folded> {
        let function = self.function;
        let chosen = match function.as_splat_int(condition) {
            Some(0) => if_false,
            Some(_) => if_true,
            None if if_true == if_false || self.is_poison(if_false) => if_true,
            None if self.is_poison(if_true) => if_false,
            None if self.ty == Type::I1 && (function.as_int(if_true)?, function.as_int(if_false)?) == (-1, 0) => {
                condition
            }
            None => return None,
        };
        Some(Folded::Value(chosen))
    }

    fn freeze(&self, operand: Value) -> Option<Folded> {
        match self.function[operand].op {
            Op::Freeze | Op::Constant(Constant::Int(_) | Constant::Float(_) | Constant::Address { .. }) => {
                Some(Folded::Value(operand))
            }
            Op::Constant(Constant::Undef | Constant::Poison) => Some(Folded::Constant(Constant::zero(self.ty))),
            _ => None,
        }
    }

    fn extract(&self, mut aggregate: Value, mut path: &[u32]) -> Option<Folded> {
        for _ in 0..MAX_CHAIN {
            let data = &self.function[aggregate];
            match &data.op {
                _ if path.is_empty() => return Some(Folded::Value(aggregate)),
                Op::Constant(constant) => {
                    return constant.member_at(&self.context.types, data.ty, path).map(Folded::Constant);
                }
                Op::InsertValue { path: written } => match path.strip_prefix(&written[..]) {
                    Some(rest) => (aggregate, path) = (data.operands[1], rest),
                    None if written.starts_with(path) => return None,
                    None => aggregate = data.operands[0],
                },
                _ => return None,
            }
        }
        None
    }

    fn insert(&self, aggregate: Value, member: Value, path: &[u32]) -> Option<Folded> {
        let ValueData { op, operands, .. } = &self.function[member];
        let puts_back = matches!(op, Op::ExtractValue { path: read } if **read == *path && operands[0] == aggregate);
        (puts_back || self.is_poison(member)).then_some(Folded::Value(aggregate))
    }

    fn intrinsic(&self, intrinsic: Intrinsic, arguments: &[Value]) -> Option<Folded> {
        use Intrinsic::*;
        match (intrinsic, arguments) {
            (Length, &[object]) => self.length(object),
            (Layout, &[object]) => self.layout(object),
            (Tag, &[object]) => self.tag(object),
            (PointerBase, &[pointer]) => self.base(pointer),
            (PointerOffset, &[pointer]) => self.distance_from_base(pointer),
            (SMin | SMax | UMin | UMax | Abs, &[left, right]) => self.integer_intrinsic(intrinsic, left, right),
            (MinNum | MaxNum, &[left, right]) => self.float_extreme(intrinsic, left, right),
            _ if let Some(folded) = self.word_intrinsic(intrinsic, arguments) => Some(folded),
            (_, &[operand]) => self.float_intrinsic(intrinsic, operand),
            _ => None,
        }
    }
}
