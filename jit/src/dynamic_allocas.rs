//! Finds the allocas that one place in the frame would not do for.
//!
//! Those are the ones of variable size, and those in a loop whose address may be kept from one iteration to the next, since
//! each iteration makes new memory. They come from a second stack, which the collector does not scan, and so frames keep
//! their fixed sizes.

use cranelift_entity::EntitySet;
use sidle_ir::analysis::{Cfg, Dominators, Loops, reachable};
use sidle_ir::{Context, Function, Op, Value};

use crate::captures::{Captures, Locals};
use crate::supported::MAX_STATIC_BYTES;

/// A larger alloca outside the entry block takes its room only if it is reached.
const MAX_EAGER_BYTES: u64 = 64 << 10;

pub fn dynamic_allocas(context: &Context, captures: &Captures, function: &Function, cfg: &Cfg) -> EntitySet<Value> {
    let (mut dynamic, mut total, mut kept) = (EntitySet::new(), 0u64, None);
    for value in function.instructions() {
        let Op::Alloca { element } = function[value].op else { continue };
        let count = function.as_unsigned(function[value].operands[0]).unwrap_or(u64::MAX);
        let bytes = context.types.size(element).max(1).saturating_mul(count);
        let mut is_kept = || {
            let (kept, cyclic) =
                kept.get_or_insert_with(|| (kept_addresses(captures, function, cfg), cyclic_ranks(function, cfg)));
            kept.contains(value) && cyclic[cfg.rank(function[value].block.unwrap()) as usize]
        };
        let fits = total.saturating_add(bytes) <= MAX_STATIC_BYTES;
        if context.is_root(&function[value])
            || fits && !(is_late(function, value) && (bytes > MAX_EAGER_BYTES || is_kept()))
        {
            total = total.saturating_add(bytes);
        } else {
            dynamic.insert(value);
        }
    }
    dynamic
}

/// The allocas of references, in a loop, whose address may be kept.
pub fn kept_roots(context: &Context, captures: &Captures, function: &Function, cfg: &Cfg) -> EntitySet<Value> {
    let (mut kept, is_late_root) =
        (EntitySet::new(), |value| is_late(function, value) && context.is_root(&function[value]));
    if function.instructions().any(is_late_root) {
        let loops = Loops::new(cfg, &Dominators::new(cfg));
        let is_in_loop = |value: Value| loops.innermost(function[value].block.unwrap()).is_some();
        kept.extend(kept_addresses(captures, function, cfg).iter().filter(|&it| is_late_root(it) && is_in_loop(it)));
    }
    kept
}

fn is_late(function: &Function, value: Value) -> bool {
    function[value].block != function.entry().into()
}

/// Whether the block of each rank lies between the ends of a retreating edge, as every block of a cycle does.
fn cyclic_ranks(function: &Function, cfg: &Cfg) -> Vec<bool> {
    let mut lowest = u32::MAX;
    let is_cyclic = |&block| {
        lowest = function.successors(block).iter().map(|&next| cfg.rank(next)).fold(lowest, u32::min);
        lowest <= cfg.rank(block)
    };
    let mut cyclic: Vec<bool> = cfg.reverse_postorder().iter().rev().map(is_cyclic).collect();
    cyclic.reverse();
    cyclic
}

/// What is stored, here or by a callee, or goes round a cycle in a phi, and all that it is computed from.
fn kept_addresses(captures: &Captures, function: &Function, cfg: &Cfg) -> EntitySet<Value> {
    let mut escaping = Vec::new();
    for data in cfg.instructions(function).map(|value| &function[value]) {
        escaping.extend(data.stored_and_pointer().map(|(stored, _)| stored));
        escaping.extend(captures.kept_arguments(data));
        if data.is_phi() {
            let looping = data.incoming().filter(|&(from, _)| cfg.is_retreating(from, data.block.unwrap()));
            escaping.extend(looping.map(|(_, input)| input));
        }
    }
    // Here a local too outlasts the iteration.
    let no_locals = Locals::default();
    reachable(escaping, |value| captures.inputs(function, &no_locals, value))
}
