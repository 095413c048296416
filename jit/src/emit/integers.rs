//! Integer instructions. The result may share a register with either operand.

use super::Emitter;
use super::assembler::{Memory, Transfers, asm, compare_short};
use crate::lir::{AluOp, ShiftOp, Test};
use crate::registers::{RAX, RDX, Register, SCRATCH};

macro_rules! with_immediate {
    ($ops:expr; $instruction:ident $to:expr, $value:expr) => {
        match i8::try_from($value) {
            Ok(short) => asm!($ops; $instruction Rq($to), BYTE short),
            Err(_) => asm!($ops; $instruction Rq($to), DWORD $value),
        }
    };
}

impl Emitter<'_> {
    pub(super) fn alu(&mut self, op: AluOp, to: Register, left: Register, right: Register) {
        if op == AluOp::Add && to != left && to != right {
            return self.ops.address_of(to, Memory { base: left, index: Some((right, 1)), displacement: 0 });
        }
        self.alu_in_place(op, to, left, right);
    }

    fn alu_in_place(&mut self, op: AluOp, to: Register, left: Register, right: Register) {
        let other = self.two_address(to, left, right, op != AluOp::Subtract, SCRATCH);
        match op {
            AluOp::Add => asm!(self.ops; add Rq(to), Rq(other)),
            AluOp::Subtract => asm!(self.ops; sub Rq(to), Rq(other)),
            AluOp::Multiply => asm!(self.ops; imul Rq(to), Rq(other)),
            AluOp::And => asm!(self.ops; and Rq(to), Rq(other)),
            AluOp::Or => asm!(self.ops; or Rq(to), Rq(other)),
            AluOp::Xor => asm!(self.ops; xor Rq(to), Rq(other)),
        }
    }

    /// Never with `lea`, which would leave the flags as they were.
    pub(super) fn set_flags(&mut self, op: AluOp, to: Register, uses: &[Register], immediate: Option<i32>) {
        match immediate {
            Some(value) if op == AluOp::Add => {
                self.ops.copy(to, uses[0]);
                self.add_immediate(to, value);
            }
            Some(value) => self.alu_immediate(op, to, uses[0], value),
            None => self.alu_in_place(op, to, uses[0], uses[1]),
        }
    }

    pub(super) fn with_carry(&mut self, op: AluOp, to: Register, uses: &[Register], value: Option<i32>, test: Test) {
        let (own, tested) = uses.split_at(uses.len() - test.operand_count());
        self.test(test, tested);
        let other = self.two_address(to, own[0], own[own.len() - 1], op == AluOp::Add, SCRATCH);
        match (op == AluOp::Add, value) {
            (true, Some(value)) => with_immediate!(self.ops; adc to, value),
            (false, Some(value)) => with_immediate!(self.ops; sbb to, value),
            (true, None) => asm!(self.ops; adc Rq(to), Rq(other)),
            (false, None) => asm!(self.ops; sbb Rq(to), Rq(other)),
        }
    }

    /// Puts one operand in `to`, and returns where the other is.
    pub(super) fn two_address(
        &mut self,
        to: Register,
        left: Register,
        mut right: Register,
        commutes: bool,
        scratch: Register,
    ) -> Register {
        if to == right && to != left {
            if commutes {
                return left;
            }
            self.ops.copy(scratch, std::mem::replace(&mut right, scratch));
        }
        self.ops.copy(to, left);
        right
    }

    pub(super) fn alu_immediate(&mut self, op: AluOp, to: Register, left: Register, value: i32) {
        match op {
            AluOp::Add if to != left => return self.ops.address_of(to, Memory::at(left, value)),
            AluOp::Multiply => return asm!(self.ops; imul Rq(to), Rq(left), value),
            _ => self.ops.copy(to, left),
        }
        match op {
            AluOp::And => with_immediate!(self.ops; and to, value),
            AluOp::Or => with_immediate!(self.ops; or to, value),
            AluOp::Xor => with_immediate!(self.ops; xor to, value),
            AluOp::Subtract => with_immediate!(self.ops; sub to, value),
            AluOp::Add | AluOp::Multiply => self.add_immediate(to, value),
        }
    }

    pub(super) fn add_immediate(&mut self, to: Register, value: i32) {
        with_immediate!(self.ops; add to, value);
    }

    pub(super) fn compare_immediate(&mut self, left: Register, value: i32) {
        match i8::try_from(value) {
            Ok(0) => asm!(self.ops; test Rq(left), Rq(left)),
            Ok(short) => compare_short(&mut self.ops, left, 8, short),
            Err(_) => asm!(self.ops; cmp Rq(left), value),
        }
    }

    pub(super) fn shift(&mut self, op: ShiftOp, to: Register, uses: &[Register], count: Option<u8>) {
        if count.is_none() {
            self.ops.copy(SCRATCH, uses[1]);
        }
        self.ops.copy(to, uses[0]);
        match (op, count) {
            (ShiftOp::Left, None) => asm!(self.ops; shl Rq(to), cl),
            (ShiftOp::LogicalRight, None) => asm!(self.ops; shr Rq(to), cl),
            (ShiftOp::ArithmeticRight, None) => asm!(self.ops; sar Rq(to), cl),
            (ShiftOp::Left, Some(count)) => asm!(self.ops; shl Rq(to), count as i8),
            (ShiftOp::LogicalRight, Some(count)) => asm!(self.ops; shr Rq(to), count as i8),
            (ShiftOp::ArithmeticRight, Some(count)) => asm!(self.ops; sar Rq(to), count as i8),
        }
    }

    pub(super) fn divide(&mut self, to: Register, uses: &[Register], signed: bool, remainder: bool) {
        let (dividend, divisor) = (uses[0], uses[1]);
        self.ops.copy(SCRATCH, divisor);
        self.ops.copy(RAX, dividend);
        if signed {
            asm!(self.ops; cqo; idiv rcx)
        } else {
            asm!(self.ops; xor edx, edx; div rcx)
        }
        self.ops.copy(to, if remainder { RDX } else { RAX });
    }

    pub(super) fn divide_pair(&mut self, to: Register, uses: &[Register]) {
        let (high, low) = (uses[0], uses[1]);
        self.ops.copy(SCRATCH, uses[2]);
        match (high, low) {
            (RAX, RDX) => asm!(self.ops; xchg rax, rdx),
            (RAX, _) => [(RDX, high), (RAX, low)].into_iter().for_each(|(to, from)| self.ops.copy(to, from)),
            _ => [(RAX, low), (RDX, high)].into_iter().for_each(|(to, from)| self.ops.copy(to, from)),
        }
        asm!(self.ops
            ; cmp rdx, rcx
            ; jb BYTE >fits
            ; or rax, BYTE -1
            ; jmp BYTE >done
            ; fits:
            ; div rcx
            ; done:
        );
        self.ops.copy(to, RAX);
    }

    pub(super) fn multiply_high(&mut self, to: Register, left: Register, right: Register, signed: bool) {
        let other = self.two_address(RAX, right, left, true, SCRATCH);
        if signed {
            asm!(self.ops; imul Rq(other))
        } else {
            asm!(self.ops; mul Rq(other))
        }
        self.ops.copy(to, RDX);
    }

    pub(super) fn extend(&mut self, to: Register, from: Register, signed: bool, bits: u32) {
        match (signed, bits) {
            (false, 8) => asm!(self.ops; movzx Rd(to), Rb(from)),
            (false, 16) => asm!(self.ops; movzx Rd(to), Rw(from)),
            (false, 32) => asm!(self.ops; mov Rd(to), Rd(from)),
            (false, ..32) => self.alu_immediate(AluOp::And, to, from, (u32::MAX >> (32 - bits)) as i32),
            (true, 8) => asm!(self.ops; movsx Rq(to), Rb(from)),
            (true, 16) => asm!(self.ops; movsx Rq(to), Rw(from)),
            (true, 32) => asm!(self.ops; movsxd Rq(to), Rd(from)),
            _ => {
                let back = if signed { ShiftOp::ArithmeticRight } else { ShiftOp::LogicalRight };
                self.shift(ShiftOp::Left, to, &[from], Some(64 - bits as u8));
                self.shift(back, to, &[to], Some(64 - bits as u8));
            }
        }
    }
}
