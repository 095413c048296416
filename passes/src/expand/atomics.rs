//! The atomic operations that x86 has no instruction for, as loops of `cmpxchg`.

use std::sync::Arc;

use sidle_ir::BinaryOp::{Add, And, FSub, Or, Sub, Xor};
use sidle_ir::IntPredicate::{Eq, Uge, Ugt};
use sidle_ir::{Access, CastOp, Op, Ordering, Type, Types, Value};

use super::Sequence;

const PAIR: Type = Type::int(128);

impl Sequence<'_> {
    /// The old value. `xchg` and `add` of a word stay, and so does what is no number of a width that runs.
    pub fn update_in_loop(&mut self, types: &mut Types, operation: &'static str, access: Access) -> Option<Value> {
        let (ty, &[pointer, given]) = (self.type_of(self.current), &self.function[self.current].operands[..]) else {
            return None;
        };
        let is_number = matches!(ty.int_bits(), Some(8 | 16 | 32 | 64)) || ty == Type::F32 || ty == Type::F64;
        if ty == PAIR {
            return Some(self.exchange_in_loop(types, operation, access, [pointer, given]));
        }
        if !is_number || matches!(operation, "xchg" | "add") {
            return None;
        }
        if operation == "sub" {
            let zero = self.int_like(given, 0);
            let negated = self.binary(Sub, zero, given);
            return Some(self.push(Op::AtomicUpdate { operation: "add", access }, ty, &[pointer, negated]));
        }
        Some(self.exchange_in_loop(types, operation, access, [pointer, given]))
    }

    /// An atomic load or store of two words, which only `cmpxchg` can do as one.
    pub fn access_pair(&mut self, types: &mut Types, access: Access) -> Option<Value> {
        match self.function[self.current].operands[..] {
            [pointer] if self.type_of(self.current) == PAIR => {
                let zero = self.function.int(PAIR, 0);
                Some(self.exchange(types, access, [pointer, zero, zero])[0])
            }
            [stored, pointer] if self.type_of(stored) == PAIR => {
                Some(self.exchange_in_loop(types, "xchg", access, [pointer, stored]))
            }
            _ => None,
        }
    }

    /// What was there, and whether that was expected. On x86 each has the strongest ordering.
    fn exchange(&mut self, types: &mut Types, access: Access, operands: [Value; 3]) -> [Value; 2] {
        let (ty, access) = (self.type_of(operands[1]), Access { ordering: Some(Ordering::SeqCst), ..access });
        let exchange = Op::CompareExchange { access, on_failure: Ordering::SeqCst, weak: false };
        let outcome = self.push(exchange, types.structure(&[ty, Type::I1]), &operands);
        [(0, ty), (1, Type::I1)]
            .map(|(index, ty)| self.push(Op::ExtractValue { path: Arc::new([index]) }, ty, &[outcome]))
    }

    fn exchange_in_loop(
        &mut self,
        types: &mut Types,
        operation: &str,
        access: Access,
        [pointer, given]: [Value; 2],
    ) -> Value {
        let (ty, as_int) = (self.type_of(given), Type::int(self.width(given) as u16));
        let align_log2 = access.align_log2.or(Some(types.store_size(ty).ilog2() as u8));
        let load = Op::Load(Access { ordering: Some(Ordering::Monotonic), align_log2, ..access });
        let guess = if ty == PAIR { self.function.int(ty, 0) } else { self.push(load, as_int, &[pointer]) };
        let [found] = self.repeat([guess], |this, [expected]| {
            let old = this.cast(CastOp::Bitcast, expected, ty);
            let new = this.updated(operation, old, given);
            let new = this.cast(CastOp::Bitcast, new, as_int);
            let [found, has_won] = this.exchange(types, access, [pointer, expected, new]);
            ([found], has_won)
        });
        self.cast(CastOp::Bitcast, found, ty)
    }

    fn updated(&mut self, operation: &str, old: Value, given: Value) -> Value {
        if let Some(combined) = self.combine(operation, old, given) {
            return combined;
        }
        match operation {
            "xchg" => given,
            "sub" => self.binary(Sub, old, given),
            "fsub" => self.binary(FSub, old, given),
            "nand" => {
                let both = self.binary(And, old, given);
                self.with_constant(Xor, both, -1)
            }
            "uinc_wrap" => {
                let (wraps, zero) = (self.compare(Uge, old, given), self.int_like(old, 0));
                let next = self.with_constant(Add, old, 1);
                self.select(wraps, zero, next)
            }
            "udec_wrap" => {
                let (is_zero, is_above) = (self.compare_with_zero(Eq, old), self.compare(Ugt, old, given));
                let (wraps, next) = (self.binary(Or, is_zero, is_above), self.with_constant(Sub, old, 1));
                self.select(wraps, given, next)
            }
            "usub_cond" | "usub_sat" => {
                let (fits, difference) = (self.compare(Uge, old, given), self.binary(Sub, old, given));
                let otherwise = if operation == "usub_cond" { old } else { self.int_like(old, 0) };
                self.select(fits, difference, otherwise)
            }
            _ => unreachable!("the reader knows no `atomicrmw {operation}`"),
        }
    }
}
