//! Sends what unwinds from the code that has replaced an `invoke` to that invoke's landing pad.

use sidle_ir::edit::hand_over_successors;
use sidle_ir::{Block, Context, Function, Value};

/// Makes an invoke of each call in `blocks` that may unwind. The pad's phis get from each what they got from `site`.
pub fn unwind_to(context: &Context, function: &mut Function, blocks: Vec<Block>, site: Block, pad: Block) {
    let input = |&phi: &Value| Some((phi, function[phi].incoming_from(site)?));
    let inputs: Vec<(Value, Value)> = function.phis(pad).iter().filter_map(input).collect();
    for block in blocks {
        let mut current = block;
        for value in std::mem::take(&mut function[block].instructions) {
            function[value].block = current.into();
            function[current].instructions.push(value);
            if !function[value].is_terminator() && context.may_unwind(function, value) {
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
