//! A module's functions and globals, which the module and its bodies both add to.

use sidle_ir::{Context, Global, Linkage, Signature, Symbol, SymbolKind};

use super::Type;

/// A function of one [`Module`](super::Module).
///
/// ```
/// let mut module = sidle::ir::Module::new("a.mine");
/// let endless: sidle::ir::Function = module.declare("endless", &[], None);
/// module.define(endless, |body| {
///     body.call(endless, &[]);
///     body.ret(None);
/// });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function(pub(super) Symbol);

pub(super) fn declare(context: &mut Context, name: &str, parameters: &[Type], result: Option<Type>) -> Function {
    let parameters: Vec<_> = parameters.iter().map(|ty| ty.full()).collect();
    let signature = Signature::collected(&parameters, Type::full_result(result));
    let Some(known) = context.lookup(name) else {
        return Function(context.declare(name, Linkage::External, SymbolKind::Function(signature)));
    };
    assert!(context.signature(known) == Some(&signature), "`{name}` is declared again with other types");
    Function(known)
}

pub(super) fn add_global(context: &mut Context, global: Global) -> Symbol {
    context.declare(&format!("sidle.global.{}", context.symbols.len()), Linkage::Internal, SymbolKind::Global(global))
}
