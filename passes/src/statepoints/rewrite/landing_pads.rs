//! A relocate on the unwinding path names its statepoint by the landing pad, which must therefore be a token.

use sidle_ir::{Constant, Function, Op, Type, Value};

/// All the pads of a function have one type. What they held before is lost, as it is in LLVM's statepoint form.
pub fn make_tokens_if_relocated(function: &mut Function) {
    let is_typed_pad = |function: &Function, value: Value| {
        matches!(function[value].op, Op::LandingPad { .. }) && function[value].ty != Type::Token
    };
    let is_relocate = |function: &Function, value: Value| matches!(function[value].op, Op::Relocate { .. });
    let needs_token = |value| is_relocate(function, value) && is_typed_pad(function, function[value].operands[0]);
    let has_invokes = function.layout.iter().any(|&block| function[function.terminator(block)].is_statepoint());
    if !has_invokes || !function.instructions().any(needs_token) {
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
