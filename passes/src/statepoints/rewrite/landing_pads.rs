//! A relocate on the unwinding path names its statepoint by the landing pad, which must therefore be a token.

use sidle_ir::{Constant, Function, Op, Type, Value};

fn is_typed_pad(function: &Function, value: Value) -> bool {
    matches!(function[value].op, Op::LandingPad { .. }) && function[value].ty != Type::Token
}

fn is_relocate(function: &Function, value: Value) -> bool {
    matches!(function[value].op, Op::Relocate { .. })
}

fn needs_tokens(function: &Function) -> bool {
    let needs_token = |value| is_relocate(function, value) && is_typed_pad(function, function[value].operands[0]);
    let has_invokes = function.layout.iter().any(|&block| function[function.terminator(block)].is_statepoint());
    has_invokes && function.instructions().any(needs_token)
}

/// The pads whose values are used, and that [`make_tokens_if_relocated`] would take away.
pub fn lost_pads(function: &Function) -> Vec<Value> {
    if !needs_tokens(function) {
        return Vec::new();
    }
    let users = function.instructions().filter(|&value| !is_relocate(function, value));
    users
        .flat_map(|user| function[user].operands.iter().copied())
        .filter(|&used| is_typed_pad(function, used))
        .collect()
}

/// All the pads of a function have one type. Their old values are lost, which only code that never unwinds can afford.
pub fn make_tokens_if_relocated(function: &mut Function) {
    if !needs_tokens(function) {
        return;
    }
    let users: Vec<Value> = function.instructions().filter(|&value| !is_relocate(function, value)).collect();
    for &user in &users {
        for position in 0..function[user].operands.len() {
            let operand = function[user].operands[position];
            if function[user].op == Op::Resume {
                function[user].operands[position] = function.constant(Type::Token, Constant::Zero);
            } else if is_typed_pad(function, operand) {
                function[user].operands[position] = function.constant(function[operand].ty, Constant::Poison);
            }
        }
    }
    for pad in users {
        if is_typed_pad(function, pad) {
            function[pad].ty = Type::Token;
        }
    }
}
