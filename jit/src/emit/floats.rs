//! Floating-point instructions, in baseline SSE2.

use dynasmrt::DynasmApi;
use sidle_ir::{FloatPredicate, IntPredicate};

use super::Emitter;
use super::assembler::{Flags, Transfers, asm};
use crate::lir::{Conversion, FloatOp, Precision};
use crate::registers::{FLOAT_SCRATCH, Register};

macro_rules! by_precision {
    ($ops:expr, $precision:expr; $single:ident / $double:ident $($operands:tt)*) => {
        match $precision {
            Precision::Single => asm!($ops; $single $($operands)*),
            Precision::Double => asm!($ops; $double $($operands)*),
        }
    };
}

impl Emitter<'_> {
    pub(super) fn float(&mut self, op: FloatOp, precision: Precision, to: Register, uses: &[Register]) {
        let commutes = !matches!(op, FloatOp::Subtract | FloatOp::Divide);
        let other = self.two_address(to, uses[0], uses[uses.len() - 1], commutes, FLOAT_SCRATCH);
        match op {
            FloatOp::Add => by_precision!(self.ops, precision; addss / addsd Rx(to), Rx(other)),
            FloatOp::Subtract => by_precision!(self.ops, precision; subss / subsd Rx(to), Rx(other)),
            FloatOp::Multiply => by_precision!(self.ops, precision; mulss / mulsd Rx(to), Rx(other)),
            FloatOp::Divide => by_precision!(self.ops, precision; divss / divsd Rx(to), Rx(other)),
            FloatOp::SquareRoot => by_precision!(self.ops, precision; sqrtss / sqrtsd Rx(to), Rx(to)),
            FloatOp::And => asm!(self.ops; andps Rx(to), Rx(other)),
            FloatOp::Or => asm!(self.ops; orps Rx(to), Rx(other)),
            FloatOp::Xor => asm!(self.ops; xorps Rx(to), Rx(other)),
        }
    }

    pub(super) fn convert(&mut self, conversion: Conversion, precision: Precision, to: Register, from: Register) {
        // Each first writes all of `to`, so that it does not wait for the register's last value.
        match conversion {
            Conversion::FromInt => {
                asm!(self.ops; xorps Rx(to), Rx(to));
                by_precision!(self.ops, precision; cvtsi2ss / cvtsi2sd Rx(to), Rq(from));
            }
            Conversion::ToOtherPrecision => {
                self.ops.copy(to, from);
                by_precision!(self.ops, precision; cvtss2sd / cvtsd2ss Rx(to), Rx(to));
            }
            Conversion::ToInt => {
                by_precision!(self.ops, precision; cvttss2si / cvttsd2si Rq(to), Rx(from));
                self.saturate_if_minimum(to, from, precision);
            }
        }
    }

    /// The hardware gave the least integer, which is right only if `from` is negative.
    pub(super) fn saturate(&mut self, to: Register, from: Register, precision: Precision) {
        asm!(self.ops; xorps xmm15, xmm15; lea rcx, [Rq(to) - 1]);
        by_precision!(self.ops, precision; ucomiss / ucomisd Rx(from), xmm15);
        asm!(self.ops; cmova Rq(to), rcx; mov ecx, 0; cmovp Rq(to), rcx);
    }

    /// An unordered comparison sets the zero, parity and carry flags, and each predicate is arranged to suit.
    pub(super) fn compare_floats(
        &mut self,
        predicate: FloatPredicate,
        precision: Precision,
        sides: &[Register],
    ) -> Flags {
        use FloatPredicate::*;
        if matches!(predicate, Oeq | Une) {
            self.ops.copy(FLOAT_SCRATCH, sides[0]);
            by_precision!(self.ops, precision; cmpss / cmpsd xmm15, Rx(sides[1]), 0);
            asm!(self.ops; movd ecx, xmm15; test ecx, ecx);
            return Flags::Compared(if predicate == Oeq { IntPredicate::Ne } else { IntPredicate::Eq });
        }
        let (left, right) =
            if matches!(predicate, Olt | Ole | Ugt | Uge) { (sides[1], sides[0]) } else { (sides[0], sides[1]) };
        by_precision!(self.ops, precision; ucomiss / ucomisd Rx(left), Rx(right));
        match predicate {
            Ogt | Olt => Flags::Compared(IntPredicate::Ugt),
            Oge | Ole => Flags::Compared(IntPredicate::Uge),
            Ult | Ugt => Flags::Compared(IntPredicate::Ult),
            Ule | Uge => Flags::Compared(IntPredicate::Ule),
            One => Flags::Compared(IntPredicate::Ne),
            Ueq => Flags::Compared(IntPredicate::Eq),
            _ => Flags::Parity(predicate == Uno),
        }
    }

    pub(super) fn set_float(&mut self, to: Register, bits: i64) {
        if bits == 0 {
            return asm!(self.ops; xorps Rx(to), Rx(to));
        }
        let literal = *self.literals.entry(bits).or_insert_with(|| self.ops.new_dynamic_label());
        asm!(self.ops; movsd Rx(to), QWORD [=>literal]);
    }

    pub(super) fn emit_literals(&mut self) {
        for (&bits, &label) in &self.literals {
            asm!(self.ops; .align 8; =>label);
            self.ops.push_i64(bits);
        }
    }
}
