//! Removes the internal functions that nothing external leads to.

use cranelift_entity::EntitySet;
use sidle_ir::{Constant, Function, Linkage, Module, Symbol, SymbolData, SymbolKind};

use super::direct_callee;

/// Calls `visit` for each symbol that the function names. Returns false if there may be more, in opaque text.
pub fn each_mention(function: &Function, mut visit: impl FnMut(Symbol)) -> bool {
    let mut is_complete = true;
    function.personality.into_iter().for_each(&mut visit);
    for data in function.instructions().map(|value| &function[value]) {
        direct_callee(data).into_iter().for_each(&mut visit);
        for constant in data.operands.iter().filter_map(|&operand| function.as_constant(operand)) {
            is_complete &= each_symbol(constant, &mut visit);
        }
    }
    is_complete
}

fn each_symbol(constant: &Constant, visit: &mut impl FnMut(Symbol)) -> bool {
    match constant {
        Constant::Address { symbol, .. } => {
            symbol.iter().copied().for_each(visit);
            true
        }
        Constant::Members(members) => members.iter().all(|member| each_symbol(member, visit)),
        Constant::Expression(expression) => expression.operands.iter().all(|(_, operand)| each_symbol(operand, visit)),
        Constant::Opaque(text) => !text.contains('@'),
        _ => true,
    }
}

pub fn remove_unused_functions(module: &mut Module) {
    let Some(used) = used_symbols(module) else { return };
    module.functions.retain(|function| used.contains(function.symbol));
    // An unused global, such as a closure whose calls were all inlined, must not name a function that has gone.
    for (_, data) in module.context.symbols.iter_mut().filter(|&(symbol, _)| !used.contains(symbol)) {
        if let SymbolKind::Global(global) = &mut data.kind
            && let Some(initializer) = &mut global.initializer
        {
            *initializer = Constant::zero(global.ty);
        }
    }
}

/// Whether something outside the module may reach it: by its name, through its section, or along with its comdat.
fn is_root(symbol: &SymbolData) -> bool {
    let carried = &symbol.carried;
    symbol.linkage != Linkage::Internal
        || carried.is_alias
        || carried.section().is_some()
        || carried.placement.iter().any(|clause| clause.starts_with("comdat"))
}

fn used_symbols(module: &Module) -> Option<EntitySet<Symbol>> {
    let context = &module.context;
    let mut bodies = vec![None; context.symbols.len()];
    module.functions.iter().for_each(|function| bodies[function.symbol.as_u32() as usize] = Some(function));
    let mut used = EntitySet::with_capacity(bodies.len());
    let mut pending: Vec<Symbol> = context.symbols.keys().filter(|&symbol| is_root(&context.symbols[symbol])).collect();
    context
        .metadata
        .constants()
        .all(|constant| each_symbol(constant, &mut |named| pending.push(named)))
        .then_some(())?;
    while let Some(symbol) = pending.pop() {
        if !used.insert(symbol) {
            continue;
        }
        let mut visit = |named| pending.push(named);
        let initializer = context.global(symbol).and_then(|global| global.initializer.as_ref());
        let is_complete = initializer.is_none_or(|initializer| each_symbol(initializer, &mut visit))
            && bodies[symbol.as_u32() as usize].is_none_or(|function| each_mention(function, &mut visit));
        is_complete.then_some(())?;
    }
    Some(used)
}
