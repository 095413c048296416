//! A `thread_local` of a shared library's is found as C finds it: by `__tls_get_addr`, once in each function that uses it.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sidle_abi::artifact::TLS_INDEX_SUFFIX;
use sidle_ir::edit::Substitution;
use sidle_ir::{Callee, Constant, Global, Module, Op, Signature, Symbol, SymbolKind, Type};

use super::Sequence;

pub fn find_library_locals(module: &mut Module, is_provided: &dyn Fn(&str) -> bool) {
    let context = &mut module.context;
    let index_name = |(symbol, global): (Symbol, &Global)| {
        let data = &context.symbols[symbol];
        let is_plain = global.space == 0 && !context.types.holds_references(global.ty);
        (data.carried.is_thread_local() && global.initializer.is_none() && is_plain).then_some(())?;
        Some((symbol, [&data.name, TLS_INDEX_SUFFIX].concat())).filter(|(_, index)| is_provided(index))
    };
    let names = Vec::from_iter(context.globals().filter_map(index_name));
    if names.is_empty() {
        return;
    }
    let mut indices = SecondaryMap::<Symbol, Option<Symbol>>::new();
    for (symbol, name) in names {
        indices[symbol] = Some(context.declared(&name, SymbolKind::Global(Global::plain(Type::I64, None))));
    }
    let mut signature = Signature::new(&[Type::PTR], Type::PTR);
    signature.attributes.gc_leaf = true;
    let locate = context.declared("__tls_get_addr", SymbolKind::Function(signature));
    for function in &mut module.functions {
        let (block, values) = (function.entry(), function.values.keys());
        let body = std::mem::take(&mut function[block].instructions);
        let mut sequence = Sequence { function, current: body[0], block };
        let (mut starts, mut addresses) = (FxHashMap::default(), Substitution::default());
        for value in values {
            if let Some(&Constant::Address { symbol: Some(symbol), offset }) = sequence.function.as_constant(value)
                && let Some(index) = indices[symbol]
            {
                let index = sequence.function.constant(Type::PTR, Constant::address_of(index));
                let call = || sequence.push(Op::call(Callee::Direct(locate), 1), Type::PTR, &[index]);
                let (start, offset) =
                    (*starts.entry(symbol).or_insert_with(call), sequence.function.int(Type::I64, offset));
                addresses.replace(value, sequence.offset(start, offset));
            }
        }
        function[block].instructions.extend(body);
        addresses.apply(function);
    }
}
