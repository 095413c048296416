//! Decides how each type is represented: as which scalars, and in what objects. `docs/language.md` has the rules.

use std::rc::Rc;

use sidle_abi::{FIRST_OBJECT_ADDRESS, MAX_RECORD_WORDS};
use sidle_ir::{Access, Type};
use smallvec::{SmallVec, smallvec};

use super::Unit;
use crate::limits;
use crate::types::{Head, Ty, TypeList};

/// The most scalars in an unboxed tuple or payload.
const MAX_UNBOXED_SCALARS: usize = 8;
/// The most scalars beside the tag of an unboxed enum, since every value pays for the widest variant.
const MAX_UNION_SCALARS: usize = 3;
/// The most payload-free variants in an enum that tells them apart by comparing with each.
const MAX_EMPTY_VARIANTS: usize = 3;
/// What nests deeper is boxed, which bounds the recursion.
const MAX_UNBOXED_DEPTH: usize = 64;

/// A type to stand for a reference whose own type does not matter.
pub const ANY_REFERENCE: Ty = Ty::STRING;

pub type Scalars = SmallVec<[Type; 4]>;

pub struct Layout {
    pub scalars: Scalars,
    niche: Option<Niche>,
    /// Whether two values are equal exactly when all their scalars are.
    pub compares_by_bits: bool,
    pub dispatch: Dispatch,
    /// An enum's variants. A tuple has one.
    pub variants: Vec<Variant>,
}

/// A reference among the scalars that never holds the small constants from `next` up.
#[derive(Clone, Copy)]
struct Niche {
    scalar: usize,
    next: i64,
}

/// How to tell which variant a value is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dispatch {
    /// There is at most one.
    Trivial,
    /// The first scalar is the variant's code.
    Integer,
    /// A reference holds the code of a payload-free variant; anything else means the variant `payload`.
    Niche { scalar: usize, payload: usize },
    /// The value is a reference to an object whose tag is the code.
    Header,
}

pub struct Variant {
    pub fields: TypeList,
    pub code: i64,
    pub storage: Storage,
}

pub enum Storage {
    /// For each field, where its scalars are among the value's. Scalars that no field uses are zero.
    Inline(Vec<SmallVec<[usize; 2]>>),
    /// The value refers to an object, whose layout is worked out when it is first needed.
    Boxed(std::cell::OnceCell<Rc<Record>>),
}

/// The layout of an object. References come first.
pub struct Record {
    pub tag: Option<u16>,
    pub references: usize,
    pub words: usize,
    pub fields: Vec<Field>,
}

