//! Comparisons, and the branches, selects and phis that decide on them; and landing pads.

use std::mem::offset_of;

use sidle_abi::{ThreadContext, WORD};
use sidle_ir::analysis::Cfg;
use sidle_ir::{Block, CastOp, FloatPredicate, IntPredicate, Intrinsic, Op, Value, ValueData};
use smallvec::smallvec;

use super::floats::precision_of;
use super::memory::Place;
use super::{Selector, lane_of};
use crate::constants::truncate;
use crate::lir::{self, Base, Test, Virtual, Virtuals};
use crate::registers::Class;

/// A test and the registers that it reads.
pub(super) type Condition = (Test, Virtuals);

/// How far back an instruction is searched for, to see that no safepoint follows it.
const FUSION_WINDOW: usize = 16;

impl Selector<'_> {
    pub(super) fn declare_phis(&mut self, blocks: &[Block]) {
        for (index, &block) in blocks.iter().enumerate() {
            for &phi in self.function.phis(block) {
                if !self.aliases.is_replaced(phi) {
                    self.leaves[phi] = self.fresh_leaves(self.function[phi].ty);
                    self.body.blocks[index].parameters.extend_from_slice(&self.leaves[phi]);
                }
            }
        }
    }

    pub(super) fn pass_phi_inputs(&mut self, blocks: &[Block]) {
        for &phi in blocks.iter().flat_map(|&block| self.function.phis(block)) {
            if self.aliases.is_replaced(phi) {
                continue;
            }
            for (predecessor, input) in self.function[phi].incoming() {
                let leaves = self.leaves(input);
                let jump = self.body.blocks[self.block_indices[predecessor]].instructions.last_mut();
                jump.expect("each block ends in a terminator").uses.extend(leaves);
            }
        }
    }

    /// Starts the block as a landing pad, if an invoke unwinds to it. Edges are split, so that is its one way in.
    pub(super) fn land(&mut self, block: Block, cfg: &Cfg) {
        if let &[from] = cfg.predecessors(block)
            && self.function[self.function.terminator(from)].unwind_target() == Some(block)
        {
            self.current = self.function[block].instructions[0];
            self.effect(lir::Op::Land, &[]);
        }
    }

    pub(super) fn caught(&mut self) -> Virtual {
        let place = Place::new(Base::Context, &[]).plus(offset_of!(ThreadContext, thrown) as i32);
        self.load_word(&place, WORD as u8, Class::Int, false)
    }

    pub(super) fn branch(&mut self, condition: Value) {
        let (test, uses) = self.checked_operation(condition).unwrap_or_else(|| self.condition(condition));
        self.effect(lir::Op::Branch(test), &uses);
    }

    pub(super) fn remember(&mut self, slot: Value, conditions: &[Value], op: fn(Vec<Test>) -> lir::Op) {
        let (mut tests, mut uses) = (Vec::new(), self.leaves(slot));
        for &condition in conditions.iter().filter(|&&it| self.function.as_int(it).is_none_or(|known| known == 0)) {
            let (test, tested) = self.condition(condition);
            tests.push(test);
            uses.extend(tested);
        }
        self.effect(op(tests), &uses);
    }

    pub(super) fn switch(&mut self, operands: &[Value], targets: &[Block]) {
        let bits = lane_of(self.function[operands[0]].ty).bits();
        let case = |(&key, &target): (&Value, &Block)| {
            (truncate(self.function.as_int(key).unwrap_or(0), bits) as u64, self.block_indices[target])
        };
        let mut cases: Vec<_> = operands[1..].iter().zip(&targets[1..]).map(case).collect();
        // Signed, so that cases on both sides of zero can share a table.
        cases.sort_unstable_by_key(|&(case, _)| case as i64);
        let is_impossible = |block: Block| self.function[self.function[block].instructions[0]].op == Op::Unreachable;
        let default = match cases.pop_if(|_| is_impossible(targets[0])) {
            Some((_, last)) => last,
            None => self.block_indices[targets[0]],
        };
        let scrutinee = self.scalar(operands[0]);
        self.effect(lir::Op::Switch { cases, default }, &[scrutinee]);
    }

    pub(super) fn select_between(&mut self, condition: Value, if_true: Value, if_false: Value) -> Virtuals {
        if self.function[condition].ty.is_vector() {
            let choose = |this: &mut Self, lanes: &[Virtual]| this.choose(&is_set(lanes[0]), lanes[1], lanes[2]);
            return self.lanewise(&[condition, if_true, if_false], choose);
        }
        let condition = self.condition(condition);
        self.lanewise(&[if_true, if_false], |this, lanes| this.choose(&condition, lanes[0], lanes[1]))
    }

    pub(super) fn choose(&mut self, (test, tested): &Condition, if_true: Virtual, if_false: Virtual) -> Virtual {
        let uses: Virtuals = [if_true, if_false].into_iter().chain(tested.iter().copied()).collect();
        self.compute(lir::Op::Select(*test), self.body.class(if_true), &uses)
    }

    pub(super) fn compare(&mut self, comparison: Value, sides: &[Virtual]) -> Virtual {
        let (test, uses) = self.comparison(comparison, sides[0], sides[1]);
        self.compute(lir::Op::SetIf(test), Class::Int, &uses)
    }

    /// Repeats a comparison at its user where it can, so that the result stays in the flags.
    fn condition(&mut self, value: Value) -> Condition {
        let data = &self.function[value];
        if let Some(condition) = self.test_of_bits(value) {
            return condition;
        }
        let is_comparison = matches!(data.op, Op::IntCompare(_) | Op::FloatCompare(_));
        if is_comparison && data.block == self.function[self.current].block && !self.may_move_since(value) {
            if let Some(condition) = self.compare_with_context(data) {
                return condition;
            }
            let (left, right) = (self.scalar(data.operands[0]), self.scalar(data.operands[1]));
            return self.comparison(value, left, right);
        }
        self.overflow_test(value).unwrap_or_else(|| is_set(self.scalar(value)))
    }

    /// Reads a word of the thread context in the comparison itself, and compares a pointer without a copy.
    fn compare_with_context(&mut self, comparison: &ValueData) -> Option<Condition> {
        let (&Op::IntCompare(predicate), &[mut left, right]) = (&comparison.op, &comparison.operands[..]) else {
            return None;
        };
        if self.function[right].intrinsic() != Some(Intrinsic::ContextWord) || !self.is_since_safepoint(right) {
            return None;
        }
        if self.function[left].op == Op::Cast(CastOp::PtrToInt) && self.is_since_safepoint(left) {
            left = self.function[left].operands[0];
        }
        Some((Test::Context(predicate, self.context_offset(right)), smallvec![self.scalar(left)]))
    }

    /// Whether a collection may have come between a comparison of references in this block and here.
    fn may_move_since(&self, comparison: Value) -> bool {
        self.function[self.function[comparison].operands[0]].ty.is_relocatable() && !self.is_since_safepoint(comparison)
    }

    /// Whether the value was computed a little earlier in this block, with no safepoint since.
    pub(super) fn is_since_safepoint(&self, value: Value) -> bool {
        let recent = self.code.iter().rev().take(FUSION_WINDOW);
        recent.take_while(|done| !done.op.has_stack_map()).any(|done| done.origin == value)
    }

    fn comparison(&mut self, comparison: Value, left: Virtual, right: Virtual) -> Condition {
        let data = &self.function[comparison];
        let scalar = lane_of(self.function[data.operands[0]].ty);
        match data.op {
            Op::IntCompare(predicate) if let Some(keys) = self.compare_layouts(predicate, left, right) => keys,
            Op::IntCompare(predicate) => self.compare_ints(predicate, scalar.bits(), left, right),
            Op::FloatCompare(always @ (FloatPredicate::False | FloatPredicate::True)) => {
                is_set(self.constant(Class::Int, (always == FloatPredicate::True).into()))
            }
            Op::FloatCompare(predicate) => (Test::Float(predicate, precision_of(scalar)), smallvec![left, right]),
            _ => unreachable!("only comparisons come here"),
        }
    }

    pub(super) fn compare_ints(
        &mut self,
        predicate: IntPredicate,
        bits: u32,
        left: Virtual,
        right: Virtual,
    ) -> Condition {
        let (left, right) = match predicate.is_signed() && bits != 32 {
            true => (self.sign_extend(left, bits), self.sign_extend(right, bits)),
            false => (left, right),
        };
        let test = if bits == 32 { Test::Int32 } else { Test::Int };
        let small = |value| if bits == 32 { self.known(value).map(|known| known as i32) } else { self.small(value) };
        match (small(left), small(right)) {
            (_, immediate @ Some(_)) => (test(predicate, immediate), smallvec![left]),
            (immediate @ Some(_), _) => (test(predicate.swapped(), immediate), smallvec![right]),
            _ => (test(predicate, None), smallvec![left, right]),
        }
    }
}

fn is_set(flag: Virtual) -> Condition {
    (Test::Int(IntPredicate::Ne, Some(0)), smallvec![flag])
}
