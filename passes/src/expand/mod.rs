//! Replaces what other front ends write with the smaller IR that Sidle runs.
//!
//! This comes before all else, so neither the optimiser, the interpreter nor the JIT needs to know the rest. What is
//! not known here, or has other types than LLVM allows, stays and is refused later.

mod arithmetic;
mod assembly;
mod atomics;
mod block_addresses;
mod by_value;
mod c_mathematics;
mod constants;
mod constructors;
mod copies;
mod entry;
mod exceptions;
mod floats;
mod hints;
mod integers;
mod library_locals;
mod long_copies;
mod masked;
mod panics;
mod pointers;
mod relative_tables;
mod root_slots;
mod sequence;
mod unoptimised;
mod variadics;
mod vectors;
mod weak_symbols;
mod wide;
mod x86;

use cranelift_entity::EntitySet;
use sidle_ir::{Attributes, Constant, Context, Function, Global, Linkage, Module, Op, Symbol, SymbolKind, Type, Value};

pub use block_addresses::number_blocks;
pub use by_value::copy_in_callees;
pub use constants::fold_expressions;
pub use constructors::{CONSTRUCTOR, call_constructors};
pub use entry::pass_arguments;
pub use exceptions::{expand_exceptions, trap_in_pads};
pub use library_locals::find_library_locals;
pub use long_copies::split_long_copies;
pub use masked::unmask_accesses;
pub use panics::trap_in_panics;
pub use relative_tables::load_addresses;
pub use root_slots::declare_roots;
pub use unoptimised::drop_blanket_optnone;
pub use variadics::pass_lists;
pub use weak_symbols::{drop_overridden, make_missing_null};
pub use wide::split_integers;

pub(crate) use sequence::{Sequence, expand_each};

/// Replaces calls of LLVM's intrinsics and C's mathematics, empty assembly, and most kinds of `atomicrmw`.
pub fn expand_library_calls(module: &mut Module) {
    let (defined, context) = (module.defined(), &mut module.context);
    for function in &mut module.functions {
        expand_each(function, |sequence| match sequence.function[sequence.current].op {
            Op::AtomicUpdate { operation, access } => sequence.update_in_loop(&mut context.types, operation, access),
            Op::Load(access) | Op::Store(access) if access.ordering.is_some() => {
                sequence.access_pair(&mut context.types, access)
            }
            Op::Call(_) if sequence.function.assembly(sequence.current).is_some() => sequence.empty_assembly(),
            _ => {
                let name = declared_callee(context, &defined, sequence.function, sequence.current)?;
                let result = match arithmetic::operation_name(name) {
                    Some(operation) => (sequence.of_hints(operation))
                        .or_else(|| sequence.of_vectors(&context.types, operation))
                        .or_else(|| sequence.of_x86(operation))
                        .or_else(|| sequence.arithmetic(&context.types, operation)),
                    None => sequence.c_mathematics(context, name),
                };
                if result.is_none() {
                    sequence.copy(context, name);
                }
                result
            }
        });
    }
}

fn add_zeroed_global(context: &mut Context, stem: &str, ty: Type) -> Symbol {
    let global = Global::plain(ty, Some(Constant::zero(ty)));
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
