//! Decodes the instructions that only compute a value.

use sidle_ir::{BinaryOp, CastOp, IntPredicate, Op, Scalar, Type};

use super::{Decoded, Decoder, lane_width};
use crate::interpreter::Word;
use crate::interpreter::code::{Span, Step};

impl Decoder<'_, '_> {
    pub(super) fn computation(&mut self) -> Decoded {
        let data = &self.function[self.current];
        let (result, first, last) = (self.result(), self.operand(0), self.operand(data.operands.len() - 1));
        let width = lane_width(self.operand_type(0));
        match data.op {
            Op::Binary(op) => {
                let width = width?;
                self.each_lane(result, |i, to| Step::Binary {
                    op,
                    width,
                    to,
                    left: first.lane(i),
                    right: last.lane(i),
                });
            }
            Op::FloatNegate => {
                let (op, width) = (BinaryOp::Xor, width?);
                let right = self.constant(Word::plain(1 << (width - 1)));
                self.each_lane(result, |lane, to| Step::Binary { op, width, to, left: first.lane(lane), right });
            }
            Op::IntCompare(predicate) => self.compare_ints(predicate, width?),
            Op::FloatCompare(predicate) => {
                let width = width?;
                self.each_lane(result, |lane, to| {
                    let (left, right) = (first.lane(lane), last.lane(lane));
                    Step::CompareFloats { predicate, width, to, left, right }
                });
            }
            Op::Cast(op) => self.cast(op)?,
            Op::Select => {
                let if_true = self.operand(1);
                self.each_lane(result, |lane, to| {
                    let (condition, if_true, if_false) = (first.lane(lane), if_true.lane(lane), last.lane(lane));
                    Step::Select { to, condition, if_true, if_false }
                });
            }
            Op::Freeze => {
                let widths: Vec<u32> = self.types.leaves(data.ty).iter().map(|leaf| leaf.scalar.bits()).collect();
                self.each_lane(result, |lane, to| Step::Freeze {
                    to,
                    from: first.lane(lane),
                    width: widths[lane as usize] as u8,
                });
            }
            Op::Gep { element } => self.address(element)?,
            _ => self.rearrangement(),
        }
        Ok(())
    }

    fn compare_ints(&mut self, predicate: IntPredicate, width: u8) {
        let (left, right) = (self.operand(0), self.operand(1));
        let of_pointers = matches!(self.operand_type(0).lane(), Some(Scalar::Pointer { .. }));
        self.each_lane(self.result(), |lane, to| {
            let (left, right) = (left.lane(lane), right.lane(lane));
            match of_pointers {
                true => Step::ComparePointers { predicate, to, left, right },
                false => Step::CompareInts { predicate, width, to, left, right },
            }
        });
    }

    fn cast(&mut self, op: CastOp) -> Decoded {
        let (result, from) = (self.result(), self.operand(0));
        let (from_type, to_type) = (self.operand_type(0), self.function[self.current].ty);
        match (op, from_type.lane(), to_type.lane()) {
            (CastOp::Bitcast | CastOp::AddrSpaceCast, Some(Scalar::Pointer { .. }), _) => {
                self.emit(Step::Copy { to: result.first, from });
            }
            (CastOp::IntToPtr, _, Some(scalar)) => {
                self.each_lane(result, |lane, to| Step::ToPointer { to, from: from.lane(lane), scalar });
            }
            (CastOp::Bitcast, Some(scalar), Some(into)) => {
                self.emit(Step::Repack { to: result, to_width: into.bits() as u8, from: from.first, scalar });
            }
            _ => {
                let (from_width, to_width) = (lane_width(from_type)?, lane_width(to_type)?);
                self.each_lane(result, |lane, to| Step::Cast { op, from_width, to_width, to, from: from.lane(lane) });
            }
        }
        Ok(())
    }

    fn address(&mut self, element: Type) -> Decoded {
        let (result, mut pointer) = (self.result(), self.operand(0));
        let (mut indexed, mut bytes) = (element, 0i64);
        for (position, &index) in self.function[self.current].operands.iter().enumerate().skip(1) {
            let (outer, known) = (indexed, self.function.as_splat_int(index));
            if position > 1 {
                indexed = self.types.member(outer, known.unwrap_or(0) as u64).ok_or("this `getelementptr`")?;
            }
            if matches!(indexed, Type::Vector { scalable: true, .. }) {
                return Err("a scalable vector");
            }
            let scale = self.types.size(indexed) as i64;
            match known {
                Some(field) if position > 1 && self.types.is_struct(outer) => {
                    bytes = bytes.wrapping_add(self.types.member_offset(outer, field as u64) as i64);
                }
                Some(known) => bytes = bytes.wrapping_add(known.wrapping_mul(scale)),
                None => {
                    let (indices, width) = (self.operand(position), lane_width(self.function[index].ty)?);
                    self.each_lane(result, |lane, to| {
                        let (pointer, index) = (pointer.lane(lane), indices.lane(lane));
                        Step::Index { to, pointer, index, width, scale }
                    });
                    pointer = result;
                }
            }
        }
        if bytes != 0 || pointer.first != result.first {
            self.each_lane(result, |lane, to| Step::Offset { to, pointer: pointer.lane(lane), bytes });
        }
        Ok(())
    }

    /// The instructions that move the scalars of aggregates and vectors.
    fn rearrangement(&mut self) {
        let (result, whole) = (self.result(), self.operand(0));
        match &self.function[self.current].op {
            Op::ExtractValue { path } => {
                let first = whole.first.plus(self.scalars_before(path));
                self.emit(Step::Copy { to: result.first, from: Span { first, count: result.count } });
            }
            Op::InsertValue { path } => {
                self.emit(Step::Copy { to: result.first, from: whole });
                self.emit(Step::Copy { to: result.first.plus(self.scalars_before(path)), from: self.operand(1) });
            }
            Op::ExtractElement => {
                self.emit(Step::ExtractLane { to: result.first, vector: whole, index: self.operand(1).first });
            }
            Op::InsertElement => {
                let (element, index) = (self.operand(1).first, self.operand(2).first);
                self.emit(Step::Copy { to: result.first, from: whole });
                self.emit(Step::InsertLane { vector: result, element, index });
            }
            Op::Shuffle { mask } => {
                for (to, &lane) in result.operands().zip(mask.iter()) {
                    let from = match lane {
                        Some(lane) if lane < whole.count => whole.first.plus(lane),
                        Some(lane) => self.operand(1).first.plus(lane - whole.count),
                        None => self.constant(Word::POISON),
                    };
                    self.copy_one(to, from);
                }
            }
            other => unreachable!("{other:?} is decoded elsewhere"),
        }
    }

    /// How many scalars of the first operand come before the member at `path`.
    fn scalars_before(&self, path: &[u32]) -> u32 {
        let (mut ty, mut scalars) = (self.operand_type(0), 0);
        for &index in path {
            let member = |index: u32| self.types.member(ty, index.into()).expect("the path is well formed");
            scalars += match self.types.is_struct(ty) {
                true => (0..index).map(|earlier| self.types.leaf_count(member(earlier))).sum(),
                false => u64::from(index) * self.types.leaf_count(member(0)),
            };
            ty = member(index);
        }
        scalars as u32
    }
}
