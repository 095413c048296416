//! Instructions on 32 bits, which clear the upper half of their result's register.

use super::Emitter;
use super::assembler::{Memory, Transfers, asm, compare_short};
use crate::lir::{AluOp, ShiftOp};
use crate::registers::{Register, SCRATCH};

/// The other operand is a register or an immediate.
macro_rules! with_operand {
    ($ops:expr; $instruction:ident $to:expr, $other:expr, $immediate:expr) => {
        match $immediate.map(|value: i32| (value, i8::try_from(value))) {
            None => asm!($ops; $instruction Rd($to), Rd($other)),
            Some((_, Ok(short))) => asm!($ops; $instruction Rd($to), BYTE short),
            Some((value, _)) => asm!($ops; $instruction Rd($to), DWORD value),
        }
    };
}

impl Emitter<'_> {
    pub(super) fn alu32(&mut self, op: AluOp, to: Register, uses: &[Register], immediate: Option<i32>) {
        let (left, right) = (uses[0], uses[uses.len() - 1]);
        match (op, immediate) {
            (AluOp::Add, _) if !uses.contains(&to) => {
                let index = immediate.is_none().then_some((right, 1));
                return self.ops.sum32(to, Memory { base: left, index, displacement: immediate.unwrap_or(0) });
            }
            (AluOp::Multiply, Some(value)) => return asm!(self.ops; imul Rd(to), Rd(left), value),
            _ => {}
        }
        let other = self.two_address(to, left, right, op != AluOp::Subtract, SCRATCH);
        match op {
            AluOp::Add => with_operand!(self.ops; add to, other, immediate),
            AluOp::Subtract => with_operand!(self.ops; sub to, other, immediate),
            AluOp::And => with_operand!(self.ops; and to, other, immediate),
            AluOp::Or => with_operand!(self.ops; or to, other, immediate),
            AluOp::Xor => with_operand!(self.ops; xor to, other, immediate),
            AluOp::Multiply => asm!(self.ops; imul Rd(to), Rd(other)),
        }
    }

    pub(super) fn shift32(&mut self, op: ShiftOp, to: Register, uses: &[Register], count: Option<u8>) {
        if count.is_none() {
            self.ops.copy(SCRATCH, uses[1]);
        }
        self.ops.copy(to, uses[0]);
        match (op, count) {
            (ShiftOp::Left, None) => asm!(self.ops; shl Rd(to), cl),
            (ShiftOp::LogicalRight, None) => asm!(self.ops; shr Rd(to), cl),
            (ShiftOp::ArithmeticRight, None) => asm!(self.ops; sar Rd(to), cl),
            (ShiftOp::Left, Some(count)) => asm!(self.ops; shl Rd(to), count as i8),
            (ShiftOp::LogicalRight, Some(count)) => asm!(self.ops; shr Rd(to), count as i8),
            (ShiftOp::ArithmeticRight, Some(count)) => asm!(self.ops; sar Rd(to), count as i8),
        }
    }

    pub(super) fn compare32(&mut self, uses: &[Register], immediate: Option<i32>) {
        match immediate {
            Some(0) => asm!(self.ops; test Rd(uses[0]), Rd(uses[0])),
            Some(short @ -128..128) => compare_short(&mut self.ops, uses[0], 4, short as i8),
            Some(value) => asm!(self.ops; cmp Rd(uses[0]), value),
            None => asm!(self.ops; cmp Rd(uses[0]), Rd(uses[1])),
        }
    }
}
