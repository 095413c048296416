//! A reference may be put only in a traced slot, and only whole. This finds the mistakes that one function shows.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use sidle_abi::Layout;
use sidle_ir::{AggregateData, CastOp, Constant, Context, Function, Op, Scalar, Type, Types, Value};

use super::derived::inserted_parts;
use super::kind_tests::KindTests;
use super::seen_slots::SeenSlots;
use super::{Body, Checker};
use crate::statepoints::bases::Bases;
use crate::word::common_stride;

const WORD: u64 = sidle_abi::WORD as u64;
/// How many slots of a copy's source are compared with its destination, which keeps the cost of a copy constant.
const MAX_COMPARED_SLOTS: usize = 64;
const UNTRACED_HELP: &str = "an object's traced slots are its first words: count this one in the first argument of \
                             `@sidle_alloc`, or use `@sidle_alloc_refs`";

#[derive(Clone, PartialEq, Eq)]
enum Shape {
    /// A new object, of which so many bytes are traced. For an array of references that is all of them.
    Traced(u64),
    /// A new object with a constant layout.
    LaidOut(Rc<Layout>),
    /// Some other object, whose slots are whole words.
    Aligned,
    /// An alloca or a global.
    Typed(Type),
    /// A constant global, whose references never move.
    Constant(Type),
    /// A static object. Its header comes from its type, so it cannot gain slots.
    Static(Type),
}

/// Where a pointer points.
#[derive(Clone)]
pub struct Place {
    /// What it is an offset from.
    start: Value,
    shape: Shape,
    offset: i64,
    /// An unknown multiple of this is added to the offset. It is whole words.
    stride: i64,
}

pub fn static_objects_are_aligned(context: &Context) -> bool {
    context.globals().all(|(_, global)| global.space != Scalar::HEAP_SPACE || is_aligned(&context.types, global.ty))
}

fn is_aligned(types: &Types, ty: Type) -> bool {
    let Type::Aggregate(aggregate) = ty else { return true };
    match types.aggregate(aggregate) {
        _ if !types.holds_references(ty) => true,
        AggregateData::Array { element, .. } => is_aligned(types, *element),
        AggregateData::Struct { fields, packed } => !packed && fields.iter().all(|&field| is_aligned(types, field)),
    }
}

