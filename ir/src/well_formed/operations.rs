//! The types of operations that compute a value or touch memory, as instructions or as constant expressions.

use smallvec::SmallVec;

use super::{Verdict, is_data, require, require_type};
use crate::print::type_name;
use crate::vocabulary::keywords::{Keyword, opcode};
use crate::{Access, CastOp, Constant, Context, Function, Op, Ordering, Scalar, Type, ValueData};

#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub ty: Type,
    pub constant: Option<&'a Constant>,
}

const BOOLEAN: Scalar = Scalar::Int { bits: 1 };

pub fn has_int_lanes(ty: Type) -> bool {
    matches!(ty.lane(), Some(Scalar::Int { .. }))
}

pub fn has_float_lanes(ty: Type) -> bool {
    matches!(ty.lane(), Some(Scalar::Float(_)))
}

pub fn has_pointer_lanes(ty: Type) -> bool {
    matches!(ty.lane(), Some(Scalar::Pointer { .. }))
}

/// Whether both are scalars, or vectors of one length.
pub fn same_shape(first: Type, second: Type) -> bool {
    first.with_lane(BOOLEAN) == second.with_lane(BOOLEAN)
}

pub fn check_instruction(context: &Context, function: &Function, data: &ValueData) -> Verdict {
    require!(data.blocks.is_empty(), "only a phi or a terminator names blocks");
    let operand = |&value| Operand { ty: function.values[value].ty, constant: function.as_constant(value) };
    let operands: SmallVec<[Operand; 4]> = data.operands.iter().map(operand).collect();
    check(context, &data.op, data.ty, &operands)
}

pub fn check(context: &Context, op: &Op, ty: Type, operands: &[Operand]) -> Verdict {
    let all_data = operands.iter().all(|operand| is_data(operand.ty));
    require!(all_data, "`{}` cannot take a token or metadata", opcode(op));
    require_type(context, "the result", ty, result(context, op, ty, operands)?)
}

/// The type that the operation gives, where `stated` is the one that it claims.
fn result(context: &Context, op: &Op, stated: Type, operands: &[Operand]) -> Result<Type, String> {
    let pair = |left: &Operand, right: &Operand, accepts: fn(Type) -> bool| {
        require!(accepts(left.ty), "`{}` cannot take `{}`", opcode(op), type_name(context, left.ty));
        require_type(context, "the second operand", right.ty, left.ty).map(|()| left.ty)
    };
    let field = |whole: &Operand, path: &[u32]| {
        let member = context.types.member_at(whole.ty, path).filter(|_| !path.is_empty());
        member.ok_or_else(|| format!("`{}` has no member at these indices", type_name(context, whole.ty)))
    };
    let lane = |whole: &Operand, index: &Operand| match whole.ty {
        Type::Vector { element, .. } if index.ty.int_bits().is_some() => Ok(Type::Scalar(element)),
        _ => Err(format!("`{}` needs a vector and an integer index", opcode(op))),
    };
    let insert = |whole: &Operand, new: &Operand, member: Type| {
        require_type(context, "the inserted value", new.ty, member).map(|()| whole.ty)
    };
    match (op, operands) {
        (Op::Binary(op), [left, right]) => {
            pair(left, right, if op.is_float() { has_float_lanes } else { has_int_lanes })
        }
        (Op::FloatNegate, [value]) => pair(value, value, has_float_lanes),
        (Op::IntCompare(_), [left, right]) => {
            Ok(pair(left, right, |ty| has_int_lanes(ty) || has_pointer_lanes(ty))?.with_lane(BOOLEAN))
        }
        (Op::FloatCompare(_), [left, right]) => Ok(pair(left, right, has_float_lanes)?.with_lane(BOOLEAN)),
        (Op::Cast(op), [value]) => {
            let name = |ty| type_name(context, ty);
            let valid = is_valid_cast(*op, value.ty, stated);
            require!(valid, "`{}` cannot turn `{}` into `{}`", op.word(), name(value.ty), name(stated));
            Ok(stated)
        }
        (Op::Select, [condition, if_true, if_false]) => {
            if condition.ty != Type::I1 {
                require_type(context, "the condition", condition.ty, if_true.ty.with_lane(BOOLEAN))?;
            }
            pair(if_true, if_false, is_data)
        }
        (Op::VariableArgument, [list]) if list.ty.is_pointer() && is_data(stated) => Ok(stated),
        (Op::Freeze, [value]) => Ok(value.ty),
        (Op::Gep { element }, [pointer, indices @ ..]) => address_result(context, *element, pointer.ty, indices),
        (Op::Shuffle { mask }, [left, right]) => {
            let Type::Vector { element, lanes, scalable } = pair(left, right, Type::is_vector)? else { unreachable!() };
            let in_range = mask.iter().flatten().all(|&lane| lane < 2 * u32::from(lanes));
            require!(in_range && !mask.is_empty(), "the mask must choose among the lanes of the two vectors");
            Ok(Type::Vector { element, lanes: mask.len() as u16, scalable })
        }
        (Op::ExtractValue { path }, [whole]) => field(whole, path),
        (Op::InsertValue { path }, [whole, new]) => insert(whole, new, field(whole, path)?),
        (Op::ExtractElement, [whole, index]) => lane(whole, index),
        (Op::InsertElement, [whole, new, index]) => insert(whole, new, lane(whole, index)?),
        _ => memory_result(context, op, stated, operands),
    }
}

