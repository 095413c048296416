//! Evaluates memory phis, loads, stores and calls under the current classes.

use sidle_ir::analysis::memory::{Address, Contents, MemoryAccess, Place};
use sidle_ir::{Constant, Op, Type, Value};

use super::classes::Identity;
use super::nodes::Member;
use super::{Solver, Verdict};
use crate::optimise::equivalence::Key;

/// How often a walk goes on from the memory leader of the state that stopped it.
const MAX_WALKS: usize = 4;

/// What a place holds where the current node finds it.
enum Found {
    /// The name of a value.
    Value(Value),
    Zero,
    /// Whatever a load with this key gives.
    Unknown(Key),
}

impl Solver<'_> {
    fn memory_leader(&mut self, state: MemoryAccess) -> MemoryAccess {
        let identity = self.classes.read(Member::State(state), self.current);
        let Member::State(leader) = self.classes.leader(identity) else { unreachable!("only a state leads states") };
        leader
    }

    pub(super) fn named_address(&mut self, address: Address) -> Address {
        let anchor = self.name(address.anchor);
        let index = address.index.map(|(index, scale)| (self.name(index), scale));
        match index.and_then(|(index, scale)| Some(self.function.as_int(index)?.wrapping_mul(scale))) {
            Some(bytes) => Address { anchor, index: None, offset: address.offset.wrapping_add(bytes) },
            None => Address { anchor, index, offset: address.offset },
        }
    }

    pub(super) fn evaluate_memory_phi(&mut self, phi: MemoryAccess) -> Verdict {
        let (block, memory) = (self.block(), self.memory);
        let mut only = None;
        for (&from, &input) in memory.cfg().predecessors(block).iter().zip(memory.inputs(phi)) {
            if input == phi || !self.is_live(from, block) {
                continue;
            }
            let leader = self.memory_leader(input);
            let is_own_state = self.classes.identity(Member::State(input)) == Identity::Itself(Member::State(phi));
            if !is_own_state && *only.get_or_insert(leader) != leader {
                return Verdict::Unique;
            }
        }
        only.map_or(Verdict::Unique, |only| Verdict::Same(Member::State(only)))
    }

    pub(super) fn evaluate_call(&mut self, call: Value) -> Verdict {
        let names = self.operand_names(call);
        let state = self.memory.state_before(call).map(|state| self.memory_leader(state));
        Verdict::Computes(Key { state, ..self.key_of(call, &names) })
    }

    pub(super) fn evaluate_load(&mut self, load: Value) -> Verdict {
        let (ty, names) = (self.function[load].ty, self.operand_names(load));
        match self.folded(load, &names).map(Found::Value).or_else(|| self.find(load, ty).map(|(_, found)| found)) {
            Some(Found::Value(value)) => Verdict::Same(Member::Value(value)),
            Some(Found::Zero) => Verdict::Same(Member::Value(self.function.constant(ty, Constant::zero(ty)))),
            Some(Found::Unknown(key)) => Verdict::Computes(key),
            None => Verdict::Unique,
        }
    }

    /// A store of what is already there leaves the state that it found. As in EarlyCSE, an initialising zero is not one.
    pub(super) fn evaluate_store(&mut self, store: Value) -> Verdict {
        let stored = self.name(self.function[store].operands[0]);
        let ty = self.function[stored].ty;
        let (Some(before), Some((address, found))) = (self.memory.state_before(store), self.find(store, ty)) else {
            return Verdict::Unique;
        };
        let is_there = match found {
            Found::Value(value) => value == stored,
            Found::Zero => false,
            Found::Unknown(key) => self.classes.key(self.classes.identity(Member::Value(stored))) == Some(&key),
        };
        match self.memory_leader(before) {
            before if is_there => Verdict::Same(Member::State(before)),
            before => Verdict::Computes(Key::store(ty, stored, address, before)),
        }
    }

    /// The named address of a load or store, and what is there before it runs.
    fn find(&mut self, instruction: Value, ty: Type) -> Option<(Address, Found)> {
        let place = Place::of(self.context, self.function, instruction)?;
        let address = self.named_address(place.address);
        let mut state = self.memory.state_before(instruction)?;
        for _ in 0..MAX_WALKS {
            let walk = || self.walker.clobber(self.function, self.memory, state, &place);
            let clobber = *self.clobbers.entry((instruction, state)).or_insert_with(walk);
            match self.walker.contents(self.function, self.memory, clobber, &place, ty) {
                Some(Contents::Stored(value)) => return Some((address, Found::Value(self.name(value)))),
                Some(Contents::Zero) => return Some((address, Found::Zero)),
                None => state = self.memory_leader(clobber),
            }
            if let Some(value) = self.stored_by_class(state, address, ty) {
                return Some((address, Found::Value(value)));
            }
            // Alias analysis knows nothing of classes, so it can only compare with what lies on the way here.
            if state == clobber || !self.is_available(Member::State(state)) {
                break;
            }
        }
        Some((address, Found::Unknown(Key::load(ty, address, state))))
    }

    /// The value that every store in the class of `state` puts at `address`, if that is available.
    fn stored_by_class(&mut self, state: MemoryAccess, address: Address, ty: Type) -> Option<Value> {
        let key = self.classes.key(self.classes.identity(Member::State(state)))?;
        let stored = (matches!(key.op, Op::Store(_)) && key.ty == ty && key.address == Some(address))
            .then(|| key.operands[0])?;
        self.is_available(Member::Value(stored)).then(|| self.name(stored))
    }
}
