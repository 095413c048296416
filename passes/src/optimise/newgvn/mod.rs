//! Optimistic value numbering: values and memory states are taken to be congruent, and edges to be dead, until
//! something shows otherwise. At the fixed point each value gives way to a congruent one that dominates it (Gargi, "A
//! Sparse Algorithm for Predicated Global Value Numbering", 2002).
//!
//! Under a data race two loads from one state may differ, unless one really replaces the other. So nothing is ever
//! equated with a value that does not dominate it on the way to a use: a phi or a forwarded load joins a class only
//! if a member of that class is available there.

mod check;
mod classes;
mod eliminate;
mod memory;
mod merge_loads;
mod nodes;
mod values;
mod worklist;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use sidle_ir::analysis::memory::{MemoryAccess, MemorySsa, Walker};
use sidle_ir::edit::{Substitution, case_target};
use sidle_ir::{Block, Context, Function, Value};

use super::equivalence::{Conditions, Key, Role};
use classes::{Classes, Identity};
use nodes::{Job, Member, Node, Nodes};
use worklist::Worklist;

/// A node that is evaluated more often than this is taken to be congruent to nothing, which is always true. That
/// bounds the work, also where the optimistic guesses would go round in a circle.
const MAX_VISITS: u8 = 48;

pub fn newgvn(context: &Context, function: &mut Function, memory: &mut MemorySsa) {
    merge_loads::merge_loads(context, function, memory);
    // Dominators and clobbers are those of the whole graph, so they get sharper once the dead edges are gone.
    if number_and_eliminate(context, function, memory) {
        number_and_eliminate(context, function, memory);
    }
}

/// Returns whether edges died.
fn number_and_eliminate(context: &Context, function: &mut Function, memory: &mut MemorySsa) -> bool {
    let nodes = Nodes::new(context, function, memory);
    let mut solver = Solver::new(context, function, memory, &nodes);
    solver.solve();
    debug_assert_eq!(solver.check(), Ok(()));
    solver.conclude().apply(context, function, memory)
}

/// Replaces the first of each pair with the second.
fn replace_all(pairs: Vec<(Value, Value)>, function: &mut Function, memory: &mut MemorySsa) {
    let mut substitution = Substitution::default();
    for (old, new) in pairs {
        substitution.replace(old, new);
        memory.remove(old);
    }
    substitution.apply(function);
}

/// What evaluating a node shows it to be.
enum Verdict {
    Unique,
    Same(Member),
    Computes(Key),
}

/// Where control has been seen to go from a block.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Exits {
    #[default]
    None,
    One(Block),
    All,
}

struct Solver<'a> {
    context: &'a Context,
    /// It only gains constants.
    function: &'a mut Function,
    memory: &'a MemorySsa,
    walker: Walker<'a>,
    /// What the walker has answered for each load or store and starting state.
    clobbers: FxHashMap<(Value, MemoryAccess), MemoryAccess>,
    conditions: Conditions,
    nodes: &'a Nodes,
    classes: Classes<'a>,
    worklist: Worklist,
    visits: SecondaryMap<Node, u8>,
    exits: SecondaryMap<Block, Exits>,
    reached: EntitySet<Block>,
    /// The node being evaluated.
    current: Node,
}

