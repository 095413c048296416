//! Lets a slot of an alloca hold a reference at one time and narrower numbers at another.
//!
//! A narrow store would leave half of the reference, which the collector might follow. So a *twin* of the slot keeps the
//! last reference that was stored, and the slot is cleared first if it still holds that.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use sidle_ir::{Constant, Context, Function, IntPredicate, Op, Type, Value};

use super::evidence::{Origin, Place, WORD};
use super::{Slots, overlapping};
use crate::expand::{Sequence, expand_each};

/// An alloca and an offset.
type Slot = (Value, i64);

pub fn guard(context: &Context, function: &mut Function, retyped: &FxHashMap<Origin, Slots>) {
    // What each store does: the slots that it fills with a reference, and those that it writes a part of.
    let mut writes: FxHashMap<Value, [Vec<Slot>; 2]> = FxHashMap::default();
    for store in function.instructions().filter(|&value| matches!(function[value].op, Op::Store(_))) {
        let place = Place::of(context, function, function[store].operands[1]);
        let (Some(slots), Origin::Local(_, alloca), 0) = (retyped.get(&place.origin), place.origin, place.stride)
        else {
            continue;
        };
        for (within, part) in context.types.stored_parts(function[function[store].operands[0]].ty) {
            let (offset, bytes) = (place.offset.wrapping_add(within as i64), context.types.store_size(part) as i64);
            for slot in overlapping(slots, offset, bytes) {
                let is_partial = (slot, WORD) != (offset, bytes);
                if is_partial || part == Type::REF {
                    writes.entry(store).or_default()[usize::from(is_partial)].push((alloca, slot));
                }
            }
        }
    }
    let [filled, torn] = [0, 1].map(|kind| BTreeSet::from_iter(writes.values().flat_map(|slots| slots[kind].clone())));
    let twins = add_twins(function, &(&filled & &torn));
    let mut just_filled: &[Slot] = &[];
    expand_each(function, |sequence| {
        for (slot, twin) in just_filled.iter().filter_map(|slot| twins.get(slot)) {
            let stored = sequence.load(Type::REF, *slot);
            sequence.store(stored, *twin);
        }
        just_filled = writes.get(&sequence.current).map_or(&[], |[filled, _]| filled);
        for &(slot, twin) in writes.get(&sequence.current)?[1].iter().filter_map(|slot| twins.get(slot)) {
            sequence.clear_if_twin(slot, twin);
        }
        None
    });
}

/// Gives the address of each slot and of its twin. Both start as null, directly after the slot's alloca.
fn add_twins(function: &mut Function, slots: &BTreeSet<Slot>) -> FxHashMap<Slot, (Value, Value)> {
    let (mut twins, mut previous) = (FxHashMap::default(), None);
    expand_each(function, |sequence| {
        let alloca = previous.replace(sequence.current)?;
        for &(_, offset) in slots.range((alloca, i64::MIN)..=(alloca, i64::MAX)) {
            let [one, bytes] = [1, offset].map(|number| sequence.function.int(Type::I64, number));
            let (slot, twin) =
                (sequence.offset(alloca, bytes), sequence.push(Op::Alloca { element: Type::REF }, Type::PTR, &[one]));
            let null = sequence.function.constant(Type::REF, Constant::NULL);
            sequence.store(null, slot);
            sequence.store(null, twin);
            twins.insert((alloca, offset), (slot, twin));
        }
        None
    });
    twins
}

impl Sequence<'_> {
    fn clear_if_twin(&mut self, slot: Value, twin: Value) {
        let (held, recorded) = (self.load(Type::REF, slot), self.load(Type::REF, twin));
        let (is_same, null) =
            (self.compare(IntPredicate::Eq, held, recorded), self.function.constant(Type::REF, Constant::NULL));
        let kept = self.select(is_same, null, held);
        self.store(kept, slot);
        self.store(null, twin);
    }
}
