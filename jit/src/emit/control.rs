//! Block layout, tests, branches and switches.

use dynasmrt::{DynamicLabel, DynasmApi};
use sidle_ir::IntPredicate;

use super::Emitter;
use super::assembler::{Flags, Transfers, align, asm};
use crate::allocate::{Allocation, Step};
use crate::lir::{Body, Op, Test};
use crate::registers::{Class, Register, SCRATCH};

const LOOP_ALIGNMENT: usize = 16;
/// A jump to a block that returns within this many steps is replaced by a copy of it.
const MAX_DUPLICATED_STEPS: usize = 4;
/// Likewise, one that comes to a jump table within this many.
const MAX_DISPATCH_STEPS: usize = 12;
/// Fewer cases are tested one by one.
const MIN_SEARCHED_CASES: usize = 5;
/// The processor predicts a few conditional branches better than one indirect jump.
const MIN_TABLE_CASES: usize = 9;
/// The most entries that a jump table may have for each case.
const MAX_TABLE_SPARSENESS: u64 = 4;

/// For each block, the first that does something when control goes there. Most split edges need no move.
pub(super) fn forward_empty_blocks(body: &Body, allocation: &Allocation) -> Vec<usize> {
    let mut forwarded: Vec<usize> = (0..body.blocks.len()).collect();
    for (index, block) in body.blocks.iter().enumerate().skip(1).rev() {
        let only_jumps = matches!(&allocation.blocks[index][..], [Step::Moves(moves), _] if moves.is_empty());
        // A block that something jumps back to stays, so even an empty loop has one.
        if only_jumps
            && matches!(block.terminator().op, Op::Jump)
            && block.predecessors.iter().all(|&from| from < index)
        {
            forwarded[index] = forwarded[block.successors[0]];
        }
    }
    forwarded
}

fn suits_table(cases: &[(u64, usize)]) -> bool {
    let span = cases.first().zip(cases.last()).map_or(0, |(lowest, highest)| highest.0.wrapping_sub(lowest.0));
    cases.len() >= MIN_TABLE_CASES && span < cases.len() as u64 * MAX_TABLE_SPARSENESS
}

