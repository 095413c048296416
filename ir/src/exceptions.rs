//! What passes ask about throws, invokes and landing pads.

use sidle_abi::builtins::{self, PERSONALITY, THROW};

use crate::{Block, Callee, Constant, Context, Function, Intrinsic, Op, Value, ValueData};

impl Context {
    /// Whether the instruction names `@sidle_throw`.
    pub fn is_throw(&self, instruction: &ValueData) -> bool {
        self.callee_name(instruction) == THROW
    }

    /// Whether a throw can come out of the instruction. No intrinsic throws, nor any other built-in, and assembly does only
    /// if it says so.
    pub fn may_unwind(&self, function: &Function, value: Value) -> bool {
        let Some(call) = function[value].call() else { return false };
        let could = match call.callee {
            Callee::Intrinsic(_) => false,
            Callee::Direct(symbol) => match &self.symbols[symbol].name[..] {
                THROW => return true,
                name => !name.starts_with("llvm.") && builtins::find(name).is_none(),
            },
            Callee::Indirect => match function[value].operands.last().and_then(|&it| function.as_constant(it)) {
                Some(Constant::Opaque(text)) if function.assembly(value).is_some() => {
                    text.split('"').next().is_some_and(|flags| flags.contains("unwind"))
                }
                _ => true,
            },
        };
        could && !self.call_has(call, |has| has.no_unwind)
    }

    /// Whether each of the function's pads takes every throw and gives nothing but `@sidle_caught`. That holds of any
    /// function that is about to run. Other personalities have their own rules, which only LLVM's code generator knows.
    pub fn has_plain_pads(&self, function: &Function) -> bool {
        let needs_pad_value = |value: Value| {
            let is_pad = |&operand: &Value| function[operand].is_landing_pad();
            function[value].op == Op::Resume || function[value].operands.iter().any(is_pad)
        };
        function.personality.is_some_and(|symbol| self.symbols[symbol].name == PERSONALITY)
            && !function.instructions().any(needs_pad_value)
    }
}

impl ValueData {
    pub fn is_landing_pad(&self) -> bool {
        matches!(self.op, Op::LandingPad { .. })
    }

    pub fn is_caught(&self) -> bool {
        self.intrinsic() == Some(Intrinsic::Caught)
    }

    /// A call of `@sidle_caught`.
    pub fn caught() -> ValueData {
        ValueData::new(Op::intrinsic(Intrinsic::Caught, 0), crate::Type::REF, &[])
    }

    /// Where an invoke unwinds to; `None` for another instruction.
    pub fn unwind_target(&self) -> Option<Block> {
        self.blocks.get(1).copied().filter(|_| self.call().is_some())
    }
}

impl Function {
    /// The `landingpad` that follows the block's phis, if one does.
    pub fn landing_pad(&self, block: Block) -> Option<Value> {
        Some(self[block].instructions[self.phis(block).len()]).filter(|&first| self[first].is_landing_pad())
    }

    /// How many instructions must stay at the start of the block: its phis, its `landingpad`, and the `@sidle_caught`
    /// directly after that.
    pub fn head_length(&self, block: Block) -> usize {
        let phis = self.phis(block).len();
        match self[block].instructions[phis..] {
            [pad, next, _, ..] if self[pad].is_landing_pad() && self[next].is_caught() => phis + 2,
            [pad, ..] if self[pad].is_landing_pad() => phis + 1,
            _ => phis,
        }
    }
}
