//! What gives the same result in every iteration of a loop.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use sidle_ir::analysis::Loop;
use sidle_ir::{Access, AliasClass, BinaryOp, Context, Function, IntrinsicKind, Op, PointerUse, Value};

use super::Nest;
use crate::optimise::effects::{is_pure, is_real_call, writes_anywhere};
use crate::optimise::patterns::origins;

/// What a loop, with its inner loops, may do.
#[derive(Clone, Default)]
pub struct Effects {
    writes_anywhere: bool,
    /// It fills in an immutable slot of an object that it may not have allocated.
    initialises: bool,
    classes: FxHashSet<AliasClass>,
    /// Every iteration makes a call, which no value survives in a register.
    pub always_calls: bool,
    pub has_inner_loops: bool,
}

impl Effects {
    pub fn of_each_loop(context: &Context, function: &Function, nest: &Nest) -> SecondaryMap<Loop, Effects> {
        let mut all = SecondaryMap::<Loop, Effects>::new();
        for id in nest.loops.inside_out() {
            let mut effects = std::mem::take(&mut all[id]);
            let latch = nest.loops.latches(&nest.cfg, id).last().expect("a loop has a latch");
            for &block in &nest.own_blocks[id] {
                for &value in &function[block].instructions {
                    effects.add(context, function, value);
                    effects.always_calls |= is_real_call(&function[value]) && nest.dominators.dominates(block, latch);
                }
            }
            if let Some(parent) = nest.loops.parent(id) {
                all[parent].include(&effects);
            }
            all[id] = effects;
        }
        all
    }

    fn add(&mut self, context: &Context, function: &Function, value: Value) {
        self.writes_anywhere |= writes_anywhere(context, function, value);
        self.initialises |= copies_into_new_object(function, value);
        if let Op::Store(access) = function[value].op
            && !fills_new_object(function, value)
        {
            self.initialises |= access.immutable;
            self.writes_anywhere |= access.class.is_none();
            self.classes.extend(access.class);
        }
    }

    fn include(&mut self, inner: &Effects) {
        self.writes_anywhere |= inner.writes_anywhere;
        self.initialises |= inner.initialises;
        self.classes.extend(&inner.classes);
        self.has_inner_loops = true;
    }

    fn may_change(&self, load: &Access) -> bool {
        match load.class {
            _ if load.immutable => self.initialises,
            Some(class) => self.writes_anywhere || self.classes.contains(&class),
            None => self.writes_anywhere || !self.classes.is_empty(),
        }
    }
}

/// A copy may be what fills in the immutable slots of an object that was allocated in an earlier block.
fn copies_into_new_object(function: &Function, copy: Value) -> bool {
    let PointerUse::Ranges = function[copy].pointer_use() else { return false };
    let target = &function[origins(function, function[copy].operands[0]).last().unwrap_or(copy)];
    target.is_allocation() && target.block != function[copy].block
}

/// No address from before the loop points into an object allocated in it.
fn fills_new_object(function: &Function, store: Value) -> bool {
    let mut target = &function[function[store].operands[1]];
    if let Op::Gep { .. } = target.op {
        target = &function[target.operands[0]];
    }
    target.is_allocation() && target.block == function[store].block
}

/// The invariant instructions among the loop's own blocks that `admits` lets in, each after its operands.
pub fn invariants(
    function: &Function,
    nest: &Nest,
    id: Loop,
    effects: &Effects,
    mut admits: impl FnMut(Value) -> bool,
) -> Vec<Value> {
    let (mut found, mut known) = (Vec::new(), FxHashSet::default());
    for &value in nest.own_blocks[id].iter().flat_map(|&block| &function[block].instructions) {
        let repeats = match &function[value].op {
            Op::Load(access) => access.is_plain() && !effects.may_change(access),
            _ => is_pure(function, value),
        };
        let is_fixed = |operand: &Value| !nest.is_defined_in(function, id, *operand) || known.contains(operand);
        if admits(value) && repeats && function[value].operands.iter().all(is_fixed) {
            known.insert(value);
            found.push(value);
        }
    }
    found
}

/// Whether keeping the result in a register beats computing it again. An address or a comparison costs nothing, as it
/// becomes part of the instruction that uses it.
pub fn is_worth_keeping(function: &Function, effects: &Effects, value: Value) -> bool {
    match function[value].op {
        Op::Gep { .. } | Op::IntCompare(_) | Op::FloatCompare(_) | Op::InsertValue { .. } => false,
        Op::Binary(op) if op.is_division() || op == BinaryOp::FDiv => true,
        Op::Call(_) if function[value].intrinsic_kind() != Some(IntrinsicKind::ReadHeader) => true,
        _ => !effects.always_calls,
    }
}
