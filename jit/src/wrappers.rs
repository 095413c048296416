//! Bodies for the intrinsics whose address a module takes, such as `@sidle_alloc` in a table of functions.

use sidle_ir::{Builder, Function, Intrinsic, Module, Symbol, Type, well_formed};

/// A direct call of an intrinsic needs no symbol, so any that is declared has its address taken.
pub fn define_intrinsics(module: &mut Module) {
    // A tagged allocation takes only constants, and `@sidle_caught` belongs to its landing pad.
    let callable = Intrinsic::NAMES.iter().filter(|&&(intrinsic, name)| {
        name.starts_with("sidle_") && ![Intrinsic::AllocTagged, Intrinsic::Caught].contains(&intrinsic)
    });
    let wrappers: Vec<Function> =
        callable.filter_map(|&(intrinsic, name)| wrapper(module, module.context.lookup(name)?, intrinsic)).collect();
    module.functions.extend(wrappers);
}

/// No reference is live across the call, so it needs no statepoint.
fn wrapper(module: &Module, symbol: Symbol, intrinsic: Intrinsic) -> Option<Function> {
    let is_defined = module.functions.iter().any(|function| function.symbol == symbol);
    let signature = module.context.signature(symbol).filter(|_| !is_defined)?;
    let mut builder = Builder::new(symbol, &signature.parameters);
    let result = builder.intrinsic(intrinsic, signature.result, &builder.function.parameters.clone());
    builder.ret((signature.result != Type::Void).then_some(result));
    Some(builder.finish()).filter(|function| well_formed::check_function(&module.context, function).is_empty())
}
