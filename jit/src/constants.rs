//! IR constants as machine words.

use sidle_ir::{BinaryOp, CastOp, Constant, FloatKind, Op, Scalar, Type, Types};

use crate::lir::Immediate;

/// The low `bits` bits of `value`.
pub fn truncate(value: i64, bits: u32) -> i64 {
    (value as u64 & u64::MAX >> (64 - bits)) as i64
}

/// Calls `visit` with each scalar of a constant and its offset in memory in bits, in order. `skip_zeroes` leaves out the parts
/// that are all zero, however large. Fails on a constant whose value the JIT cannot tell.
pub fn for_each_scalar(
    types: &Types,
    ty: Type,
    constant: &Constant,
    skip_zeroes: bool,
    mut visit: impl FnMut(Scalar, u64, Immediate),
) -> Option<()> {
    let mut pending = vec![(ty, constant.clone(), 0u64)];
    while let Some((ty, constant, offset)) = pending.pop() {
        match (ty, &constant) {
            (_, Constant::Zero | Constant::Undef | Constant::Poison) if skip_zeroes => {}
            (Type::Scalar(scalar), _) => visit(scalar, offset, immediate(scalar, &constant)?),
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
pub fn immediate(scalar: Scalar, constant: &Constant) -> Option<Immediate> {
    let plain = |bits| Some(Immediate { symbol: None, bits: truncate(bits, scalar.bits().min(64)) });
    match *constant {
        Constant::Zero | Constant::Undef | Constant::Poison => plain(0),
        Constant::Int(value) => plain(value),
        Constant::Float(bits) if scalar == Scalar::Float(FloatKind::Float) => {
            plain((f64::from_bits(bits) as f32).to_bits().into())
        }
        Constant::Float(bits) => plain(bits as i64),
        Constant::Address { symbol, offset } => Some(Immediate { symbol, bits: offset }),
        Constant::Expression(ref expression) => {
            let operand = |index: usize| match expression.operands.get(index)? {
                (Type::Scalar(scalar), constant) => immediate(*scalar, constant),
                _ => None,
            };
            let Immediate { symbol, bits } = operand(0)?;
            let bits = match (&expression.op, operand(1)) {
                (Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Bitcast), _) => bits,
                (Op::Binary(BinaryOp::Add), Some(Immediate { symbol: None, bits: more })) => bits.wrapping_add(more),
                (Op::Binary(BinaryOp::Sub), Some(Immediate { symbol: None, bits: less })) => bits.wrapping_sub(less),
                _ => return None,
            };
            match symbol {
                None => plain(bits),
                Some(_) => (scalar.bits() == 64).then_some(Immediate { symbol, bits }),
            }
        }
        Constant::Bytes(_) | Constant::Members(_) | Constant::Opaque(_) => None,
    }
}
