//! Removes the code that plainly cannot run, so that it gets no statepoints and keeps nothing alive. LLVM does too.

use sidle_ir::edit::{drop_unwind_edge, follow_constant};
use sidle_ir::{Block, Callee, Constant, Context, Function, Op, Type, Value, ValueData};

/// The blocks and phi inputs that this cuts off are left for `normalise` to remove.
pub fn cut_paths_that_cannot_run(context: &Context, function: &mut Function) {
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        drop_needless_unwinding(context, function, block);
        truncate(context, function, block);
        follow_constant(function, block);
    }
}

/// Makes a plain call of an invoke whose callee never unwinds.
fn drop_needless_unwinding(context: &Context, function: &mut Function, block: Block) {
    let invoke = function.terminator(block);
    let never_unwinds = |call| context.call_has(call, |attributes| attributes.no_unwind);
    let is_plain = !function[invoke].is_statepoint() && !context.is_throw(&function[invoke]);
    if is_plain && function[invoke].call().is_some_and(never_unwinds) {
        drop_unwind_edge(function, block);
    }
}

fn truncate(context: &Context, function: &mut Function, block: Block) {
    let instructions = &function[block].instructions;
    let first_dead = instructions.iter().enumerate().find_map(|(index, &value)| {
        let returns = |call| !context.call_has(call, |attributes| attributes.no_return);
        match function[value].call() {
            _ if is_undefined(context, function, &function[value]) => Some(index),
            _ if function[value].is_terminator() || function[value].is_tail_call() => None,
            Some(call) if !returns(call) || is_failing_guard(context, function, &function[value]) => Some(index + 1),
            _ => None,
        }
    });
    let Some(index) = first_dead.filter(|&index| function[instructions[index]].op != Op::Unreachable) else {
        return;
    };
    let end = ValueData::new(Op::Unreachable, Type::Void, &[]).with_origin(&function[instructions[index]]);
    for dead in function[block].instructions.split_off(index) {
        function[dead].block = None.into();
    }
    function.append(block, end);
}

/// A guard of a false condition always leaves for the deoptimiser.
fn is_failing_guard(context: &Context, function: &Function, data: &ValueData) -> bool {
    context.callee_name(data) == "llvm.experimental.guard"
        && data.operands.first().is_some_and(|&condition| function.as_int(condition) == Some(0))
}

/// Whether to run the instruction is undefined behaviour, whatever came before.
fn is_undefined(context: &Context, function: &Function, data: &ValueData) -> bool {
    let is_null = |it: Value| function.as_constant(it) == Some(&Constant::NULL) && function[it].ty == Type::PTR;
    let points_nowhere = |pointer: Value| function.is_undefined(pointer) || is_null(pointer);
    match (&data.op, &data.operands[..]) {
        (Op::Store(access), &[_, pointer]) => !access.volatile && points_nowhere(pointer),
        _ if data.is_statepoint() => false,
        (Op::Call(call), &[.., address]) if call.callee == Callee::Indirect => points_nowhere(address),
        (Op::Call(_), &[condition, ..]) if context.callee_name(data) == "llvm.assume" => {
            function.as_int(condition) == Some(0) || function.is_undefined(condition)
        }
        _ => false,
    }
}
