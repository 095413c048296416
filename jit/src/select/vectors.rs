//! Vectors and aggregates. Their scalars are separate registers, so most of their instructions only rename.

use std::ops::Range;

use sidle_ir::{IntPredicate, Scalar, Type, Value};
use smallvec::smallvec;

use super::control::Condition;
use super::{Selector, class_of};
use crate::lir::{AluOp, Op, ShiftOp, Test, Virtual, Virtuals};
use crate::registers::Class;

impl Selector<'_> {
    pub(super) fn extract_member(&mut self, aggregate: Value, path: &[u32]) -> Virtuals {
        let member = self.leaf_range(self.function[aggregate].ty, path);
        Virtuals::from_slice(&self.leaves(aggregate)[member])
    }

    pub(super) fn insert_member(&mut self, aggregate: Value, member: Value, path: &[u32]) -> Virtuals {
        let mut leaves = self.leaves(aggregate);
        let replaced = self.leaf_range(self.function[aggregate].ty, path);
        leaves[replaced].copy_from_slice(&self.leaves(member));
        leaves
    }

    fn leaf_range(&self, mut ty: Type, path: &[u32]) -> Range<usize> {
        let types = &self.context.types;
        let mut start = 0;
        for index in path.iter().copied().map(u64::from) {
            let member = |index| types.member(ty, index).expect("a well-formed path leads through aggregates");
            let count = |index| types.leaf_count(member(index)) as usize;
            start += if types.is_struct(ty) { (0..index).map(count).sum() } else { index as usize * count(0) };
            ty = member(index);
        }
        start..start + types.leaf_count(ty) as usize
    }

    pub(super) fn extract_lane(&mut self, vector: Value, index: Value) -> Virtuals {
        let (lanes, index) = (self.leaves(vector), self.scalar(index));
        if let Some(known) = self.known(index) {
            return smallvec![lanes.get(known as usize).copied().unwrap_or(lanes[0])];
        }
        let choose = |others, (at, &lane)| self.choose(&equals(index, at), lane, others);
        smallvec![(1..).zip(&lanes[1..]).fold(lanes[0], choose)]
    }

    pub(super) fn insert_lane(&mut self, vector: Value, element: Value, index: Value) -> Virtuals {
        let (lanes, element, index) = (self.leaves(vector), self.scalar(element), self.scalar(index));
        let pick = |(at, lane)| match self.known(index) {
            Some(known) if known == i64::from(at) => element,
            Some(_) => lane,
            None => self.choose(&equals(index, at), element, lane),
        };
        (0..).zip(lanes).map(pick).collect()
    }

    pub(super) fn shuffle(&mut self, first: Value, second: Value, mask: &[Option<u32>]) -> Virtuals {
        let mut lanes = self.leaves(first);
        lanes.extend(self.leaves(second));
        let poison = self.constant(self.body.class(lanes[0]), 0);
        mask.iter().map(|lane| lane.map_or(poison, |lane| lanes[lane as usize])).collect()
    }

    /// Reads the bits of `leaves`, lowest first, as `count` scalars of another kind.
    pub(super) fn reinterpret(&mut self, leaves: &[Virtual], from: Scalar, to: Scalar, count: usize) -> Virtuals {
        if from == to {
            return Virtuals::from_slice(leaves);
        }
        let words: Virtuals = leaves.iter().map(|&leaf| self.in_class(leaf, Class::Int, from.bits())).collect();
        let (from_bits, to_bits) = (from.bits() as usize, to.bits() as usize);
        let assemble = |start: usize| {
            let overlapping = start / from_bits..(start + to_bits).div_ceil(from_bits).min(words.len());
            let pieces: Virtuals = overlapping
                .map(|index| match (index * from_bits).checked_sub(start) {
                    Some(above) => self.shift_by(ShiftOp::Left, words[index], above as u32),
                    None => self.shift_by(ShiftOp::LogicalRight, words[index], (start - index * from_bits) as u32),
                })
                .collect();
            let joined = pieces[1..].iter().fold(pieces[0], |joined, &piece| self.alu(AluOp::Or, joined, piece));
            let exact = self.cut(joined, to.bits());
            self.in_class(exact, class_of(to), to.bits())
        };
        (0..count).map(|index| index * to_bits).map(assemble).collect()
    }

    fn in_class(&mut self, value: Virtual, class: Class, bits: u32) -> Virtual {
        if self.body.class(value) == class {
            return value;
        }
        let moved = self.compute(Op::Copy, class, &[value]);
        // Above a `float`, its register holds whatever was there before.
        if class == Class::Int { self.cut(moved, bits) } else { moved }
    }
}

fn equals(index: Virtual, lane: i32) -> Condition {
    (Test::Int(IntPredicate::Eq, Some(lane)), smallvec![index])
}
