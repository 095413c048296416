//! Addresses, the parts of a derived pointer, and the loads and calls whose target is known.

use sidle_ir::{Access, BinaryOp, BundleTag, Callee, Intrinsic, Op, Type, Value};

use super::{Rewrite, Simplifier, binary};
use crate::optimise::patterns::constant_offset;

impl Simplifier<'_> {
    /// A constant offset becomes one count of bytes from the first pointer that is not itself one.
    pub(super) fn rewrite_gep(&mut self, gep: Value) -> Option<Rewrite> {
        let Some((pointer, bytes)) = constant_offset(self.context, self.function, gep) else {
            return self.index_by_words(gep);
        };
        let (origin, earlier) = self.split_address(pointer);
        let operands = [origin, self.function.int(Type::I64, earlier.wrapping_add(bytes))];
        let (op, data) = (Op::Gep { element: Type::I8 }, &self.function[gep]);
        (data.op != op || data.operands[..] != operands).then_some(Rewrite::Instruction(op, operands))
    }

    fn index_by_words(&self, gep: Value) -> Option<Rewrite> {
        let data = &self.function[gep];
        let (Op::Gep { element: Type::I8 }, &[pointer, bytes]) = (&data.op, &data.operands[..]) else { return None };
        let (index, 3) = self.function.with_constant(bytes, BinaryOp::Shl)? else { return None };
        let op = Op::Gep { element: Type::I64 };
        (self.function[index].ty == Type::I64).then_some(Rewrite::Instruction(op, [pointer, index]))
    }

    fn split_address(&self, pointer: Value) -> (Value, i64) {
        constant_offset(self.context, self.function, pointer).unwrap_or((pointer, 0))
    }

    pub(super) fn rewrite_call(&mut self, call: Value) -> Option<Rewrite> {
        let data = &self.function[call];
        match (data.call()?.callee, &data.operands[..]) {
            (Callee::Indirect, &[.., address]) => self.call_directly(call, address),
            (Callee::Intrinsic(Intrinsic::PointerOffset), &[pointer]) if !data.is_terminator() => {
                self.add_up_offset(call, pointer)
            }
            (Callee::Intrinsic(Intrinsic::SubOverflows), &[_, subtrahend]) => self.check_as_sum(call, subtrahend),
            _ => None,
        }
    }

    fn call_directly(&mut self, call: Value, address: Value) -> Option<Rewrite> {
        let symbol = self.function.as_symbol(address)?;
        // A bundle such as `"ptrauth"` says how to check the address, and a direct call may not have it.
        let details = self.function[call].call()?;
        let checks_address = details.bundles.iter().any(|it| matches!(it.tag, BundleTag::Other(_)));
        if checks_address
            || details.attributes.goes_to_c()
            || !self.context.signature(symbol)?.fits(self.function, call)
        {
            return None;
        }
        self.function[call].call_mut()?.callee = Callee::Direct(symbol);
        self.function[call].operands.pop();
        Some(Rewrite::Edited)
    }

    /// The distance of an array element from its base is arithmetic on the index.
    fn add_up_offset(&mut self, call: Value, gep: Value) -> Option<Rewrite> {
        let offset = self.context.types.offset_of(self.function, gep)?;
        let pointer = self.function[gep].operands[0];
        let is_short = !matches!(self.function[pointer].op, Op::Gep { .. });
        let (&[(index, scale)], 0, true) = (&offset.scaled[..], offset.constant, is_short) else { return None };
        if self.function[index].ty != Type::I64 || self.function[call].ty != Type::I64 {
            return None;
        }
        let start = self.emit(call, self.function[call].op.clone(), Type::I64, &[pointer]);
        let scale = self.function.int(Type::I64, scale);
        binary(BinaryOp::Add, start, self.emit(call, Op::Binary(BinaryOp::Mul), Type::I64, &[index, scale]))
    }

    /// A store in its object's own block dominates every load of that object that the sweep meets later.
    pub(super) fn note_initial_value(&mut self, access: Access, stored: Value, pointer: Value) {
        if access.immutable && access.is_plain() {
            let slot = self.split_address(pointer);
            let object = &self.function[slot.0];
            if object.is_allocation() && object.block == self.block.into() {
                self.initialised.insert(slot, stored);
            }
        }
    }

    pub(super) fn forward_initial_value(&self, load: Value, access: Access, pointer: Value) -> Option<Rewrite> {
        let stored = *self.initialised.get(&self.split_address(pointer))?;
        (access.is_plain() && self.function[stored].ty == self.function[load].ty).then_some(Rewrite::Same(stored))
    }
}
