//! Turns the `llvm.*` intrinsics that are safepoints into the runtime calls that LLVM makes of them.

use std::sync::Arc;

use sidle_ir::{
    Block, Callee, Context, Function, Intrinsic, Module, Op, Signature, SymbolKind, Type, Value, ValueData,
};

use crate::statepoints::callees::{CollectingIntrinsic, is_collected};
use crate::statepoints::insertions::Insertions;

pub fn lower(module: &mut Module) {
    let Module { context, functions } = module;
    if !context.symbols.values().any(|symbol| CollectingIntrinsic::named(&symbol.name).is_some()) {
        return;
    }
    for function in functions {
        if !is_collected(context, function) {
            continue;
        }
        let mut insertions = Insertions::default();
        for call in function.instructions().collect::<Vec<_>>() {
            match collecting_intrinsic(context, &function[call]) {
                Some(CollectingIntrinsic::Deoptimize) => lower_deoptimize(context, function, call),
                Some(CollectingIntrinsic::AtomicCopy(operation)) => {
                    lower_copy(context, function, call, operation, &mut insertions);
                }
                None => {}
            }
        }
        insertions.apply(function);
    }
}

fn collecting_intrinsic(context: &Context, data: &ValueData) -> Option<CollectingIntrinsic> {
    let call = data.call().filter(|call| call.statepoint.is_none())?;
    CollectingIntrinsic::named(context.callee_name(data)).filter(|_| !context.call_has(call, |has| has.gc_leaf))
}

/// The runtime never returns from it, so the `ret` that must follow goes.
fn lower_deoptimize(context: &mut Context, function: &mut Function, call: Value) {
    let block: Block = function[call].block.unwrap();
    let terminator = function.terminator(block);
    if function[block].instructions.ends_with(&[call, terminator]) && function[terminator].op == Op::Return {
        function[terminator].op = Op::Unreachable;
        function[terminator].operands.clear();
        function[call].ty = Type::Void;
        let arguments = function[call].arguments().to_vec();
        redirect(context, function, call, "__llvm_deoptimize", &arguments);
    }
}

/// The copy may stop for a collection, so it gets each pointer as a base and an offset.
fn lower_copy(context: &mut Context, function: &mut Function, call: Value, operation: &str, new: &mut Insertions) {
    let &[destination, source, length, element_size] = function[call].arguments() else { return };
    let Some(element_size) = function.as_int(element_size) else { return };
    let mut arguments = Vec::new();
    for pointer in [destination, source] {
        if function[pointer].ty != Type::REF {
            arguments.extend([pointer, function.int(Type::I64, 0)]);
            continue;
        }
        for (query, ty) in [(Intrinsic::PointerBase, Type::REF), (Intrinsic::PointerOffset, Type::I64)] {
            arguments.push(new.add(function, call, call, ValueData::new(Op::intrinsic(query, 1), ty, &[pointer])));
        }
    }
    arguments.push(length);
    let name = format!("__llvm_{operation}_element_unordered_atomic_safepoint_{element_size}");
    redirect(context, function, call, &name, &arguments);
}

fn redirect(context: &mut Context, function: &mut Function, call: Value, name: &str, arguments: &[Value]) {
    let parameters: Vec<Type> = arguments.iter().map(|&argument| function[argument].ty).collect();
    let signature = SymbolKind::Function(Signature::new(&parameters, Type::Void));
    let symbol = context.declared(name, signature);
    let call = function[call].retarget(Callee::Direct(symbol), arguments);
    // What was said of the intrinsic's parameters does not fit the new ones.
    if let Some(carried) = &mut call.attributes.carried {
        Arc::make_mut(carried).parameters.clear();
    }
    call.tail = None;
}
