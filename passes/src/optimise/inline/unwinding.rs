//! Sends what unwinds from the code that has replaced an `invoke` to that invoke's landing pad.

use sidle_ir::edit::hand_over_successors;
use sidle_ir::{Block, Context, Function, Value};

use crate::optimise::frame::clear_roots;

/// A copy of a callee, in the place of an invoke.
pub struct Invoked {
    /// The block that the invoke ended.
    pub site: Block,
    pub pad: Block,
    pub blocks: Vec<Block>,
    pub allocas: Vec<Value>,
}

impl Invoked {
    /// Makes an invoke of each call that may unwind. The pad's phis get from each what they got from the site.
    pub fn unwind_to_pad(self, context: &Context, function: &mut Function) {
        self.clear_frame(context, function);
        let input = |&phi: &Value| Some((phi, function[phi].incoming_from(self.site)?));
        let inputs: Vec<(Value, Value)> = function.phis(self.pad).iter().filter_map(input).collect();
        for block in self.blocks {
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
                    function[value].blocks.extend([current, self.pad]);
                }
            }
            hand_over_successors(function, block, current);
        }
    }

    /// A throw lets go of the callee's references as a return does.
    fn clear_frame(&self, context: &Context, function: &mut Function) {
        let head = function.head_length(self.pad);
        let rest = function[self.pad].instructions.split_off(head);
        let origin = function[function[self.pad].instructions[head - 1]].clone();
        clear_roots(context, function, self.pad, &self.allocas, &origin);
        function[self.pad].instructions.extend(rest);
    }
}
