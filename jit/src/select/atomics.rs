//! Atomic updates and fences. Every x86 load acquires and every store releases, so only `seq_cst` costs more.

use sidle_ir::{IntPredicate, Ordering, Value};
use smallvec::smallvec;

use super::{Selector, class_of, lane_of};
use crate::lir::{Op, Virtuals};
use crate::registers::Class;

impl Selector<'_> {
    pub(super) fn fence(&mut self, ordering: Ordering) {
        if ordering == Ordering::SeqCst {
            self.effect(Op::Fence, &[]);
        }
    }

    /// `xchg` or `add`: the others were expanded to loops.
    pub(super) fn atomic_update(&mut self, operation: &str, pointer: Value, value: Value) -> Virtuals {
        let (scalar, address, given) = (lane_of(self.function[value].ty), self.scalar(pointer), self.scalar(value));
        let op = Op::Exchange { bytes: (scalar.bits() / 8) as u8, adds: operation == "add" };
        smallvec![self.compute(op, class_of(scalar), &[address, given])]
    }

    pub(super) fn compare_exchange(&mut self, pointer: Value, expected: Value, new: Value) -> Virtuals {
        let (bits, uses) = (lane_of(self.function[new].ty).bits(), [pointer, expected, new].map(|it| self.scalar(it)));
        let old = self.compute(Op::CompareExchange { bytes: (bits / 8) as u8 }, Class::Int, &uses);
        let (test, sides) = self.compare_ints(IntPredicate::Eq, bits, old, uses[1]);
        smallvec![old, self.compute(Op::SetIf(test), Class::Int, &sides)]
    }
}