pub struct Field {
    pub ty: Ty,
    /// Each scalar and its offset.
    pub slots: SmallVec<[(Type, i64); 2]>,
    /// Whether the value is kept in at most one word, and so is boxed if it is wider.
    pub is_cell: bool,
    pub access: Access,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FieldKind {
    Immutable,
    ImmutableCell,
    Mutable,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum RecordKind {
    Struct,
    /// Holds a wide value for a cell.
    Box,
    /// Holds a variable that closures share.
    Shared,
}

impl Layout {
    fn plain(scalars: &[Type], compares_by_bits: bool) -> Layout {
        let niche = (scalars == [Type::REF]).then_some(Niche { scalar: 0, next: 0 });
        Layout { scalars: scalars.into(), niche, compares_by_bits, dispatch: Dispatch::Trivial, variants: Vec::new() }
    }

    pub fn is_wide(&self) -> bool {
        self.scalars.len() > 1
    }

    /// The one scalar, if any, that a mutable field, element, global or shared variable holds.
    pub fn cell(&self) -> Option<Type> {
        if self.is_wide() { Some(Type::REF) } else { self.scalars.first().copied() }
    }

    /// The type of an element or a static in memory. A `bool` takes a byte, and so does a value with no scalars.
    pub fn storage(&self) -> Type {
        self.cell().filter(|&cell| cell != Type::I1).unwrap_or(Type::I8)
    }

    /// Whether a cell of zeroes is no value of this type.
    pub fn null_is_unset(&self) -> bool {
        self.is_wide() || self.niche.is_some_and(|niche| niche.next == 0)
    }
}

impl Variant {
    pub fn is_payload_free(&self) -> bool {
        matches!(&self.storage, Storage::Inline(fields) if fields.iter().all(|scalars| scalars.is_empty()))
    }
}

/// A variant with the layouts of its fields.
type Parts = (TypeList, Vec<Rc<Layout>>);

fn width((_, layouts): &Parts) -> usize {
    layouts.iter().map(|layout| layout.scalars.len()).sum()
}

/// Fields that take scalars in the order that `place` gives them out.
fn inline((fields, layouts): &Parts, code: i64, mut place: impl FnMut(Type) -> usize) -> Variant {
    let positions = layouts.iter().map(|layout| layout.scalars.iter().map(|&scalar| place(scalar)).collect());
    Variant { fields: fields.clone(), code, storage: Storage::Inline(positions.collect()) }
}

/// At most one variant has a payload, and the value is that payload. The others are constants in its niche.
fn transparent(parts: &[Parts], payload: usize) -> Option<Layout> {
    let mut niche = None;
    let mut scalars = Scalars::new();
    for layout in &parts[payload].1 {
        niche = niche.or(layout.niche.map(|inner| Niche { scalar: scalars.len() + inner.scalar, ..inner }));
        scalars.extend_from_slice(&layout.scalars);
    }
    let (mut dispatch, mut first_code) = (Dispatch::Trivial, 0);
    if parts.len() > 1 {
        let niche = niche.as_mut().filter(|niche| niche.next + (parts.len() as i64) < FIRST_OBJECT_ADDRESS as i64)?;
        (dispatch, first_code) = (Dispatch::Niche { scalar: niche.scalar, payload }, niche.next);
        niche.next += parts.len() as i64 - 1;
    }
    let mut positions = 0..;
    let mut variant = |(index, parts)| {
        inline(parts, first_code + niche_code(index, payload), |_| positions.next().expect("the range is endless"))
    };
    let variants = parts.iter().enumerate().map(&mut variant).collect();
    let layout = Layout { scalars, niche, compares_by_bits: true, dispatch, variants };
    (layout.scalars.len() <= MAX_UNBOXED_SCALARS).then_some(layout)
}

/// Numbers the variants other than `payload` from zero.
fn niche_code(variant: usize, payload: usize) -> i64 {
    (variant - usize::from(variant > payload)) as i64
}

/// A tag, and scalars that the variants share. References share only with references, and unlike numbers share an `i64`.
fn union(parts: &[Parts]) -> Option<Layout> {
    let mut scalars: Scalars = smallvec![Type::I64];
    let mut variants = Vec::new();
    for (code, parts) in (0..).zip(parts) {
        let mut taken = 1_u32;
        variants.push(inline(parts, code, |scalar| {
            let fits = |&at: &usize| taken >> at & 1 == 0 && (scalars[at] == Type::REF) == (scalar == Type::REF);
            let at = (0..scalars.len()).find(fits).unwrap_or(scalars.len());
            match scalars.get_mut(at) {
                Some(shared) if *shared != scalar => *shared = Type::I64,
                Some(_) => {}
                None => scalars.push(scalar),
            }
            taken |= 1 << at;
            at
        }));
    }
    let layout = Layout { scalars, niche: None, compares_by_bits: true, dispatch: Dispatch::Integer, variants };
    (layout.scalars.len() <= 1 + MAX_UNION_SCALARS).then_some(layout)
}

fn unboxed(parts: &[Parts]) -> Option<Layout> {
    let payloads: Vec<_> = (0..parts.len()).filter(|&index| width(&parts[index]) > 0).collect();
    let as_union = || parts.iter().all(|parts| width(parts) <= MAX_UNION_SCALARS).then(|| union(parts)).flatten();
    let mut layout = match payloads[..] {
        _ if parts.is_empty() => Layout::plain(&[], true),
        _ if parts.len() == 1 => transparent(parts, 0)?,
        [] => union(parts)?,
        _ if parts.len() - payloads.len() > MAX_EMPTY_VARIANTS => return None,
        [payload] => transparent(parts, payload).or_else(as_union)?,
        _ => as_union()?,
    };
    layout.compares_by_bits = parts.iter().flat_map(|(_, layouts)| layouts).all(|field| field.compares_by_bits);
    Some(layout)
}

/// One reference. It looks at no field's layout, so the type may contain itself.
fn boxed(variants: Vec<TypeList>) -> Layout {
    let payloads: Vec<_> = (0..variants.len()).filter(|&index| !variants[index].is_empty()).collect();
    let empty = variants.len() - payloads.len();
    let (dispatch, next) = match payloads[..] {
        _ if variants.len() == 1 => (Dispatch::Trivial, 0),
        [payload] if empty <= MAX_EMPTY_VARIANTS => (Dispatch::Niche { scalar: 0, payload }, empty as i64),
        _ => (Dispatch::Header, 0),
    };
    let variant = |(index, fields): (usize, TypeList)| match dispatch {
        Dispatch::Niche { payload, .. } if index != payload => {
            Variant { fields, code: niche_code(index, payload), storage: Storage::Inline(Vec::new()) }
        }
        _ => Variant { fields, code: index as i64, storage: Storage::Boxed(Default::default()) },
    };
    let variants = variants.into_iter().enumerate().map(variant).collect();
    let niche = Some(Niche { scalar: 0, next });
    Layout { scalars: smallvec![Type::REF], niche, compares_by_bits: false, dispatch, variants }
}

impl Unit<'_, '_> {
    pub fn layout(&mut self, ty: Ty) -> Rc<Layout> {
        if let Some(layout) = self.layouts.get(&ty) {
            return layout.clone();
        }
        let layout = Rc::new(match self.head(ty) {
            Head::Int => Layout::plain(&[Type::I64], true),
            Head::Float => Layout::plain(&[Type::F64], false),
            Head::Bool => Layout::plain(&[Type::I1], true),
            Head::String => Layout::plain(&[Type::REF], false),
            Head::Struct(_) | Head::Array | Head::Function | Head::View => Layout::plain(&[Type::REF], true),
            Head::Slice => Layout::plain(&[Type::REF, Type::I64], true),
            Head::Tuple => self.variants_layout(vec![self.program.types.copy_arguments(ty)], false),
            Head::Enum(adt) => {
                let count = self.program.adts[adt].members.len();
                let variants = (0..count).map(|variant| self.program.member_types(ty, variant)).collect();
                self.variants_layout(variants, self.program.adts[adt].is_recursive)
            }
            Head::Error | Head::Parameter(_) | Head::Variable(_) => unreachable!("only concrete types are lowered"),
        });
        self.layouts.insert(ty, layout.clone());
        layout
    }

    fn variants_layout(&mut self, variants: Vec<TypeList>, is_recursive: bool) -> Layout {
        let is_excessive = self.layout_depth >= MAX_UNBOXED_DEPTH || self.program.types.count() > limits::TYPES;
        if is_recursive || (is_excessive && variants.iter().any(|fields| !fields.is_empty())) {
            return boxed(variants);
        }
        self.layout_depth += 1;
        let mut with_layouts = |fields: &TypeList| (fields.clone(), fields.iter().map(|&ty| self.layout(ty)).collect());
        let parts: Vec<Parts> = variants.iter().map(&mut with_layouts).collect();
        self.layout_depth -= 1;
        unboxed(&parts).unwrap_or_else(|| boxed(variants))
    }

    /// The object of a variant, if it is boxed.
    pub fn variant_record(&mut self, layout: &Layout, variant: usize) -> Option<Rc<Record>> {
        let Variant { fields, code, storage: Storage::Boxed(record) } = &layout.variants[variant] else { return None };
        let record = record.get_or_init(|| {
            let width: usize = fields.iter().map(|&ty| self.layout(ty).scalars.len()).sum();
            let kind = if width > MAX_RECORD_WORDS { FieldKind::ImmutableCell } else { FieldKind::Immutable };
            let record = self.lay_out(0, fields.iter().map(|&ty| (ty, kind)));
            Rc::new(Record { tag: (layout.dispatch == Dispatch::Header).then_some(*code as u16), ..record })
        });
        Some(record.clone())
    }

    pub fn record(&mut self, kind: RecordKind, ty: Ty) -> Rc<Record> {
        if let Some(record) = self.records.get(&(kind, ty)) {
            return record.clone();
        }
        let fields = match kind {
            RecordKind::Box => vec![(ty, FieldKind::Immutable)],
            RecordKind::Shared => vec![(ty, FieldKind::Mutable)],
            RecordKind::Struct => (0..self.program.adt_of(ty).members.len())
                .map(|index| {
                    let is_mutable = self.program.adt_of(ty).members[index].is_mutable;
                    let kind = if is_mutable { FieldKind::Mutable } else { FieldKind::Immutable };
                    (self.program.member_types(ty, index)[0], kind)
                })
                .collect(),
        };
        let record = Rc::new(self.lay_out(0, fields.into_iter()));
        self.records.insert((kind, ty), record.clone());
        record
    }

    /// An object of these fields, after `reserved` traced slots.
    pub fn lay_out(&mut self, reserved: usize, fields: impl Iterator<Item = (Ty, FieldKind)>) -> Record {
        let mut field = |(ty, kind)| {
            let (layout, is_cell) = (self.layout(ty), kind != FieldKind::Immutable);
            let scalars = if is_cell { layout.cell().into_iter().collect() } else { layout.scalars.clone() };
            let access =
                Access { class: Some(self.fresh_class()), immutable: kind != FieldKind::Mutable, ..Access::default() };
            Field { ty, slots: scalars.iter().map(|&scalar| (scalar, 0)).collect(), is_cell, access }
        };
        let mut fields: Vec<Field> = fields.map(&mut field).collect();
        let mut words = reserved;
        let mut place = |traced: bool| {
            for (_, offset) in
                fields.iter_mut().flat_map(|field| &mut field.slots).filter(|slot| (slot.0 == Type::REF) == traced)
            {
                *offset = 8 * words as i64;
                words += 1;
            }
            words
        };
        let (references, words) = (place(true), place(false));
        Record { tag: None, references, words, fields }
    }
}
