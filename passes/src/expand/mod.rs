//! Replaces the calls that other front ends make to LLVM's intrinsics and C's mathematics with what Sidle can run.
//!
//! This comes before all else, so neither the optimiser, the interpreter nor the JIT needs to know them. A call that is
//! not known here, or has other types than LLVM allows, stays and is refused later.

mod arithmetic;
mod copies;
mod sequence;

use cranelift_entity::EntitySet;
use sidle_ir::edit::Substitution;
use sidle_ir::{Attributes, Callee, Context, Function, Module, Symbol, Value};

use sequence::Sequence;

pub fn expand_library_calls(module: &mut Module) {
    let defined = module.defined();
    for function in &mut module.functions {
        expand_in(&module.context, &defined, function);
    }
}

fn expand_in(context: &Context, defined: &EntitySet<Symbol>, function: &mut Function) {
    let mut results = Substitution::default();
    for block in function.layout.clone() {
        for call in std::mem::take(&mut function[block].instructions) {
            if let Some(name) = declared_callee(context, defined, function, call) {
                let mut sequence = Sequence { function, call };
                match sequence.arithmetic(&context.types, name) {
                    Some(result) => results.replace(call, result),
                    None => sequence.copy(context, name),
                }
            }
            function[block].instructions.push(call);
        }
    }
    function.retain_instructions(|value, _| !results.is_replaced(value));
    results.apply(function);
}

fn declared_callee<'a>(
    context: &'a Context,
    defined: &EntitySet<Symbol>,
    function: &Function,
    call: Value,
) -> Option<&'a str> {
    let details = function[call].call()?;
    let Callee::Direct(symbol) = details.callee else { return None };
    let name = &context.symbols[symbol].name[..];
    let is_own = defined.contains(symbol)
        || (!name.starts_with("llvm.") && context.call_has(details, Attributes::is_no_builtin));
    (!is_own && !function[call].is_terminator()).then_some(name)
}
