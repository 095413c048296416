//! The intrinsics that give back their pointer, whole or masked.

use sidle_ir::{BinaryOp, CastOp, Type, Value};

use super::Sequence;
use super::arithmetic::{Operation, Results};
use crate::word::clears_only_tag;

impl Sequence<'_> {
    pub fn of_pointers(&mut self, &Operation { name, arguments, shape, .. }: &Operation) -> Option<Results> {
        Some(smallvec::smallvec![match (name, shape, arguments) {
            // A function never changes threads, so the address of a `thread_local` is the same throughout it.
            ("threadlocal.address" | "launder.invariant.group" | "strip.invariant.group", "P>P", &[pointer]) => pointer,
            ("ptrmask", "Pi>P", &[pointer, mask]) if self.type_of(mask) == Type::I64 => self.masked(pointer, mask),
            _ => return None,
        }])
    }

    /// An offset, so that the result is derived from the same base. But clearing only a tag leaves a base a base.
    fn masked(&mut self, pointer: Value, mask: Value) -> Value {
        if self.type_of(pointer) == Type::REF && self.function.as_int(mask).is_some_and(clears_only_tag) {
            let address = self.cast(CastOp::PtrToInt, pointer, Type::I64);
            let untagged = self.binary(BinaryOp::And, address, mask);
            return self.cast(CastOp::IntToPtr, untagged, Type::REF);
        }
        let (address, cleared) =
            (self.cast(CastOp::PtrToInt, pointer, Type::I64), self.with_constant(BinaryOp::Xor, mask, -1));
        let (excess, zero) = (self.binary(BinaryOp::And, address, cleared), self.int_like(mask, 0));
        let back = self.binary(BinaryOp::Sub, zero, excess);
        self.offset(pointer, back)
    }
}
