//! The MemorySSA updater against a fresh build, and the checker against changes that the updater was not told of.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;
use fastrand::Rng;
use sidle_ir::analysis::memory::{AccessKind, MemoryAccess, MemorySsa};
use sidle_ir::edit::split_edge;
use sidle_ir::{Access, Block, Context, Function, Op, Symbol, Type, Value, ValueData};

use crate::random_graph;

struct Editor {
    random: Rng,
    context: Context,
    function: Function,
}

impl Editor {
    fn new(seed: u64) -> Editor {
        let mut random = Rng::with_seed(seed);
        let graph = random_graph(&mut random);
        let mut function = Function::new(Symbol::new(0), &[Type::PTR]);
        (1..graph.len()).for_each(|_| _ = function.add_block());
        for (block, successors) in graph.iter().enumerate() {
            let successors: Vec<_> = successors.iter().copied().map(Block::new).collect();
            let exit = ValueData::new(Op::IndirectBranch, Type::Void, &[]).with_blocks(&successors);
            function.append(Block::new(block), exit);
        }
        let mut editor = Editor { random, context: Context::default(), function };
        (0..graph.len()).for_each(|_| _ = editor.insert());
        editor
    }

    fn any_block(&mut self) -> Block {
        Block::new(self.random.usize(..self.function.blocks.len()))
    }

    fn put(&mut self, instruction: Value) {
        let block = self.any_block();
        let position = self.random.usize(..self.function[block].instructions.len());
        self.function[block].instructions.insert(position, instruction);
        self.function[instruction].block = block.into();
    }

    fn insert(&mut self) -> Value {
        let pointer = self.function.parameters[0];
        let data = match self.random.bool() {
            true => ValueData::new(Op::Load(Access::default()), Type::PTR, &[pointer]),
            false => ValueData::new(Op::Store(Access::default()), Type::Void, &[pointer, pointer]),
        };
        let instruction = self.function.values.push(data);
        self.put(instruction);
        instruction
    }

    fn take(&mut self) -> Option<Value> {
        let accesses = self.function.instructions().filter(|&value| !self.function[value].is_terminator());
        let taken = self.random.choice(accesses.collect::<Vec<_>>())?;
        self.function.retain_instructions(|value, _| value != taken);
        Some(taken)
    }

    fn change_edge(&mut self) {
        let (from, to) = (self.any_block(), Block::new(self.random.usize(1..self.function.blocks.len())));
        let exit = self.function.terminator(from);
        match (self.random.u8(..4), self.function.successors(from).first().copied()) {
            (0, Some(_)) => _ = self.function[exit].blocks.remove(0),
            (1, Some(_)) => self.function[exit].blocks[0] = to,
            (2, Some(first)) => _ = split_edge(&mut self.function, from, first),
            _ => self.function[exit].blocks.push(to),
        }
    }

    fn edit(&mut self, memory: &mut MemorySsa) {
        match self.random.u8(..4) {
            0 => {
                let new = self.insert();
                memory.place(&self.context, &self.function, new);
            }
            1 => self.take().into_iter().for_each(|taken| memory.remove(taken)),
            2 => {
                let Some(moved) = self.take() else { return };
                self.put(moved);
                memory.place(&self.context, &self.function, moved);
            }
            _ => {
                (0..self.random.usize(1..4)).for_each(|_| self.change_edge());
                memory.update_edges(&self.context, &self.function);
            }
        }
    }
}

/// The state that each access finds and that each block ends in.
fn states(function: &Function, memory: &MemorySsa) -> Vec<MemoryAccess> {
    let ends = memory.cfg().reverse_postorder().iter().map(|&block| memory.state_at_end(block));
    function.instructions().filter_map(|value| memory.state_before(value)).chain(ends).collect()
}

/// The stores that may be the last before `state`; `None` stands for the entry.
fn last_stores(memory: &MemorySsa, state: MemoryAccess) -> BTreeSet<Option<Value>> {
    let (mut seen, mut pending, mut stores) = (BTreeSet::new(), vec![state], BTreeSet::new());
    while let Some(state) = pending.pop() {
        match memory.kind(state) {
            AccessKind::Phi if seen.insert(state) => pending.extend(memory.inputs(state)),
            AccessKind::Phi => {}
            AccessKind::Def(store) => _ = stores.insert(Some(store)),
            _ => _ = stores.insert(None),
        }
    }
    stores
}

fn is_reducible(memory: &MemorySsa) -> bool {
    let (cfg, dominators) = (memory.cfg(), memory.dominators());
    cfg.reverse_postorder().iter().all(|&to| {
        cfg.predecessors(to).iter().all(|&from| !cfg.is_retreating(from, to) || dominators.dominates(to, from))
    })
}

#[test]
fn an_updated_form_equals_a_fresh_one() {
    for seed in 0..500 {
        let mut editor = Editor::new(seed);
        let mut updated = MemorySsa::new(&editor.context, &editor.function);
        // A cycle with several entries may keep phis that only feed each other, so there the two may differ in those.
        let mut was_always_reducible = is_reducible(&updated);
        for step in 0..30 {
            editor.edit(&mut updated);
            let (context, function) = (&editor.context, &editor.function);
            let fresh = MemorySsa::new(context, function);
            assert_eq!(fresh.check(context, function), Ok(()), "seed {seed}, step {step}");
            assert_eq!(updated.check(context, function), Ok(()), "seed {seed}, step {step}");
            was_always_reducible &= is_reducible(&fresh);
            let describe = |memory: &MemorySsa| -> Vec<_> {
                let exact = |state| was_always_reducible.then(|| (memory.kind(state), memory.block(state)));
                states(function, memory).into_iter().map(|state| (last_stores(memory, state), exact(state))).collect()
            };
            assert_eq!(describe(&updated), describe(&fresh), "seed {seed}, step {step}");
        }
    }
}

#[test]
fn the_checker_notices_an_access_that_came_or_went_unannounced() {
    for seed in 0..200 {
        let mut editor = Editor::new(seed);
        let memory = MemorySsa::new(&editor.context, &editor.function);
        let is_reachable = if seed % 2 == 0 {
            let new = editor.insert();
            memory.cfg().is_reachable(editor.function[new].block.unwrap())
        } else {
            editor.take().is_some_and(|taken| memory.access_of(taken).is_some())
        };
        assert_eq!(memory.check(&editor.context, &editor.function).is_err(), is_reachable, "seed {seed}");
    }
}
