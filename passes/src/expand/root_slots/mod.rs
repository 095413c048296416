//! Gives an alloca or a global a type that names each reference which it may hold, so that those become roots.
//!
//! Front ends often allocate bytes and decide later what goes there. A slot that is wrongly taken for a root does no
//! harm: what else it holds is an immediate to the collector.

mod evidence;
mod unions;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use sidle_ir::{AggregateData, Constant, Context, Function, Module, Op, SymbolKind, Type, Types, Value};

use crate::barriers::stored_and_pointer;
use crate::statepoints::Violation;
use evidence::{Origin, Place, WORD};

/// More is refused later, in any case.
const MAX_BYTES: u64 = 1 << 30;

type Slots = BTreeSet<i64>;

pub fn declare(module: &mut Module) -> Vec<Violation> {
    let mut places: BTreeMap<Origin, Vec<Place>> = BTreeMap::new();
    evidence::references(module).into_iter().for_each(|place| places.entry(place.origin).or_default().push(place));
    let (context, mut unrooted) = (&mut module.context, FxHashMap::default());
    for (origin, places) in &places {
        let &Origin::Global(symbol) = origin else { continue };
        let SymbolKind::Global(global) = &mut context.symbols[symbol].kind else { continue };
        let Some((slots, bytes)) = with_missing_slots(&context.types, global.ty, 1, places) else { continue };
        let is_blank =
            matches!(global.initializer, Some(Constant::Zero | Constant::Int(0) | Constant::NULL | Constant::Undef));
        if is_blank && global.space == 0 {
            (global.ty, global.initializer) = (shape(&mut context.types, &slots, bytes), Some(Constant::Zero));
        } else {
            let declared: Slots = context.types.reference_offsets(global.ty).map(|offset| offset as i64).collect();
            unrooted.insert(*origin, &slots - &declared);
        }
    }
    let mut refused = Vec::new();
    for function in &mut module.functions {
        let mut retyped = FxHashMap::default();
        for alloca in function.instructions().collect::<Vec<_>>() {
            let origin = Origin::Local(function.symbol, alloca);
            if let Op::Alloca { element } = function[alloca].op
                && let Some((places, count)) =
                    places.get(&origin).zip(function.as_unsigned(function[alloca].operands[0]))
                && let Some((slots, bytes)) = with_missing_slots(&context.types, element, count, places)
            {
                let alignment = function.stated_alignment(alloca).max(context.types.align(element)).max(WORD as u64);
                function.carried_allocas.entry(alloca).or_default().align_log2 = Some(alignment.ilog2() as u8);
                function[alloca].op = Op::Alloca { element: shape(&mut context.types, &slots, bytes) };
                function[alloca].operands[0] = function.int(Type::I32, 1);
                retyped.insert(origin, slots);
            }
        }
        if !retyped.is_empty() {
            unions::guard(context, function, &retyped);
        }
        refused.extend(function.instructions().filter_map(|value| unrooted_store(context, function, value, &unrooted)));
    }
    refused
}

/// All the slots of `count` elements and their size, if the type does not name them all. Of slots that overlap, those
/// that the type names are kept, and then the lowest.
fn with_missing_slots(types: &Types, element: Type, count: u64, places: &[Place]) -> Option<(Slots, i64)> {
    let stride = types.size(element);
    let bytes = Some(stride.saturating_mul(count)).filter(|&bytes| bytes <= MAX_BYTES)? as i64;
    let within: Vec<u64> = types.reference_offsets(element).collect();
    if within.len() as u64 * WORD as u64 == stride {
        return None;
    }
    let elements = 0..if within.is_empty() { 0 } else { count };
    let mut slots: Slots =
        elements.flat_map(|index| within.iter().map(move |at| (index * stride + at) as i64)).collect();
    let declared = slots.len();
    for offset in places.iter().flat_map(|place| place.offsets_within(0, bytes)).collect::<Slots>() {
        if overlapping(&slots, offset, WORD).next().is_none() {
            slots.insert(offset);
        }
    }
    (slots.len() > declared).then_some((slots, bytes))
}

fn overlapping(slots: &Slots, offset: i64, bytes: i64) -> impl Iterator<Item = i64> {
    slots.range(offset.saturating_sub(WORD - 1)..offset.saturating_add(bytes)).copied()
}

/// A packed struct of `bytes` bytes with references in the slots.
fn shape(types: &mut Types, slots: &Slots, bytes: i64) -> Type {
    let (mut fields, mut end) = (Vec::new(), 0);
    for run in Vec::from_iter(slots.iter().copied()).chunk_by(|low, high| low + WORD == *high) {
        fields.extend((run[0] > end).then(|| types.array(Type::I8, (run[0] - end) as u64)));
        fields.push(types.array(Type::REF, run.len() as u64));
        end = run[run.len() - 1] + WORD;
    }
    fields.extend((bytes > end).then(|| types.array(Type::I8, (bytes - end) as u64)));
    types.intern(AggregateData::Struct { fields, packed: true })
}

fn unrooted_store(
    context: &Context,
    function: &Function,
    store: Value,
    unrooted: &FxHashMap<Origin, Slots>,
) -> Option<Violation> {
    let (stored, pointer) = stored_and_pointer(function, store).filter(|_| !unrooted.is_empty())?;
    let place = Place::of(context, function, pointer);
    let (slots, Origin::Global(symbol)) = (unrooted.get(&place.origin)?, place.origin) else { return None };
    let mut offsets = context.types.reference_offsets(function[stored].ty);
    let is_lost = offsets.any(|offset| slots.contains(&place.offset.wrapping_add(offset as i64)));
    (is_lost && function.as_constant(stored).is_none()).then(|| Violation {
        position: function[store].position,
        message: format!("a reference is stored where the type of `@{}` has none", context.symbols[symbol].name),
        help: "give the global a type with a `ptr addrspace(1)` there, so that the collector sees it".into(),
    })
}
