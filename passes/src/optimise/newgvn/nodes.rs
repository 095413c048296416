//! Numbers the instructions and memory phis in the order that they are evaluated: definitions before uses, and each
//! loop in one piece.

use std::ops::Index;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use sidle_ir::analysis::memory::{AccessKind, MemoryAccess, MemorySsa};
use sidle_ir::analysis::{Loop, Loops};
use sidle_ir::{Block, Context, Function, Value};

use crate::optimise::equivalence::Role;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node(u32);
entity_impl!(Node, "node");

impl Node {
    pub const FIRST: Node = Node(0);
}

/// What can be in a congruence class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Member {
    Value(Value),
    State(MemoryAccess),
}

#[derive(Clone, Copy)]
pub enum Job {
    MemoryPhi(MemoryAccess),
    Instruction(Value, Role),
    Exit(Value),
}

impl Job {
    pub fn is_phi(self) -> bool {
        matches!(self, Job::MemoryPhi(_) | Job::Instruction(_, Role::Phi))
    }

    pub fn is_opaque(self) -> bool {
        matches!(self, Job::Instruction(_, Role::Opaque))
    }
}

pub struct NodeData {
    pub job: Job,
    /// What its evaluation classifies. For a store, that is the state that it leaves.
    pub member: Member,
    pub block: Block,
}

#[derive(Default)]
pub struct Nodes {
    nodes: PrimaryMap<Node, NodeData>,
    of_value: SecondaryMap<Value, PackedOption<Node>>,
    of_state: SecondaryMap<MemoryAccess, PackedOption<Node>>,
    ranges: SecondaryMap<Block, (u32, u32)>,
    /// For each block, the node after the first loop that ends in it or later.
    loop_ends: SecondaryMap<Block, u32>,
}

/// What a loop, or the function, holds directly.
#[derive(Clone, Copy)]
enum Part {
    Block(Block),
    Loop(Loop),
}

impl Nodes {
    pub fn new(context: &Context, function: &Function, memory: &MemorySsa) -> Nodes {
        let loops = Loops::new(memory.cfg(), memory.dominators());
        let mut outermost = Vec::new();
        let mut inside = SecondaryMap::<Loop, Vec<Part>>::new();
        for &block in memory.cfg().reverse_postorder().iter().rev() {
            let mut add = |to: Option<Loop>, part| to.map_or(&mut outermost, |id| &mut inside[id]).push(part);
            add(loops.innermost(block), Part::Block(block));
            if let Some(id) = loops.headed_by(block) {
                add(loops.parent(id), Part::Loop(id));
            }
        }

        let mut nodes = Nodes { nodes: PrimaryMap::with_capacity(function.values.len()), ..Nodes::default() };
        let (mut open, mut since_loop_end) = (vec![outermost], Vec::new());
        while let Some(parts) = open.last_mut() {
            match parts.pop() {
                Some(Part::Loop(id)) => open.push(std::mem::take(&mut inside[id])),
                Some(Part::Block(block)) => {
                    nodes.add_block(context, function, memory, block);
                    since_loop_end.push(block);
                }
                None => {
                    open.pop();
                    since_loop_end.drain(..).for_each(|block| nodes.loop_ends[block] = nodes.end().0);
                }
            }
        }
        nodes
    }

    fn add_block(&mut self, context: &Context, function: &Function, memory: &MemorySsa, block: Block) {
        let (first, head) = (self.end(), memory.head(block));
        if memory.kind(head) == AccessKind::Phi {
            let phi = NodeData { job: Job::MemoryPhi(head), member: Member::State(head), block };
            self.of_state[head] = self.nodes.push(phi).into();
        }
        for &value in &function[block].instructions {
            let (role, access) = (Role::of(context, function, value), memory.access_of(value));
            let job = if function[value].is_terminator() { Job::Exit(value) } else { Job::Instruction(value, role) };
            let member = access.filter(|_| role == Role::Store).map_or(Member::Value(value), Member::State);
            let node = self.nodes.push(NodeData { job, member, block });
            self.of_value[value] = node.into();
            if let Some(access) = access {
                self.of_state[access] = node.into();
            }
        }
        self.ranges[block] = (first.0, self.end().0);
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The number after the last node's.
    pub fn end(&self) -> Node {
        self.nodes.next_key()
    }

    pub fn all(&self) -> impl Iterator<Item = Node> + use<> {
        self.nodes.keys()
    }

    /// Constants, parameters and the entry state have none.
    pub fn of(&self, member: Member) -> Option<Node> {
        match member {
            Member::Value(value) => self.of_value[value].expand(),
            Member::State(state) => self.of_state[state].expand(),
        }
    }

    pub fn in_block(&self, block: Block) -> impl Iterator<Item = Node> + use<> {
        let (first, end) = self.ranges[block];
        (first..end).map(Node)
    }

    pub fn next_loop_end(&self, node: Node) -> Node {
        Node(self.loop_ends[self[node].block])
    }
}

impl Index<Node> for Nodes {
    type Output = NodeData;

    fn index(&self, node: Node) -> &NodeData {
        &self.nodes[node]
    }
}
