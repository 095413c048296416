//! Counting, swapping and rotating bits, in integers of any width up to a word.

use sidle_ir::BinaryOp;

use super::Selector;
use crate::lir::{AluOp, Op, ShiftOp, Virtual};
use crate::registers::Class;

impl Selector<'_> {
    pub(super) fn count_zeroes(&mut self, value: Virtual, bits: u32, leading: bool, may_be_zero: bool) -> Virtual {
        let is_stopped = may_be_zero && !leading && bits < 64;
        let value = if is_stopped { self.alu_constant(AluOp::Or, value, 1 << bits) } else { value };
        let count = Op::CountZeroes { leading, may_be_zero: may_be_zero && !is_stopped };
        let count = self.compute(count, Class::Int, &[value]);
        let count =
            if leading && bits < 64 { self.alu_constant(AluOp::Add, count, i64::from(bits) - 64) } else { count };
        // Poison too must fit its type.
        if may_be_zero { count } else { self.cut(count, bits) }
    }

    pub(super) fn swap_bytes(&mut self, value: Virtual, bits: u32) -> Virtual {
        let whole = bits.next_multiple_of(32);
        let swapped = self.compute(Op::SwapBytes(whole as u8 / 8), Class::Int, &[value]);
        self.shift_by(ShiftOp::LogicalRight, swapped, whole - bits)
    }

    pub(super) fn funnel_shift(&mut self, [high, low, count]: [Virtual; 3], bits: u32, is_left: bool) -> Virtual {
        let rotates = high == low && matches!(bits, 8 | 16 | 32 | 64);
        let rotate = |count| Op::Rotate { bytes: bits as u8 / 8, count };
        match self.known(count).map(|count| (count as u64 % u64::from(bits)) as u32) {
            Some(0) if is_left => high,
            Some(0) => low,
            Some(count) => {
                let up = if is_left { count } else { bits - count } as u8;
                if rotates {
                    return self.compute(rotate(Some(up)), Class::Int, &[high]);
                }
                let low = self.shift_by(ShiftOp::Left, low, 64 - bits);
                let shifted = self.compute(Op::ShiftPair(up), Class::Int, &[high, low]);
                self.cut(shifted, bits)
            }
            None if rotates => {
                let up = if is_left { count } else { self.alu_constant(AluOp::Multiply, count, -1) };
                self.compute(rotate(None), Class::Int, &[high, up])
            }
            None => self.variable_funnel_shift([high, low, count], bits, is_left),
        }
    }

    /// The half that only fills in is shifted in two steps, so that a count of zero takes none of it.
    fn variable_funnel_shift(&mut self, [high, low, count]: [Virtual; 3], bits: u32, is_left: bool) -> Virtual {
        let (width, word) = (self.constant(Class::Int, bits.into()), sidle_ir::Scalar::Int { bits: 64 });
        // A shift of a word takes its count modulo 64 by itself.
        let count = if bits == 64 { count } else { self.binary(BinaryOp::URem, word, count, width) };
        let (rest, low) = (self.alu_constant(AluOp::Xor, count, -1), self.shift_by(ShiftOp::Left, low, 64 - bits));
        let ((main, towards), (filler, away)) = match is_left {
            true => ((high, ShiftOp::Left), (low, ShiftOp::LogicalRight)),
            false => ((low, ShiftOp::LogicalRight), (high, ShiftOp::Left)),
        };
        let filler = self.shift_by(away, filler, 1);
        let (main, filler) = (self.shift(towards, main, count), self.shift(away, filler, rest));
        let joined = self.alu(AluOp::Or, main, filler);
        if is_left { self.cut(joined, bits) } else { self.shift_by(ShiftOp::LogicalRight, joined, 64 - bits) }
    }
}