impl Checker<'_> {
    pub(super) fn check_slots(&mut self, body: &Body) {
        let (function, types) = (body.function, &self.context.types);
        let is_movable = |part: Value| body.provenance.is_movable(function, part);
        let stores = body.instructions().filter_map(|user| {
            let (stored, pointer) = function[user].stored_and_pointer()?;
            (function[pointer].ty == Type::REF && inserted_parts(function, stored).any(is_movable))
                .then_some((user, stored, pointer))
        });
        let stores: Vec<_> = stores.collect();
        let copies: Vec<Value> = body.instructions().filter(|&call| self.is_copy(function, call)).collect();
        if stores.is_empty() && copies.is_empty() {
            return;
        }
        let copied = copies.iter().flat_map(|&copy| function[copy].operands[..2].iter().copied());
        let pointers: Vec<Value> = stores.iter().map(|&(.., pointer)| pointer).chain(copied).collect();
        let places = self.locate(body, &pointers);
        let (tests, mut found) = (OnceCell::new(), Vec::new());
        for (user, stored, pointer) in stores {
            let Some(place) = &places[pointer] else { continue };
            if types.reference_offsets(function[stored].ty).any(|offset| place.hides(types, offset)) {
                let message = "a reference is stored where the collector does not trace it";
                found.push((user, message, place.help()));
            }
        }
        let seen = OnceCell::new();
        for copy in copies {
            let [to, from] = [0, 1].map(|position| places[function[copy].operands[position]].as_ref());
            let length = function.as_int(function[copy].operands[2]).and_then(|length| u64::try_from(length).ok());
            // Bytes that are copied out to a variable may be a tag that is being read.
            let is_to_slots = function[function[copy].operands[0]].ty == Type::REF;
            let tears =
                |place: &&Place| [Some(0), length].into_iter().flatten().any(|end| place.is_within_slot(types, end));
            if length == Some(0) {
                continue;
            }
            if to.iter().chain(from.iter().filter(|_| is_to_slots)).any(tears) {
                let help = "start and end a copy of traced slots on a multiple of 8 bytes";
                found.push((copy, "this copy takes only part of a reference", help));
            } else if let Some(to) = to
                && (from.is_some_and(|from| loses_reference(types, to, from, length.unwrap_or(1)))
                    || matches!(to.shape, Shape::Static(_))
                        && seen
                            .get_or_init(|| SeenSlots::new(types, body))
                            .copied_by(types, function, copy)
                            .any(|slot| to.hides(types, slot)))
            {
                let message = "a reference is copied to where the collector does not trace it";
                found.push((copy, message, to.help()));
            }
        }
        found.retain(|&(access, ..)| {
            let data = &function[access];
            let pointers = data.stored_and_pointer().map_or_else(|| data.operands[..2].to_vec(), |(_, to)| vec![to]);
            let mut known = pointers.iter().flat_map(|&it| &places[it]).filter(|place| place.shape != Shape::Aligned);
            !known.any(|place| tests.get_or_init(|| KindTests::new(body, &self.callees)).guard(place.start, access))
        });
        found.into_iter().for_each(|(access, message, help)| self.report(&function[access], message, help));
    }

    fn is_copy(&self, function: &Function, value: Value) -> bool {
        let operands = self.context.copied(&function[value]);
        operands.is_some_and(|[to, from, _]| function[to].ty.is_pointer() && function[from].ty.is_pointer())
    }

    /// The places of the wanted pointers, and others, where the function shows them.
    fn locate(&self, body: &Body, wanted: &[Value]) -> SecondaryMap<Value, Option<Place>> {
        let (function, types) = (body.function, &self.context.types);
        let mut places: SecondaryMap<Value, Option<Place>> = SecondaryMap::new();
        let outside_blocks = function.values.keys().filter(|&value| function[value].block.is_none());
        for value in outside_blocks.chain(body.instructions()).filter(|&value| function[value].ty.is_pointer()) {
            let place = match types.offset_of(function, value) {
                Some(step) => places[function[value].operands[0]].clone().and_then(|from| {
                    let offset = from.offset.wrapping_add(step.constant);
                    let stride =
                        step.scaled.iter().fold(from.stride, |stride, &(_, scale)| common_stride(stride, scale));
                    (stride % WORD as i64 == 0).then_some(Place { offset, stride, ..from })
                }),
                None => self.start(body, value),
            };
            places[value] = place;
        }
        // In an object that is all traced or all untraced, a pointer with an unknown offset still has a known kind of
        // slot.
        let cursors: Vec<Value> =
            wanted.iter().copied().filter(|it| function[*it].ty == Type::REF && places[*it].is_none()).collect();
        let bases = Bases::infer(function, body.provenance, &cursors);
        for cursor in cursors {
            if let Some(start @ Place { shape: Shape::Traced(0 | u64::MAX), .. }) = places[bases.anchor(cursor)].clone()
            {
                places[cursor] = Some(Place { stride: WORD as i64, ..start });
            }
        }
        places
    }

    pub(super) fn start(&self, body: &Body, value: Value) -> Option<Place> {
        let (function, data) = (body.function, &body.function[value]);
        let traced = |slots: i64| Shape::Traced((slots as u64).saturating_mul(WORD));
        let shape = match data.op {
            _ if let Some((layout, _)) = self.context.allocated_layout(function, value) => {
                Shape::LaidOut(layout.into())
            }
            _ if data.is_allocation() => function.traced_slots(value).map_or(Shape::Aligned, traced),
            Op::Alloca { element } => Shape::Typed(element),
            Op::Constant(Constant::Address { symbol, offset }) => {
                let global = self.context.global(symbol?)?;
                let is_static = data.ty == Type::REF && global.initializer.is_some();
                let shape = match (global.constant, is_static) {
                    (true, _) => Shape::Constant(global.ty),
                    (_, true) => Shape::Static(global.ty),
                    _ => Shape::Typed(global.ty),
                };
                return Some(Place { start: value, shape, offset, stride: 0 });
            }
            Op::Cast(CastOp::IntToPtr) => return None,
            _ if self.slots_are_aligned
                && body.provenance.is_movable(function, value)
                && !body.provenance.is_derived(value) =>
            {
                Shape::Aligned
            }
            _ => return None,
        };
        Some(Place { start: value, shape, offset: 0, stride: 0 })
    }
}

