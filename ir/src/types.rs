//! Types. Scalars and vectors are plain values, so a pass never needs to add to the module's table.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::DataLayout;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatKind {
    Half,
    BFloat,
    Float,
    Double,
    X86Fp80,
    Fp128,
    PpcFp128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Int { bits: u16 },
    Float(FloatKind),
    Pointer { space: u16 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Token,
    Scalar(Scalar),
    Vector { element: Scalar, lanes: u16, scalable: bool },
    Aggregate(Aggregate),
}

impl Scalar {
    /// The address space of collected references.
    pub const HEAP_SPACE: u16 = 1;
    pub const REF: Scalar = Scalar::Pointer { space: Self::HEAP_SPACE };

    /// A pointer's are x86-64's. [`DataLayout::bits`] answers for any module.
    pub fn bits(self) -> u32 {
        match self {
            Scalar::Int { bits } => bits.into(),
            Scalar::Float(FloatKind::Half | FloatKind::BFloat) => 16,
            Scalar::Float(FloatKind::Float) => 32,
            Scalar::Float(FloatKind::Double) | Scalar::Pointer { .. } => 64,
            Scalar::Float(FloatKind::X86Fp80) => 80,
            Scalar::Float(FloatKind::Fp128 | FloatKind::PpcFp128) => 128,
        }
    }

    /// Whether it is an integer that no one register holds.
    #[inline]
    pub fn is_wide(self) -> bool {
        matches!(self, Scalar::Int { bits: 65.. })
    }

    /// A wide integer's words, lowest first, of which the last may be narrower. Any other scalar is its only limb.
    #[inline]
    pub fn limbs(self) -> impl ExactSizeIterator<Item = Scalar> + DoubleEndedIterator {
        let count = if self.is_wide() { self.bits().div_ceil(64) } else { 1 };
        (0..count).map(move |at| match self.is_wide() {
            true => Scalar::Int { bits: (self.bits() - 64 * at).min(64) as u16 },
            false => self,
        })
    }
}

impl Type {
    pub const I1: Type = Type::int(1);
    pub const I8: Type = Type::int(8);
    pub const I32: Type = Type::int(32);
    pub const I64: Type = Type::int(64);
    pub const F32: Type = Type::Scalar(Scalar::Float(FloatKind::Float));
    pub const F64: Type = Type::Scalar(Scalar::Float(FloatKind::Double));
    /// `ptr`: code, a global or an alloca.
    pub const PTR: Type = Type::Scalar(Scalar::Pointer { space: 0 });
    /// `ptr addrspace(1)`: a collected reference, base or derived.
    pub const REF: Type = Type::Scalar(Scalar::REF);

    /// `metadata`, which only constant arguments of `llvm.*` declarations have. To a pass it is an untraced pointer.
    pub const METADATA: Type = Type::Scalar(Scalar::Pointer { space: u16::MAX });

    pub const fn int(bits: u16) -> Type {
        Type::Scalar(Scalar::Int { bits })
    }

    /// A scalar itself, or a vector's element.
    #[inline]
    pub fn lane(self) -> Option<Scalar> {
        match self {
            Type::Scalar(element) | Type::Vector { element, .. } => Some(element),
            Type::Void | Type::Token | Type::Aggregate(_) => None,
        }
    }

    /// A vector as long as `self` of `element`, or just `element` if `self` is no vector.
    pub fn with_lane(self, element: Scalar) -> Type {
        match self {
            Type::Vector { lanes, scalable, .. } => Type::Vector { element, lanes, scalable },
            _ => Type::Scalar(element),
        }
    }

    /// The width of a scalar integer.
    #[inline]
    pub fn int_bits(self) -> Option<u32> {
        match self {
            Type::Scalar(Scalar::Int { bits }) => Some(bits.into()),
            _ => None,
        }
    }

    /// Whether this is an integer of more than 64 bits, or a vector of them.
    #[inline]
    pub fn is_wide(self) -> bool {
        self.lane().is_some_and(Scalar::is_wide)
    }

    /// Whether this is a reference or a vector of them: what a relocate can redefine.
    #[inline]
    pub fn is_relocatable(self) -> bool {
        self.lane() == Some(Scalar::REF)
    }

    /// Whether this is a scalar pointer, into any address space.
    pub fn is_pointer(self) -> bool {
        matches!(self, Type::Scalar(Scalar::Pointer { .. }))
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Type::Vector { .. })
    }
}

