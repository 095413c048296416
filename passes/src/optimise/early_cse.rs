//! One walk down the dominator tree that folds, reuses what a dominating instruction has computed or loaded, forwards
//! stores to loads, and drops stores of what is already there. This is the dominator-based value numbering of Briggs,
//! Cooper and Simpson, "Value Numbering", 1997.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use sidle_ir::analysis::memory::{Contents, MemoryAccess, MemorySsa, Place, Walker};
use sidle_ir::analysis::only_value;
use sidle_ir::edit::{Substitution, drop_dead_edges, follow_constant};
use sidle_ir::{Block, Context, Function, IntPredicate, Op, Type, Value};

use super::equivalence::{Conditions, Fact, Key, Role, decide, is_exact_constant};
use super::fold::fold;

pub fn early_cse(context: &Context, function: &mut Function, memory: &mut MemorySsa) {
    let blocks = memory.dominators().preorder().to_vec();
    let mut walk = Walk {
        context,
        walker: Walker::new(context, function, memory),
        available: FxHashMap::with_capacity_and_hasher(function.values.len() / 4, Default::default()),
        block: function.entry(),
        function,
        memory,
        conditions: Conditions::default(),
        substitution: Substitution::default(),
    };
    blocks.iter().for_each(|&block| walk.visit_block(block));
    walk.substitution.apply(function);

    let mut edges_died = false;
    for block in blocks {
        edges_died |= follow_constant(function, block);
    }
    if edges_died {
        drop_dead_edges(function);
        memory.update_edges(context, function);
    }
}

struct Walk<'a> {
    context: &'a Context,
    function: &'a mut Function,
    memory: &'a mut MemorySsa,
    walker: Walker<'a>,
    conditions: Conditions,
    /// The latest instruction with each key. Once the walk has left what that dominates it never returns, so an entry
    /// is overwritten rather than removed.
    available: FxHashMap<Key, Value>,
    substitution: Substitution,
    block: Block,
}

impl Walk<'_> {
    fn visit_block(&mut self, block: Block) {
        self.block = block;
        self.conditions.enter(self.function, self.memory, block);
        for position in 0..self.function[block].instructions.len() {
            let value = self.function[block].instructions[position];
            self.rewrite_operands(value);
            if let Some(same) = self.equivalent(value) {
                self.substitution.replace(value, same);
                self.memory.remove(value);
            }
        }
    }

    fn rewrite_operands(&mut self, value: Value) {
        for position in 0..self.function[value].operands.len() {
            let operand = self.substitution.resolve(self.function[value].operands[position]);
            // What is known in a block is not yet known on the way in.
            let known = if self.function[value].is_phi() { None } else { self.known_constant(operand) };
            self.function[value].operands[position] = known.unwrap_or(operand);
        }
        if let Some(access) = self.memory.access_of(value) {
            self.walker.refresh(access);
        }
    }

    fn known_constant(&self, value: Value) -> Option<Value> {
        let mut facts = self.conditions.about(self.memory.dominators(), value, self.block);
        let is_constant =
            |fact: &Fact| fact.predicate == IntPredicate::Eq && is_exact_constant(self.function, fact.other);
        facts.find(is_constant).map(|fact| fact.other)
    }

    /// What can stand for the instruction. For a store that can go, that is the value it stores.
    fn equivalent(&mut self, value: Value) -> Option<Value> {
        match Role::of(self.context, self.function, value) {
            Role::Phi => only_value(self.function[value].operands.iter().copied().filter(|&input| input != value)),
            Role::Pure => self.folded(value).or_else(|| self.decided(value)).or_else(|| self.repeated(value)),
            Role::Call => self.repeated(value),
            Role::Load => self.folded(value).or_else(|| self.loaded(value)),
            Role::Store => self.already_stored(value),
            Role::Opaque => None,
        }
    }

    fn folded(&mut self, value: Value) -> Option<Value> {
        let data = &self.function[value];
        let (ty, folded) = (data.ty, fold(self.context, self.function, &data.op, data.ty, &data.operands)?);
        Some(folded.into_value(self.function, ty))
    }

    /// The outcome of a comparison that earlier branches have settled.
    fn decided(&mut self, value: Value) -> Option<Value> {
        let data = &self.function[value];
        let (&Op::IntCompare(asked), &[left, right]) = (&data.op, &data.operands[..]) else { return None };
        let is_swapped = self.function.as_constant(left).is_some();
        let (asked, left, right) = if is_swapped { (asked.swapped(), right, left) } else { (asked, left, right) };
        let facts = self.conditions.about(self.memory.dominators(), left, self.block);
        let holds = decide(asked, facts.filter(|fact| fact.other == right).map(|fact| fact.predicate))?;
        Some(self.function.int(Type::I1, holds.into()))
    }

    fn repeated(&mut self, value: Value) -> Option<Value> {
        let key = Key::of(self.context, self.function, value, &self.function[value].operands);
        self.reuse(Key { state: self.memory.state_before(value), ..key }, value)
    }

    /// A dominating instruction with this key. If there is none, `value` becomes it.
    fn reuse(&mut self, key: Key, value: Value) -> Option<Value> {
        match self.available.entry(key) {
            Entry::Occupied(earlier)
                if self.memory.dominators().dominates(self.function[*earlier.get()].block.unwrap(), self.block) =>
            {
                Some(*earlier.get())
            }
            entry => {
                entry.insert_entry(value);
                None
            }
        }
    }

    fn place_and_clobber(&mut self, value: Value) -> Option<(Place, MemoryAccess)> {
        let place = Place::of(self.context, self.function, value)?;
        Some((place, self.walker.clobber(self.function, self.memory, self.memory.state_before(value)?, &place)))
    }

    fn loaded(&mut self, load: Value) -> Option<Value> {
        let (ty, (place, clobber)) = (self.function[load].ty, self.place_and_clobber(load)?);
        match self.walker.contents(self.function, self.memory, clobber, &place, ty) {
            Some(contents) => Some(contents.into_value(self.function, ty)),
            None => self.reuse(Key::load(ty, place.address, clobber), load),
        }
    }

    /// A zero that initialises a new object stays: the stores after an allocation are what spares it being zeroed.
    fn already_stored(&mut self, store: Value) -> Option<Value> {
        let stored = self.function[store].operands[0];
        let (ty, (place, clobber)) = (self.function[stored].ty, self.place_and_clobber(store)?);
        let is_there = match self.walker.contents(self.function, self.memory, clobber, &place, ty) {
            Some(contents) => contents == Contents::Stored(stored),
            None => self.available.get(&Key::load(ty, place.address, clobber)) == Some(&stored),
        };
        is_there.then_some(stored)
    }
}
