//! Finds the slots that keep objects alive during each call, for the interpreter's own collector.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use sidle_ir::analysis::Cfg;
use sidle_ir::{Block, BundleTag, Function, Scalar, Type, Value};

use super::code::{Code, Operand};
use super::decode::inputs;

/// For each call, the pointers that are read after it or are in its `deopt` bundle.
pub fn roots(code: &Code) -> SecondaryMap<Value, Vec<Operand>> {
    let function = code.function;
    let cfg = Cfg::new(function);
    let mut live_out = live_out(function, &cfg);
    let mut is_site = cranelift_entity::EntitySet::new();
    is_site.extend(code.calls.iter().map(|site| site.instruction));
    let mut roots = SecondaryMap::new();
    for &block in cfg.reverse_postorder() {
        let live = &mut live_out[block];
        for &user in function[block].instructions.iter().rev().take_while(|&&user| !function[user].is_phi()) {
            live.remove(&user);
            if is_site.contains(user) {
                let kept = live.iter().chain(function[user].bundle(&BundleTag::Deopt));
                roots[user] = kept.flat_map(|&value| code.spans[value].operands()).collect();
            }
            live.extend(inputs(function, &cfg, user).filter(|&input| may_point(function, input)));
        }
    }
    roots
}

fn may_point(function: &Function, value: Value) -> bool {
    let ty = function[value].ty;
    function.as_constant(value).is_none()
        && (matches!(ty, Type::Token | Type::Aggregate(_)) || matches!(ty.lane(), Some(Scalar::Pointer { .. })))
}

fn live_out(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, FxHashSet<Value>> {
    let mut live_out: SecondaryMap<Block, FxHashSet<Value>> = SecondaryMap::new();
    // A value and a block at whose end it is live.
    let mut pending = Vec::new();
    let live_in = |pending: &mut Vec<(Value, Block)>, value: Value, block: Block| {
        if function[value].block.expand() != Some(block) && may_point(function, value) {
            pending.extend(cfg.predecessors(block).iter().map(|&from| (value, from)));
        }
    };
    for &block in cfg.reverse_postorder() {
        for &user in &function[block].instructions {
            match function[user].is_phi() {
                true => pending.extend(function[user].incoming().map(|(from, value)| (value, from))),
                false => inputs(function, cfg, user).for_each(|input| live_in(&mut pending, input, block)),
            }
            while let Some((value, from)) = pending.pop() {
                if may_point(function, value) && live_out[from].insert(value) {
                    live_in(&mut pending, value, from);
                }
            }
        }
    }
    live_out
}
