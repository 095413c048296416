//! Small clean-ups that keep copies, poison and unused values from becoming relocates or roots.

use cranelift_entity::EntitySet;
use sidle_ir::analysis::Cfg;
use sidle_ir::edit::{Substitution, trivial_phis};
use sidle_ir::{CastOp, Constant, Function, Op, Types, Value};

use crate::statepoints::offsets::Chains;
use crate::statepoints::provenance::input_positions;

/// Makes poison references null, and replaces each copy of a reference with the original.
pub fn simplify_references(types: &Types, function: &mut Function, cfg: &Cfg) {
    let references: Vec<Value> = function.instructions().filter(|&value| function[value].ty.is_relocatable()).collect();
    references.iter().for_each(|&value| make_poison_null(function, value));
    let chains = Chains::new(types, function, cfg);
    let mut substitution = Substitution::default();
    for value in references {
        if let Some(chain) = chains.get(value).filter(|chain| chain.offset == 0) {
            substitution.replace(value, chain.root);
        }
    }
    trivial_phis(function, cfg, &mut substitution);
    substitution.apply(function);
}

/// The collector reads every lane of every live reference, on every path, even where the program never would.
fn make_poison_null(function: &mut Function, value: Value) {
    for position in input_positions(&function[value]) {
        let input = function[value].operands[position];
        let ty = function[input].ty;
        let is_poison = |constant: &Constant| matches!(constant, Constant::Undef | Constant::Poison);
        let defined = match function.as_constant(input) {
            Some(constant) if is_poison(constant) => Constant::zero(ty),
            Some(Constant::Members(lanes)) if lanes.iter().any(is_poison) => Constant::Members(
                lanes.iter().map(|lane| if is_poison(lane) { Constant::NULL } else { lane.clone() }).collect(),
            ),
            _ => continue,
        };
        function[value].operands[position] = function.constant(ty, defined);
    }
    if let Op::Shuffle { mask } = &mut function[value].op {
        *mask = mask.iter().map(|lane| lane.or(Some(0))).collect();
    }
}

/// Removes the phis, addresses and pieces of values on which no other kind of instruction depends.
pub fn remove_unused(function: &mut Function) {
    let only_forwards = |op: &Op| {
        matches!(op, Op::Phi | Op::Select | Op::Freeze | Op::Gep { .. } | Op::Cast(CastOp::Bitcast))
            || matches!(op, Op::ExtractValue { .. } | Op::InsertValue { .. } | Op::StatepointResult)
            || matches!(op, Op::ExtractElement | Op::InsertElement | Op::Shuffle { .. })
    };
    let mut pending: Vec<Value> =
        function.instructions().filter(|&value| !only_forwards(&function[value].op)).collect();
    let mut needed = EntitySet::with_capacity(function.values.len());
    needed.extend(pending.iter().copied());
    while let Some(value) = pending.pop() {
        pending.extend(function[value].operands.iter().filter(|&&operand| needed.insert(operand)));
    }
    function.retain_instructions(|value, _| needed.contains(value));
}
