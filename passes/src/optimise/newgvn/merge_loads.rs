//! Replaces a load by a phi, where each way into a join above it has already stored or loaded the value.

use rustc_hash::FxHashMap;
use sidle_ir::analysis::memory::{AccessKind, MemoryAccess, MemorySsa, Place, Walker, is_known_before};
use sidle_ir::edit::remove_blocks_outside;
use sidle_ir::{Block, Context, Function, Op, Operands, Type, Value, ValueData};

use crate::optimise::equivalence::Key;

/// How many predecessors a join may have, and how many dominators of each are searched for a load.
const MAX_PREDECESSORS: usize = 8;
const MAX_DOMINATORS: usize = 8;

pub fn merge_loads(context: &Context, function: &mut Function, memory: &mut MemorySsa) {
    // A new phi would need inputs from unreachable blocks too.
    remove_blocks_outside(function, memory.cfg());
    let is_load = |&value: &Value| matches!(function[value].op, Op::Load(access) if access.is_plain());
    let loads: Vec<Value> = function.instructions().filter(is_load).collect();
    if loads.is_empty() || function.layout.len() == 1 {
        return;
    }
    let walker = Walker::new(context, function, memory);
    let mut merger = Merger { context, function, memory, walker, loaded: FxHashMap::default() };
    let candidates: Vec<_> = loads.into_iter().filter_map(|load| merger.note(load)).collect();
    let merged: Vec<_> =
        candidates.iter().filter_map(|candidate| Some((candidate.load, merger.merge(candidate)?))).collect();
    super::replace_all(merged, function, memory);
}

/// A load whose place nothing changes after the start of `join`.
struct Candidate {
    load: Value,
    place: Place,
    join: Block,
}

struct Merger<'a> {
    context: &'a Context,
    function: &'a mut Function,
    memory: &'a MemorySsa,
    walker: Walker<'a>,
    loaded: FxHashMap<(Key, Block), Value>,
}

impl Merger<'_> {
    fn clobber(&mut self, state: MemoryAccess, place: &Place) -> MemoryAccess {
        self.walker.clobber(self.function, self.memory, state, place)
    }

    fn note(&mut self, load: Value) -> Option<Candidate> {
        let (block, place) = (self.function[load].block.unwrap(), Place::of(self.context, self.function, load)?);
        let clobber = self.clobber(self.memory.state_before(load)?, &place);
        self.loaded.entry((Key::load(self.function[load].ty, place.address, clobber), block)).or_insert(load);
        let is_join = |block| (2..=MAX_PREDECESSORS).contains(&self.memory.cfg().predecessors(block).len());
        let join = match self.memory.block(clobber) {
            above if above != block && is_join(block) => block,
            join if self.memory.kind(clobber) == AccessKind::Phi && is_join(join) => join,
            _ => return None,
        };
        Some(Candidate { load, place, join })
    }

    fn merge(&mut self, &Candidate { load, place, join }: &Candidate) -> Option<Value> {
        let (ty, predecessors) = (self.function[load].ty, self.memory.cfg().predecessors(join));
        let mut inputs = Operands::new();
        for &from in predecessors {
            let anchor = &self.function[place.address.anchor];
            let place = if anchor.is_phi() && anchor.block == join.into() {
                place.moved_to(self.context, self.function, anchor.incoming_from(from)?)?
            } else {
                is_known_before(self.function, self.memory, &place.address, join).then_some(place)?
            };
            inputs.push(self.value_at_end(from, &place, ty)?);
        }
        let phi = ValueData::new(Op::Phi, ty, &inputs).with_blocks(predecessors).with_origin(&self.function[load]);
        let phi = self.function.create(join, phi);
        self.function[join].instructions.insert(0, phi);
        self.function.names[phi] = self.function.names[load].take();
        Some(phi)
    }

    fn value_at_end(&mut self, block: Block, place: &Place, ty: Type) -> Option<Value> {
        let clobber = self.clobber(self.memory.state_at_end(block), place);
        if let Some(contents) = self.walker.contents(self.function, self.memory, clobber, place, ty) {
            return Some(contents.into_value(self.function, ty));
        }
        let key = Key::load(ty, place.address, clobber);
        self.memory
            .dominators()
            .ancestors(block)
            .take(MAX_DOMINATORS)
            .find_map(|block| self.loaded.get(&(key.clone(), block)).copied())
    }
}
