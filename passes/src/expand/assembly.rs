//! Inline assembly with no instructions, which front ends write to hold the optimiser back.

use sidle_ir::{Attributes, Call, Callee, Constant, Op, Type, Value};

use super::Sequence;
use crate::statepoints::tied_inputs;

impl Sequence<'_> {
    /// Leaves assembly that only uses the arguments and may touch memory, and gives each output the input that is tied
    /// to it. An output with no such input would show a register, so that assembly stays as it is.
    pub fn empty_assembly(&mut self) -> Option<Value> {
        let (template, constraints) = self.function.assembly(self.current)?;
        let (ty, mut operands) = (self.type_of(self.current), self.function[self.current].arguments().to_vec());
        if !is_blank(template) || self.function[self.current].is_terminator() {
            return None;
        }
        let outputs = tied_inputs(constraints).map(|argument| operands.get(argument?).copied());
        let outputs: Vec<Value> = outputs.collect::<Option<_>>()?;
        if matches!(outputs[..], [only] if self.type_of(only) != ty) {
            return None;
        }
        let text = format!("asm sideeffect \"\", \"{}~{{memory}}\"", "X,".repeat(operands.len()));
        let attributes = Attributes { gc_leaf: true, ..Attributes::default() };
        let call = Call { attributes, ..Call::new(Callee::Indirect, operands.len()) };
        operands.push(self.function.constant(Type::PTR, Constant::Opaque(text.into())));
        let barrier = self.push(Op::Call(Box::new(call)), Type::Void, &operands);
        Some(match outputs[..] {
            [] => barrier,
            [only] => only,
            _ => self.structure(ty, &outputs),
        })
    }
}

/// The template is as written, with its escapes.
fn is_blank(template: &str) -> bool {
    ["\\0A", "\\0a", "\\09"].iter().fold(template.to_owned(), |rest, space| rest.replace(space, "")).trim().is_empty()
}
