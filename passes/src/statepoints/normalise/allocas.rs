//! Lets a front end that keeps its locals in allocas keep a derived pointer in one.
//!
//! The collector takes each reference in an alloca for a base. A derived pointer needs its base beside it, which only
//! an SSA value can have.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use sidle_ir::analysis::Cfg;
use sidle_ir::edit::{Substitution, Variable, Variables};
use sidle_ir::{Constant, Function, Op, Type, Types, Value};

use crate::statepoints::provenance::Provenance;

/// Whether this is an alloca of exactly one reference, or one vector of them.
pub fn is_reference_slot(function: &Function, value: Value) -> bool {
    slot_type(function, value).is_some()
}

fn slot_type(function: &Function, value: Value) -> Option<Type> {
    let Op::Alloca { element } = function[value].op else { return None };
    (element.is_relocatable() && function.as_int(function[value].operands[0]) == Some(1)).then_some(element)
}

/// Turns all the private slots into SSA values, since a derived pointer may be copied from one to the next.
pub fn promote_if_any_holds_derived(types: &Types, function: &mut Function, cfg: &Cfg) {
    if !function.instructions().any(|value| is_reference_slot(function, value)) || function.has_statepoints() {
        return;
    }
    let slots = private_slots(function);
    let provenance = Provenance::new(types, function, cfg);
    let stores_derived = |value: Value| match (&function[value].op, &function[value].operands[..]) {
        (Op::Store(_), &[stored, slot]) => slots.contains(slot) && provenance.is_derived(stored),
        _ => false,
    };
    if function.instructions().any(stores_derived) {
        promote(function, cfg, &slots);
    }
}

/// The reference slots that are only ever loaded and stored whole.
fn private_slots(function: &Function) -> EntitySet<Value> {
    let mut slots = EntitySet::new();
    slots.extend(function.instructions().filter(|&value| is_reference_slot(function, value)));
    for data in function.instructions().map(|value| &function[value]) {
        for (position, &operand) in data.operands.iter().enumerate() {
            let accessed = match (&data.op, position) {
                (Op::Load(_), 0) => Some(data.ty),
                (Op::Store(_), 1) => Some(function[data.operands[0]].ty),
                _ => None,
            };
            if slots.contains(operand) && accessed != slot_type(function, operand) {
                slots.remove(operand);
            }
        }
    }
    slots
}

fn promote(function: &mut Function, cfg: &Cfg, slots: &EntitySet<Value>) {
    let mut variables = Variables::default();
    let mut by_slot: FxHashMap<Value, Variable> = FxHashMap::default();
    let mut loaded = Substitution::default();
    for &block in cfg.reverse_postorder() {
        for value in function[block].instructions.clone() {
            match (&function[value].op, &function[value].operands[..]) {
                (&Op::Alloca { element }, _) if slots.contains(value) => {
                    let variable = variables.declare(element);
                    by_slot.insert(value, variable);
                    variables.write(variable, block, function.constant(element, Constant::zero(element)));
                }
                (Op::Load(_), &[slot]) if slots.contains(slot) => {
                    loaded.replace(value, variables.read(function, by_slot[&slot], block));
                }
                (Op::Store(_), &[stored, slot]) if slots.contains(slot) => {
                    variables.write(by_slot[&slot], block, loaded.resolve(stored));
                }
                _ => {}
            }
        }
    }
    function.retain_instructions(|value, data| {
        !slots.contains(value) && !data.operands.iter().any(|&operand| slots.contains(operand))
    });
    loaded.apply(function);
    variables.place_phis(function);
}
