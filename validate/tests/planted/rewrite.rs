//! Changes a rewritten function to what a faulty rewrite would have made.

use sidle_ir::analysis::{Cfg, Dominators};
use sidle_ir::edit::Substitution;
use sidle_ir::{BundleTag, Function, Op, Type, Value};

/// Gives the first instruction for which `stale` names an operand the copy of that operand from before its safepoint.
fn use_stale_copy(function: &mut Function, stale: impl Fn(&Function, Value, usize, Value) -> bool) {
    let cfg = Cfg::new(function);
    let mut uses =
        function.instructions().flat_map(|user| (0..function[user].operands.len()).map(move |at| (user, at)));
    let found = uses.find_map(|(user, position)| {
        let original = function.relocated(&cfg, function[user].operands[position])?;
        stale(function, user, position, original).then_some((user, position, original))
    });
    drop(uses);
    if let Some((user, position, original)) = found {
        function[user].operands[position] = original;
    }
}

pub fn drop_relocate(function: &mut Function) {
    let (cfg, mut substitution) = (Cfg::new(function), Substitution::default());
    let last = function.instructions().filter_map(|value| Some((value, function.relocated(&cfg, value)?))).last();
    if let Some((relocate, original)) = last {
        substitution.replace(relocate, original);
    }
    substitution.apply(function);
}

/// An offset is computed again after a safepoint, but from a phi as it was before.
pub fn recompute_from_stale_phi(function: &mut Function) {
    use_stale_copy(function, |function, user, _, original| {
        matches!(function[user].op, Op::Gep { .. }) && function[original].is_phi()
    });
}

/// A reference goes round a loop as it was before the loop's last safepoint.
pub fn miss_back_edge(function: &mut Function) {
    let dominators = Dominators::new(&Cfg::new(function));
    use_stale_copy(function, |function, user, position, _| {
        function[user].is_phi() && dominators.dominates(function[user].block.unwrap(), function[user].blocks[position])
    });
}

/// Lets `choose` give each relocate of a derived pointer another base, from its statepoint's relocates of bases.
fn change_bases(function: &mut Function, choose: impl Fn(u32, u32, &[u32]) -> Option<u32>) {
    let relocates: Vec<(Value, u32, u32)> = (function.instructions())
        .filter_map(|value| match function[value].op {
            Op::Relocate { base, derived } if function[value].ty == Type::REF => Some((value, base, derived)),
            _ => None,
        })
        .collect();
    for &(relocate, base, derived) in relocates.iter().filter(|(_, base, derived)| base != derived) {
        let token = function[relocate].operands[0];
        let siblings = relocates.iter().filter(|&&(other, ..)| function[other].operands[0] == token);
        let bases: Vec<u32> = siblings.map(|&(_, base, _)| base).collect();
        if !function[token].bundle(&BundleTag::GcLive).is_empty() {
            function[relocate].op = Op::Relocate { base: choose(base, derived, &bases).unwrap_or(base), derived };
        }
    }
}

pub fn use_wrong_base(function: &mut Function) {
    change_bases(function, |base, _, bases| bases.iter().copied().find(|&other| other != base));
}

pub fn relocate_derived_as_base(function: &mut Function) {
    change_bases(function, |_, derived, _| Some(derived));
}

/// An alloca of a reference becomes one of an integer, which is no root.
pub fn miss_allocas(function: &mut Function) {
    for data in function.values.values_mut().filter(|data| data.op == Op::Alloca { element: Type::REF }) {
        data.op = Op::Alloca { element: Type::I64 };
    }
}

pub fn panic_at_switch(function: &mut Function) {
    assert!(function.instructions().all(|value| function[value].op != Op::Switch), "a planted panic");
}
