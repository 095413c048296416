//! A constant must be a value of its type.

use super::operations::{self, Operand};
use super::{Verdict, require};
use crate::print::type_name;
use crate::{Constant, Context, Scalar, Type};

pub fn check(context: &Context, ty: Type, constant: &Constant) -> Verdict {
    let types = &context.types;
    let has_members = matches!(ty, Type::Vector { .. } | Type::Aggregate(_));
    let fits = match *constant {
        Constant::Int(int) => ty.int_bits().is_some() && Constant::int(ty, int) == *constant,
        Constant::Float(bits) if ty == Type::F32 => {
            let value = f64::from_bits(bits);
            value.is_nan() || f64::from(value as f32) == value
        }
        Constant::Float(_) => matches!(ty, Type::Scalar(Scalar::Float(_))),
        Constant::Address { symbol: None, .. } => ty.is_pointer(),
        Constant::Address { symbol: Some(symbol), .. } => context.address_type(symbol) == ty,
        Constant::Zero => has_members || ty == Type::Token,
        Constant::Undef | Constant::Poison | Constant::Opaque(_) => true,
        Constant::Bytes(ref bytes) => {
            let is_array = !ty.is_vector() && !types.is_struct(ty);
            is_array && types.member(ty, 0) == Some(Type::I8) && types.member_count(ty) == bytes.len() as u64
        }
        Constant::Members(ref members) => {
            let fits = has_members && types.member_count(ty) == members.len() as u64;
            for (index, member) in (0..).zip(members.iter()).filter(|_| fits) {
                check(context, types.member(ty, index).expect("the index is below the count"), member)?;
            }
            fits
        }
        Constant::Expression(ref expression) => {
            expression.operands.iter().try_for_each(|(ty, operand)| check(context, *ty, operand))?;
            let operands: Vec<_> =
                expression.operands.iter().map(|(ty, operand)| Operand { ty: *ty, constant: Some(operand) }).collect();
            operations::check(context, &expression.op, ty, &operands)?;
            true
        }
    };
    require!(fits, "a constant is not a value of its type, `{}`", type_name(context, ty));
    Ok(())
}
