//! What is left of wide integers once they are split: intrinsics on words, and the lanes in which limbs cross a call.

use sidle_ir::{CastOp, Constant, Intrinsic, Op, Type, Value};

use super::{Folded, Folder, MAX_CHAIN, unsigned};

impl Folder<'_> {
    pub(super) fn lane(&self, mut vector: Value, index: Value) -> Option<Folded> {
        let (function, count) = (self.function, self.context.types.member_count(self.function[vector].ty));
        let index = function.as_unsigned(index).filter(|&index| index < count)?;
        for _ in 0..MAX_CHAIN {
            let data = &function[vector];
            match &data.op {
                Op::Constant(constant) => return constant.member(index as usize, self.ty).map(Folded::Constant),
                Op::InsertElement if function.as_unsigned(data.operands[2])? == index => {
                    return Some(Folded::Value(data.operands[1]));
                }
                Op::InsertElement => vector = data.operands[0],
                Op::Cast(CastOp::Bitcast) if self.ty == Type::I64 => {
                    let Type::Scalar(whole) = function[data.operands[0]].ty else { return None };
                    let constant = function.as_constant(data.operands[0])?;
                    let is_number = matches!(constant, Constant::Int(_) | Constant::Opaque(_));
                    let is_low_first = !self.context.types.layout().is_big_endian;
                    return self
                        .int(constant.words(whole).filter(|_| is_number && is_low_first)?[index as usize] as i64);
                }
                _ => return None,
            }
        }
        None
    }

    pub(super) fn word_intrinsic(&self, intrinsic: Intrinsic, arguments: &[Value]) -> Option<Folded> {
        use Intrinsic::*;
        let known = |position: usize| self.narrow_int(*arguments.get(position)?).map(|(value, _)| value);
        let bits = self.function[*arguments.first()?].ty.int_bits().filter(|&bits| bits <= 64)?;
        let word = |position| known(position).map(|value| unsigned(value, bits));
        let pair = || Some(u128::from(word(0)?) << bits | u128::from(word(1)?));
        self.int(match intrinsic {
            AddOverflows | SubOverflows | MulOverflows | SMulHigh | UMulHigh if known(1) == Some(0) => 0,
            AddOverflows | MulOverflows | SMulHigh | UMulHigh if known(0) == Some(0) => 0,
            AddOverflows => known(0)?.checked_add(known(1)?).is_none().into(),
            SubOverflows => known(0)?.checked_sub(known(1)?).is_none().into(),
            MulOverflows => known(0)?.checked_mul(known(1)?).is_none().into(),
            SMulHigh => ((i128::from(known(0)?) * i128::from(known(1)?)) >> 64) as i64,
            UMulHigh => ((u128::from(word(0)?) * u128::from(word(1)?)) >> 64) as i64,
            UDivPair => pair()?.checked_div(word(2)?.into())?.min(u64::MAX.into()) as i64,
            LeadingZeroes => (word(0)?.leading_zeros() - (64 - bits)).into(),
            TrailingZeroes => word(0)?.trailing_zeros().min(bits).into(),
            SwapBytes => (word(0)?.swap_bytes() >> (64 - bits)) as i64,
            FunnelLeft | FunnelRight => match (word(2)? % u64::from(bits), intrinsic == FunnelLeft) {
                (0, is_left) => return Some(Folded::Value(arguments[usize::from(!is_left)])),
                (count, true) => (pair()? << count >> bits) as i64,
                (count, false) => (pair()? >> count) as i64,
            },
            _ => return None,
        })
    }
}
