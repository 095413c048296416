//! The slots of memory whose shape a function does not show, but which it uses for references.

use rustc_hash::FxHashMap;
use sidle_ir::analysis::Dominators;
use sidle_ir::{Block, Function, PointerUse, Types, Value};

use super::Body;

/// How many offsets, and how many accesses, are looked at for one copy.
const MAX_STEPS: usize = 64;

/// The places where a function loads or stores a reference, by the pointer that they are offsets from.
pub struct SeenSlots {
    dominators: Dominators,
    slots: FxHashMap<Value, Vec<(i64, Block)>>,
}

impl SeenSlots {
    pub fn new(types: &Types, body: &Body) -> SeenSlots {
        let (function, mut slots) = (body.function, FxHashMap::<Value, Vec<_>>::default());
        for access in body.instructions() {
            if let PointerUse::Access { address, stored } = function[access].pointer_use()
                && body.provenance.is_movable(function, stored.map_or(access, |at| function[access].operands[at]))
            {
                let (start, offset) = split_offset(types, function, function[access].operands[address]);
                slots.entry(start).or_default().push((offset, function[access].block.unwrap()));
            }
        }
        SeenSlots { dominators: Dominators::new(body.cfg), slots }
    }

    /// Where the copy's source has those that are used on every path through it.
    pub fn copied_by(&self, types: &Types, function: &Function, copy: Value) -> impl Iterator<Item = u64> {
        let (data, block) = (&function[copy], function[copy].block.unwrap());
        let (start, from) = split_offset(types, function, data.operands[1]);
        let length = function.as_unsigned(data.operands[2]).unwrap_or(1);
        let seen = self.slots.get(&start).into_iter().flatten().take(MAX_STEPS);
        let sure = seen.filter(move |&&(_, at)| self.dominators.dominates(at, block));
        sure.map(move |&(offset, _)| offset.wrapping_sub(from) as u64).filter(move |&offset| offset < length)
    }
}

/// The pointer that this one is a constant offset from, and that offset.
pub fn split_offset(types: &Types, function: &Function, pointer: Value) -> (Value, i64) {
    let step = |&(pointer, offset): &(Value, i64)| {
        let step = types.offset_of(function, pointer).filter(|step| step.scaled.is_empty())?;
        Some((function[pointer].operands[0], offset.wrapping_add(step.constant)))
    };
    std::iter::successors(Some((pointer, 0)), step).take(MAX_STEPS).last().unwrap_or((pointer, 0))
}
