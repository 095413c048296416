//! Comparisons, selects and branches: each tests the plainest condition that decides it.

use sidle_ir::edit::case_target;
use sidle_ir::{BinaryOp, CastOp, IntPredicate, Op, Type, Value};

use super::{Rewrite, Simplifier, binary};
use crate::optimise::control::is_impossible;
use crate::optimise::patterns::exact_log2;

fn compare(predicate: IntPredicate, left: Value, right: Value) -> Option<Rewrite> {
    Some(Rewrite::Instruction(Op::IntCompare(predicate), [left, right]))
}

impl Simplifier<'_> {
    pub(super) fn negate_comparison(&self, comparison: Value) -> Option<Rewrite> {
        let data = &self.function[comparison];
        let op = match data.op {
            Op::IntCompare(predicate) => Op::IntCompare(predicate.negated()),
            Op::FloatCompare(predicate) => Op::FloatCompare(predicate.negated()),
            _ => return None,
        };
        Some(Rewrite::Instruction(op, [data.operands[0], data.operands[1]]))
    }

    fn negation_of(&self, condition: Value) -> Option<Value> {
        self.function
            .with_constant(condition, BinaryOp::Xor)
            .filter(|&(_, mask)| mask == -1)
            .map(|(negated, _)| negated)
    }

    /// The condition that picks `value`, and what it picks if true and if false.
    fn as_choice(&mut self, value: Value) -> Option<[Value; 3]> {
        let data = &self.function[value];
        let (ty, condition) = (data.ty, *data.operands.first()?);
        let if_true = match data.op {
            _ if self.function[condition].ty != Type::I1 => return None,
            Op::Select => return data.operands[..].try_into().ok(),
            Op::Cast(CastOp::ZExt) => 1,
            Op::Cast(CastOp::SExt) => -1,
            _ => return None,
        };
        Some([condition, self.function.int(ty, if_true), self.function.int(ty, 0)])
    }

    pub(super) fn rewrite_comparison(&mut self, value: Value, predicate: IntPredicate) -> Option<Rewrite> {
        let &[left, right] = &self.function[value].operands[..] else { return None };
        match (self.is_constant(left), self.is_constant(right)) {
            (true, false) => return compare(predicate.swapped(), right, left),
            (false, true) => {}
            _ => return None,
        }
        if let Some([condition, if_true, if_false]) = self.as_choice(left) {
            let (op, ty) = (Op::IntCompare(predicate), self.function[value].ty);
            let if_true = self.fold_to_constant(&op, ty, &[if_true, right])?;
            let if_false = self.fold_to_constant(&op, ty, &[if_false, right])?;
            return Some(Rewrite::Same(self.emit(value, Op::Select, ty, &[condition, if_true, if_false])));
        }
        let (ty, constant) = (self.function[left].ty, self.function.as_int(right)?);
        match (predicate, constant, &self.function[left].op) {
            (IntPredicate::Eq, 0, _) | (IntPredicate::Ne, -1, _) if ty == Type::I1 => {
                binary(BinaryOp::Xor, left, self.function.int(ty, -1))
            }
            (IntPredicate::Eq | IntPredicate::Ne, 0, Op::Binary(BinaryOp::Sub | BinaryOp::Xor)) => {
                compare(predicate, self.function[left].operands[0], self.function[left].operands[1])
            }
            (IntPredicate::Eq | IntPredicate::Ne, 0, Op::Binary(BinaryOp::SRem)) => {
                let (dividend, divisor) = self.function.with_constant(left, BinaryOp::SRem)?;
                let mask = self.function.int(ty, (1 << exact_log2(divisor)?) - 1);
                compare(predicate, self.emit(value, Op::Binary(BinaryOp::And), ty, &[dividend, mask]), right)
            }
            _ => None,
        }
    }

    pub(super) fn rewrite_select(&mut self, value: Value) -> Option<Rewrite> {
        let [condition, if_true, if_false] = self.as_choice(value)?;
        if let Some(negated) = self.negation_of(condition) {
            self.function[value].operands = [negated, if_false, if_true][..].into();
            return Some(Rewrite::Edited);
        }
        let ty = self.function[value].ty;
        match (self.function.as_int(if_true)?, self.function.as_int(if_false)?) {
            (0, -1) if ty == Type::I1 => binary(BinaryOp::Xor, condition, if_false),
            (1, 0) => Some(Rewrite::Same(self.emit(value, Op::Cast(CastOp::ZExt), ty, &[condition]))),
            _ => None,
        }
    }

    pub(super) fn rewrite_branch(&mut self, branch: Value, condition: Value) -> Option<Rewrite> {
        self.function[branch].operands[0] = self.negation_of(condition)?;
        self.function[branch].blocks.swap(0, 1);
        Some(Rewrite::Edited)
    }

    /// A switch with two outcomes becomes a branch.
    pub(super) fn rewrite_switch(&mut self, switch: Value) -> Option<Rewrite> {
        let scrutinee = self.function[switch].operands[0];
        let choice = self.as_choice(scrutinee).and_then(|[condition, if_true, if_false]| {
            let target = |tested| case_target(self.function, switch, tested);
            Some((condition, [target(if_true)?, target(if_false)?]))
        });
        let data = &self.function[switch];
        let (condition, targets) = match (choice, &data.blocks[..]) {
            (Some(choice), _) => choice,
            (None, &[otherwise, first]) => (self.equals_first_case(switch), [first, otherwise]),
            (None, &[default, first, second]) if is_impossible(self.function, default) => {
                (self.equals_first_case(switch), [first, second])
            }
            _ => return None,
        };
        let data = &mut self.function[switch];
        self.edges_died |= data.blocks.iter().any(|old| !targets.contains(old));
        (data.op, data.operands, data.blocks) = (Op::Branch, [condition][..].into(), targets[..].into());
        Some(Rewrite::Edited)
    }

    fn equals_first_case(&mut self, switch: Value) -> Value {
        let operands = [self.function[switch].operands[0], self.function[switch].operands[1]];
        self.emit(switch, Op::IntCompare(IntPredicate::Eq), Type::I1, &operands)
    }
}
