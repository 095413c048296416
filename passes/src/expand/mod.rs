//! Replaces what other front ends write with the smaller IR that Sidle runs.
//!
//! This comes before all else, so neither the optimiser, the interpreter nor the JIT needs to know the rest. What is
//! not known here, or has other types than LLVM allows, stays and is refused later.

mod arithmetic;
mod assembly;
mod atomics;
mod by_value;
mod constructors;
mod copies;
mod exceptions;
mod long_copies;
mod pointers;
mod root_slots;
mod sequence;
mod weak_symbols;

use cranelift_entity::EntitySet;
use sidle_ir::{Attributes, Constant, Context, Function, Global, Linkage, Module, Op, Symbol, SymbolKind, Type, Value};

pub use by_value::copy_in_callees;
pub use constructors::{CONSTRUCTOR, call_constructors};
pub use exceptions::{expand_exceptions, trap_in_pads};
pub use long_copies::split_long_copies;
pub use root_slots::declare_roots;
pub use weak_symbols::make_missing_null;

pub(crate) use sequence::{Sequence, expand_each};

/// Replaces calls of LLVM's intrinsics and C's mathematics, empty assembly, and most kinds of `atomicrmw`.
pub fn expand_library_calls(module: &mut Module) {
    let (defined, context) = (module.defined(), &mut module.context);
    for function in &mut module.functions {
        expand_each(function, |sequence| match sequence.function[sequence.current].op {
            Op::AtomicUpdate { operation, access } => sequence.update_in_loop(&mut context.types, operation, access),
            Op::Call(_) if sequence.function.assembly(sequence.current).is_some() => sequence.empty_assembly(),
            _ => {
                let name = declared_callee(context, &defined, sequence.function, sequence.current)?;
                sequence.arithmetic(&context.types, name).or_else(|| sequence.pointer(name)).or_else(|| {
                    sequence.copy(context, name);
                    None
                })
            }
        });
    }
}

fn add_zeroed_global(context: &mut Context, stem: &str, ty: Type) -> Symbol {
    let global = Global { ty, initializer: Some(Constant::zero(ty)), space: 0, constant: false, tag: 0 };
    context.declare(&context.fresh_name(stem), Linkage::Internal, SymbolKind::Global(global))
}

fn declared_callee<'a>(
    context: &'a Context,
    defined: &EntitySet<Symbol>,
    function: &Function,
    call: Value,
) -> Option<&'a str> {
    let (details, symbol) = (function[call].call()?, function[call].direct_callee()?);
    let name = &context.symbols[symbol].name[..];
    let is_own = defined.contains(symbol)
        || (!name.starts_with("llvm.") && context.call_has(details, Attributes::is_no_builtin));
    (!is_own && !function[call].is_terminator()).then_some(name)
}
