//! Integer arithmetic and casts. An `i32` has instructions of its own, and any other width is done on whole words and cut back.

use sidle_ir::{BinaryOp, CastOp, Scalar, Type, Value};

use super::{Selector, lane_of};
use crate::constants::truncate;
use crate::lir::{Address, AluOp, Base, Op, ShiftOp, Virtual, Virtuals};
use crate::registers::Class;

impl Selector<'_> {
    pub(super) fn binary(&mut self, op: BinaryOp, scalar: Scalar, left: Virtual, right: Virtual) -> Virtual {
        let bits = scalar.bits();
        if let Some(result) = (bits == 32).then(|| self.binary32(op, left, right)).flatten() {
            return result;
        }
        let wide = match op {
            BinaryOp::And => return self.alu(AluOp::And, left, right),
            BinaryOp::Or => return self.alu(AluOp::Or, left, right),
            BinaryOp::Xor => return self.alu(AluOp::Xor, left, right),
            BinaryOp::LShr => return self.shift(ShiftOp::LogicalRight, left, right),
            BinaryOp::UDiv | BinaryOp::URem => return self.divide_unsigned(left, right, bits, op == BinaryOp::URem),
            BinaryOp::Add => self.alu(AluOp::Add, left, right),
            BinaryOp::Sub => self.alu(AluOp::Subtract, left, right),
            BinaryOp::Mul => self.alu(AluOp::Multiply, left, right),
            BinaryOp::Shl => self.shift(ShiftOp::Left, left, right),
            BinaryOp::AShr => {
                let signed = self.sign_extend(left, bits);
                self.shift(ShiftOp::ArithmeticRight, signed, right)
            }
            BinaryOp::SDiv | BinaryOp::SRem => {
                let (left, right) = (self.sign_extend(left, bits), self.sign_extend(right, bits));
                self.divide_signed(left, right, op == BinaryOp::SRem)
            }
            _ => return self.float_binary(op, scalar, left, right),
        };
        self.cut(wide, bits)
    }

    fn binary32(&mut self, op: BinaryOp, left: Virtual, right: Virtual) -> Option<Virtual> {
        let op = match op {
            BinaryOp::Add => AluOp::Add,
            BinaryOp::Sub => AluOp::Subtract,
            BinaryOp::Mul => AluOp::Multiply,
            BinaryOp::And => AluOp::And,
            BinaryOp::Or => AluOp::Or,
            BinaryOp::Xor => AluOp::Xor,
            BinaryOp::Shl | BinaryOp::AShr => {
                let op = if op == BinaryOp::Shl { ShiftOp::Left } else { ShiftOp::ArithmeticRight };
                let count = self.known(right).map(|count| count as u8 % 32);
                let uses = [left, right];
                return Some(self.compute(
                    Op::Shift32(op, count),
                    Class::Int,
                    &uses[..1 + usize::from(count.is_none())],
                ));
            }
            _ => return None,
        };
        let (immediate, uses) = match (self.known(left), self.known(right)) {
            (_, Some(constant)) => (Some(constant as i32), &[left][..]),
            (Some(constant), _) if op != AluOp::Subtract => (Some(constant as i32), &[right][..]),
            _ => (None, &[left, right][..]),
        };
        Some(self.compute(Op::Alu32(op, immediate), Class::Int, uses))
    }

    pub(super) fn alu(&mut self, op: AluOp, left: Virtual, right: Virtual) -> Virtual {
        match (self.known(left), self.known(right)) {
            (_, Some(constant)) => self.alu_constant(op, left, constant),
            (Some(constant), _) if op != AluOp::Subtract => self.alu_constant(op, right, constant),
            _ => self.compute(Op::Alu(op, None), Class::Int, &[left, right]),
        }
    }

    pub(super) fn alu_constant(&mut self, op: AluOp, value: Virtual, constant: i64) -> Virtual {
        match (op, constant) {
            (AluOp::Subtract, _) => self.alu_constant(AluOp::Add, value, constant.wrapping_neg()),
            (AluOp::Multiply, 1..) if constant.count_ones() == 1 => {
                self.shift_by(ShiftOp::Left, value, constant.ilog2())
            }
            (AluOp::Multiply, 3 | 5 | 9) => {
                let sum = Address { base: Base::Register, scale: Some(constant as u8 - 1), displacement: 0 };
                self.compute(Op::AddressOf(sum), Class::Int, &[value, value])
            }
            (AluOp::And, 0xffff_ffff) => self.cut(value, 32),
            _ => match i32::try_from(constant) {
                Ok(immediate) => self.compute(Op::Alu(op, Some(immediate)), Class::Int, &[value]),
                Err(_) => {
                    let wide = self.constant(Class::Int, constant);
                    self.compute(Op::Alu(op, None), Class::Int, &[value, wide])
                }
            },
        }
    }

    pub(super) fn shift(&mut self, op: ShiftOp, value: Virtual, count: Virtual) -> Virtual {
        match self.known(count) {
            Some(count) => self.shift_by(op, value, count as u32 % 64),
            None => self.compute(Op::Shift(op, None), Class::Int, &[value, count]),
        }
    }

    pub(super) fn shift_by(&mut self, op: ShiftOp, value: Virtual, count: u32) -> Virtual {
        if count == 0 { value } else { self.compute(Op::Shift(op, Some(count as u8)), Class::Int, &[value]) }
    }

    fn divide_unsigned(&mut self, dividend: Virtual, divisor: Virtual, bits: u32, remainder: bool) -> Virtual {
        match self.known(divisor).filter(|&known| known != 0) {
            Some(power) if power.count_ones() == 1 && remainder => {
                self.alu_constant(AluOp::And, dividend, power.wrapping_sub(1))
            }
            Some(power) if power.count_ones() == 1 => {
                self.shift_by(ShiftOp::LogicalRight, dividend, power.trailing_zeros())
            }
            Some(known) if remainder => {
                let quotient = self.unsigned_quotient(dividend, known as u64, bits);
                let multiple = self.alu_constant(AluOp::Multiply, quotient, known);
                self.alu(AluOp::Subtract, dividend, multiple)
            }
            Some(known) => self.unsigned_quotient(dividend, known as u64, bits),
            None => self.compute(Op::Divide { signed: false, remainder }, Class::Int, &[dividend, divisor]),
        }
    }

    /// Multiplies by `2^(64 + shift) / divisor`, rounded up. That is exact if its error, times any dividend, stays below
    /// `2^(64 + shift)`. Otherwise the reciprocal needs 65 bits, and the highest is added separately.
    fn unsigned_quotient(&mut self, dividend: Virtual, divisor: u64, bits: u32) -> Virtual {
        let (log, divisor) = (divisor.ilog2(), u128::from(divisor));
        let mut high_product = |reciprocal: u128| {
            let reciprocal = self.constant(Class::Int, reciprocal as i64);
            self.compute(Op::MultiplyHigh { signed: false }, Class::Int, &[dividend, reciprocal])
        };
        let is_exact = |&shift: &u32| (divisor - (1 << (64 + shift)) % divisor) << bits <= 1 << (64 + shift);
        if let Some(shift) = [0, log].into_iter().find(is_exact) {
            let high = high_product((1 << (64 + shift)) / divisor + 1);
            return self.shift_by(ShiftOp::LogicalRight, high, shift);
        }
        let high = high_product((((2 << log) - divisor) << 64) / divisor + 1);
        let rest = self.alu(AluOp::Subtract, dividend, high);
        let half = self.shift_by(ShiftOp::LogicalRight, rest, 1);
        let sum = self.alu(AluOp::Add, half, high);
        self.shift_by(ShiftOp::LogicalRight, sum, log)
    }

    fn divide_signed(&mut self, dividend: Virtual, divisor: Virtual, remainder: bool) -> Virtual {
        let Some(known) = self.known(divisor).filter(|&known| known != 0) else {
            return self.compute(Op::Divide { signed: true, remainder }, Class::Int, &[dividend, divisor]);
        };
        let quotient = self.quotient_by_constant(dividend, known.unsigned_abs());
        if remainder {
            let multiple = self.alu_constant(AluOp::Multiply, quotient, known.wrapping_abs());
            self.alu(AluOp::Subtract, dividend, multiple)
        } else {
            self.alu_constant(AluOp::Multiply, quotient, known.signum())
        }
    }

    /// Division by a multiplication, after Granlund and Montgomery. Both forms correct a negative dividend's rounding.
    fn quotient_by_constant(&mut self, dividend: Virtual, divisor: u64) -> Virtual {
        if divisor == 1 {
            return dividend;
        }
        let log = (divisor - 1).ilog2() + 1;
        let sign = self.shift_by(ShiftOp::ArithmeticRight, dividend, 63);
        if divisor.is_power_of_two() {
            let bias = self.shift_by(ShiftOp::LogicalRight, sign, 64 - log);
            let biased = self.alu(AluOp::Add, bias, dividend);
            return self.shift_by(ShiftOp::ArithmeticRight, biased, log);
        }
        let reciprocal = self.constant(Class::Int, ((1u128 << (63 + log)) / u128::from(divisor) + 1) as i64);
        let high = self.compute(Op::MultiplyHigh { signed: true }, Class::Int, &[dividend, reciprocal]);
        let scaled = self.alu(AluOp::Add, high, dividend);
        let floor = self.shift_by(ShiftOp::ArithmeticRight, scaled, log - 1);
        self.alu(AluOp::Subtract, floor, sign)
    }

    /// Keeps the low `bits` bits.
    pub(super) fn cut(&mut self, value: Virtual, bits: u32) -> Virtual {
        match self.known(value) {
            _ if bits >= 64 => value,
            Some(known) => self.constant(Class::Int, truncate(known, bits)),
            None => self.compute(Op::Extend { signed: false, bits }, Class::Int, &[value]),
        }
    }

    pub(super) fn sign_extend(&mut self, value: Virtual, bits: u32) -> Virtual {
        match self.known(value) {
            _ if bits >= 64 => value,
            Some(known) => self.constant(Class::Int, known << (64 - bits) >> (64 - bits)),
            None => self.compute(Op::Extend { signed: true, bits }, Class::Int, &[value]),
        }
    }

    pub(super) fn cast(&mut self, op: CastOp, operand: Value, ty: Type) -> Virtuals {
        let (from, to) = (lane_of(self.function[operand].ty), lane_of(ty));
        if from.is_wide() || to.is_wide() {
            // `check` allows only the casts that keep each limb in its place.
            let limbs = self.leaves(operand).into_iter().zip(self.context.types.leaves(ty));
            return limbs.map(|(limb, leaf)| self.cut(limb, leaf.scalar.bits())).collect();
        }
        if op == CastOp::Bitcast {
            let leaves = self.leaves(operand);
            return self.reinterpret(&leaves, from, to, self.context.types.leaf_count(ty) as usize);
        }
        self.lanewise(&[operand], |this, lanes| match op {
            // A reference and an integer never share a register, which the collector may change.
            CastOp::IntToPtr if to == Scalar::REF && !this.body.is_constant(lanes[0]) => {
                this.compute(Op::Copy, Class::Int, lanes)
            }
            CastOp::ZExt | CastOp::IntToPtr | CastOp::AddrSpaceCast => lanes[0],
            CastOp::Trunc => this.cut(lanes[0], to.bits()),
            CastOp::SExt => {
                let wide = this.sign_extend(lanes[0], from.bits());
                this.cut(wide, to.bits())
            }
            // The integer must keep its value when the collector changes the pointer's.
            CastOp::PtrToInt => {
                let address = this.compute(Op::Copy, Class::Int, lanes);
                this.cut(address, to.bits())
            }
            _ => this.float_cast(op, lanes[0], from, to),
        })
    }
}
