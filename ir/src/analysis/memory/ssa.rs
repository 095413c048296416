//! MemorySSA: all of memory as one variable in SSA form, kept beside the function.
//!
//! Each reachable block has a list of accesses. The first is its head, which says what state the block starts in; the
//! others stand for its instructions that touch memory, in order.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

use super::memory_use;
use crate::analysis::{Cfg, Dominators};
use crate::{Block, Context, Function, MemoryUse, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MemoryAccess(u32);
entity_impl!(MemoryAccess, "memory");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    /// The head of the entry block, and the state that the function is called in.
    Entry,
    /// A head that merges different states, one for each of [`Cfg::predecessors`].
    Phi,
    /// The head of a block whose predecessors all end in its one input.
    Inherit,
    /// An instruction that makes a new state of its input.
    Def(Value),
    /// An instruction that only reads its input.
    Use(Value),
    Removed,
}

pub(super) type Accesses = SmallVec<[MemoryAccess; 4]>;

pub(super) struct AccessData {
    pub kind: AccessKind,
    pub block: Block,
    pub inputs: Accesses,
    /// Every access that has this one as an input, and perhaps some that no longer do.
    pub users: Accesses,
    pub previous: PackedOption<MemoryAccess>,
    pub next: PackedOption<MemoryAccess>,
}

#[derive(Clone, Copy)]
pub(super) struct Span {
    pub head: MemoryAccess,
    pub last: MemoryAccess,
}

pub struct MemorySsa {
    pub(super) cfg: Cfg,
    pub(super) dominators: Dominators,
    pub(super) accesses: PrimaryMap<MemoryAccess, AccessData>,
    pub(super) spans: SecondaryMap<Block, Option<Span>>,
    pub(super) of_instruction: SecondaryMap<Value, PackedOption<MemoryAccess>>,
}

impl MemorySsa {
    pub const ENTRY: MemoryAccess = MemoryAccess(0);

    /// Gives every loop a phi and then removes those that merge one state. In a reducible graph no phi is left over.
    pub fn new(context: &Context, function: &Function) -> MemorySsa {
        let cfg = Cfg::new(function);
        let order = cfg.reverse_postorder().to_vec();
        let mut memory = MemorySsa {
            dominators: Dominators::new(&cfg),
            cfg,
            accesses: PrimaryMap::with_capacity(order.len() + function.values.len() / 4),
            spans: SecondaryMap::with_capacity(function.blocks.len()),
            of_instruction: SecondaryMap::with_capacity(function.values.len()),
        };
        let mut loop_phis = Vec::new();
        for block in order {
            let is_loop = memory.cfg.predecessors(block).last().is_some_and(|&from| memory.spans[from].is_none());
            let inputs = if is_loop { Accesses::new() } else { memory.arriving_states(block) };
            let head = match inputs.split_first() {
                None if !is_loop => memory.add_head(block, AccessKind::Entry, &[]),
                Some((first, rest)) if rest.iter().all(|other| other == first) => {
                    memory.add_head(block, AccessKind::Inherit, &[*first])
                }
                _ => memory.add_head(block, AccessKind::Phi, &inputs),
            };
            loop_phis.extend(is_loop.then_some(head));
            memory.add_instructions(context, function, block);
        }
        for &phi in &loop_phis {
            memory.set_inputs(phi, &memory.arriving_states(memory.block(phi)));
        }
        memory.remove_trivial_phis(loop_phis);
        memory
    }

    pub fn cfg(&self) -> &Cfg {
        &self.cfg
    }

    pub fn dominators(&self) -> &Dominators {
        &self.dominators
    }

    /// The access of a reachable instruction that touches memory.
    pub fn access_of(&self, instruction: Value) -> Option<MemoryAccess> {
        self.of_instruction[instruction].expand()
    }

    pub fn kind(&self, access: MemoryAccess) -> AccessKind {
        self.accesses[access].kind
    }

    pub fn block(&self, access: MemoryAccess) -> Block {
        self.accesses[access].block
    }

