//! The steps of each opcode. There is no arm for "the rest", so a new opcode does not compile until it has a meaning.

use sidle_ir::{BinaryOp, Op};

use super::{Decoded, Decoder, lane_width};
use crate::interpreter::Word;
use crate::interpreter::code::{Lane, Span, Step};

impl Decoder<'_, '_> {
    pub(super) fn instruction(&mut self) -> Decoded {
        let (data, result) = (&self.function[self.current], self.result());
        let [first, second, third] =
            [0, 1, 2].map(|at| data.operands.get(at).map_or(Span::default(), |&operand| self.code.spans[operand]));
        match data.op {
            Op::Parameter(_) | Op::Constant(_) => unreachable!("it is in no block"),
            // Edges make a phi's copies, and one thread needs no fence.
            Op::Phi | Op::Fence(_) => {}
            Op::LandingPad { .. } => {
                let poison = Span::one(self.constant(Word::POISON));
                self.each_lane(result, |_, to| Step::Copy { to, from: poison });
            }

            Op::Binary(op) => {
                let width = lane_width(data.ty)?;
                self.lanewise(result, [first, second], |lane| Step::Binary(op, width, lane));
            }
            Op::FloatNegate => {
                let width = lane_width(data.ty)?;
                let sign = Span::one(self.constant(Word::plain(1 << (width - 1))));
                self.lanewise(result, [first, sign], |lane| Step::Binary(BinaryOp::Xor, width, lane));
            }
            Op::IntCompare(predicate) => self.compare_ints(predicate, result, [first, second])?,
            Op::FloatCompare(predicate) => {
                let width = lane_width(self.operand_type(0))?;
                self.lanewise(result, [first, second], |lane| Step::CompareFloats(predicate, width, lane));
            }
            Op::Cast(op) => self.cast(op)?,
            Op::Select => self.each_lane(result, |lane, to| {
                let [condition, if_true, if_false] = [first, second, third].map(|operand| operand.lane(lane));
                Step::Select { to, condition, if_true, if_false }
            }),
            Op::Freeze => {
                let leaves = self.types.leaves(data.ty);
                self.each_lane(result, |lane, to| {
                    let (width, from) = (leaves[lane as usize].scalar.bits() as u8, first.lane(lane));
                    Step::Freeze(width, Lane { to, left: from, right: from })
                });
            }
            Op::Gep { element } => self.address(element)?,

            Op::ExtractValue { ref path } => {
                self.copy(result.first, Span { first: first.first.plus(self.scalars_before(path)), ..result });
            }
            Op::InsertValue { ref path } => {
                self.copy(result.first, first);
                self.copy(result.first.plus(self.scalars_before(path)), second);
            }
            Op::ExtractElement => self.emit(Step::ExtractLane { to: result.first, vector: first, index: second.first }),
            Op::InsertElement => {
                self.copy(result.first, first);
                self.emit(Step::InsertLane { vector: result, element: second.first, index: third.first });
            }
            Op::Shuffle { ref mask } => self.shuffle(mask, [first, second]),

            Op::Alloca { element } => self.emit(Step::Alloca { to: result.first, count: first.first, element }),
            Op::Load(_) => self.load(result, first.first, data.ty)?,
            Op::Store(_) => self.store(first, second.first, self.operand_type(0))?,
            Op::AtomicUpdate { operation, .. } => {
                self.load(result, first.first, data.ty)?;
                let updated = self.updated(operation, lane_width(data.ty)?)?;
                self.store(Span::one(updated), first.first, data.ty)?;
            }
            Op::CompareExchange { .. } => self.compare_exchange([first, second, third])?,

            Op::Call(ref call) => self.call(call)?,
            Op::Relocate { .. } | Op::StatepointResult => self.projection()?,

            Op::Jump => self.jump(),
            Op::Branch => {
                let (if_true, if_false) = (self.edge(0), self.edge(1));
                self.emit(Step::Branch { condition: first.first, if_true, if_false });
            }
            Op::Switch => self.switch(),
            Op::Return => self.emit(Step::Return(first)),
            Op::Unreachable => self.emit(Step::Unreachable),
            Op::VariableArgument => return Err("`va_arg`"),
            Op::IndirectBranch | Op::Resume => return Err("`indirectbr` and `resume`"),
        }
        Ok(())
    }
}
