//! Casts between references and integers, and tests of a reference's low bits.

use sidle_ir::{CastOp, Constant, Op, Type, Value};

use super::{Folded, Folder};
use crate::tags::{Tag, made_from};
use crate::word::TAG_MASK;

impl Folder<'_> {
    pub(super) fn reference_cast(&self, op: CastOp, operand: Value) -> Option<Folded> {
        let (data, layout) = (&self.function[operand], self.context.types.pointer_layout(Type::REF));
        match (op, data.ty, self.ty) {
            (CastOp::Trunc, ..) => self.tag_bits(operand, !(-1 << self.ty.int_bits().filter(|&bits| bits <= 3)?)),
            _ if layout.bits != 64 || layout.index_bits != 64 => None,
            (CastOp::IntToPtr, Type::I64, Type::REF) => {
                Some(Folded::Constant(Constant::Address { symbol: None, offset: self.function.as_int(operand)? }))
            }
            (CastOp::PtrToInt, Type::REF, Type::I64) => match data.op {
                Op::Constant(Constant::Address { symbol: None, offset }) => self.int(offset),
                // Were it an object's address, the reference would follow the object and the integer would not.
                _ => made_from(self.function, operand)
                    .filter(|&bits| Tag::of(self.function, bits).is_immediate())
                    .map(Folded::Value),
            },
            _ => None,
        }
    }

    /// `value & mask`, if that is a part of the tag that is known.
    pub(super) fn tag_bits(&self, value: Value, mask: i64) -> Option<Folded> {
        (1..=TAG_MASK).contains(&mask).then(|| self.int(Tag::of(self.function, value).masked(mask)?))?
    }
}
