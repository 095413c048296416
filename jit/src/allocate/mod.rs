//! Register allocation: one greedy pass over the blocks that evicts the value whose next use is furthest, after
//! Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs", 2009.
//!
//! A live value is in one register, in its spill slot, or in both; it is *dirty* while only the register has it. It is
//! stored when a call or an eviction first needs that, and loaded when it is next used. Each merge decides afresh what
//! it wants in registers ([`entry`]), and its edges make that so ([`edges`]).
//!
//! The allocator therefore knows at each safepoint exactly which places hold which value and will be trusted again,
//! and that is the stack map.

mod block;
mod edges;
mod entry;
mod liveness;
mod next_use;
mod slots;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::lir::{Body, Op, Pointer, Virtual};
use crate::registers::{REGISTER_COUNT, Register, RegisterSet};
use liveness::Liveness;
use next_use::NextUses;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(Register),
    /// The spill slot of this value.
    Slot(Virtual),
    /// Only a move's source.
    Constant(Virtual),
}

#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub from: Place,
    pub to: Place,
}

pub type Moves = SmallVec<[Move; 2]>;
pub type Assigned = SmallVec<[Register; 8]>;

pub enum Step {
    /// These read all their sources before they write.
    Moves(Moves),
    /// The block's instruction at `index`. An instruction with fixed registers has none listed here. A result may share
    /// the register of any use.
    Run { index: usize, result: Option<Register>, uses: Assigned, roots: Vec<(Pointer, Place)> },
}

pub struct Allocation {
    pub blocks: Vec<Vec<Step>>,
    /// The number of each stored value's slot.
    pub slots: SecondaryMap<Virtual, u32>,
    pub slot_count: u32,
}

/// What the registers hold at one point. Every other live value is in its slot.
#[derive(Clone, Default)]
struct State {
    values: [Option<Virtual>; REGISTER_COUNT],
    occupied: RegisterSet,
    dirty: RegisterSet,
}

impl State {
    fn put(&mut self, register: Register, value: Virtual, dirty: bool) {
        self.values[register.index()] = Some(value);
        self.occupied.insert(register);
        if dirty { self.dirty.insert(register) } else { self.dirty.remove(register) }
    }

    fn clear(&mut self, register: Register) {
        self.values[register.index()] = None;
        self.occupied.remove(register);
        self.dirty.remove(register);
    }

    fn register_of(&self, value: Virtual) -> Option<Register> {
        self.occupied.iter().find(|register| self.values[register.index()] == Some(value))
    }

    fn contents(&self) -> impl Iterator<Item = (Register, Virtual)> + use<> {
        let values = self.values;
        self.occupied.iter().filter_map(move |register| Some((register, values[register.index()]?)))
    }

    /// The cheapest place to read a live value from.
    fn place_of(&self, body: &Body, value: Virtual) -> Place {
        match self.register_of(value) {
            _ if body.is_constant(value) => Place::Constant(value),
            Some(register) => Place::Register(register),
            None => Place::Slot(value),
        }
    }
}

/// Where a value would save a move.
#[derive(Clone, Copy, Default)]
struct Hint {
    /// Where a call or a return wants it.
    passed_in: Option<Register>,
    /// Where a merge has put it.
    home: Option<Register>,
    /// A phi that it is an input of.
    feeds: Option<Virtual>,
}

struct Allocator<'a> {
    body: &'a Body,
    liveness: Liveness,
    next_uses: NextUses,
    hints: SecondaryMap<Virtual, Hint>,
    entries: Vec<State>,
    exits: Vec<State>,
    /// For each value, the block last allocated that it was live in, and where it was last needed there.
    last_uses: SecondaryMap<Virtual, (u32, u32)>,
    state: State,
    steps: Vec<Step>,
    block: usize,
    position: u32,
}

pub fn allocate(body: &Body) -> Allocation {
    let liveness = Liveness::new(body);
    let mut allocator = Allocator {
        body,
        next_uses: NextUses::new(body, &liveness),
        liveness,
        hints: hints(body),
        entries: Vec::with_capacity(body.blocks.len()),
        exits: Vec::with_capacity(body.blocks.len()),
        last_uses: SecondaryMap::with_default((u32::MAX, 0)),
        state: State::default(),
        steps: Vec::new(),
        block: 0,
        position: 0,
    };
    let mut blocks: Vec<Vec<Step>> = (0..body.blocks.len()).map(|block| allocator.allocate_block(block)).collect();
    for (block, steps) in blocks.iter_mut().enumerate() {
        if matches!(body.blocks[block].terminator().op, Op::Jump) {
            steps.insert(steps.len() - 1, Step::Moves(allocator.edge_moves(block)));
        }
    }
    let (slots, slot_count) = slots::assign(body, &allocator.liveness, &blocks);
    Allocation { blocks, slots, slot_count }
}

fn hints(body: &Body) -> SecondaryMap<Virtual, Hint> {
    let mut hints: SecondaryMap<Virtual, Hint> = SecondaryMap::with_capacity(body.virtuals.len());
    for block in body.blocks.iter().filter(|block| !block.cold) {
        for instruction in &block.instructions {
            match &instruction.op {
                Op::Call { arguments: registers, .. } | Op::Return(registers) | Op::TailCall(_, registers) => {
                    for (&value, &register) in instruction.uses.iter().zip(registers) {
                        hints[value].passed_in.get_or_insert(register);
                    }
                }
                Op::Jump => {
                    for (&value, &phi) in instruction.uses.iter().zip(&body.blocks[block.successors[0]].parameters) {
                        hints[value].feeds.get_or_insert(phi);
                    }
                }
                _ => {}
            }
        }
    }
    hints
}
