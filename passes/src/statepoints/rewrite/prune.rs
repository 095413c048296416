//! Removes the code that plainly cannot run, so that it gets no statepoints and keeps nothing alive. LLVM does too.

use sidle_ir::{Block, Callee, Constant, Context, Function, Op, Type, Value, ValueData};

use crate::optimise::{case_target, drop_dead_edges, jump_to};

pub fn cut_paths_that_cannot_run(context: &Context, function: &mut Function) {
    let mut lost_edges = false;
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        lost_edges |= drop_needless_unwinding(context, function, block);
        lost_edges |= truncate(context, function, block) || follow_constant(function, block);
    }
    if lost_edges {
        drop_dead_edges(function);
    }
}

/// Makes a plain call of an invoke whose callee never unwinds.
fn drop_needless_unwinding(context: &Context, function: &mut Function, block: Block) -> bool {
    let invoke = function.terminator(block);
    let never_unwinds = |call| context.call_has(call, |attributes| attributes.no_unwind);
    if function[invoke].is_statepoint() || !function[invoke].call().is_some_and(never_unwinds) {
        return false;
    }
    let normal = std::mem::take(&mut function[invoke].blocks)[0];
    function
        .append(block, ValueData::new(Op::Jump, Type::Void, &[]).with_blocks(&[normal]).with_origin(&function[invoke]));
    true
}

fn truncate(context: &Context, function: &mut Function, block: Block) -> bool {
    let instructions = &function[block].instructions;
    let first_dead = instructions.iter().enumerate().find_map(|(index, &value)| {
        let returns = |call| !context.call_has(call, |attributes| attributes.no_return);
        match function[value].call() {
            _ if is_undefined(context, function, &function[value]) => Some(index),
            Some(call) if !returns(call) && !function[value].is_terminator() => Some(index + 1),
            _ => None,
        }
    });
    let Some(index) = first_dead.filter(|&index| function[instructions[index]].op != Op::Unreachable) else {
        return false;
    };
    let end = ValueData::new(Op::Unreachable, Type::Void, &[]).with_origin(&function[instructions[index]]);
    for dead in function[block].instructions.split_off(index) {
        function[dead].block = None.into();
    }
    function.append(block, end);
    true
}

/// Whether to run the instruction is undefined behaviour, whatever came before.
fn is_undefined(context: &Context, function: &Function, data: &ValueData) -> bool {
    let points_nowhere = |pointer: Value| match function.as_constant(pointer) {
        Some(Constant::Undef | Constant::Poison) => true,
        constant => constant == Some(&Constant::NULL) && function[pointer].ty == Type::PTR,
    };
    match &data.op {
        Op::Store(access) => !access.volatile && points_nowhere(data.operands[1]),
        Op::Call(call) if call.statepoint.is_none() => match (call.callee, &data.operands[..]) {
            (Callee::Indirect, &[.., address]) => points_nowhere(address),
            (Callee::Direct(symbol), &[condition, ..]) => {
                matches!(function.as_constant(condition), Some(Constant::Int(0) | Constant::Undef | Constant::Poison))
                    && context.symbols[symbol].name == "llvm.assume"
            }
            _ => false,
        },
        _ => false,
    }
}

fn follow_constant(function: &mut Function, block: Block) -> bool {
    let terminator = function.terminator(block);
    let target = function[terminator].operands.first().and_then(|&tested| case_target(function, terminator, tested));
    target.inspect(|&target| jump_to(function, block, target)).is_some()
}
