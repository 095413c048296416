//! Rust's `core` and `alloc` leave their panics to a library. A program that needs nothing else of it runs without.

use sidle_abi::builtins;
use sidle_ir::{Builder, Constant, Global, Linkage, Module, Scalar, Symbol, SymbolKind, Type};

use super::entry::call_named;

const MESSAGE: &str = "the program panicked, or formatted text; `--link` Rust's `libstd` to have that run";

/// Defines as a trap each function of those crates that never returns, if nothing else has it. So too the formatters that the
/// panics' messages name, though not `fmt::write`, by which a program would call them itself.
pub fn trap_in_panics(module: &mut Module, is_provided: &dyn Fn(&str) -> bool) {
    let (defined, context) = (module.defined(), &mut module.context);
    let is_missing = |&symbol: &Symbol| {
        let name = &context.symbols[symbol].name;
        is_of_rust(name) && context.signature(symbol).is_some() && !defined.contains(symbol) && !is_provided(name)
    };
    let (mut missing, others): (Vec<_>, Vec<_>) = context
        .symbols
        .keys()
        .filter(is_missing)
        .partition(|&symbol| context.function_has(symbol, |has| has.no_return));
    if missing.is_empty() {
        return;
    }
    let is_formatter = |name: &str| name.contains("4core3fmt") && !name.contains("4core3fmt5write");
    missing.extend(others.into_iter().filter(|&symbol| is_formatter(&context.symbols[symbol].name)));
    let ty = context.types.array(Type::I8, MESSAGE.len() as u64);
    let text = Global::plain(ty, Some(Constant::Bytes(MESSAGE.as_bytes().into())));
    let text = SymbolKind::Global(Global { space: Scalar::HEAP_SPACE, constant: true, ..text });
    let message = context.declare(&context.fresh_name("sidle.panic"), Linkage::Internal, text);
    let (_, trap) = builtins::find("sidle_trap").expect("the runtime has it");
    for symbol in missing {
        context.symbols[symbol].linkage = Linkage::Internal;
        let mut builder = Builder::new(symbol, &context.signature(symbol).expect("it is a function").parameters);
        let message = builder.constant(Type::REF, Constant::address_of(message));
        call_named(&mut builder, context, trap.name, trap.into(), &[message]);
        builder.unreachable();
        module.functions.push(builder.finish());
    }
}

/// Both of Rust's manglings give each name its length. The newer puts a hash and `_` before a crate's, the older a hash last.
fn is_of_rust(name: &str) -> bool {
    let is_new = name.starts_with("_R") && ["_4core", "_5alloc"].iter().any(|own| name.contains(own));
    is_new || (["_ZN4core", "_ZN5alloc"].iter().any(|own| name.starts_with(own)) && name.contains("17h"))
}