impl<'a> Solver<'a> {
    fn new(context: &'a Context, function: &'a mut Function, memory: &'a MemorySsa, nodes: &'a Nodes) -> Solver<'a> {
        let mut conditions = Conditions::default();
        memory.dominators().preorder().iter().for_each(|&block| conditions.enter(function, memory, block));
        Solver {
            context,
            walker: Walker::new(context, function, memory),
            function,
            memory,
            clobbers: FxHashMap::default(),
            conditions,
            nodes,
            classes: Classes::new(nodes),
            worklist: Worklist::new(nodes.len()),
            visits: SecondaryMap::with_capacity(nodes.len()),
            exits: SecondaryMap::new(),
            reached: EntitySet::new(),
            current: Node::FIRST,
        }
    }

    /// Goes forward through the nodes, but settles each loop before it goes on to what follows.
    fn solve(&mut self) {
        self.reach(self.function.entry());
        let mut from = Node::FIRST;
        loop {
            let stop = self.nodes.next_loop_end(from);
            if let Some(node) = self.worklist.take_first(from..stop) {
                self.visit(node);
                from = node;
                continue;
            }
            self.classes.revisit_users_of_new_leaders(&mut self.worklist);
            from = self.worklist.take_earliest_missed().unwrap_or(stop);
            if from == self.nodes.end() {
                return;
            }
        }
    }

    fn visit(&mut self, node: Node) {
        self.current = node;
        self.visits[node] = self.visits[node].saturating_add(1);
        if let Job::Exit(terminator) = self.nodes[node].job {
            let exits = self.evaluate_exits(terminator);
            self.open(exits);
        } else {
            let identity = self.evaluate();
            self.classes.assign(node, identity, &mut self.worklist);
        }
    }

    fn has_given_up(&self) -> bool {
        self.visits[self.current] > MAX_VISITS
    }

    fn block(&self) -> Block {
        self.nodes[self.current].block
    }

    fn evaluate(&mut self) -> Identity {
        let verdict = match self.nodes[self.current].job {
            _ if self.has_given_up() => Verdict::Unique,
            Job::MemoryPhi(phi) => self.evaluate_memory_phi(phi),
            Job::Instruction(phi, Role::Phi) => self.evaluate_phi(phi),
            Job::Instruction(value, Role::Pure) => self.evaluate_pure(value),
            Job::Instruction(load, Role::Load) => self.evaluate_load(load),
            Job::Instruction(store, Role::Store) => self.evaluate_store(store),
            Job::Instruction(call, Role::Call) => self.evaluate_call(call),
            Job::Instruction(_, Role::Opaque) | Job::Exit(_) => Verdict::Unique,
        };
        match verdict {
            Verdict::Unique => Identity::Itself(self.nodes[self.current].member),
            Verdict::Same(other) => self.classes.identity(other),
            Verdict::Computes(key) => Identity::Class(self.classes.with_key(key)),
        }
    }

    /// An edge that has once been live stays so.
    fn evaluate_exits(&mut self, terminator: Value) -> Exits {
        let data = &self.function[terminator];
        let tested = data.operands.first().copied().filter(|_| data.blocks.len() > 1 && !self.has_given_up());
        let tested = tested.map(|tested| self.name(tested));
        match (tested.and_then(|tested| case_target(self.function, terminator, tested)), self.exits[self.block()]) {
            (Some(target), before) if before == Exits::None || before == Exits::One(target) => Exits::One(target),
            _ => Exits::All,
        }
    }

    fn open(&mut self, exits: Exits) {
        let block = self.block();
        if std::mem::replace(&mut self.exits[block], exits) == exits {
            return;
        }
        for position in 0..self.function.successors(block).len() {
            let successor = self.function.successors(block)[position];
            if self.is_live(block, successor) {
                self.reach(successor);
            }
        }
    }

    /// Control has a new way into `block`.
    fn reach(&mut self, block: Block) {
        let is_new = self.reached.insert(block);
        let nodes = self.nodes.in_block(block).take_while(|&node| is_new || self.nodes[node].job.is_phi());
        nodes.filter(|&node| !self.nodes[node].job.is_opaque()).for_each(|node| self.worklist.add(node));
    }

    fn is_live(&self, from: Block, to: Block) -> bool {
        self.exits[from] == Exits::All || self.exits[from] == Exits::One(to)
    }

    /// Whether `member` has been computed wherever the current node is.
    fn is_available(&self, member: Member) -> bool {
        self.nodes.of(member).is_none_or(|node| match self.nodes[node].block {
            home if home == self.block() => node < self.current,
            home => self.memory.dominators().dominates(home, self.block()),
        })
    }
}
