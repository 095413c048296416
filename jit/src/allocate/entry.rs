//! Chooses what the registers hold on entry to a block. This is what keeps stores and loads out of loops.

use smallvec::SmallVec;

use super::next_use::{CLASSES, LOOP_EXIT, distance};
use super::{Allocator, State};
use crate::lir::{Op, Virtual};
use crate::registers::{Class, Register, RegisterSet};

/// A value that a merge wants in a register.
struct Wanted {
    value: Virtual,
    distance: u64,
    dirty: bool,
}

impl Allocator<'_> {
    pub(super) fn entry_state(&mut self) -> State {
        let data = &self.body.blocks[self.block];
        let mut sources: SmallVec<[usize; 4]> =
            data.predecessors.iter().copied().filter(|&from| from < self.block).collect();
        // The call that threw had put each value that lives on in its slot.
        if matches!(data.instructions[0].op, Op::Land) {
            return State::default();
        }
        if let [only] = data.predecessors[..] {
            return self.inherited_from(only);
        }
        if sources.iter().any(|&from| !self.body.blocks[from].cold) {
            sources.retain(|from| !self.body.blocks[*from].cold);
        }
        // The path that made no call, or the hottest, decides where things are; the others follow.
        sources.sort_by_key(|&from| std::cmp::Reverse(self.exits[from].occupied.count()));
        let mut state = State::default();
        for class in CLASSES {
            let mut wanted = match data.innermost_loop.filter(|&own| self.body.loops[own].blocks.start == self.block) {
                Some(own) => self.wanted_by_loop(own, class, &sources),
                None => self.wanted_by_merge(class, &sources),
            };
            wanted.sort_by_key(|each| each.distance);
            wanted.truncate(RegisterSet::allocatable(class, self.body.frame_pointers).count());
            self.place_wanted(&mut state, wanted, class, &sources);
        }
        state
    }

    fn inherited_from(&self, predecessor: usize) -> State {
        let mut state = self.exits[predecessor].clone();
        for (register, value) in state.contents() {
            if !self.liveness.is_live_in(value, self.block) {
                state.clear(register);
            }
        }
        state
    }

    fn wanted(&self, value: Virtual, sources: &[usize]) -> Wanted {
        let is_dirty_in = |exit: &State| exit.register_of(value).is_some_and(|register| exit.dirty.contains(register));
        let dirty = self.is_phi(value) || sources.iter().any(|&from| is_dirty_in(&self.exits[from]));
        Wanted { value, distance: distance(self.body, &self.liveness, value, self.block, self.position), dirty }
    }

    fn is_phi(&self, value: Virtual) -> bool {
        self.liveness.defining_block(value) == self.block
    }

    fn phis(&self, class: Class) -> impl Iterator<Item = Virtual> {
        self.body.blocks[self.block].parameters.iter().copied().filter(move |&phi| self.body.class(phi) == class)
    }

    fn is_in_register_from_all(&self, value: Virtual, sources: &[usize]) -> bool {
        sources.iter().all(|&from| self.exits[from].register_of(value).is_some())
    }

    /// A value that only some paths have in a register is loaded on the others if it will soon be used.
    fn wanted_by_merge(&self, class: Class, sources: &[usize]) -> Vec<Wanted> {
        let mut held: Vec<Virtual> =
            sources.iter().flat_map(|&from| self.exits[from].contents()).map(|(_, value)| value).collect();
        held.retain(|&value| self.body.class(value) == class && self.liveness.is_live_in(value, self.block));
        held.sort_unstable();
        held.dedup();
        let soon = match self.next_uses.blocks[self.block].first_certain_call {
            Some(call) => u64::from(call - self.position),
            None if self.body.blocks[self.block].innermost_loop.is_some() => LOOP_EXIT - 1,
            None => self.body.blocks[self.block].instructions.len() as u64,
        };
        let held = held.into_iter().map(|value| self.wanted(value, sources));
        let kept = held.filter(|each| each.distance <= soon || self.is_in_register_from_all(each.value, sources));
        self.phis(class).map(|phi| self.wanted(phi, sources)).chain(kept).collect()
    }

    /// Loads what the loop uses, and stores beforehand whatever a call or an eviction in it would store on each iteration.
    fn wanted_by_loop(&self, own: usize, class: Class, sources: &[usize]) -> Vec<Wanted> {
        let demand = self.next_uses.loops[own];
        let live_in = self.liveness.live_in(self.block).iter().filter(|&&value| self.body.class(value) == class);
        let (mut used, mut unused): (Vec<Wanted>, Vec<Wanted>) =
            live_in.map(|&value| self.wanted(value, sources)).partition(|each| each.distance < LOOP_EXIT);
        let registers = RegisterSet::allocatable(class, self.body.frame_pointers).count();
        let spare = registers.checked_sub(demand.pressure[class as usize].saturating_sub(unused.len()));
        if let Some(call) = demand.first_certain_call {
            used.retain(|each| each.distance <= u64::from(call - self.position));
        }
        if demand.has_call || spare.is_none() {
            used.iter_mut().for_each(|each| each.dirty = false);
        }
        unused.retain(|each| !demand.has_call && self.is_in_register_from_all(each.value, sources));
        unused.sort_by_key(|each| each.distance);
        unused.truncate(spare.unwrap_or(0));
        // A phi changes on each iteration, so a register saves it a store as well as a load.
        let phis = self.phis(class).map(|phi| Wanted { distance: 0, ..self.wanted(phi, sources) });
        phis.chain(used).chain(unused).collect()
    }

    /// Leaves values where the first source has them, and then looks for room for the rest.
    fn place_wanted(&mut self, state: &mut State, mut wanted: Vec<Wanted>, class: Class, sources: &[usize]) {
        // A value that lives on has the better claim to a register that a phi's input shares.
        wanted.sort_by_key(|each| self.is_phi(each.value));
        for &from in sources.iter().take(2) {
            wanted.retain(|each| {
                let register = self.arrives_in(each.value, from).filter(|&register| !state.occupied.contains(register));
                register.inspect(|&register| state.put(register, each.value, each.dirty)).is_none()
            });
        }
        for each in wanted {
            let free = RegisterSet::allocatable(class, self.body.frame_pointers).without(state.occupied);
            state.put(self.best_of(free, each.value, &[]), each.value, each.dirty);
        }
        for (register, value) in state.contents() {
            self.hints[value].home = Some(register);
        }
    }

    fn arrives_in(&self, value: Virtual, from: usize) -> Option<Register> {
        let phi_index =
            self.is_phi(value).then(|| self.body.blocks[self.block].parameters.iter().position(|&phi| phi == value));
        let input = phi_index.flatten().map_or(value, |index| self.body.blocks[from].terminator().uses[index]);
        self.exits[from].register_of(input)
    }
}
