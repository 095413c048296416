//! References that are read from an object as `i64`, as LLVM does for an 8-byte copy or an atomic.
//!
//! Such a word becomes a reference as soon as it is sure to be one, so that it crosses safepoints as one. Any other
//! stays a number, since the collector must not be given one that only looks like an address.

use rustc_hash::{FxHashMap, FxHashSet};
use sidle_ir::analysis::Dominators;
use sidle_ir::edit::Substitution;
use sidle_ir::{Block, CastOp, Context, Function, Module, Op, PointerUse, Type, Value, ValueData};

use super::shapes::Shapes;
use crate::statepoints::insertions::Insertions;
use crate::statepoints::verifier::Availability;

/// How far to look for a use that is sure to happen.
const MAX_STEPS: usize = 32;

pub fn cast_all_words_early(module: &mut Module) {
    module.functions.iter_mut().for_each(|function| cast_words_early(&module.context, function));
}

pub fn cast_words_early(context: &Context, function: &mut Function) {
    let shapes = Shapes::new(context, function);
    let found = function.instructions().filter_map(|user| Some((user, needed_word(&shapes, function, user)?)));
    let mut uses: Vec<(Value, (Value, bool))> = found.collect();
    if uses.is_empty() || function.has_statepoints() {
        return;
    }
    let availability = Availability::new(function, |data| data.call().is_some() || data.is_terminator());
    uses.retain(|&(user, (word, _))| availability.can_run(user) && availability.separates(word, user));
    let dominators = Dominators::new(&availability.cfg);
    let following: FxHashMap<Value, Value> = function.instructions().zip(function.instructions().skip(1)).collect();
    let (mut insertions, mut replaced, mut casts) =
        (Insertions::default(), Substitution::default(), FxHashMap::default());
    for (user, (word, is_from_slot)) in uses {
        let home = function[word].block.unwrap();
        let block =
            if is_from_slot { home } else { earliest(function, &dominators, home, function[user].block.unwrap()) };
        let is_ordinary = |&value: &Value| !matches!(function[value].op, Op::Phi | Op::LandingPad { .. });
        let first = function[block].instructions.iter().copied().find(is_ordinary).unwrap();
        let before = if block == home { following[&word] } else { first };
        if before == user {
            continue;
        }
        let reference = *casts.entry((word, block)).or_insert_with(|| {
            insertions.add(function, before, user, ValueData::new(Op::Cast(CastOp::IntToPtr), Type::REF, &[word]))
        });
        if function[user].op == Op::Cast(CastOp::IntToPtr) {
            replaced.replace(user, reference);
        } else {
            let bits = ValueData::new(Op::Cast(CastOp::PtrToInt), Type::I64, &[reference]);
            let bits = insertions.add(function, user, user, bits);
            function[user].operands.iter_mut().filter(|operand| **operand == word).for_each(|operand| *operand = bits);
        }
    }
    insertions.apply(function);
    replaced.apply(function);
}

/// The word from an object that `user` takes for a reference, and whether it is known to come from a traced slot.
fn needed_word(shapes: &Shapes, function: &Function, user: Value) -> Option<(Value, bool)> {
    let data = &function[user];
    let (word, target) = match data.op {
        Op::Cast(CastOp::IntToPtr) if data.ty == Type::REF => (data.operands[0], None),
        _ => function[user].stored_and_pointer().map(|(word, target)| (word, Some(target)))?,
    };
    let is_from_slot = shapes.is_traced(read_through(function, word)?, word) == Some(true);
    let is_reference = target.is_none_or(|target| {
        function[target].ty == Type::REF && shapes.is_traced(target, user).unwrap_or(is_from_slot)
    });
    is_reference.then_some((word, is_from_slot))
}

/// The reference through which an `i64` was read.
fn read_through(function: &Function, word: Value) -> Option<Value> {
    let data = &function[word];
    let access = if matches!(data.op, Op::ExtractValue { .. }) { &function[data.operands[0]] } else { data };
    let PointerUse::Access { address, .. } = access.pointer_use() else { return None };
    Some(access.operands[address]).filter(|&pointer| data.ty == Type::I64 && function[pointer].ty == Type::REF)
}

/// The highest block, from `home` down, from which every run goes on to `target` with the same word.
fn earliest(function: &Function, dominators: &Dominators, home: Block, target: Block) -> Block {
    let (mut seen, mut best) = (FxHashSet::from_iter([target]), target);
    while let Some(parent) = dominators.parent(best).filter(|_| best != home) {
        let mut pending = vec![parent];
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                let onward = function.successors(block);
                if onward.is_empty() || onward.contains(&home) || seen.len() > MAX_STEPS {
                    return best;
                }
                pending.extend(onward);
            }
        }
        best = parent;
    }
    best
}