impl Place {
    /// Whether a reference that starts so many bytes on would surely be hidden. A type gains slots where it needs them.
    pub fn is_untraced(&self, bytes: u64) -> bool {
        let offset = (self.offset as u64).wrapping_add(bytes);
        match self.shape {
            Shape::Typed(_) | Shape::Constant(_) | Shape::Static(_) => false,
            _ if !offset.is_multiple_of(WORD) => true,
            Shape::Traced(traced) => traced == 0 || (self.stride == 0 && offset >= traced),
            Shape::LaidOut(ref layout) => layout.are_traced(offset as i64, self.stride as u64) == Some(false),
            Shape::Aligned => false,
        }
    }

    /// Like [`Self::is_untraced`], but also judges a static object. That is sound only for a store in this function: a
    /// callee may test for a static object, such as `Nil`, before it stores.
    fn hides(&self, types: &Types, bytes: u64) -> bool {
        match self.shape {
            Shape::Static(ty) if self.stride != 0 => !types.holds_references(ty),
            Shape::Static(_) => self.first_slot(types, bytes..bytes + 1) != Some(bytes as i64),
            _ => self.is_untraced(bytes),
        }
    }

    /// Where the first slot starts that is sure to overlap these bytes, counted from this place.
    fn first_slot(&self, types: &Types, bytes: Range<u64>) -> Option<i64> {
        let is_array = self.shape == Shape::Traced(u64::MAX);
        let origin = if is_array { self.offset.rem_euclid(WORD as i64) } else { self.offset };
        let origin = u64::try_from(origin).ok().filter(|_| (self.stride == 0 || is_array) && !bytes.is_empty())?;
        let (start, end) = (origin.saturating_add(bytes.start), origin.saturating_add(bytes.end));
        let slot = match self.shape {
            Shape::Traced(traced) => (start < traced).then_some(start - start % WORD),
            Shape::Typed(ty) | Shape::Constant(ty) | Shape::Static(ty) => first_reference(types, ty, start..end),
            Shape::LaidOut(ref layout) => layout.slots(start - start % WORD..end).next(),
            Shape::Aligned => None,
        };
        slot.map(|slot| slot.wrapping_sub(origin) as i64)
    }

    pub fn help(&self) -> &'static str {
        match self.shape {
            Shape::Static(_) => "give the static object a type with a `ptr addrspace(1)` there",
            Shape::LaidOut(_) => "list this offset in the object's layout",
            _ => UNTRACED_HELP,
        }
    }

    fn is_within_slot(&self, types: &Types, bytes: u64) -> bool {
        self.first_slot(types, bytes..bytes + 1).is_some_and(|slot| slot < bytes as i64)
    }
}

fn loses_reference(types: &Types, to: &Place, from: &Place, length: u64) -> bool {
    let traced_bytes = match (&to.shape, &from.shape) {
        (_, Shape::Constant(_)) => return false,
        (Shape::Traced(traced), _) => traced.saturating_sub(to.offset as u64).min(length),
        // `declare-roots` writes packed types, and may have taken a number for a reference.
        (Shape::LaidOut(_) | Shape::Static(_), &Shape::Typed(Type::Aggregate(aggregate)))
            if matches!(types.aggregate(aggregate), AggregateData::Struct { packed: true, .. }) =>
        {
            return false;
        }
        _ => length,
    };
    let next = |&slot: &i64| from.first_slot(types, (slot + WORD as i64) as u64..length);
    let first_slots = std::iter::successors(from.first_slot(types, 0..length), next).take(MAX_COMPARED_SLOTS);
    first_slots.chain(from.first_slot(types, traced_bytes..length)).any(|slot| to.hides(types, slot as u64))
}

/// The offset of the first reference in a value that overlaps these bytes of it.
fn first_reference(types: &Types, ty: Type, bytes: Range<u64>) -> Option<u64> {
    if !types.holds_references(ty) || bytes.start >= types.store_size(ty).min(bytes.end) {
        return None;
    }
    if !matches!(ty, Type::Aggregate(_)) {
        return Some(bytes.start - bytes.start % WORD);
    }
    let first = if types.is_struct(ty) { 0 } else { bytes.start / types.member_offset(ty, 1) };
    let members = (first..types.member_count(ty)).map(|index| (index, types.member_offset(ty, index)));
    members.take_while(|&(_, at)| at < bytes.end).find_map(|(index, at)| {
        Some(at + first_reference(types, types.member(ty, index)?, bytes.start.saturating_sub(at)..bytes.end - at)?)
    })
}
