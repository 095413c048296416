//! Integer arithmetic: constants of any width up to 64 bits, and identities of any width.

use sidle_ir::{BinaryOp, CastOp, Constant, Intrinsic, Op, Type, Value};

use super::{Folded, Folder};

/// The zero extension of a constant of at most 64 bits, which is kept sign-extended.
pub fn unsigned(value: i64, bits: u32) -> u64 {
    value as u64 & u64::MAX >> (64 - bits)
}

/// The result, still to be cut to `bits`; `None` if it is poison or undefined.
pub fn evaluate(op: BinaryOp, bits: u32, left: i64, right: i64) -> Option<i64> {
    use BinaryOp::*;
    let (unsigned_left, unsigned_right) = (unsigned(left, bits), unsigned(right, bits));
    match op {
        SDiv | SRem if right == -1 && left == i64::MIN >> (64 - bits) => None,
        Shl | LShr | AShr if unsigned_right >= bits.into() => None,
        Add => Some(left.wrapping_add(right)),
        Sub => Some(left.wrapping_sub(right)),
        Mul => Some(left.wrapping_mul(right)),
        SDiv => left.checked_div(right),
        SRem => left.checked_rem(right),
        UDiv => unsigned_left.checked_div(unsigned_right).map(u64::cast_signed),
        URem => unsigned_left.checked_rem(unsigned_right).map(u64::cast_signed),
        And => Some(left & right),
        Or => Some(left | right),
        Xor => Some(left ^ right),
        Shl => Some(left << unsigned_right),
        LShr => Some((unsigned_left >> unsigned_right) as i64),
        AShr => Some(left >> unsigned_right),
        FAdd | FSub | FMul | FDiv | FRem => unreachable!("{op:?} is no integer operation"),
    }
}

impl Folder<'_> {
    /// A scalar integer constant of at most 64 bits, and its width.
    pub(super) fn narrow_int(&self, value: Value) -> Option<(i64, u32)> {
        Some((self.function.as_int(value)?, self.function[value].ty.int_bits().filter(|&bits| bits <= 64)?))
    }

    pub(super) fn integer_binary(&self, op: BinaryOp, left: Value, right: Value) -> Option<Folded> {
        if let (Some((left, bits)), Some((right, _))) = (self.narrow_int(left), self.narrow_int(right)) {
            let result = evaluate(op, bits, left, right);
            return Some(Folded::Constant(result.map_or(Constant::Poison, |result| Constant::int(self.ty, result))));
        }
        self.identity(op, left, right).or_else(|| op.is_commutative().then(|| self.identity(op, right, left))?)
    }

    fn identity(&self, op: BinaryOp, left: Value, right: Value) -> Option<Folded> {
        use BinaryOp::*;
        let zero = || Some(Folded::Constant(Constant::zero(self.ty)));
        match (op, self.function.as_splat_int(right)) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, Some(0)) | (Mul | SDiv | UDiv, Some(1)) | (And, Some(-1)) => {
                Some(Folded::Value(left))
            }
            (Mul | And, Some(0)) | (SRem | URem, Some(1)) | (SRem, Some(-1)) => zero(),
            (Or, Some(-1)) => Some(Folded::Value(right)),
            (Sub | Xor | SRem | URem, _) if left == right => zero(),
            (And | Or, _) if left == right => Some(Folded::Value(left)),
            (Shl | LShr | AShr | SDiv | UDiv | SRem | URem, _) if self.function.as_splat_int(left) == Some(0) => zero(),
            (And, Some(mask)) if let Some(bits) = self.tag_bits(left, mask) => Some(bits),
            _ => self.cancellation(op, left, right).map(Folded::Value),
        }
    }

    /// Where `op` undoes, or adds nothing to, the operation that made `left`.
    fn cancellation(&self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        use BinaryOp::*;
        let data = &self.function[left];
        let (&Op::Binary(inner), &[first, second]) = (&data.op, &data.operands[..]) else { return None };
        match (op, inner) {
            (Add, Sub) | (Sub, Add) | (Xor, Xor) if second == right => Some(first),
            (Sub, Add) | (Xor, Xor) if first == right => Some(second),
            (And, And) | (Or, Or) if first == right || second == right => Some(left),
            (And, Or) | (Or, And) if first == right || second == right => Some(right),
            _ => None,
        }
    }

    pub(super) fn integer_cast(&self, op: CastOp, operand: Value) -> Option<Folded> {
        let data = &self.function[operand];
        match (op, &data.op) {
            (CastOp::Trunc | CastOp::SExt, &Op::Constant(Constant::Int(value))) => self.int(value),
            (CastOp::ZExt, Op::Constant(_)) => {
                let (value, bits) = self.narrow_int(operand)?;
                self.int(unsigned(value, bits).try_into().ok()?)
            }
            (CastOp::PtrToInt, &Op::Constant(Constant::NULL)) => self.int(0),
            // Not for a reference, whose object may have moved in between.
            (CastOp::IntToPtr, Op::Cast(CastOp::PtrToInt))
                if self.ty == Type::PTR
                    && data.ty.int_bits() >= Some(self.context.types.pointer_layout(self.ty).bits) =>
            {
                Some(data.operands[0]).filter(|&pointer| self.function[pointer].ty == self.ty).map(Folded::Value)
            }
            (CastOp::Trunc, Op::Cast(CastOp::ZExt | CastOp::SExt)) | (CastOp::Bitcast, Op::Cast(CastOp::Bitcast)) => {
                let original = data.operands[0];
                (self.function[original].ty == self.ty).then_some(Folded::Value(original))
            }
            _ => None,
        }
    }

    pub(super) fn integer_intrinsic(&self, intrinsic: Intrinsic, left: Value, right: Value) -> Option<Folded> {
        if left == right && intrinsic != Intrinsic::Abs {
            return Some(Folded::Value(left));
        }
        let (left, right) = (self.narrow_int(left)?.0, self.narrow_int(right)?.0);
        // Sign extension keeps the unsigned order.
        self.int(match intrinsic {
            Intrinsic::SMin => left.min(right),
            Intrinsic::SMax => left.max(right),
            Intrinsic::UMin => (left as u64).min(right as u64) as i64,
            Intrinsic::UMax => (left as u64).max(right as u64) as i64,
            Intrinsic::Abs => left.wrapping_abs(),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::evaluate;
    use sidle_ir::BinaryOp::*;

    #[test]
    fn agrees_with_the_machine_on_every_pair_of_bytes() {
        for (left, right) in (i8::MIN..=i8::MAX).flat_map(|left| (i8::MIN..=i8::MAX).map(move |right| (left, right))) {
            let count = u32::from(right as u8);
            let expected = [
                (Add, Some(left.wrapping_add(right))),
                (Sub, Some(left.wrapping_sub(right))),
                (Mul, Some(left.wrapping_mul(right))),
                (SDiv, left.checked_div(right)),
                (SRem, left.checked_rem(right)),
                (UDiv, (left as u8).checked_div(right as u8).map(u8::cast_signed)),
                (URem, (left as u8).checked_rem(right as u8).map(u8::cast_signed)),
                (Shl, left.checked_shl(count)),
                (LShr, (left as u8).checked_shr(count).map(u8::cast_signed)),
                (AShr, left.checked_shr(count)),
            ];
            for (op, result) in expected {
                let folded = evaluate(op, 8, left.into(), right.into()).map(|wide| wide as i8);
                assert_eq!(folded, result, "{op:?} {left} {right}");
            }
        }
    }
}
