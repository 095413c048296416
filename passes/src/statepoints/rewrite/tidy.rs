//! Small clean-ups that keep copies, poison and unused values from becoming relocates or roots.

use sidle_ir::analysis::Cfg;
use sidle_ir::edit::{Substitution, remove_trivial_phis, remove_unneeded};
use sidle_ir::{Constant, Effect, Function, Op, PointerUse, Types, Value, ValueData};

use crate::statepoints::offsets::Chains;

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
    remove_trivial_phis(function, cfg, substitution);
}

/// The collector reads every lane of every live reference, on every path, even where the program never would.
fn make_poison_null(function: &mut Function, value: Value) {
    for position in function[value].input_positions() {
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
    let moves_parts = |op: &Op| matches!(op, Op::ExtractValue { .. } | Op::InsertValue { .. } | Op::StatepointResult);
    let forwards = |data: &ValueData| {
        matches!(data.pointer_use(), PointerUse::Forward { .. }) && data.effect() <= Effect::Removable
    };
    remove_unneeded(function, |function, value| !forwards(&function[value]) && !moves_parts(&function[value].op));
}
