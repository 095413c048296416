//! Arithmetic that uses the overflow and carry flags.

use sidle_ir::{BinaryOp, CastOp, IntPredicate, Intrinsic, Op, Type, Value};
use smallvec::smallvec;

use super::Selector;
use super::control::Condition;
use crate::lir::{self, AluOp, Test, Virtual, Virtuals};
use crate::registers::Class;

/// How far back from a branch the operation that it checks is searched for.
const CHECK_WINDOW: usize = 16;

/// The operation that an intrinsic checks for overflow.
fn checked_by(intrinsic: Intrinsic) -> Option<(BinaryOp, AluOp)> {
    match intrinsic {
        Intrinsic::AddOverflows => Some((BinaryOp::Add, AluOp::Add)),
        Intrinsic::SubOverflows => Some((BinaryOp::Sub, AluOp::Subtract)),
        Intrinsic::MulOverflows => Some((BinaryOp::Mul, AluOp::Multiply)),
        _ => None,
    }
}

impl Selector<'_> {
    /// The test that `check` makes, if it is a check for overflow in this block.
    pub(super) fn overflow_test(&mut self, check: Value) -> Option<Condition> {
        let data = &self.function[check];
        let (_, op) = checked_by(data.intrinsic()?).filter(|_| self.is_local(check) && !data.is_statepoint())?;
        let (left, right) = (self.scalar(data.operands[0]), self.scalar(data.operands[1]));
        Some(self.overflows(op, left, right))
    }

    pub(super) fn overflows(&self, op: AluOp, left: Virtual, right: Virtual) -> Condition {
        match (self.small(left), self.small(right)) {
            (_, immediate @ Some(_)) => (Test::Overflows(op, immediate), smallvec![left]),
            (immediate @ Some(_), _) if op != AluOp::Subtract => (Test::Overflows(op, immediate), smallvec![right]),
            _ => (Test::Overflows(op, None), smallvec![left, right]),
        }
    }

    /// For a branch on `check`. If only later blocks use the checked operation, it is done here, and gives the flag too.
    pub(super) fn checked_operation(&mut self, check: Value) -> Option<Condition> {
        let function = self.function;
        let ((binary, _), operands) = (checked_by(function[check].intrinsic()?)?, function[check].arguments());
        let recent = function[function[check].block.unwrap()].instructions.iter().rev().take(CHECK_WINDOW);
        let operation = recent.clone().copied().find(|&value| {
            let own = &function[value].operands;
            function[value].op == Op::Binary(binary)
                && (own[..] == *operands || binary.is_commutative() && own.iter().rev().eq(operands))
        })?;
        if recent.into_iter().any(|&user| function[user].operands.contains(&operation)) {
            return None;
        }
        let (Test::Overflows(op, immediate), uses) = self.overflow_test(check)? else { return None };
        self.leaves[operation] = smallvec![self.compute(lir::Op::Checked(op, immediate), Class::Int, &uses)];
        Some((Test::Overflowed, Virtuals::new()))
    }

    /// `(a + b) + zext(x < y)`, or the same with two subtractions, as a comparison and one instruction.
    pub(super) fn with_carry(&mut self, value: Value) -> Option<Virtual> {
        let function = self.function;
        let (data, is_carry) = (&function[value], |value: Value| function[value].op == Op::Cast(CastOp::ZExt));
        let (op, partial, carry) = match (&data.op, &data.operands[..]) {
            _ if data.ty != Type::I64 => return None,
            (Op::Binary(BinaryOp::Sub), &[partial, carry]) if is_carry(carry) => (AluOp::Subtract, partial, carry),
            (Op::Binary(BinaryOp::Add), &[partial, carry] | &[carry, partial]) if is_carry(carry) => {
                (AluOp::Add, partial, carry)
            }
            _ => return None,
        };
        let comparison = Some(function[carry].operands[0]).filter(|&comparison| self.is_local(comparison))?;
        let (test, tested) = match (&function[comparison].op, &function[comparison].operands[..]) {
            (Op::IntCompare(IntPredicate::Ult), &[less, more]) | (Op::IntCompare(IntPredicate::Ugt), &[more, less])
                if function[less].ty == Type::I64 && function.as_constant(less).is_none() =>
            {
                let (less, more) = (self.scalar(less), self.scalar(more));
                let immediate = self.small(more);
                (Test::Int(IntPredicate::Ult, immediate), [less, more])
            }
            _ => return None,
        };
        let (left, right) = match function[partial].operands[..] {
            [left, right] if function[partial].op == data.op && self.is_local(partial) => {
                (self.scalar(left), self.scalar(right))
            }
            _ => (self.scalar(partial), self.constant(Class::Int, 0)),
        };
        let immediate = self.small(right);
        let own = [left].into_iter().chain(immediate.is_none().then_some(right));
        let uses: Virtuals = own.chain(tested.into_iter().take(test.operand_count())).collect();
        Some(self.compute(lir::Op::WithCarry(op, immediate, test), Class::Int, &uses))
    }

    fn is_local(&self, value: Value) -> bool {
        self.function[value].block == self.function[self.current].block
    }
}
