//! From an embedder's text and functions to an artifact, with the types of all that may be called.

use std::sync::Arc;
use std::{panic, thread};

use rustc_hash::FxHashMap;
use sidle_abi::Artifact;
use sidle_ir::{Context, Diagnostic, Linkage, Module, Symbol, SymbolKind, Type, text};
use sidle_jit::Host;
use sidle_lang::{Library, PassedKind, PassedType, Prototype};
use sidle_passes::CONSTRUCTOR;

use super::function::Export;
use super::program::{HostFunction, Import, Program};
use super::signature::Signature;
use super::{Error, ErrorKind};
use sidle_driver::diagnostics;
use sidle_driver::input::{Input, Language};
use sidle_driver::pipeline::{self, CompileError, Level};

pub type Functions = FxHashMap<String, Arc<HostFunction>>;

type Compiled = (Artifact, Program);

/// The front ends recurse, so they get a thread with a stack that no input overflows.
pub fn compile(input: &Input, functions: &Functions, level: Level, heap: &sidle_gc::Config) -> Result<Compiled, Error> {
    let compiled = thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(sidle_lang::STACK_BYTES);
        let worker = builder.spawn_scoped(scope, || compile_here(input, functions, level, heap));
        let worker = worker.map_err(|error| CompileError::Resources(format!("cannot start the compiler: {error}")))?;
        worker.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    });
    compiled.map_err(|error| match error {
        CompileError::Rejected(errors) => {
            Error::new(ErrorKind::Compile, diagnostics::render(input, &errors, false).trim_end())
        }
        CompileError::Miscompiled(message) => Error::new(ErrorKind::Fault, message),
        CompileError::Resources(message) => Error::new(ErrorKind::Resources, message),
    })
}

fn compile_here(
    input: &Input,
    functions: &Functions,
    level: Level,
    heap: &sidle_gc::Config,
) -> Result<Compiled, CompileError> {
    let Library { module, initialiser, exports, imports } = match input.language {
        Language::Source => sidle_lang::compile_library(&input.name, &input.text)?,
        Language::Ir => ir_library(input, runnable_ir(input, functions)?, functions),
    };
    let mut supplied = supplied(functions, imports, input.language)?;
    let lowered = pipeline::lower(module, level)?.checking_maps(heap.verify);
    let artifact = lowered.generate(heap.collector.barrier_spec(), &Host::with(supplied.keys().cloned()))?;

    let indices: FxHashMap<&String, usize> = artifact.functions.iter().map(|it| &it.name).zip(0..).collect();
    let export = |Prototype { name, symbol, parameters, results, .. }| {
        let signature = Signature::new(parameters, results, input.language);
        (name.clone(), Arc::new(Export { name, number: indices[&symbol], signature }))
    };
    let imports = artifact.host_functions.iter().map(|it| supplied.remove(&it.name).expect("the host named it"));
    let (exports, imports) = (exports.into_iter().map(export).collect(), imports.collect());
    let initialiser = initialiser.map(|symbol| indices[&symbol]);
    Ok((artifact, Program { exports, imports, initialiser }))
}

/// The embedder's function for each import, by its symbol.
fn supplied(
    functions: &Functions,
    imports: Vec<Prototype>,
    language: Language,
) -> Result<FxHashMap<String, Import>, Vec<Diagnostic>> {
    let (mut supplied, mut errors) = (FxHashMap::default(), Vec::new());
    for Prototype { name, symbol, span, parameters, results } in imports {
        let signature = Signature::new(parameters, results, language);
        let function = functions.get(&name).ok_or_else(|| format!("the host supplies no function `{name}`"));
        match function.and_then(|it| signature.check(&name, &it.parameters, &it.results).map(|()| it.clone())) {
            Ok(function) => _ = supplied.insert(symbol, (function, signature)),
            Err(message) => errors.push(Diagnostic::new(span, message)),
        }
    }
    errors.sort_by_key(|error| error.span.start);
    if errors.is_empty() { Ok(supplied) } else { Err(errors) }
}

fn runnable_ir(input: &Input, functions: &Functions) -> Result<Module, Vec<Diagnostic>> {
    let mut module = input.as_written()?;
    // A host's `log` or `puts` is not C's.
    for name in functions.keys() {
        if let Some(symbol) = module.context.lookup(name)
            && let SymbolKind::Function(signature) = &mut module.context.symbols[symbol].kind
        {
            signature.attributes.set_no_builtin();
        }
    }
    input.made_runnable(module, &Host::with(functions.keys().cloned()).and_c(crate::c_names::of(Arc::default())))
}

/// The functions that the module defines and does not hide, and those that it leaves to the host.
fn ir_library(input: &Input, module: Module, functions: &Functions) -> Library {
    let context = &module.context;
    let prototype = |symbol: Symbol| {
        let (name, signature) = (&context.symbols[symbol].name, context.signature(symbol)?);
        let passed = |types: &[Type]| types.iter().filter_map(|&ty| passed_type(context, ty)).collect();
        let (parameters, results) = (passed(&signature.parameters), passed(&[signature.result]));
        Some(Prototype { name: name.clone(), symbol: name.clone(), span: 0..0, parameters, results })
    };
    let defined = module.defined();
    let exported = defined.iter().filter(|&symbol| context.symbols[symbol].linkage != Linkage::Internal);
    let imported = functions.keys().filter_map(|name| context.lookup(name)).filter(|&symbol| !defined.contains(symbol));
    let placed = |symbol| {
        Some(Prototype { span: text::span_at(&input.text, context.symbols[symbol].position), ..prototype(symbol)? })
    };
    let (exports, imports) = (exported.filter_map(prototype).collect(), imported.filter_map(placed).collect());
    let initialiser =
        context.lookup(CONSTRUCTOR).filter(|&symbol| defined.contains(symbol)).map(|_| CONSTRUCTOR.into());
    Library { module, initialiser, exports, imports }
}

fn passed_type(context: &Context, ty: Type) -> Option<PassedType> {
    let kind = match ty {
        Type::Void => return None,
        Type::I64 | Type::I32 => PassedKind::Int,
        Type::F64 => PassedKind::Float,
        Type::I1 => PassedKind::Bool,
        Type::REF => PassedKind::String,
        _ => PassedKind::Opaque,
    };
    let scalars = context.types.leaves(ty).iter().map(|leaf| Type::Scalar(leaf.scalar)).collect();
    Some(PassedType { number: 0, name: text::type_name(context, ty), kind, scalars })
}
