//! Removes the internal functions that nothing external leads to.

use cranelift_entity::{EntitySet, SecondaryMap};
use sidle_ir::analysis::reachable;
use sidle_ir::{Constant, Function, Linkage, Module, Symbol, SymbolData, SymbolKind};

/// Calls `visit` for each symbol that the function names. Returns false if there may be more, in opaque text.
pub fn each_mention(function: &Function, mut visit: impl FnMut(Symbol)) -> bool {
    let mut is_complete = true;
    function.personality.into_iter().for_each(&mut visit);
    for data in function.instructions().map(|value| &function[value]) {
        data.direct_callee().into_iter().for_each(&mut visit);
        for constant in data.operands.iter().filter_map(|&operand| function.as_constant(operand)) {
            is_complete &= constant.each_symbol(&mut visit);
        }
    }
    is_complete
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

/// `None` if opaque text may name any symbol.
fn used_symbols(module: &Module) -> Option<EntitySet<Symbol>> {
    let context = &module.context;
    let mut bodies = SecondaryMap::<Symbol, Option<&Function>>::new();
    module.functions.iter().for_each(|function| bodies[function.symbol] = Some(function));
    let mut roots: Vec<Symbol> = context.symbols.keys().filter(|&symbol| is_root(&context.symbols[symbol])).collect();
    let mut is_complete = context.metadata.constants().all(|it| it.each_symbol(&mut |named| roots.push(named)));
    let used = reachable(roots, |symbol| {
        let mut named = Vec::new();
        let global = context.global(symbol).filter(|_| !context.additions.earlier.contains(symbol));
        let initializer = global.and_then(|global| global.initializer.as_ref());
        is_complete &= initializer.is_none_or(|initializer| initializer.each_symbol(&mut |it| named.push(it)))
            && bodies[symbol].is_none_or(|function| each_mention(function, |it| named.push(it)));
        named
    });
    is_complete.then_some(used)
}
