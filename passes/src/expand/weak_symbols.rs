//! An `extern_weak` symbol that nothing defines has the address null, and a `weak` one gives way to a library's.

use cranelift_entity::EntitySet;
use sidle_ir::{Constant, Linkage, Module, SymbolKind};

use super::constants::replace_constants;

/// A linker defines these for the ends of a section. They stay undefined, and so are refused.
const SECTION_BOUNDS: [&str; 2] = ["__start_", "__stop_"];

/// Makes declarations of the `weak` definitions that a shared library has too. An alias needs its target here.
pub fn drop_overridden(module: &mut Module, is_overridden: &dyn Fn(&str) -> bool) {
    let (context, mut aliased, mut dropped) = (&mut module.context, EntitySet::new(), EntitySet::new());
    for (alias, _) in context.symbols.iter().filter(|(_, data)| data.carried.is_alias) {
        aliased.insert(alias);
        if let Some(Constant::Address { symbol: Some(target), .. }) =
            context.global(alias).and_then(|it| it.initializer.as_ref())
        {
            aliased.insert(*target);
        }
    }
    for (symbol, data) in &mut context.symbols {
        if data.linkage == Linkage::Other("weak") && !aliased.contains(symbol) && is_overridden(&data.name) {
            data.linkage = Linkage::External;
            data.carried.placement.clear();
            if let SymbolKind::Global(global) = &mut data.kind {
                global.initializer = None;
            }
            dropped.insert(symbol);
        }
    }
    module.functions.retain(|function| !dropped.contains(function.symbol));
}

pub fn make_missing_null(module: &mut Module, is_provided: &dyn Fn(&str) -> bool) {
    let mut missing = EntitySet::new();
    for (symbol, data) in &module.context.symbols {
        let is_bound = || SECTION_BOUNDS.iter().any(|prefix| data.name.starts_with(prefix));
        if data.linkage == Linkage::Other("extern_weak") && !is_provided(&data.name) && !is_bound() {
            missing.insert(symbol);
        }
    }
    if missing.is_empty() {
        return;
    }
    replace_constants(module, &|_, _, constant| match *constant {
        Constant::Address { symbol: Some(symbol), offset } if missing.contains(symbol) => {
            Some(Constant::Address { symbol: None, offset })
        }
        _ => None,
    });
}
