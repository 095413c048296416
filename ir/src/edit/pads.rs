//! Changes to invokes and landing pads.

use super::{Substitution, Variables, remove_unreachable_blocks};
use crate::{Block, Constant, Function, Op, Type, Value, ValueData};

/// Makes a call and a jump of the invoke that ends the block. [`super::drop_dead_edges`] must follow.
pub fn drop_unwind_edge(function: &mut Function, block: Block) {
    let invoke = function.terminator(block);
    let normal = std::mem::take(&mut function[invoke].blocks)[0];
    function.append(block, ValueData::jump(normal).with_origin(&function[invoke]));
}

/// Whether some `@sidle_caught` does not directly follow a landing pad and its relocates.
pub fn has_stray_caught(function: &Function) -> bool {
    let is_work = |value: &Value| !matches!(function[*value].op, Op::Relocate { .. });
    let before = function.instructions().filter(is_work);
    let after = function.instructions().filter(is_work).skip(1);
    before.zip(after).any(|(before, value)| function[value].is_caught() && !function[before].is_landing_pad())
}

/// Reads the thrown value directly after each landing pad, and nowhere else.
///
/// The runtime keeps that value in no root, so a pass that adds safepoints calls this first, and then leaves
/// [the head](Function::head_length) of each block alone. From there on the value is a reference like any other.
pub fn hoist_caught(function: &mut Function) {
    if function.personality.is_none() || !has_stray_caught(function) {
        return;
    }
    remove_unreachable_blocks(function);
    let (mut variables, mut reads) = (Variables::default(), Substitution::default());
    let thrown = variables.declare(Type::REF);
    variables.write(thrown, function.entry(), function.constant(Type::REF, Constant::NULL));
    for block in function.layout.clone() {
        if function.landing_pad(block).is_some() {
            let caught = caught_at(function, block);
            variables.write(thrown, block, caught);
        }
        for position in function.head_length(block)..function[block].instructions.len() - 1 {
            let value = function[block].instructions[position];
            if function[value].is_caught() {
                reads.replace(value, variables.read(function, thrown, block));
            }
        }
    }
    reads.apply(function);
    variables.place_phis(function);
}

/// The `@sidle_caught` that directly follows the block's landing pad. It is added if there is none.
pub fn caught_at(function: &mut Function, block: Block) -> Value {
    let head = function.head_length(block);
    let last = function[block].instructions[head - 1];
    if function[last].is_caught() {
        return last;
    }
    let caught = function.create(block, ValueData::caught().with_origin(&function[last]));
    function[block].instructions.insert(head, caught);
    caught
}
