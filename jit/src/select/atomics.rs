//! Atomic updates and fences. Every x86 load acquires and every store releases, so only `seq_cst` costs more.

use std::mem::offset_of;

use sidle_abi::{ThreadContext, WORD};
use sidle_ir::{IntPredicate, Ordering, Value};
use smallvec::smallvec;

use super::memory::Place;
use super::{Selector, class_of, lane_of};
use crate::lir::{AluOp, Base, Op, Test, Virtuals};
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
        if self.function[new].ty.is_wide() {
            return self.compare_exchange_pair(pointer, expected, new);
        }
        let (bits, uses) = (lane_of(self.function[new].ty).bits(), [pointer, expected, new].map(|it| self.scalar(it)));
        let old = self.compute(Op::CompareExchange { bytes: (bits / 8) as u8 }, Class::Int, &uses);
        let (test, sides) = self.compare_ints(IntPredicate::Eq, bits, old, uses[1]);
        smallvec![old, self.compute(Op::SetIf(test), Class::Int, &sides)]
    }

    /// The instruction names five registers and has two results, so those go through memory.
    fn compare_exchange_pair(&mut self, pointer: Value, expected: Value, new: Value) -> Virtuals {
        let word = |index: usize| {
            Place::new(Base::Context, &[]).plus((offset_of!(ThreadContext, extra_words) + WORD * index) as i32)
        };
        let (address, limbs) = (self.scalar(pointer), [self.leaves(expected), self.leaves(new)].concat());
        limbs.iter().enumerate().for_each(|(index, &limb)| self.store_word(&word(index), WORD as u8, limb));
        self.effect(Op::CompareExchangePair, &[address]);
        let old = [0, 1].map(|index| self.load_word(&word(index), WORD as u8, Class::Int, false));
        let [low, high] = [0, 1].map(|index| self.alu(AluOp::Xor, old[index], limbs[index]));
        let difference = self.alu(AluOp::Or, low, high);
        smallvec![old[0], old[1], self.set_if((Test::Int(IntPredicate::Eq, Some(0)), smallvec![difference]))]
    }
}