impl Emitter<'_> {
    pub(super) fn emit_blocks(&mut self) {
        let mut order: Vec<usize> =
            (0..self.body.blocks.len()).filter(|&block| self.forwarded[block] == block).collect();
        order.sort_by_key(|&block| self.body.blocks[block].cold);
        for (position, &block) in order.iter().enumerate() {
            self.next_block = order.get(position + 1).copied();
            let around = self.body.blocks[block].innermost_loop;
            if around.is_some_and(|around| self.body.loops[around].blocks.start == block) {
                align(&mut self.ops, LOOP_ALIGNMENT);
            }
            asm!(self.ops; =>self.labels[block]);
            self.block_offsets[block] = self.offset();
            self.emit_steps(block);
        }
    }

    fn label(&self, block: usize) -> DynamicLabel {
        self.labels[self.forwarded[block]]
    }

    fn falls_into(&self, block: usize) -> bool {
        self.next_block == Some(self.forwarded[block])
    }

    pub(super) fn jump(&mut self, block: usize) {
        let block = self.forwarded[block];
        let returns = matches!(self.body.blocks[block].terminator().op, Op::Return(_));
        if self.falls_into(block) {
        } else if returns && self.allocation.blocks[block].len() <= MAX_DUPLICATED_STEPS || self.dispatches(block) {
            self.emit_steps(block);
        } else {
            let target = self.label(block);
            asm!(self.ops; jmp =>target);
        }
    }

    /// Whether a few steps lead from the block to a jump through a table, in a loop. That is an interpreter's dispatch, and
    /// it is predicted better if each of the cases ends in a copy of it.
    fn dispatches(&self, mut block: usize) -> bool {
        let mut steps = 0;
        loop {
            let data = &self.body.blocks[block];
            steps += self.allocation.blocks[block].len();
            match &data.terminator().op {
                _ if steps > MAX_DISPATCH_STEPS || data.innermost_loop.is_none() => return false,
                Op::Jump => block = self.forwarded[data.successors[0]],
                Op::Switch { cases, .. } => return suits_table(cases),
                _ => return false,
            }
        }
    }

    pub(super) fn branch(&mut self, test: Test, uses: &[Register], if_true: usize, if_false: usize) {
        let flags = self.test(test, uses);
        self.branch_on(flags, if_true, if_false);
    }

    fn branch_on(&mut self, flags: Flags, if_true: usize, if_false: usize) {
        // Of two jumps, the conditional one should be the one that goes round a loop, or that leads to a trap.
        let rank = |block: usize| (self.falls_into(block), !self.body.blocks[block].cold, self.forwarded[block]);
        let (flags, taken, other) = if rank(if_true) > rank(if_false) {
            (flags.negated(), if_false, if_true)
        } else {
            (flags, if_true, if_false)
        };
        let target = self.label(taken);
        flags.jump(&mut self.ops, target);
        self.jump(other);
    }

    pub(super) fn test(&mut self, test: Test, uses: &[Register]) -> Flags {
        match test {
            Test::Int(predicate, immediate) => {
                match immediate {
                    Some(value) => self.compare_immediate(uses[0], value),
                    None => asm!(self.ops; cmp Rq(uses[0]), Rq(uses[1])),
                }
                Flags::Compared(predicate)
            }
            Test::Int32(predicate, immediate) => {
                self.compare32(uses, immediate);
                Flags::Compared(predicate)
            }
            Test::Context(predicate, offset) => {
                match i8::try_from(offset) {
                    Ok(near) => asm!(self.ops; cmp Rq(uses[0]), [BYTE r15 + near]),
                    Err(_) => asm!(self.ops; cmp Rq(uses[0]), [r15 + offset]),
                }
                Flags::Compared(predicate)
            }
            Test::Bits(predicate, mask) => {
                match i8::try_from(mask) {
                    Ok(low @ 0..) => asm!(self.ops; test Rb(uses[0]), low),
                    _ => asm!(self.ops; test Rq(uses[0]), mask),
                }
                Flags::Compared(predicate)
            }
            Test::Key(predicate, layout) => self.compare_key(predicate, uses[0], layout),
            Test::Float(predicate, precision) => self.compare_floats(predicate, precision, uses),
            Test::Overflows(op, immediate) => {
                self.set_flags(op, SCRATCH, uses, immediate);
                Flags::Overflow(true)
            }
            Test::Overflowed => Flags::Overflow(true),
        }
    }

    pub(super) fn set_if(&mut self, test: Test, to: Register, uses: &[Register]) {
        self.test(test, uses).set_scratch(&mut self.ops);
        asm!(self.ops; movzx Rd(to), cl);
    }

    pub(super) fn select(&mut self, test: Test, to: Register, uses: &[Register]) {
        let flags = self.test(test, &uses[2..]);
        let (flags, chosen, otherwise) =
            if to == uses[0] { (flags.negated(), uses[1], uses[0]) } else { (flags, uses[0], uses[1]) };
        self.ops.copy(to, otherwise);
        if to.class() == Class::Int {
            flags.copy(&mut self.ops, to, chosen);
        } else {
            let done = self.ops.new_dynamic_label();
            flags.negated().jump(&mut self.ops, done);
            self.ops.copy(to, chosen);
            asm!(self.ops; =>done);
        }
    }

    /// A binary search down to runs of cases that are dense enough for a table, or short.
    pub(super) fn switch(&mut self, scrutinee: Register, cases: &[(u64, usize)], default: usize) {
        match cases {
            [] => self.jump(default),
            [earlier @ .., (last, last_target)] if cases.len() < MIN_SEARCHED_CASES => {
                for &(case, target) in earlier {
                    let target = self.label(target);
                    self.compare_case(scrutinee, case);
                    asm!(self.ops; je =>target);
                }
                self.compare_case(scrutinee, *last);
                self.branch_on(Flags::Compared(IntPredicate::Eq), *last_target, default);
            }
            _ if suits_table(cases) => self.jump_table(scrutinee, cases, default),
            _ => {
                let (lower, upper) = cases.split_at(cases.len() / 2);
                let (upper_half, next_block) = (self.ops.new_dynamic_label(), self.next_block.take());
                self.compare_case(scrutinee, upper[0].0);
                asm!(self.ops; jge =>upper_half);
                self.switch(scrutinee, lower, default);
                self.next_block = next_block;
                asm!(self.ops; =>upper_half);
                self.switch(scrutinee, upper, default);
            }
        }
    }

    fn compare_case(&mut self, scrutinee: Register, case: u64) {
        match i32::try_from(case as i64) {
            Ok(small) => self.compare_immediate(scrutinee, small),
            Err(_) => asm!(self.ops; mov rcx, QWORD case as i64; cmp Rq(scrutinee), rcx),
        }
    }

    fn jump_table(&mut self, scrutinee: Register, cases: &[(u64, usize)], default: usize) {
        // A few more entries cost less than a subtraction.
        let lowest = if cases[0].0 <= MAX_TABLE_SPARSENESS { 0 } else { cases[0].0 };
        let (length, key) = (cases[cases.len() - 1].0.wrapping_sub(lowest) as usize + 1, (self.current, cases[0].0));
        let (table, _) = *self.jump_tables.entry(key).or_insert_with(|| {
            let mut targets = vec![default; length];
            cases.iter().for_each(|&(case, target)| targets[case.wrapping_sub(lowest) as usize] = target);
            (self.ops.new_dynamic_label(), targets)
        });
        let otherwise = self.label(default);
        if lowest == 0 {
            asm!(self.ops
                ; cmp Rq(scrutinee), length as i32
                ; jae =>otherwise
                ; lea rcx, [=>table]
                ; jmp QWORD [BYTE rcx + Rq(scrutinee) * 8 + 8]
            );
        } else {
            self.ops.set_int(SCRATCH, lowest.wrapping_neg() as i64);
            asm!(self.ops
                ; add rcx, Rq(scrutinee)
                ; cmp rcx, length as i32
                ; jae =>otherwise
                ; shl ecx, 3
                ; add rcx, QWORD [=>table]
                ; jmp QWORD [rcx]
            );
        }
    }

    /// Each table is the address of its first entry, then the addresses of its blocks.
    pub(super) fn emit_jump_tables(&mut self) {
        for (label, targets) in std::mem::take(&mut self.jump_tables).into_values() {
            asm!(self.ops; .align 8; =>label);
            let entries = targets.iter().map(|&target| self.block_offsets[self.forwarded[target]]);
            for offset in std::iter::once(self.offset() + 8).chain(entries).collect::<Vec<_>>() {
                self.out.own_addresses.push(self.offset());
                self.ops.push_u64(offset.into());
            }
        }
    }
}
