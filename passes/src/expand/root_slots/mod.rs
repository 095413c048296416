//! Gives an alloca or a global a type that names each reference which it may hold, so that those become roots.
//!
//! Front ends often allocate bytes and decide later what goes there. A slot that is wrongly taken for a root does no
//! harm: what else it holds is an immediate to the collector.

mod copies;
mod evidence;
mod initial_values;
mod place;
mod static_objects;
mod unions;

use std::cell::LazyCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use sidle_ir::additions::ParameterSlot;
use sidle_ir::{AggregateData, Context, Function, Module, Op, SymbolKind, Type, Types, Value, ValueData};

use crate::statepoints::Violation;
use crate::word::WORD;
use evidence::Trust;
use initial_values::retype_global;
use place::{Origin, Place};

/// A larger alloca or global gets no slots here, since the JIT refuses it.
const MAX_BYTES: u64 = 1 << 30;
/// With more slots than this to add, each word becomes one, which is a smaller type.
const MAX_LISTED_SLOTS: usize = 4096;

/// The bytes of a global or an alloca, in order: so many references, or so many bytes of anything else.
#[derive(Clone, Copy)]
pub enum Run {
    References(i64),
    Bytes(i64),
}

pub fn declare_roots(module: &mut Module) -> Vec<Violation> {
    static_objects::follow_layouts(&mut module.context);
    let places = evidence::references(module, Trust::Guesses);
    let mut refused = dynamic_roots(module, &places);
    let (context, mut unrooted) = (&mut module.context, FxHashMap::default());
    for (symbol, data) in &mut context.symbols {
        let origin = Origin::Global(symbol);
        if let SymbolKind::Global(global) = &mut data.kind
            && let Some(places) = places.get(&origin).filter(|_| !global.constant)
            && let Some(runs) = with_missing_slots(&context.types, global.ty, 1, places)
            // A static object's header comes from its type.
            && (global.space != 0 || retype_global(&mut context.types, global, &runs, true).is_none())
        {
            let declared: BTreeSet<u64> = context.types.reference_offsets(global.ty).collect();
            if global.space == 0 && context.additions.earlier.contains(symbol) {
                global.ty = shape(&mut context.types, &runs, true);
                let added = context.types.reference_offsets(global.ty).filter(|offset| !declared.contains(offset));
                context.additions.late_roots.extend(added.map(|offset| (symbol, offset)));
            } else {
                unrooted.insert(origin, declared);
            }
        }
    }
    for function in module.functions.iter().filter(|_| context.additions.is_open) {
        let pointers = function.parameters.iter().enumerate().filter(|&(_, &it)| function[it].ty == Type::PTR);
        let slots = pointers.flat_map(|(position, &parameter)| {
            let found = places.get(&Origin::Local(function.symbol, parameter)).into_iter().flatten();
            found.map(move |&Place { offset, stride, .. }| ParameterSlot { position, offset, stride })
        });
        context.additions.parameter_slots.insert(function.symbol, slots.collect());
    }
    for function in &mut module.functions {
        for alloca in function.instructions().collect::<Vec<_>>() {
            if let Op::Alloca { element } = function[alloca].op
                && let Some(places) = places.get(&Origin::Local(function.symbol, alloca))
                && let Some(count) = function.as_unsigned(function[alloca].operands[0])
                && let Some(runs) = with_missing_slots(&context.types, element, count, places)
            {
                let alignment = function.stated_alignment(alloca).max(context.types.align(element)).max(WORD as u64);
                function.set_alignment(alloca, alignment);
                function[alloca].op = Op::Alloca { element: shape(&mut context.types, &runs, true) };
                function[alloca].operands[0] = function.int(Type::I32, 1);
            }
        }
        copies::retype_words(context, function, &places);
        unions::guard(context, function, &places);
        refused.extend(function.instructions().filter_map(|value| unrooted_store(context, function, value, &unrooted)));
    }
    refused
}

