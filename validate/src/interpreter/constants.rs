//! Turns constants into words.

use sidle_ir::{CastOp, Constant, ConstantExpression, Op, Scalar, Type, Types};

use super::word::FIXED;
use super::{Choices, ObjectId, Word, arithmetic};

/// Visits each scalar of a constant with its offset in memory, in bits. `None` if some part has no known value.
pub fn for_each_word(
    types: &Types,
    choices: Choices,
    ty: Type,
    constant: &Constant,
    start: u64,
    visit: &mut impl FnMut(Scalar, u64, Word),
) -> Option<()> {
    if let Type::Scalar(scalar) = ty
        && (scalar.bits() > 64 || !arithmetic::is_computable(scalar))
    {
        let is_undefined = matches!(constant, Constant::Undef | Constant::Poison);
        let limbs = Scalar::Int { bits: scalar.bits() as u16 }.limbs();
        for ((limb, bits), at) in limbs.zip(constant.words(scalar)?).zip((start..).step_by(64)) {
            visit(limb, at, if is_undefined { Word::POISON } else { Word::plain(bits) });
        }
        return Some(());
    }
    if let Type::Scalar(scalar) = ty {
        visit(scalar, start, word(choices, scalar, constant)?);
        return Some(());
    }
    for index in 0..if types.leaf_count(ty) == 0 { 0 } else { types.member_count(ty) } {
        let member_type = types.member(ty, index)?;
        let member = constant.member(index as usize, member_type)?;
        for_each_word(types, choices, member_type, &member, start + types.member_bit_offset(ty, index), visit)?;
    }
    Some(())
}

fn word(choices: Choices, scalar: Scalar, constant: &Constant) -> Option<Word> {
    match constant {
        _ if scalar.bits() > 64 => None,
        Constant::Undef | Constant::Poison => Some(Word::POISON),
        Constant::Zero | Constant::Float(0) => Some(Word::ZERO),
        Constant::Int(int) => Some(Word::plain(arithmetic::truncate(*int as u64, scalar.bits()))),
        Constant::Float(_) => Some(Word::plain(constant.words(scalar)?[0])),
        Constant::Address { symbol, offset } => {
            Some(symbol.map_or(Word::ZERO, |symbol| Word::pointer(ObjectId::of(symbol), FIXED)).offset_by(*offset))
        }
        Constant::Expression(expression) => evaluate(choices, scalar, expression),
        Constant::Bytes(_) | Constant::Members(_) | Constant::Opaque(_) => None,
    }
}

fn evaluate(choices: Choices, scalar: Scalar, expression: &ConstantExpression) -> Option<Word> {
    let operand = |index: usize| match expression.operands.get(index)? {
        (Type::Scalar(scalar), constant) => Some((word(choices, *scalar, constant)?, scalar.bits())),
        _ => None,
    };
    let (first, width) = operand(0)?;
    match expression.op {
        Op::Cast(CastOp::AddrSpaceCast) => Some(first),
        Op::Cast(op) if first.is_defined() => {
            let address = first.target().map(|(id, offset)| choices.address(id).wrapping_add(offset as u64));
            arithmetic::cast(op, width, scalar.bits(), address.unwrap_or(first.bits)).map(Word::plain)
        }
        Op::Binary(op) => {
            let (second, _) = operand(1)?;
            Some(Word::computed(first, second, arithmetic::binary(op, width, first.bits, second.bits).ok()?))
        }
        _ => None,
    }
}
