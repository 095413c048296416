//! Code hoisting: an instruction that every arm of a branch is sure to run (a *very busy* one) moves up before the
//! branch, and its *twins*, the equal instructions in the other arms, go.
//!
//! Nothing is speculated, so no load or header read passes its guard. Inner branches come first, which lets an
//! instruction climb through several.

mod arms;

use sidle_ir::analysis::memory::{MemorySsa, Place, Walker};
use sidle_ir::edit::Substitution;
use sidle_ir::{Access, Block, Context, Function, Op, Value};
use smallvec::SmallVec;

use super::equivalence::{Key, Role};
use arms::{Arm, Arms};

pub fn gvn_hoist(context: &Context, function: &mut Function, memory: &mut MemorySsa) {
    let mut arms = Arms::new(function, memory);
    let blocks = memory.cfg().reverse_postorder().to_vec();
    let (walker, fork, substitution) = (None, function.entry(), Substitution::default());
    let mut hoister = Hoister { context, function, memory, walker, substitution, fork };
    for &fork in blocks.iter().rev() {
        hoister.fork = fork;
        hoister.hoist_from(arms.of(hoister.function, hoister.memory, &hoister.substitution, fork));
    }
    let substitution = hoister.substitution;
    for block in blocks {
        let values = &function.values;
        function.blocks[block].instructions.retain(|&value| values[value].block == block.into());
    }
    substitution.apply(function);
}

struct Hoister<'a> {
    context: &'a Context,
    /// Until the end, a block's list also holds the instructions that have left it.
    function: &'a mut Function,
    memory: &'a mut MemorySsa,
    /// Made when a load or store first has twins, which in most functions is never.
    walker: Option<Walker<'a>>,
    substitution: Substitution,
    /// The block that ends in the branch.
    fork: Block,
}

impl<'a> Hoister<'a> {
    fn hoist_from(&mut self, arms: &[Arm]) {
        let Some((shortest, others)) = arms.split_first() else { return };
        for &value in &shortest.instructions {
            let Some(key) = self.movable_key(value) else { continue };
            let twins = others.iter().map(|arm| self.twin_in(arm, value, &key));
            let Some(mut twins) = twins.collect::<Option<SmallVec<[Value; 2]>>>() else { continue };
            // Arms that have joined again share their instructions.
            twins.retain(|twin| *twin != value);
            twins.sort_unstable();
            twins.dedup();
            if !twins.is_empty() && self.may_leave(shortest, value) {
                self.hoist(value, &twins);
            }
        }
    }

    fn is_above(&self, block: Block) -> bool {
        self.memory.dominators().dominates(block, self.fork)
    }

    fn is_available(&self, value: Value) -> bool {
        self.function[value].block.expand().is_none_or(|block| self.is_above(block))
    }

    /// The key of an instruction that is still in its arm, if its operands are all known at the fork.
    fn movable_key(&mut self, value: Value) -> Option<Key> {
        if self.substitution.is_replaced(value) || self.is_available(value) {
            return None;
        }
        for operand in &mut self.function[value].operands {
            *operand = self.substitution.resolve(*operand);
        }
        let (function, data) = (&*self.function, &self.function[value]);
        if !data.operands.iter().all(|&operand| self.is_available(operand)) {
            return None;
        }
        let address = || Place::of(self.context, function, value).map(|place| place.address);
        let (state, first) = (MemorySsa::ENTRY, data.operands.first());
        match Role::of(self.context, function, value) {
            Role::Pure | Role::Call => Some(Key::of(self.context, function, value, &data.operands)),
            Role::Load => Some(Key::load(data.ty, address()?, state)),
            Role::Store => Some(Key::store(function[*first?].ty, *first?, address()?, state)),
            Role::Phi | Role::Opaque => None,
        }
    }

    fn twin_in(&mut self, arm: &Arm, value: Value, key: &Key) -> Option<Value> {
        let shape =
            |function: &Function, value: Value| (std::mem::discriminant(&function[value].op), function[value].ty);
        let wanted = shape(self.function, value);
        let is_twin =
            |&other: &Value| shape(self.function, other) == wanted && self.movable_key(other).as_ref() == Some(key);
        arm.instructions.iter().copied().find(is_twin).filter(|&twin| self.may_leave(arm, twin))
    }

    /// Whether what comes before the instruction in its arm lets it pass.
    fn may_leave(&mut self, arm: &Arm, value: Value) -> bool {
        let (function, memory) = (&*self.function, &*self.memory);
        let role = Role::of(self.context, function, value);
        if role == Role::Pure {
            return true;
        }
        let is_above = |state| memory.dominators().dominates(memory.block(state), self.fork);
        let stays =
            |&&other: &&Value| function[other].block != self.fork.into() && !self.substitution.is_replaced(other);
        let mut passed = arm.instructions.iter().take_while(|&&other| other != value).filter(stays);
        let (Some(state), Some(place)) = (memory.state_before(value), Place::of(self.context, function, value)) else {
            // A call may not return, so it passes nothing that has an effect.
            let is_read = |&other: &Value| matches!(Role::of(self.context, function, other), Role::Pure | Role::Load);
            return arm.is_straight_until(value) && passed.all(is_read);
        };
        let walker = self.walker.get_or_insert_with(|| Walker::new(self.context, function, memory));
        if role == Role::Load {
            return is_above(walker.clobber(function, memory, state, &place));
        }
        // A store passes no other: it might publish an object before that is initialised.
        let reads_it = |&other: &Value| {
            Place::of(self.context, function, other).is_some_and(|read| walker.aliases().may_overlap(&read, &place))
        };
        arm.is_straight_until(value) && is_above(state) && !passed.any(reads_it)
    }

    fn hoist(&mut self, value: Value, twins: &[Value]) {
        let data = &self.function[value];
        let ty = if let Op::Store(_) = data.op { self.function[data.operands[0]].ty } else { data.ty };
        for &twin in twins {
            if let Op::Load(other) | Op::Store(other) = self.function[twin].op
                && let Op::Load(access) | Op::Store(access) = &mut self.function[value].op
            {
                *access = common_promises(*access, other, self.context.types.align(ty).ilog2() as u8);
            }
        }
        self.function[value].block = self.fork.into();
        let instructions = &mut self.function[self.fork].instructions;
        instructions.insert(instructions.len() - 1, value);
        self.memory.place(self.context, self.function, value);
        for &twin in twins {
            self.substitution.replace(twin, value);
            self.memory.remove(twin);
        }
    }
}

fn common_promises(first: Access, second: Access, natural_log2: u8) -> Access {
    Access {
        class: first.class.filter(|_| first.class == second.class),
        immutable: first.immutable && second.immutable,
        // An alignment that is not stated is the type's own.
        align_log2: match (first.align_log2, second.align_log2) {
            (None, None) => None,
            (one, other) => Some(one.unwrap_or(natural_log2).min(other.unwrap_or(natural_log2))),
        },
        ..first
    }
}
