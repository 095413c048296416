//! Sizes and offsets, as on x86-64. Sizes saturate, so an absurd type is large rather than wrong.

use smallvec::SmallVec;

use crate::types::AggregateFacts;
use crate::{AggregateData, Function, Op, Scalar, Type, Types, Value};

/// One scalar inside a value, and where it lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    pub scalar: Scalar,
    pub offset: u64,
}

/// What a `getelementptr` adds to its pointer: `constant + Σ sign_extend(index) * scale`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Offset {
    pub constant: i64,
    pub scaled: SmallVec<[(Value, i64); 1]>,
}

impl Types {
    /// The bytes that a load or store touches.
    pub fn store_size(&self, ty: Type) -> u64 {
        match ty {
            Type::Void | Type::Token => 0,
            Type::Scalar(scalar) => scalar.bits().div_ceil(8).into(),
            Type::Vector { element, lanes, .. } => (u64::from(element.bits()) * u64::from(lanes)).div_ceil(8),
            Type::Aggregate(aggregate) => self.facts(aggregate).size,
        }
    }

    /// The distance between two elements of an array.
    pub fn size(&self, ty: Type) -> u64 {
        round_up(self.store_size(ty), self.align(ty))
    }

    pub fn align(&self, ty: Type) -> u64 {
        match ty {
            Type::Void | Type::Token => 1,
            Type::Scalar(_) => self.store_size(ty).next_power_of_two().min(16),
            Type::Vector { .. } => self.store_size(ty).next_power_of_two(),
            Type::Aggregate(aggregate) => self.facts(aggregate).align,
        }
    }

    /// Where a field, element or lane starts.
    pub fn member_offset(&self, ty: Type, index: u64) -> u64 {
        match ty {
            Type::Vector { element, .. } => index.wrapping_mul(element.bits().into()) / 8,
            Type::Aggregate(aggregate) => match self.aggregate(aggregate) {
                AggregateData::Struct { .. } => self.facts(aggregate).field_offsets[index as usize],
                AggregateData::Array { element, .. } => index.wrapping_mul(self.size(*element)),
            },
            Type::Void | Type::Token | Type::Scalar(_) => 0,
        }
    }

    /// The same in bits, since a lane that is not whole bytes may start anywhere.
    pub fn member_bit_offset(&self, ty: Type, index: u64) -> u64 {
        match ty {
            Type::Vector { element, .. } => index.wrapping_mul(element.bits().into()),
            _ => self.member_offset(ty, index).wrapping_mul(8),
        }
    }

    /// The scalars of a value with their offsets, but a vector whose lanes are packed as bits stays whole.
    pub fn stored_parts(&self, ty: Type) -> SmallVec<[(u64, Type); 1]> {
        let (mut parts, mut pending) = (SmallVec::new(), SmallVec::from_buf([(0, ty)]));
        while let Some((offset, part)) = pending.pop() {
            match part {
                Type::Scalar(_) => parts.push((offset, part)),
                Type::Vector { element, .. } if element.bits() % 8 != 0 => parts.push((offset, part)),
                _ if self.leaf_count(part) == 0 => {}
                _ => {
                    pending.extend((0..self.member_count(part)).rev().filter_map(|index| {
                        Some((offset + self.member_offset(part, index), self.member(part, index)?))
                    }))
                }
            }
        }
        parts
    }

    /// How many scalars a value of this type holds.
    pub fn leaf_count(&self, ty: Type) -> u64 {
        match ty {
            Type::Void | Type::Token => 0,
            Type::Scalar(_) => 1,
            Type::Vector { lanes, .. } => lanes.into(),
            Type::Aggregate(aggregate) => self.facts(aggregate).leaf_count,
        }
    }

    /// The scalars of a value, in order.
    pub fn leaves(&self, ty: Type) -> SmallVec<[Leaf; 2]> {
        self.leaves_within(ty, |part| self.leaf_count(part) > 0)
    }

    /// The offsets of the references in a value. Parts that hold none cost nothing, however large.
    pub fn reference_offsets(&self, ty: Type) -> impl Iterator<Item = u64> + use<> {
        self.leaves_within(ty, |part| self.holds_references(part)).into_iter().map(|leaf| leaf.offset)
    }

    fn leaves_within(&self, ty: Type, wanted: impl Fn(Type) -> bool) -> SmallVec<[Leaf; 2]> {
        let mut leaves = SmallVec::new();
        let mut pending: SmallVec<[(Type, u64); 4]> = smallvec::smallvec![(ty, 0)];
        while let Some((part, offset)) = pending.pop() {
            match part {
                _ if !wanted(part) => {}
                Type::Scalar(scalar) => leaves.push(Leaf { scalar, offset }),
                _ => pending.extend((0..self.member_count(part)).rev().filter_map(|index| {
                    Some((self.member(part, index)?, offset.wrapping_add(self.member_offset(part, index))))
                })),
            }
        }
        leaves
    }

    /// The byte offset of a well-formed `getelementptr`; `None` for another instruction.
    pub fn offset_of(&self, function: &Function, gep: Value) -> Option<Offset> {
        let Op::Gep { element } = function[gep].op else { return None };
        let mut offset = Offset::default();
        let mut current = element;
        for (position, &index) in function[gep].operands[1..].iter().enumerate() {
            let known = function.as_splat_int(index);
            if position > 0 {
                let outer = current;
                current = self.member(outer, known.unwrap_or(0) as u64)?;
                if self.is_struct(outer) {
                    offset.constant = offset.constant.wrapping_add(self.member_offset(outer, known? as u64) as i64);
                    continue;
                }
            }
            let scale = self.size(current) as i64;
            match known {
                Some(known) => offset.constant = offset.constant.wrapping_add(known.wrapping_mul(scale)),
                None => offset.scaled.push((index, scale)),
            }
        }
        Some(offset)
    }

    pub(crate) fn compute_facts(&self, data: &AggregateData) -> AggregateFacts {
        match *data {
            AggregateData::Array { element, length } => AggregateFacts {
                size: self.size(element).saturating_mul(length),
                align: self.align(element),
                field_offsets: Vec::new(),
                leaf_count: self.leaf_count(element).saturating_mul(length),
                holds_references: length > 0 && self.holds_references(element),
            },
            AggregateData::Struct { ref fields, packed } => {
                let (mut size, mut align, mut leaf_count) = (0u64, 1, 0u64);
                let mut field_offsets = Vec::with_capacity(fields.len());
                for &field in fields {
                    let field_align = if packed { 1 } else { self.align(field) };
                    let offset = round_up(size, field_align);
                    field_offsets.push(offset);
                    size = offset.saturating_add(self.size(field));
                    align = align.max(field_align);
                    leaf_count = leaf_count.saturating_add(self.leaf_count(field));
                }
                let holds_references = fields.iter().any(|&field| self.holds_references(field));
                AggregateFacts { size: round_up(size, align), align, field_offsets, leaf_count, holds_references }
            }
        }
    }
}

fn round_up(size: u64, align: u64) -> u64 {
    size.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}