    pub fn inputs(&self, access: MemoryAccess) -> &[MemoryAccess] {
        &self.accesses[access].inputs
    }

    /// Whether it may be the input of another access.
    pub fn is_state(&self, access: MemoryAccess) -> bool {
        matches!(self.kind(access), AccessKind::Entry | AccessKind::Phi | AccessKind::Def(_))
    }

    /// The state that an instruction finds, if it touches memory.
    pub fn state_before(&self, instruction: Value) -> Option<MemoryAccess> {
        self.access_of(instruction).map(|access| self.inputs(access)[0])
    }

    /// The first access of a reachable block.
    pub fn head(&self, block: Block) -> MemoryAccess {
        self.span(block).head
    }

    pub fn state_at_end(&self, block: Block) -> MemoryAccess {
        self.state_after(self.span(block).last)
    }

    pub(super) fn state_after(&self, access: MemoryAccess) -> MemoryAccess {
        if self.is_state(access) { access } else { self.inputs(access)[0] }
    }

    pub(super) fn span(&self, block: Block) -> Span {
        self.spans[block].expect("only a reachable block has accesses")
    }

    /// The head, then the accesses of the block's instructions.
    pub(super) fn accesses_in(&self, block: Block) -> impl Iterator<Item = MemoryAccess> {
        std::iter::successors(Some(self.head(block)), |&access| self.accesses[access].next.expand())
    }

    pub(super) fn arriving_states(&self, block: Block) -> Accesses {
        self.cfg.predecessors(block).iter().map(|&from| self.state_at_end(from)).collect()
    }

    pub(super) fn set_inputs(&mut self, access: MemoryAccess, inputs: &[MemoryAccess]) {
        let old = std::mem::replace(&mut self.accesses[access].inputs, Accesses::from_slice(inputs));
        for (position, &input) in inputs.iter().enumerate() {
            if old.get(position) != Some(&input) {
                self.accesses[input].users.push(access);
            }
        }
    }

    fn create(&mut self, block: Block, kind: AccessKind, inputs: &[MemoryAccess]) -> MemoryAccess {
        let (users, previous, next) = Default::default();
        let access = self.accesses.push(AccessData { kind, block, inputs: Accesses::new(), users, previous, next });
        self.set_inputs(access, inputs);
        access
    }

    pub(super) fn add_head(&mut self, block: Block, kind: AccessKind, inputs: &[MemoryAccess]) -> MemoryAccess {
        let head = self.create(block, kind, inputs);
        self.spans[block] = Some(Span { head, last: head });
        head
    }

    pub(super) fn add_instructions(&mut self, context: &Context, function: &Function, block: Block) {
        for &instruction in &function[block].instructions {
            if let Some(kind) = AccessKind::of(context, function, instruction) {
                self.of_instruction[instruction] = self.add_after(self.span(block).last, kind).into();
            }
        }
    }

    /// Links a new access into a block's list. The accesses after it keep their inputs.
    pub(super) fn add_after(&mut self, previous: MemoryAccess, kind: AccessKind) -> MemoryAccess {
        let access = self.create(self.block(previous), kind, &[self.state_after(previous)]);
        self.link(access, self.accesses[previous].next.expand());
        self.link(previous, Some(access));
        access
    }

    pub(super) fn link(&mut self, first: MemoryAccess, second: Option<MemoryAccess>) {
        self.accesses[first].next = second.into();
        match second {
            Some(second) => self.accesses[second].previous = first.into(),
            None => {
                let block = self.block(first);
                self.spans[block] = Some(Span { last: first, ..self.span(block) });
            }
        }
    }
}

impl AccessKind {
    pub(super) fn of(context: &Context, function: &Function, instruction: Value) -> Option<AccessKind> {
        match memory_use(context, function, instruction) {
            MemoryUse::None => None,
            MemoryUse::Read => Some(AccessKind::Use(instruction)),
            MemoryUse::ReadWrite => Some(AccessKind::Def(instruction)),
        }
    }
}
