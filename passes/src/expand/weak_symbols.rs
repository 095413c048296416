//! An `extern_weak` symbol that nothing defines has the address null.

use std::sync::Arc;

use cranelift_entity::EntitySet;
use sidle_ir::edit::Substitution;
use sidle_ir::{Constant, ConstantExpression, Linkage, Module, Op, Symbol, SymbolKind};

/// A linker defines these for the ends of a section. They stay undefined, and so are refused.
const SECTION_BOUNDS: [&str; 2] = ["__start_", "__stop_"];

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
    for data in module.context.symbols.values_mut() {
        if let SymbolKind::Global(global) = &mut data.kind {
            global.initializer = global.initializer.as_ref().map(|constant| without(&missing, constant));
        }
    }
    for function in &mut module.functions {
        let mut replaced = Substitution::default();
        for value in function.values.keys() {
            if let Op::Constant(old) = &function[value].op
                && let new = without(&missing, old)
                && new != *old
            {
                replaced.replace(value, function.constant(function[value].ty, new));
            }
        }
        replaced.apply(function);
    }
}

fn without(missing: &EntitySet<Symbol>, constant: &Constant) -> Constant {
    match constant {
        &Constant::Address { symbol, offset } => {
            Constant::Address { symbol: symbol.filter(|&symbol| !missing.contains(symbol)), offset }
        }
        Constant::Members(members) => {
            Constant::Members(members.iter().map(|member| without(missing, member)).collect())
        }
        Constant::Expression(expression) => {
            let operands = expression.operands.iter().map(|(ty, operand)| (*ty, without(missing, operand))).collect();
            Constant::Expression(Arc::new(ConstantExpression { op: expression.op.clone(), operands }))
        }
        _ => constant.clone(),
    }
}