fn is_valid_cast(op: CastOp, from: Type, to: Type) -> bool {
    use Scalar::{Float, Int, Pointer};
    let (Some(source), Some(target)) = (from.lane(), to.lane()) else { return false };
    let extent = |ty| match ty {
        Type::Vector { lanes, scalable, .. } => (u32::from(lanes), scalable),
        _ => (1, false),
    };
    let ((source_lanes, source_scales), (target_lanes, target_scales)) = (extent(from), extent(to));
    match (op, source, target) {
        (CastOp::Bitcast, Pointer { .. }, _) | (CastOp::Bitcast, _, Pointer { .. }) => {
            source == target && extent(from) == extent(to)
        }
        (CastOp::Bitcast, ..) => {
            source.bits() * source_lanes == target.bits() * target_lanes && source_scales == target_scales
        }
        _ if !same_shape(from, to) || !is_data(to) => false,
        (CastOp::Trunc, Int { .. }, Int { .. }) | (CastOp::FpTrunc, Float(_), Float(_)) => {
            source.bits() > target.bits()
        }
        (CastOp::ZExt | CastOp::SExt, Int { .. }, Int { .. }) | (CastOp::FpExt, Float(_), Float(_)) => {
            source.bits() < target.bits()
        }
        (CastOp::FpToUi | CastOp::FpToSi, Float(_), Int { .. })
        | (CastOp::UiToFp | CastOp::SiToFp, Int { .. }, Float(_))
        | (CastOp::PtrToInt, Pointer { .. }, Int { .. })
        | (CastOp::IntToPtr, Int { .. }, Pointer { .. }) => true,
        (CastOp::AddrSpaceCast, Pointer { .. }, Pointer { .. }) => source != target,
        _ => false,
    }
}

fn address_result(context: &Context, element: Type, pointer: Type, indices: &[Operand]) -> Result<Type, String> {
    require!(has_pointer_lanes(pointer), "`getelementptr` needs a pointer or a vector of them");
    require!(is_data(element), "`{}` has no size", type_name(context, element));
    let (mut result, mut current) = (pointer, element);
    for (position, index) in indices.iter().enumerate() {
        require!(has_int_lanes(index.ty), "an index must be an integer or a vector of them");
        if index.ty.is_vector() {
            require!(!result.is_vector() || same_shape(result, index.ty), "the vectors differ in length");
            result = index.ty.with_lane(pointer.lane().expect("it has pointer lanes"));
        }
        if position == 0 {
            continue;
        }
        let mut field = 0;
        if context.types.is_struct(current) {
            let known = index.constant.and_then(Constant::as_splat_int);
            field = known.ok_or("the index of a struct's field must be a constant")?;
        }
        let outer = current;
        let missing = || format!("index {position} is not one of `{}`", type_name(context, outer));
        current = context.types.member(outer, field as u64).ok_or_else(missing)?;
    }
    Ok(result)
}

fn memory_result(context: &Context, op: &Op, stated: Type, operands: &[Operand]) -> Result<Type, String> {
    use Ordering::{AcqRel, Acquire, Monotonic, Release, Unordered};
    let access = |access: &Access, pointer: &Operand, ty: Type, refused: &[Option<Ordering>]| {
        require!(pointer.ty.is_pointer(), "the address must be a pointer, not `{}`", type_name(context, pointer.ty));
        require!(is_data(ty), "`{}` has no size", type_name(context, ty));
        require!(!refused.contains(&access.ordering), "`{}` cannot have this ordering", opcode(op));
        require!(access.ordering.is_none() || ty.lane().is_some(), "an aggregate cannot be accessed atomically");
        Ok(ty)
    };
    match (op, operands) {
        (Op::Alloca { element }, [count]) => {
            require!(is_data(*element), "`{}` has no size", type_name(context, *element));
            require!(count.ty.int_bits().is_some(), "the count must be an integer");
            Ok(if stated.is_pointer() { stated } else { Type::PTR })
        }
        (Op::Load(how), [pointer]) => access(how, pointer, stated, &[Some(Release), Some(AcqRel)]),
        (Op::Store(how), [value, pointer]) => {
            access(how, pointer, value.ty, &[Some(Acquire), Some(AcqRel)]).map(|_| Type::Void)
        }
        (Op::Fence(ordering), []) => {
            require!(*ordering > Monotonic, "`fence` cannot have this ordering");
            Ok(Type::Void)
        }
        (Op::AtomicUpdate { access: how, .. }, [pointer, value]) => {
            access(how, pointer, value.ty, &[None, Some(Unordered)])
        }
        (Op::CompareExchange { access: how, .. }, [pointer, expected, new]) => {
            require_type(context, "the new value", new.ty, expected.ty)?;
            access(how, pointer, expected.ty, &[None, Some(Unordered)])?;
            let fields = [0, 1, 2].map(|index| context.types.member_at(stated, &[index]));
            require!(fields == [Some(new.ty), Some(Type::I1), None], "`cmpxchg` gives the old value and an `i1`");
            Ok(stated)
        }
        _ => Err(format!("wrong number of operands for `{}`", opcode(op))),
    }
}
