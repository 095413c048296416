//! The bytes that one access touches, as far as its pointer tells.

use crate::{Access, AliasClass, BinaryOp, Constant, Context, Function, Op, Symbol, Type, Value};

/// How many `getelementptr`s are looked through, which keeps the cost of a place constant.
const MAX_CHAIN: usize = 16;

/// What a pointer was derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Object {
    /// An `alloca` or an allocation of this function, or a `noalias` or `byval` parameter, which is as good as new.
    Fresh(Value),
    Global(Symbol),
    /// It existed before this function was entered.
    Parameter,
    /// Loaded, returned or merged, so it may be any object whose address has escaped.
    Escaped,
    /// The chain of offsets was too long to follow.
    Any,
}

/// `anchor + index * scale + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub anchor: Value,
    pub index: Option<(Value, i64)>,
    pub offset: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub(super) object: Object,
    pub address: Address,
    /// `None` for an unknown part of the object.
    pub(super) size: Option<u32>,
    pub(super) class: Option<AliasClass>,
    pub(super) immutable: bool,
}

impl Place {
    /// The place that a load or a store touches.
    pub fn of(context: &Context, function: &Function, instruction: Value) -> Option<Place> {
        let data = &function[instruction];
        let (Op::Load(access) | Op::Store(access)) = data.op else { return None };
        let (content, pointer) = data.stored_and_pointer().unwrap_or((instruction, data.operands[0]));
        Some(Place::new(context, function, pointer, context.types.fixed_store_size(function[content].ty), access))
    }

    pub(super) fn new(context: &Context, function: &Function, pointer: Value, size: Option<u64>, how: Access) -> Place {
        Place {
            object: object_of(context, function, pointer),
            address: Address::of(context, function, pointer),
            size: size.and_then(|size| size.try_into().ok()),
            class: how.class,
            immutable: how.immutable,
        }
    }

    /// The same part of what `pointer` points to as this is of what its anchor points to.
    pub fn moved_to(&self, context: &Context, function: &Function, pointer: Value) -> Option<Place> {
        let start = Address::of(context, function, pointer);
        let address = Address { offset: start.offset.wrapping_add(self.address.offset), ..start };
        self.address.index.is_none().then(|| Place { object: object_of(context, function, pointer), address, ..*self })
    }

    /// Whether every byte of `other` is one of this place's.
    pub fn covers(&self, other: &Place) -> bool {
        self.compare(other).is_some_and(|[distance, size, other_size]| (0..=size - other_size).contains(&distance))
    }

    /// Whether the two lie a known distance apart that keeps them from overlapping.
    pub(super) fn is_beside(&self, other: &Place) -> bool {
        self.compare(other).is_some_and(|[distance, size, other_size]| distance >= size || distance <= -other_size)
    }

    /// How far `other` starts after this place, and the size of each, if all three are known.
    fn compare(&self, other: &Place) -> Option<[i64; 3]> {
        let (ours, theirs) = (self.address, other.address);
        let distance = theirs.offset.wrapping_sub(ours.offset);
        (ours.anchor == theirs.anchor && ours.index == theirs.index).then_some([
            distance,
            self.size?.into(),
            other.size?.into(),
        ])
    }
}

impl Address {
    pub fn of(context: &Context, function: &Function, pointer: Value) -> Address {
        let whole = Address { anchor: pointer, index: None, offset: 0 };
        let steps = std::iter::successors(Some(whole), |address| address.through_anchor(context, function));
        steps.take(MAX_CHAIN).last().unwrap_or(whole)
    }

    /// The same address, from the pointer that the anchor is an offset from.
    fn through_anchor(&self, context: &Context, function: &Function) -> Option<Address> {
        let gep = &function[self.anchor];
        let step = context.types.offset_of(function, self.anchor)?;
        let (anchor, offset) = (gep.operands[0], self.offset.wrapping_add(step.constant));
        let address = match (&step.scaled[..], self.index) {
            ([], index) => Address { anchor, index, offset },
            (&[(index, scale)], None) => {
                let (index, elements) = split_index(function, index);
                let offset = offset.wrapping_add(elements.wrapping_mul(scale));
                Address { anchor, index: Some((index, scale)), offset }
            }
            _ => return None,
        };
        // Where pointers are narrow, two large offsets could wrap round to the same bytes.
        let fits = |offset| context.types.wrap_offset(gep.ty, offset) == Some(offset);
        (fits(address.offset) && fits(address.offset.wrapping_mul(2))).then_some(address)
    }

    /// The values that it is computed from.
    pub fn parts(&self) -> impl Iterator<Item = Value> + use<> {
        std::iter::once(self.anchor).chain(self.index.map(|(index, _)| index))
    }
}

/// `i` and `c`, if the index is `i + c`. A narrower sum would wrap differently from the address.
fn split_index(function: &Function, index: Value) -> (Value, i64) {
    function.with_constant(index, BinaryOp::Add).filter(|_| function[index].ty == Type::I64).unwrap_or((index, 0))
}

pub(super) fn is_fresh(context: &Context, function: &Function, value: Value) -> bool {
    match function[value].op {
        Op::Alloca { .. } => true,
        Op::Parameter(at) => context.function_has(function.symbol, |has| {
            has.is_no_alias_parameter(at as usize) || has.by_value(at as usize).is_some()
        }),
        _ => function[value].is_allocation(),
    }
}

pub(super) fn object_of(context: &Context, function: &Function, mut pointer: Value) -> Object {
    for _ in 0..MAX_CHAIN {
        match function[pointer].op {
            Op::Gep { .. } => pointer = function[pointer].operands[0],
            _ if is_fresh(context, function, pointer) => return Object::Fresh(pointer),
            Op::Parameter(_) => return Object::Parameter,
            Op::Constant(Constant::Address { symbol: Some(symbol), .. }) => return Object::Global(symbol),
            _ => return Object::Escaped,
        }
    }
    Object::Any
}