/// A struct or array type. Equal shapes have equal indices; a named struct is just its shape.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Aggregate(u32);
entity_impl!(Aggregate, "aggregate");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AggregateData {
    Struct { fields: Vec<Type>, packed: bool },
    Array { element: Type, length: u64 },
}

impl AggregateData {
    /// A struct's fields, or an array's one element type.
    pub(crate) fn member_types(&self) -> &[Type] {
        match self {
            AggregateData::Struct { fields, .. } => fields,
            AggregateData::Array { element, .. } => std::slice::from_ref(element),
        }
    }
}

/// What is computed once for each aggregate, so that no query walks a type.
#[derive(Clone, Debug)]
pub(crate) struct AggregateFacts {
    pub size: u64,
    pub align: u64,
    pub field_offsets: Vec<u64>,
    pub leaf_count: u64,
    pub holds_references: bool,
    pub is_scalable: bool,
}

/// A module's aggregate types, and the data layout that gives all types their sizes.
#[derive(Clone, Debug, Default)]
pub struct Types {
    pub(crate) layout: DataLayout,
    aggregates: PrimaryMap<Aggregate, (AggregateData, AggregateFacts)>,
    interned: FxHashMap<AggregateData, Aggregate>,
}

impl Types {
    pub fn new(layout: DataLayout) -> Types {
        Types { layout, aggregates: PrimaryMap::new(), interned: FxHashMap::default() }
    }

    #[inline]
    pub fn layout(&self) -> &DataLayout {
        &self.layout
    }

    pub fn intern(&mut self, data: AggregateData) -> Type {
        if let Some(&known) = self.interned.get(&data) {
            return Type::Aggregate(known);
        }
        let facts = self.compute_facts(&data);
        let aggregate = self.aggregates.push((data.clone(), facts));
        self.interned.insert(data, aggregate);
        Type::Aggregate(aggregate)
    }

    pub fn structure(&mut self, fields: &[Type]) -> Type {
        self.intern(AggregateData::Struct { fields: fields.to_vec(), packed: false })
    }

    pub fn array(&mut self, element: Type, length: u64) -> Type {
        self.intern(AggregateData::Array { element, length })
    }

    pub fn aggregate(&self, aggregate: Aggregate) -> &AggregateData {
        &self.aggregates[aggregate].0
    }

    pub(crate) fn facts(&self, aggregate: Aggregate) -> &AggregateFacts {
        &self.aggregates[aggregate].1
    }

    /// How many fields, elements or lanes `ty` has.
    pub fn member_count(&self, ty: Type) -> u64 {
        match ty {
            Type::Vector { lanes, .. } => lanes.into(),
            Type::Aggregate(aggregate) => match self.aggregate(aggregate) {
                AggregateData::Struct { fields, .. } => fields.len() as u64,
                AggregateData::Array { length, .. } => *length,
            },
            Type::Void | Type::Token | Type::Scalar(_) => 0,
        }
    }

    /// The type of a field, element or lane. Only a struct's index is checked against its length.
    pub fn member(&self, ty: Type, index: u64) -> Option<Type> {
        match ty {
            Type::Vector { element, .. } => Some(Type::Scalar(element)),
            Type::Aggregate(aggregate) => match self.aggregate(aggregate) {
                AggregateData::Struct { fields, .. } => fields.get(index as usize).copied(),
                AggregateData::Array { element, .. } => Some(*element),
            },
            Type::Void | Type::Token | Type::Scalar(_) => None,
        }
    }

    /// The type that the indices of an `extractvalue` or `insertvalue` lead to, if each is in range.
    pub fn member_at(&self, ty: Type, path: &[u32]) -> Option<Type> {
        path.iter().try_fold(ty, |outer, &index| {
            let in_range = !outer.is_vector() && u64::from(index) < self.member_count(outer);
            self.member(outer, index.into()).filter(|_| in_range)
        })
    }

    pub fn is_struct(&self, ty: Type) -> bool {
        matches!(ty, Type::Aggregate(aggregate) if matches!(self.aggregate(aggregate), AggregateData::Struct { .. }))
    }

    /// Whether its size is a multiple of `vscale`, which is known only when the program runs.
    #[inline]
    pub fn is_scalable(&self, ty: Type) -> bool {
        match ty {
            Type::Aggregate(aggregate) => self.facts(aggregate).is_scalable,
            _ => matches!(ty, Type::Vector { scalable: true, .. }),
        }
    }

    #[inline]
    pub fn holds_references(&self, ty: Type) -> bool {
        match ty {
            Type::Aggregate(aggregate) => self.facts(aggregate).holds_references,
            _ => ty.is_relocatable(),
        }
    }
}
