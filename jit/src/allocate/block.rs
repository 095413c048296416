//! Assigns registers to the instructions of one block, and records where the roots are at each safepoint.

use super::next_use::distance;
use super::{Allocator, Assigned, Move, Moves, Place, State, Step};
use crate::lir::{Instruction, Op, Pointer, Virtual};
use crate::registers::{Class, RAX, RDX, Register, RegisterSet};

impl Allocator<'_> {
    pub(super) fn allocate_block(&mut self, block: usize) -> Vec<Step> {
        let positions = self.liveness.block_positions(block);
        (self.block, self.position) = (block, positions.start);
        self.state = self.entry_state();
        self.entries.push(self.state.clone());
        self.note_last_uses();
        for (index, instruction) in self.body.blocks[block].instructions.iter().enumerate() {
            self.position = positions.start + index as u32;
            self.allocate_instruction(index, instruction);
        }
        self.exits.push(std::mem::take(&mut self.state));
        std::mem::take(&mut self.steps)
    }

    fn note_last_uses(&mut self) {
        let block = self.block as u32;
        for (position, instruction) in (self.position..).zip(&self.body.blocks[self.block].instructions) {
            for &value in instruction.uses.iter().filter(|&&value| !self.body.is_constant(value)) {
                self.last_uses[value] = (block, position);
            }
        }
        for value in self.liveness.live_out(self.body, self.block) {
            self.last_uses[value] = (block, u32::MAX);
        }
    }

    /// Whether something reads the value after the current instruction.
    fn lives_on(&self, value: Virtual) -> bool {
        let (block, position) = self.last_uses[value];
        block as usize == self.block && position > self.position
    }

    fn allocate_instruction(&mut self, index: usize, instruction: &Instruction) {
        let (mut result, mut uses, mut roots) = (None, Assigned::new(), Vec::new());
        match &instruction.op {
            // The edge's moves read the inputs of phis, from the state as it is here.
            Op::Jump => {}
            Op::KeepAlive => self.release_dead(&instruction.uses),
            Op::Enter(registers) => self.receive(&instruction.defs, registers),
            Op::Return(registers) | Op::TailCall(_, registers) => {
                self.pass(&instruction.uses, registers, State::default())
            }
            Op::Call { callee, arguments, results, .. } => {
                self.pass(&instruction.uses, arguments, self.survivors(instruction, callee.preserved()));
                roots = self.locate(&instruction.roots);
                self.receive(&instruction.defs, results);
            }
            op => {
                uses = self.load_uses(&instruction.uses);
                self.vacate(op.clobbers(), &uses);
                self.release_dead(&instruction.uses);
                result = instruction.defs.first().map(|_| self.result_register(instruction, &uses));
                roots = self.locate(&instruction.roots);
                self.receive(&instruction.defs, result.as_slice());
            }
        }
        self.steps.push(Step::Run { index, result, uses, roots });
    }

    fn locate(&self, roots: &[Pointer]) -> Vec<(Pointer, Place)> {
        let mut places = Vec::new();
        for &root in roots.iter().filter(|root| self.lives_on(root.value)) {
            let register = self.state.register_of(root.value);
            places.extend(register.map(|register| (root, Place::Register(register))));
            if register.is_none_or(|register| !self.state.dirty.contains(register)) {
                places.push((root, Place::Slot(root.value)));
            }
        }
        places
    }

    fn receive(&mut self, values: &[Virtual], registers: &[Register]) {
        for (&value, &register) in values.iter().zip(registers) {
            if self.lives_on(value) {
                self.state.put(register, value, true);
            }
            if let Some(phi) = self.hints[value].feeds {
                self.hints[phi].home.get_or_insert(register);
            }
        }
    }

    /// What to keep in the registers that a call preserves: first what would have to be stored, and no root.
    fn survivors(&self, call: &Instruction, mut preserved: RegisterSet) -> State {
        let mut survivors = State::default();
        if preserved == RegisterSet::EMPTY {
            return survivors;
        }
        let is_root = |value| call.roots.binary_search_by_key(&value, |root| root.value).is_ok();
        let may_stay = |value| self.body.class(value) == Class::Int && self.lives_on(value) && !is_root(value);
        let next_use = |value| distance(self.body, &self.liveness, value, self.block, self.position + 1);
        let mut held = Vec::from_iter(self.state.contents().filter(|&(_, value)| may_stay(value)));
        held.sort_by_key(|&(register, value)| (!self.state.dirty.contains(register), next_use(value)));
        held.truncate(preserved.count());
        held.sort_by_key(|&(register, _)| !preserved.contains(register));
        for (from, value) in held {
            let to = if preserved.contains(from) { from } else { self.best_of(preserved, value, &[]) };
            preserved.remove(to);
            survivors.put(to, value, self.state.dirty.contains(from));
        }
        survivors
    }

    /// Puts the arguments and the survivors in place, and everything else that lives on in its slot.
    fn pass(&mut self, values: &[Virtual], registers: &[Register], survivors: State) {
        let state: State = std::mem::replace(&mut self.state, survivors);
        let is_evicted = |value| self.lives_on(value) && self.state.register_of(value).is_none();
        let unsaved = state.contents().filter(|&(register, value)| state.dirty.contains(register) && is_evicted(value));
        let stores = unsaved.map(|(register, value)| Move { from: Place::Register(register), to: Place::Slot(value) });
        let arguments = registers.iter().copied().zip(values.iter().copied()).chain(self.state.contents());
        let arguments =
            arguments.map(|(to, value)| Move { from: state.place_of(self.body, value), to: Place::Register(to) });
        self.steps.push(Step::Moves(stores.chain(arguments).filter(|each| each.from != each.to).collect()));
    }

    fn load_uses(&mut self, values: &[Virtual]) -> Assigned {
        let mut pinned: RegisterSet = values.iter().filter_map(|&value| self.state.register_of(value)).collect();
        let load = |&value: &Virtual| {
            self.state.register_of(value).unwrap_or_else(|| {
                let free = self.make_room(self.body.class(value), pinned);
                let register = self.best_of(free, value, &[]);
                self.emit_move(self.state.place_of(self.body, value), Place::Register(register));
                self.state.put(register, value, false);
                pinned.insert(register);
                register
            })
        };
        values.iter().map(load).collect()
    }

    /// Moves what must survive out of the registers that the instruction overwrites. It still reads them first.
    fn vacate(&mut self, clobbered: RegisterSet, uses: &[Register]) {
        for register in clobbered.iter() {
            if let Some(value) = self.state.values[register.index()].filter(|&value| self.lives_on(value)) {
                let free = self.make_room(Class::Int, clobbered.iter().chain(uses.iter().copied()).collect());
                let (refuge, dirty) = (self.best_of(free, value, &[]), self.state.dirty.contains(register));
                self.emit_move(Place::Register(register), Place::Register(refuge));
                self.state.clear(register);
                self.state.put(refuge, value, dirty);
            }
        }
    }

    fn release_dead(&mut self, values: &[Virtual]) {
        for &value in values {
            if let Some(register) = self.state.register_of(value).filter(|_| !self.lives_on(value)) {
                self.state.clear(register);
            }
        }
    }

    fn result_register(&mut self, instruction: &Instruction, uses: &[Register]) -> Register {
        let value = instruction.defs[0];
        let free = self.make_room(self.body.class(value), RegisterSet::EMPTY);
        let without_a_move = match &instruction.op {
            Op::Divide { remainder: false, .. } | Op::DividePair | Op::CompareExchange { .. } => &[RAX],
            Op::Divide { .. } | Op::MultiplyHigh { .. } => &[RDX],
            op => &uses[..uses.len().min(op.reusable_uses())],
        };
        self.best_of(free, value, without_a_move)
    }

    /// The free registers of a class that are not `pinned`, after evicting a value if there were none.
    fn make_room(&mut self, class: Class, pinned: RegisterSet) -> RegisterSet {
        let allowed = RegisterSet::allocatable(class, self.body.frame_pointers).without(pinned);
        if allowed.without(self.state.occupied) == RegisterSet::EMPTY {
            let next_use = |value| distance(self.body, &self.liveness, value, self.block, self.position + 1);
            let candidates = self.state.contents().filter(|&(register, _)| allowed.contains(register));
            let (register, value) = candidates.max_by_key(|&(_, value)| next_use(value)).expect("few are pinned");
            if self.state.dirty.contains(register) {
                self.emit_move(Place::Register(register), Place::Slot(value));
            }
            self.state.clear(register);
        }
        allowed.without(self.state.occupied)
    }

    /// The register of `free` that is most likely to save a move.
    pub(super) fn best_of(&self, free: RegisterSet, value: Virtual, convenient: &[Register]) -> Register {
        let own = self.hints[value];
        let phi = own.feeds.map(|phi| self.hints[phi]).unwrap_or_default();
        // What a loop's header holds must be back there by the end of each iteration.
        let header = self.body.blocks[self.block].innermost_loop.map(|around| self.body.loops[around].blocks.start);
        let claimed =
            header.and_then(|header| self.entries.get(header)).map_or(RegisterSet::EMPTY, |entry| entry.occupied);
        let hinted = [phi.home, own.home, own.passed_in, phi.passed_in].into_iter().flatten();
        let mut ranked =
            hinted.chain(convenient.iter().copied()).chain(free.without(claimed).iter()).chain(free.iter());
        ranked.find(|&register| free.contains(register)).expect("a register is free")
    }

    fn emit_move(&mut self, from: Place, to: Place) {
        self.steps.push(Step::Moves(Moves::from_slice(&[Move { from, to }])));
    }
}
