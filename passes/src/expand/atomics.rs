//! The kinds of `atomicrmw` that x86 has no instruction for, as loops of `cmpxchg`.

use std::sync::Arc;

use sidle_ir::BinaryOp::{Add, And, FSub, Or, Sub, Xor};
use sidle_ir::IntPredicate::{Eq, Uge, Ugt};
use sidle_ir::{Access, CastOp, Op, Ordering, Type, Types, Value};

use super::Sequence;

impl Sequence<'_> {
    /// The old value. `xchg` and `add` stay, and so does what is no number of a width that runs.
    pub fn update_in_loop(&mut self, types: &mut Types, operation: &'static str, access: Access) -> Option<Value> {
        let (ty, &[pointer, given]) = (self.type_of(self.current), &self.function[self.current].operands[..]) else {
            return None;
        };
        let is_number = matches!(ty.int_bits(), Some(8 | 16 | 32 | 64)) || ty == Type::F32 || ty == Type::F64;
        if !is_number || matches!(operation, "xchg" | "add") {
            return None;
        }
        if operation == "sub" {
            let zero = self.int_like(given, 0);
            let negated = self.binary(Sub, zero, given);
            return Some(self.push(Op::AtomicUpdate { operation: "add", access }, ty, &[pointer, negated]));
        }
        let as_int = Type::int(ty.lane()?.bits() as u16);
        let align_log2 = access.align_log2.or(Some(types.store_size(ty).ilog2() as u8));
        let guess = Op::Load(Access { ordering: Some(Ordering::Monotonic), align_log2, ..access });
        let guess = self.push(guess, as_int, &[pointer]);
        let expected = self.open_loop(guess);
        let old = self.cast(CastOp::Bitcast, expected, ty);
        let new = self.updated(operation, old, given);
        let new = self.cast(CastOp::Bitcast, new, as_int);
        let exchange = Op::CompareExchange { access, on_failure: Ordering::Monotonic, weak: true };
        let outcome = self.push(exchange, types.structure(&[as_int, Type::I1]), &[pointer, expected, new]);
        let [found, has_won] = [(0, as_int), (1, Type::I1)]
            .map(|(index, ty)| self.push(Op::ExtractValue { path: Arc::new([index]) }, ty, &[outcome]));
        let exit = self.function.add_block();
        self.close_loop(expected, found, has_won, exit);
        Some(old)
    }

    fn updated(&mut self, operation: &str, old: Value, given: Value) -> Value {
        if let Some(combined) = self.combine(operation, old, given) {
            return combined;
        }
        match operation {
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