/// A guess refuses nothing.
fn dynamic_roots(module: &Module, guessed: &FxHashMap<Origin, Vec<Place>>) -> Vec<Violation> {
    let shown = LazyCell::new(|| evidence::references(module, Trust::Types));
    let is_refused = |function: &Function, alloca: Value| {
        let (data, origin) = (&function[alloca], Origin::Local(function.symbol, alloca));
        matches!(data.op, Op::Alloca { .. })
            && function.as_unsigned(data.operands[0]).is_none()
            && (module.context.is_root(data) || guessed.contains_key(&origin) && shown.contains_key(&origin))
    };
    let allocas = module.functions.iter().flat_map(|function| {
        function.instructions().filter(|&value| is_refused(function, value)).map(|alloca| &function[alloca])
    });
    let refuse = |alloca: &ValueData| Violation {
        position: alloca.position,
        message: "an `alloca` of variable size cannot hold references".into(),
        help: "allocate an array with `@sidle_alloc_refs`, or give the alloca a constant size".into(),
    };
    allocas.map(refuse).collect()
}

/// The layout of `count` elements, if their type does not name all of their slots. Of slots that overlap, those that the
/// type names are kept, and then the lowest.
fn with_missing_slots(types: &Types, element: Type, count: u64, places: &[Place]) -> Option<Vec<Run>> {
    let stride = types.size(element);
    let bytes = Some(stride.saturating_mul(count)).filter(|&bytes| bytes <= MAX_BYTES)? as i64;
    let within: Vec<u64> = types.reference_offsets(element).collect();
    if within.len() as u64 * WORD as u64 == stride {
        return None;
    }
    let elements = 0..if within.is_empty() { 0 } else { count };
    let mut slots =
        BTreeSet::from_iter(elements.flat_map(|index| within.iter().map(move |at| (index * stride + at) as i64)));
    let declared = slots.len();
    let found = || places.iter().flat_map(|place| place.offsets_within(0, bytes));
    let is_aligned =
        places.iter().all(|place| place.stride < WORD && place.stride > 0 || (place.offset | place.stride) % WORD == 0);
    let is_many = found().filter(|offset| !slots.contains(offset)).nth(MAX_LISTED_SLOTS).is_some();
    if is_many && is_aligned && slots.iter().all(|slot| slot % WORD == 0) {
        return Some(vec![Run::References(bytes / WORD), Run::Bytes(bytes % WORD)]);
    }
    for offset in BTreeSet::from_iter(found()) {
        if slots.range(offset - (WORD - 1)..offset + WORD).next().is_none() {
            slots.insert(offset);
        }
    }
    (slots.len() > declared).then(|| runs_of(&Vec::from_iter(slots), bytes))
}

fn runs_of(slots: &[i64], bytes: i64) -> Vec<Run> {
    let (mut runs, mut end) = (Vec::new(), 0);
    for run in slots.chunk_by(|low, high| low + WORD == *high) {
        runs.extend([Run::Bytes(run[0] - end), Run::References(run.len() as i64)]);
        end = run[run.len() - 1] + WORD;
    }
    runs.push(Run::Bytes(bytes - end));
    runs
}

fn shape(types: &mut Types, runs: &[Run], packed: bool) -> Type {
    let field = |run: &Run| match *run {
        Run::References(count) => types.array(Type::REF, count as u64),
        Run::Bytes(count) => types.array(Type::I8, count as u64),
    };
    let fields = runs.iter().map(field).collect();
    types.intern(AggregateData::Struct { fields, packed })
}

/// `unrooted` has the slots that the type of each such global does name.
fn unrooted_store(
    context: &Context,
    function: &Function,
    store: Value,
    unrooted: &FxHashMap<Origin, BTreeSet<u64>>,
) -> Option<Violation> {
    let (stored, pointer) = function[store].stored_and_pointer().filter(|_| !unrooted.is_empty())?;
    let place = Place::of(context, function, pointer);
    let (slots, Origin::Global(symbol)) = (unrooted.get(&place.origin)?, place.origin) else { return None };
    let mut offsets = context.types.reference_offsets(function[stored].ty);
    let is_lost = offsets.any(|offset| !slots.contains(&offset.wrapping_add_signed(place.offset)));
    (is_lost && place.stride == 0 && function.as_constant(stored).is_none()).then(|| Violation {
        position: function[store].position,
        message: format!("a reference is stored where the type of `@{}` has none", context.symbols[symbol].name),
        help: "give the global a type with a `ptr addrspace(1)` there, so that the collector sees it".into(),
    })
}
