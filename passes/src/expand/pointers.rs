//! The intrinsics that give back their pointer, whole or masked.

use sidle_ir::{BinaryOp, CastOp, Type, Value};

use super::Sequence;
use crate::word::clears_only_tag;

/// A function never changes threads, so the address of a `thread_local` is the same throughout it.
const IDENTITIES: [&str; 4] =
    ["llvm.threadlocal.address", "llvm.launder.invariant.group", "llvm.strip.invariant.group", "llvm.ssa.copy"];

impl Sequence<'_> {
    /// The call's result, if it is one of these.
    pub fn pointer(&mut self, name: &str) -> Option<Value> {
        let ty = self.type_of(self.current);
        match *self.function[self.current].arguments() {
            [value] if self.type_of(value) == ty && IDENTITIES.iter().any(|stem| name.starts_with(stem)) => Some(value),
            [pointer, mask] if name.starts_with("llvm.ptrmask") && self.type_of(mask) == Type::I64 => {
                (self.type_of(pointer) == ty && ty.is_pointer()).then(|| self.masked(pointer, mask))
            }
            _ => None,
        }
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
