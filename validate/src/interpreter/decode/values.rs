//! Decodes comparisons, casts, addresses and shuffles.

use sidle_ir::{CastOp, IntPredicate, Scalar, Type};

use super::{Decoded, Decoder, lane_width};
use crate::interpreter::Word;
use crate::interpreter::code::{Lane, Span, Step};

impl Decoder<'_, '_> {
    /// Both sides have the type of the second operand, in an `icmp` and in a `cmpxchg`.
    pub(super) fn compare_ints(&mut self, predicate: IntPredicate, result: Span, sides: [Span; 2]) -> Decoded {
        let ty = self.operand_type(1);
        let width = lane_width(ty)?;
        self.lanewise(result, sides, |lane| match ty.lane() {
            Some(Scalar::Pointer { .. }) => Step::ComparePointers(predicate, lane),
            _ => Step::CompareInts(predicate, width, lane),
        });
        Ok(())
    }

    pub(super) fn cast(&mut self, op: CastOp) -> Decoded {
        let (result, from) = (self.result(), self.operand(0));
        let (from_type, to_type) = (self.operand_type(0), self.function[self.current].ty);
        match (op, from_type.lane(), to_type.lane()) {
            (CastOp::Bitcast | CastOp::AddrSpaceCast, Some(Scalar::Pointer { .. }), _) => self.copy(result.first, from),
            _ if self.types.keeps_limbs(op, from_type, to_type) => {
                let limbs = self.types.leaves(to_type);
                self.each_lane(result, |limb, to| {
                    let (widths, from) = ([64, limbs[limb as usize].scalar.bits() as u8], from.lane(limb));
                    Step::Cast(CastOp::Trunc, widths, Lane { to, left: from, right: from })
                });
            }
            _ if from_type.is_wide() || to_type.is_wide() => return Err("a cast of a wide integer that is not split"),
            (CastOp::IntToPtr, _, Some(scalar)) => {
                self.lanewise(result, [from; 2], |lane| Step::ToPointer(scalar, lane))
            }
            (CastOp::PtrToInt, ..) if !from_type.is_relocatable() => {
                let width = lane_width(to_type)?;
                self.lanewise(result, [from; 2], |lane| Step::FromPlainPointer(width, lane))
            }
            (CastOp::Bitcast, Some(scalar), Some(into)) => {
                self.emit(Step::Repack { to: result, to_width: into.bits() as u8, from: from.first, scalar });
            }
            _ => {
                let widths = [lane_width(from_type)?, lane_width(to_type)?];
                self.lanewise(result, [from; 2], |lane| Step::Cast(op, widths, lane));
            }
        }
        Ok(())
    }

    pub(super) fn address(&mut self, element: Type) -> Decoded {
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
                    self.lanewise(result, [pointer, indices], |lane| Step::Index(scale, width, lane));
                    pointer = result;
                }
            }
        }
        if bytes != 0 || pointer.first != result.first {
            self.lanewise(result, [pointer; 2], |lane| Step::Offset(bytes, lane));
        }
        Ok(())
    }

    pub(super) fn shuffle(&mut self, mask: &[Option<u32>], [left, right]: [Span; 2]) {
        for (to, &lane) in self.result().operands().zip(mask) {
            let from = match lane {
                Some(lane) if lane < left.count => left.first.plus(lane),
                Some(lane) => right.first.plus(lane - left.count),
                None => self.constant(Word::POISON),
            };
            self.copy(to, Span::one(from));
        }
    }

    /// How many scalars of the first operand come before the member at `path`.
    pub(super) fn scalars_before(&self, path: &[u32]) -> u32 {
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
