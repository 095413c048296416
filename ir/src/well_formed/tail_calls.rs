//! The rules of a call that gives up its caller's frame.

use super::{Checker, Verdict, require};
use crate::{Attributes, Call, Callee, CarriedAttribute, Constant, Op, TailCall, Type, ValueData};

impl Checker<'_> {
    pub(super) fn check_tail_call(&self, data: &ValueData, call: &Call, tail: TailCall) -> Verdict {
        let function = self.function;
        require!(call.statepoint.is_none(), "a statepoint cannot be a tail call");
        let returns_it = match function[data.block.unwrap()].instructions[..] {
            [.., before, last] if std::ptr::eq(&function[before], data) && function[last].op == Op::Return => {
                function[last].operands.iter().all(|&returned| returned == before || function.is_undefined(returned))
            }
            _ => false,
        };
        require!(returns_it, "a tail call must be followed by the `ret` of its result");
        if tail == TailCall::Must { self.check_prototypes(data, call) } else { Ok(()) }
    }

    fn check_prototypes(&self, data: &ValueData, call: &Call) -> Verdict {
        let (caller, convention) = (self.signature, call.attributes.convention());
        let is_assembly = call.callee == Callee::Indirect
            && matches!(self.function.as_constant(data.operands[data.operands.len() - 1]), Some(Constant::Opaque(text)) if text.starts_with("asm"));
        require!(!is_assembly, "inline assembly cannot be a `musttail` call");
        require!(convention == caller.attributes.convention(), "a `musttail` call must have its caller's convention");
        require!(data.ty == caller.result, "a `musttail` call must have its caller's result type");
        require!(
            self.context.is_variadic(call) == caller.variadic,
            "a `musttail` call is variadic only if its caller is"
        );
        if matches!(convention, Some("tailcc" | "swifttailcc")) {
            return Ok(());
        }
        let types = data.arguments().iter().map(|&argument| self.function[argument].ty);
        let alike =
            types.eq(caller.parameters.iter().copied()) && placing(&call.attributes) == placing(&caller.attributes);
        require!(
            alike,
            "outside `tailcc`, a `musttail` call must have its caller's parameters, passed in the same way"
        );
        Ok(())
    }
}

/// The attributes that decide where the parameters lie.
fn placing(attributes: &Attributes) -> Vec<(usize, &'static str, Option<Type>)> {
    let places = |it: &CarriedAttribute| {
        it.ty.is_some() && it.name != "elementtype"
            || it.name.starts_with("swift")
            || matches!(it.name, "inreg" | "alignstack")
    };
    let placed = attributes.of_parameters().iter().filter(|(_, it)| places(it));
    let mut found: Vec<_> = placed.map(|&(position, it)| (position, it.name, it.ty)).collect();
    found.sort_by_key(|&(position, name, _)| (position, name));
    found
}
