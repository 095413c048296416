//! Sends what unwinds from the code that has replaced an `invoke` to that invoke's landing pad.

use sidle_ir::edit::hand_over_successors;
use sidle_ir::{Block, Callee, Constant, Context, Function, Value};

/// Makes an invoke of each call in `blocks` that may unwind. The pad's phis get from each what they got from `site`.
pub fn unwind_to(context: &Context, function: &mut Function, blocks: Vec<Block>, site: Block, pad: Block) {
    let input = |&phi: &Value| Some((phi, function[phi].incoming_from(site)?));
    let inputs: Vec<(Value, Value)> = function.phis(pad).iter().filter_map(input).collect();
    for block in blocks {
        let mut current = block;
        for value in std::mem::take(&mut function[block].instructions) {
            function[value].block = current.into();
            function[current].instructions.push(value);
            if may_unwind(context, function, value) {
                for &(phi, input) in &inputs {
                    function[phi].operands.push(input);
                    function[phi].blocks.push(current);
                }
                current = function.add_block();
                function[value].blocks.extend([current, pad]);
            }
        }
        hand_over_successors(function, block, current);
    }
}

/// No intrinsic in a body that can be copied unwinds, and assembly only if it says so.
fn may_unwind(context: &Context, function: &Function, value: Value) -> bool {
    let Some(call) = function[value].call() else { return false };
    let could = match call.callee {
        Callee::Intrinsic(_) => false,
        Callee::Direct(symbol) => !context.symbols[symbol].name.starts_with("llvm."),
        Callee::Indirect => match function[value].operands.last().and_then(|&target| function.as_constant(target)) {
            Some(Constant::Opaque(text)) if function.assembly(value).is_some() => {
                text.split('"').next().is_some_and(|flags| flags.contains("unwind"))
            }
            _ => true,
        },
    };
    could && !context.call_has(call, |has| has.no_unwind)
}
