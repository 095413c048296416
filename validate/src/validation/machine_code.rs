//! Compiles a module that need not be a whole program, so that the checker of stack maps sees its machine code.

use sidle_driver::pipeline::{self, CompileError, Level};
use sidle_gc::Collector;
use sidle_ir::{Builder, Constant, Module, SymbolKind};
use sidle_jit::Host;
use sidle_passes::statepoints::Violation;

use super::Report;

pub fn check(module: &Module, host: &Host, broken_rules: &[Violation], report: &mut Report) {
    let place = |position: sidle_ir::TextPosition| {
        format!("{}:{}:{}", module.context.file_of(position), position.line, position.column)
    };
    if let Some(broken) = broken_rules.first() {
        return report
            .add_fault("", || format!("{}\n  at {}\n  help: {}", broken.message, place(broken.position), broken.help));
    }
    let module = with_stubs(module, host);
    if let Some(refused) = sidle_jit::check(&module, host).first() {
        return report.gaps.push(format!("the machine code, since at {} {}", place(refused.position), refused.message));
    }
    for level in [Level::O0, Level::O2] {
        match pipeline::lower(module.clone(), level).and_then(|lowered| {
            lowered.checking_maps(true).generate(Collector::GENERATIONAL.barrier_spec(), &Default::default())
        }) {
            Ok(_) => {}
            Err(CompileError::Miscompiled(message)) => return report.add_fault("", || message),
            Err(CompileError::Resources(message)) => return report.gaps.push(format!("the machine code: {message}")),
            Err(CompileError::Rejected(_)) => unreachable!("only reading rejects a module"),
        }
    }
    report.coverage.push("checked the stack maps of the machine code at -O0 and -O2".into());
}

/// Defines what the module only declares, and C does not have. The code is never run, so a function just calls nothing and ends.
fn with_stubs(module: &Module, host: &Host) -> Module {
    let mut module = module.clone();
    let defined = module.defined();
    let declared = module.context.symbols.iter_mut().filter(|&(symbol, _)| !defined.contains(symbol));
    for (symbol, data) in declared.filter(|(_, data)| host.c_library(&data.name).is_none()) {
        let is_provided = data.name.starts_with("llvm.") || sidle_abi::builtins::find(&data.name).is_some();
        match &mut data.kind {
            SymbolKind::Global(global) => _ = global.initializer.get_or_insert(Constant::zero(global.ty)),
            SymbolKind::Function(signature) if !is_provided && !signature.variadic => {
                signature.attributes.no_inline = true;
                let mut stub = Builder::new(symbol, &signature.parameters);
                stub.unreachable();
                module.functions.push(stub.finish());
            }
            SymbolKind::Function(_) => {}
        }
    }
    module
}
