//! `clang -O0` puts `optnone` on every function, to say that it has not optimised the file, and not that nobody may.

use std::sync::Arc;

use sidle_ir::Module;

const MARK: &str = "optnone";

/// Drops the mark if every function that can have it does. On only some, it is a request, and stays.
pub fn drop_blanket_optnone(module: &mut Module) {
    let context = &mut module.context;
    let is_marked = |symbol| context.function_has(symbol, |has| has.has_word(MARK) || has.always_inline);
    if module.functions.iter().all(|function| is_marked(function.symbol)) {
        for function in &module.functions {
            if let Some(carried) = context.signature_mut(function.symbol).and_then(|it| it.attributes.carried.as_mut())
            {
                Arc::make_mut(carried).function.retain(|word| word != MARK);
            }
        }
    }
}
