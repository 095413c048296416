//! IR constants as machine words.

use sidle_ir::{BinaryOp, Constant, Op, Scalar, Symbol, Type, Types};

use crate::lir::Immediate;

/// The low `bits` bits of `value`.
pub fn truncate(value: i64, bits: u32) -> i64 {
    (value as u64 & u64::MAX >> (64 - bits)) as i64
}

/// How far the second symbol lies beyond the first, if that is fixed.
pub type Distance<'a> = dyn Fn(Symbol, Symbol) -> Option<i64> + 'a;

/// Calls `visit` with each scalar of a constant and its offset in memory in bits, in order. `skip_zeroes` leaves out the parts
/// that are all zero, however large. Fails on a constant whose value the JIT cannot tell.
pub fn for_each_scalar(
    types: &Types,
    ty: Type,
    constant: &Constant,
    skip_zeroes: bool,
    distance: &Distance,
    mut visit: impl FnMut(Scalar, u64, Immediate),
) -> Option<()> {
    let mut pending = vec![(ty, constant.clone(), 0u64)];
    while let Some((ty, constant, offset)) = pending.pop() {
        match (ty, &constant) {
            (_, Constant::Zero | Constant::Undef | Constant::Poison) if skip_zeroes => {}
            (Type::Scalar(scalar), _) if scalar.bits() > 64 => {
                let limbs = Scalar::Int { bits: scalar.bits() as u16 }.limbs();
                for ((limb, bits), at) in limbs.zip(constant.words(scalar)?).zip((offset..).step_by(64)) {
                    visit(limb, at, Immediate { symbol: None, bits: bits as i64 });
                }
            }
            (Type::Scalar(scalar), _) => visit(scalar, offset, immediate(types, scalar, &constant, distance)?),
            _ if types.leaf_count(ty) == 0 => {}
            _ => {
                for index in (0..types.member_count(ty)).rev() {
                    let member_type = types.member(ty, index)?;
                    let member = constant.member(index as usize, member_type)?;
                    pending.push((member_type, member, offset.wrapping_add(types.member_bit_offset(ty, index))));
                }
            }
        }
    }
    Some(())
}

/// Undefined values are zero, so a poison reference is null.
fn immediate(types: &Types, scalar: Scalar, constant: &Constant, distance: &Distance) -> Option<Immediate> {
    let plain = |bits| Some(Immediate { symbol: None, bits: truncate(bits, scalar.bits().min(64)) });
    match *constant {
        Constant::Zero | Constant::Undef | Constant::Poison => plain(0),
        Constant::Int(value) => plain(value),
        Constant::Float(_) | Constant::Opaque(_) => plain(constant.words(scalar)?[0] as i64),
        Constant::Address { symbol, offset } => Some(Immediate { symbol, bits: offset }),
        Constant::Expression(ref expression) => {
            let operand = |index: usize| match expression.operands.get(index)? {
                (Type::Scalar(scalar), constant) if scalar.bits() <= 64 => {
                    immediate(types, *scalar, constant, distance)
                }
                _ => None,
            };
            let Immediate { symbol, bits } = operand(0)?;
            let bits = match (&expression.op, operand(1)) {
                (Op::Cast(_), _) => bits,
                (&Op::Gep { element }, Some(Immediate { symbol: None, bits: index }))
                    if expression.operands.len() == 2 =>
                {
                    let unused = 64 - expression.operands[1].0.int_bits()?;
                    bits.wrapping_add((index << unused >> unused).wrapping_mul(types.size(element) as i64))
                }
                (Op::Binary(BinaryOp::Add), Some(other)) if symbol.is_none() && other.symbol.is_some() => {
                    return Some(Immediate { bits: other.bits.wrapping_add(bits), ..other });
                }
                (Op::Binary(BinaryOp::Sub), Some(Immediate { symbol: Some(from), bits: less })) => {
                    return plain(distance(from, symbol?)?.wrapping_add(bits).wrapping_sub(less));
                }
                (Op::Binary(BinaryOp::Add), Some(Immediate { symbol: None, bits: more })) => bits.wrapping_add(more),
                (Op::Binary(BinaryOp::Sub), Some(Immediate { symbol: None, bits: less })) => bits.wrapping_sub(less),
                _ => return None,
            };
            match symbol {
                None => plain(bits),
                Some(_) => (scalar.bits() == 64).then_some(Immediate { symbol, bits }),
            }
        }
        Constant::Bytes(_) | Constant::Members(_) => None,
    }
}
