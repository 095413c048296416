//! The functions that `llvm.global_ctors` and the section `.init_array` list, which run once before `main`, and those of
//! `llvm.global_dtors` and `.fini_array`, which run when the program exits.

use sidle_ir::{
    Access, Builder, Callee, Constant, Context, Linkage, Module, Op, Signature, Symbol, SymbolData, SymbolKind, Type,
};

use super::entry::call_named;
use super::{Sequence, add_zeroed_global};
use crate::statepoints::Violation;

/// The function that runs them, the first time that it is called. A module with none does not have it.
pub const CONSTRUCTOR: &str = "sidle.construct";

const DEFAULT_PRIORITY: i64 = 65535;

/// The start of a list's name, since linking numbers those of further files, and the section that serves alike.
const LISTS: [(&str, &str); 2] = [("llvm.global_ctors", ".init_array"), ("llvm.global_dtors", ".fini_array")];

pub fn call_constructors(module: &mut Module) -> Vec<Violation> {
    let (mut refused, defined) = (Vec::new(), module.defined());
    let [constructors, destructors] = LISTS.map(|list| {
        let mut functions = Vec::new();
        for symbol in module.context.symbols.keys() {
            let context = &module.context;
            let data = &context.symbols[symbol];
            let Some(entries) = entries(context, data, list) else { continue };
            let callable = |(priority, entry): (i64, Constant)| match entry {
                Constant::Address { symbol: Some(function), offset: 0 } if defined.contains(function) => {
                    context.signature(function)?.parameters.is_empty().then_some((priority, function))
                }
                _ => None,
            };
            match entries.into_iter().map(callable).collect::<Option<Vec<_>>>() {
                Some(listed) => functions.extend(listed),
                None => refused.push(Violation {
                    position: data.position,
                    message: format!("`@{}` can list only functions of this module that take no arguments", data.name),
                    help: "call the functions from `@main`".into(),
                }),
            }
            empty(&mut module.context, symbol, list.0);
        }
        functions.sort_by_key(|&(priority, _)| priority);
        Vec::from_iter(functions.into_iter().map(|(_, function)| function))
    });
    if !constructors.is_empty() || !destructors.is_empty() {
        let constructor = define(module, &constructors, &destructors);
        let main = module.context.lookup("main");
        if let Some(function) = module.functions.iter_mut().find(|function| Some(function.symbol) == main) {
            let block = function.entry();
            let body = std::mem::take(&mut function[block].instructions);
            let call = Op::call(Callee::Direct(constructor), 0);
            Sequence { function, current: body[0], block }.push(call, Type::Void, &[]);
            function[block].instructions.extend(body);
        }
    }
    refused
}

/// The pointers in a list of this kind, each with its priority.
fn entries(context: &Context, data: &SymbolData, (name, section): (&str, &str)) -> Option<Vec<(i64, Constant)>> {
    let SymbolKind::Global(global) = &data.kind else { return None };
    let members = |ty: Type, whole: &Constant| -> Option<Vec<(Type, Constant)>> {
        let member =
            |index| context.types.member(ty, index).and_then(|ty| Some((ty, whole.member(index as usize, ty)?)));
        (0..context.types.member_count(ty)).map(member).collect()
    };
    let list = global.initializer.as_ref()?;
    if data.name.starts_with(name) {
        // An entry is dropped with the symbol that it is for, if that is another file's.
        let is_dropped = |key: &Constant| matches!(*key, Constant::Address { symbol: Some(key), .. } if context.symbols[key].position.file != data.position.file);
        let entry = |(ty, entry): (Type, Constant)| match members(ty, &entry).as_deref() {
            Some([_, _, (_, key)]) if is_dropped(key) => None,
            Some([(_, Constant::Int(priority)), (_, function), ..]) => Some((*priority, function.clone())),
            _ => Some((0, Constant::Poison)),
        };
        let entries = members(global.ty, list)?.into_iter().filter_map(entry);
        return Some(entries.take_while(|(_, function)| *function != Constant::NULL).collect());
    }
    let priority = match data.carried.section()? {
        ".preinit_array" if section == ".init_array" => -1,
        stated if stated == section => DEFAULT_PRIORITY,
        stated => stated.strip_prefix(section)?.strip_prefix('.')?.parse().unwrap_or(DEFAULT_PRIORITY),
    };
    let pointers = if global.ty.is_pointer() { vec![(global.ty, list.clone())] } else { members(global.ty, list)? };
    Some(pointers.into_iter().map(|(_, pointer)| (priority, pointer)).collect())
}

/// Keeps the list from running a second time, if the module is printed and read again.
fn empty(context: &mut Context, list: Symbol, name: &str) {
    let data = &mut context.symbols[list];
    data.carried.placement.retain(|clause| !clause.starts_with("section"));
    if let SymbolKind::Global(global) = &mut data.kind
        && data.name.starts_with(name)
        && let Some(entry) = context.types.member(global.ty, 0)
    {
        (global.ty, global.initializer) = (context.types.array(entry, 0), Some(Constant::Zero));
    }
}

fn define(module: &mut Module, constructors: &[Symbol], destructors: &[Symbol]) -> Symbol {
    let context = &mut module.context;
    let has_run = add_zeroed_global(context, "sidle.constructed", Type::I1);
    let kind = SymbolKind::Function(Signature::collected(&[], Type::Void));
    let symbol = context.declare(&context.fresh_name(CONSTRUCTOR), Linkage::External, kind);
    let mut builder = Builder::new(symbol, &[]);
    let (has_run, [first, exit]) =
        (builder.constant(Type::PTR, Constant::address_of(has_run)), [(); 2].map(|()| builder.add_block()));
    let is_again = builder.load(Type::I1, has_run, Access::default());
    builder.branch(is_again, exit, first);
    builder.switch_to(first);
    let yes = builder.int(Type::I1, 1);
    builder.store(yes, has_run, Access::default());
    // What is registered first runs last.
    for &destructor in destructors {
        let address = builder.constant(Type::PTR, Constant::address_of(destructor));
        call_named(&mut builder, context, "atexit", Signature::new(&[Type::PTR], Type::I32), &[address]);
    }
    for &constructor in constructors {
        let result = context.signature(constructor).map_or(Type::Void, |signature| signature.result);
        builder.call(constructor, result, &[]);
    }
    builder.jump(exit);
    builder.switch_to(exit);
    builder.ret(None);
    module.functions.push(builder.finish());
    symbol
}
