//! Sizes and offsets, by the module's data layout. Sizes saturate, so an absurd type is large rather than wrong.
//!
//! A scalable type has only a least size. Nothing scalable runs, but a pass must ask for the `fixed_` sizes.

use smallvec::SmallVec;

use crate::types::AggregateFacts;
use crate::{AggregateData, CastOp, Constant, Function, Op, PointerLayout, Scalar, Symbol, Type, Types, Value};

/// One scalar inside a value, and where it lies in memory. An integer of more than 64 bits counts as its limbs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    pub scalar: Scalar,
    pub offset: u64,
}

/// What a `getelementptr` adds to its pointer: `constant + Σ sign_extend(index) * scale`, in the index's width.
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
            Type::Scalar(scalar) => self.layout().bits(scalar).div_ceil(8).into(),
            Type::Vector { element, lanes, .. } => self.lane_bits(element, lanes.into()).div_ceil(8),
            Type::Aggregate(aggregate) => self.facts(aggregate).size,
        }
    }

    /// The distance between two elements of an array.
    pub fn size(&self, ty: Type) -> u64 {
        round_up(self.store_size(ty), self.align(ty))
    }

    pub fn fixed_store_size(&self, ty: Type) -> Option<u64> {
        (!self.is_scalable(ty)).then(|| self.store_size(ty))
    }

    pub fn fixed_size(&self, ty: Type) -> Option<u64> {
        (!self.is_scalable(ty)).then(|| self.size(ty))
    }

    fn lane_bits(&self, element: Scalar, lanes: u64) -> u64 {
        lanes.wrapping_mul(self.layout().bits(element).into())
    }

    pub fn align(&self, ty: Type) -> u64 {
        match ty {
            Type::Void | Type::Token => 1,
            Type::Scalar(scalar) => self.layout().scalar_align(scalar),
            Type::Vector { element, lanes, .. } => self.layout().vector_align(self.lane_bits(element, lanes.into())),
            Type::Aggregate(aggregate) => self.facts(aggregate).align,
        }
    }

    /// Where a field, element or lane starts.
    pub fn member_offset(&self, ty: Type, index: u64) -> u64 {
        match ty {
            Type::Vector { element, .. } => self.lane_bits(element, index) / 8,
            Type::Aggregate(aggregate) => match self.aggregate(aggregate) {
                AggregateData::Struct { .. } => self.facts(aggregate).field_offsets[index as usize],
                AggregateData::Array { element, .. } => index.wrapping_mul(self.size(*element)),
            },
            Type::Void | Type::Token | Type::Scalar(_) => 0,
        }
    }

    /// The members of a constant of type `ty`, each after its offset and its type.
    pub fn typed<'a>(&self, ty: Type, members: &'a [Constant]) -> impl Iterator<Item = (u64, Type, &'a Constant)> {
        (0..)
            .zip(members)
            .map_while(move |(at, it)| self.member(ty, at).map(|inner| (self.member_offset(ty, at), inner, it)))
    }

    /// Like [`Self::member_offset`], in bits, since a lane that is not whole bytes may start anywhere.
    pub fn member_bit_offset(&self, ty: Type, index: u64) -> u64 {
        match ty {
            Type::Vector { element, .. } => self.lane_bits(element, index),
            _ => self.member_offset(ty, index).wrapping_mul(8),
        }
    }

    /// The scalars of a value with their offsets, but a vector whose lanes are packed as bits stays whole.
    pub fn stored_parts(&self, ty: Type) -> SmallVec<[(u64, Type); 1]> {
        let is_whole = |part| matches!(part, Type::Vector { element, .. } if element.bits() % 8 != 0);
        self.parts(ty, |part| self.leaf_count(part) > 0, is_whole).collect()
    }

    /// How many scalars a value of this type holds.
    pub fn leaf_count(&self, ty: Type) -> u64 {
        match ty {
            Type::Void | Type::Token => 0,
            Type::Scalar(scalar) => scalar.limbs().len() as u64,
            Type::Vector { element, lanes, .. } => u64::from(lanes) * element.limbs().len() as u64,
            Type::Aggregate(aggregate) => self.facts(aggregate).leaf_count,
        }
    }

    /// The scalars of a value, in order.
    pub fn leaves(&self, ty: Type) -> SmallVec<[Leaf; 2]> {
        let scalars = self.parts(ty, |part| self.leaf_count(part) > 0, |_| false);
        scalars.filter_map(|(offset, part)| Some(Leaf { scalar: part.lane()?, offset })).collect()
    }

    /// Whether a cast to or from a wide integer leaves each limb in its place: between widths of as many limbs, or
    /// between whole limbs and a vector of words. Once such integers are split, these are all that compute with them.
    pub fn keeps_limbs(&self, op: CastOp, from: Type, to: Type) -> bool {
        let is_words = |ty: Type| matches!(ty.lane(), Some(Scalar::Int { bits }) if bits % 64 == 0);
        match op {
            CastOp::ZExt | CastOp::Trunc => from.is_wide() && self.leaf_count(from) == self.leaf_count(to),
            CastOp::Bitcast => (from.is_wide() || to.is_wide()) && is_words(from) && is_words(to),
            _ => false,
        }
    }

    /// The offsets of the references in a value. Parts that hold none cost nothing, however large.
    pub fn reference_offsets(&self, ty: Type) -> impl Iterator<Item = u64> {
        self.parts(ty, |part| self.holds_references(part), |_| false).map(|(offset, _)| offset)
    }

    /// The wanted parts of a value, in order and with their offsets, down to scalars or to parts that stay whole.
    fn parts(
        &self,
        ty: Type,
        is_wanted: impl Fn(Type) -> bool,
        is_whole: fn(Type) -> bool,
    ) -> impl Iterator<Item = (u64, Type)> {
        let mut pending: SmallVec<[(u64, Type); 4]> = smallvec::smallvec![(0, ty)];
        std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    (_, part) if !is_wanted(part) => {}
                    (offset, Type::Scalar(wide)) if wide.is_wide() => {
                        let limbs = wide.limbs().enumerate().rev();
                        pending
                            .extend(limbs.map(|(at, limb)| (offset.wrapping_add(8 * at as u64), Type::Scalar(limb))));
                    }
                    (offset, part) if matches!(part, Type::Scalar(_)) || is_whole(part) => return Some((offset, part)),
                    (offset, part) => pending.extend((0..self.member_count(part)).rev().filter_map(|index| {
                        Some((offset.wrapping_add(self.member_offset(part, index)), self.member(part, index)?))
                    })),
                }
            }
        })
    }

    /// The byte offset of a well-formed `getelementptr`; `None` for another instruction, or if it depends on `vscale`.
    pub fn offset_of(&self, function: &Function, gep: Value) -> Option<Offset> {
        let Op::Gep { element } = function[gep].op else { return None };
        let indices = &function[gep].operands[1..];
        let mut scaled = SmallVec::new();
        let known = indices.iter().map(|&index| function.as_splat_int(index));
        let constant = self.add_up(element, known, |position, scale| scaled.push((indices[position], scale)))?;
        Some(Offset { constant: self.wrap_offset(function[gep].ty, constant)?, scaled })
    }

    /// What a `getelementptr` adds to its pointer, if that is a constant.
    pub fn constant_offset(&self, function: &Function, gep: Value) -> Option<i64> {
        self.offset_of(function, gep).filter(|offset| offset.scaled.is_empty()).map(|offset| offset.constant)
    }

    /// The bytes that the known indices add. Each other index goes to `unknown`, as its position and its scale.
    pub(crate) fn add_up(
        &self,
        element: Type,
        indices: impl Iterator<Item = Option<i64>>,
        mut unknown: impl FnMut(usize, i64),
    ) -> Option<i64> {
        let (mut current, mut sum) = (element, 0i64);
        for (position, index) in indices.enumerate() {
            let outer = if position == 0 { Type::Void } else { current };
            if position > 0 {
                current = self.member(outer, index.unwrap_or(0) as u64)?;
            }
            match index {
                Some(0) => {}
                _ if self.is_struct(outer) => {
                    self.fixed_size(outer)?;
                    sum = sum.wrapping_add(self.member_offset(outer, index? as u64) as i64);
                }
                _ => {
                    let scale = if outer.is_vector() { self.store_size(current) } else { self.fixed_size(current)? };
                    match index {
                        Some(index) => sum = sum.wrapping_add(index.wrapping_mul(scale as i64)),
                        None => unknown(position, scale as i64),
                    }
                }
            }
        }
        Some(sum)
    }

    /// Of a pointer, or of a vector of them.
    #[inline]
    pub fn pointer_layout(&self, pointer: Type) -> PointerLayout {
        self.layout().pointer(if let Some(Scalar::Pointer { space }) = pointer.lane() { space } else { 0 })
    }

    /// An offset from a pointer of this type, wrapped as its arithmetic wraps; `None` if that is beyond 64 bits.
    #[inline]
    pub fn wrap_offset(&self, pointer: Type, offset: i64) -> Option<i64> {
        let unused = 64u32.checked_sub(self.pointer_layout(pointer).index_bits)?;
        Some(offset << unused >> unused)
    }

    /// The constant that lies `bytes` beyond `Constant::Address { symbol, offset }`, of type `pointer`.
    pub fn displaced(&self, pointer: Type, symbol: Option<Symbol>, offset: i64, bytes: i64) -> Option<Constant> {
        let is_non_integral = |&space| pointer == Type::Scalar(Scalar::Pointer { space });
        if symbol.is_none() && self.layout().non_integral.iter().any(is_non_integral) {
            return None;
        }
        let sum = self.wrap_offset(pointer, offset.wrapping_add(bytes))?;
        // Without a symbol the offset is the pointer's own bits, and those above the index stay.
        let index = (u64::MAX >> (64 - self.pointer_layout(pointer).index_bits)) as i64;
        Some(Constant::Address { symbol, offset: if symbol.is_some() { sum } else { offset & !index | sum & index } })
    }

    pub(crate) fn compute_facts(&self, data: &AggregateData) -> AggregateFacts {
        match *data {
            AggregateData::Array { element, length } => AggregateFacts {
                size: self.size(element).saturating_mul(length),
                align: self.align(element),
                field_offsets: Vec::new(),
                leaf_count: self.leaf_count(element).saturating_mul(length),
                holds_references: length > 0 && self.holds_references(element),
                is_scalable: self.is_scalable(element),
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
                AggregateFacts {
                    size: round_up(size, align),
                    align: if packed { 1 } else { align.max(self.layout().least_struct_align) },
                    field_offsets,
                    leaf_count,
                    holds_references: fields.iter().any(|&field| self.holds_references(field)),
                    is_scalable: fields.iter().any(|&field| self.is_scalable(field)),
                }
            }
        }
    }
}

fn round_up(size: u64, align: u64) -> u64 {
    size.checked_add(align - 1).map_or(u64::MAX, |beyond| beyond & !(align - 1))
}
