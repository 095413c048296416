//! Removes the instructions that nothing with an effect depends on, cycles of phis among them.

use cranelift_entity::EntitySet;
use sidle_ir::{Context, Function, Value};

use super::effects::is_removable;

pub fn remove_dead_code(_: &Context, function: &mut Function) {
    let mut live = EntitySet::with_capacity(function.values.len());
    let mut pending: Vec<Value> = function.instructions().filter(|&value| !is_removable(function, value)).collect();
    pending.iter().for_each(|&root| _ = live.insert(root));
    while let Some(value) = pending.pop() {
        pending.extend(function[value].operands.iter().filter(|&&operand| live.insert(operand)));
    }
    function.retain_instructions(|value, _| live.contains(value));
}
