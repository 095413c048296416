//! From an embedder's text to an artifact that follows what a runtime has, and to the names that it defines.

use std::sync::Arc;
use std::{panic, thread};

use rustc_hash::FxHashMap;
use sidle_abi::{Artifact, BarrierSpec};
use sidle_driver::diagnostics;
use sidle_driver::input::{Input, Language};
use sidle_driver::pipeline::{self, CompileError, Level};
use sidle_ir::additions::{Catalogue, Definition};
use sidle_ir::{Context, Diagnostic, Linkage, Module, Symbol, Type, text};
use sidle_jit::{Earlier, EmbeddedNames, Host, Position};
use sidle_lang::{Library, PassedKind, PassedType, Prototype};
use sidle_passes::CONSTRUCTOR;
use sidle_vm::{Libraries, Unit};

use super::function::Export;
use super::names::{Named, Names, suggestion};
use super::program::{HostFunction, Import};
use super::signature::Signature;
use super::{Error, ErrorKind, ir};

/// Each costs a search of every name.
const MAX_SUGGESTIONS: usize = 50;

pub type Functions = FxHashMap<String, Arc<HostFunction>>;

/// Compiles the modules of one runtime, in the order in which they are loaded.
pub struct Compiler {
    functions: Functions,
    pub libraries: Arc<Libraries>,
    level: Level,
    barrier: BarrierSpec,
    checks_maps: bool,
    catalogue: Catalogue,
    pub loaded: Loaded,
    /// What gdb has been told of, if it is to be.
    #[cfg(feature = "gdb")]
    pub registered: Option<Vec<crate::gdb::Registration>>,
}

/// What the modules so far leave to the next.
#[derive(Clone, Default)]
pub struct Loaded {
    earlier: Earlier,
    functions: usize,
    modules: usize,
    /// IR may write to any other IR's globals through a pointer, so either all of it marks cards or none does.
    pub ir_marks_cards: Option<bool>,
}

/// What a runtime needs to know once it has loaded an artifact.
pub struct Compiled {
    pub loaded: Loaded,
    /// In the order of the artifact's host functions.
    pub imports: Vec<Import>,
    pub names: Vec<(String, Named)>,
    /// The number of a function that must return before any other of the artifact's is called.
    pub initialiser: Option<usize>,
}

/// A module that is ready to be lowered.
struct Prepared {
    library: Library,
    host: Host,
    /// What IR defines and does not hide.
    definitions: FxHashMap<String, Definition>,
}

type Rejected<T> = Result<T, Vec<Diagnostic>>;

impl Compiler {
    pub fn new(functions: Functions, libraries: Arc<Libraries>, level: Level, heap: &sidle_gc::Config) -> Compiler {
        let (barrier, (catalogue, loaded)) = (heap.collector.barrier_spec(), Default::default());
        Compiler {
            functions,
            libraries,
            level,
            barrier,
            checks_maps: heap.verify,
            catalogue,
            loaded,
            #[cfg(feature = "gdb")]
            registered: None,
        }
    }

    /// Notes that what was compiled last has been loaded.
    #[cfg_attr(not(feature = "gdb"), expect(unused_variables))]
    pub fn follow(&mut self, loaded: Loaded, unit: &Unit) {
        self.loaded = loaded;
        #[cfg(feature = "gdb")]
        self.registered.iter_mut().for_each(|all| all.push(crate::gdb::Registration::new(unit)));
    }

    /// The front ends recurse, so they get a thread with a stack that no input overflows.
    pub fn compile(&mut self, input: &Input, names: &Names) -> Result<(Artifact, Compiled), Error> {
        let compiled = thread::scope(|scope| {
            let builder = thread::Builder::new().stack_size(sidle_lang::STACK_BYTES);
            let worker = builder.spawn_scoped(scope, || self.compile_here(input, names));
            let worker =
                worker.map_err(|error| CompileError::Resources(format!("cannot start the compiler: {error}")))?;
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

    fn compile_here(&mut self, input: &Input, names: &Names) -> Result<(Artifact, Compiled), CompileError> {
        let Prepared { library: Library { module, initialiser, exports, imports }, host, mut definitions } =
            match input.language {
                Language::Source => self.prepare_source(input, names)?,
                Language::Ir => self.prepare_ir(input, names)?,
            };
        let mut supplied = self.supplied(imports, input.language, names)?;
        let artifact =
            pipeline::lower(module, self.level)?.checking_maps(self.checks_maps).generate(self.barrier, &host)?;

        let (before, positions) = (&self.loaded, Position::all_in(&artifact));
        let numbers: FxHashMap<&String, usize> =
            artifact.functions.iter().map(|it| &it.name).zip(before.functions..).collect();
        let function = |Prototype { name, symbol, parameters, results, .. }| {
            let signature = Signature::new(parameters, results, input.language);
            let export = Some(Arc::new(Export { name: name.clone(), number: numbers[&symbol], signature }));
            (name, Named { position: positions[&symbol[..]], export, definition: definitions.remove(&symbol) })
        };
        let mut names = Vec::from_iter(exports.into_iter().map(function));
        // What is left are the globals.
        for (name, definition) in definitions {
            let position = positions[&name[..]];
            names.push((name, Named { position, export: None, definition: Some(definition) }));
        }
        let loaded = Loaded {
            earlier: before.earlier.and(&artifact),
            functions: before.functions + artifact.functions.len(),
            modules: before.modules + 1,
            ir_marks_cards: before.ir_marks_cards.or((input.language == Language::Ir).then_some(artifact.marks_cards)),
        };
        let imports = artifact.host_functions.iter().map(|it| supplied.remove(&it.name).expect("the host named it"));
        let compiled =
            Compiled { loaded, imports: imports.collect(), names, initialiser: initialiser.map(|it| numbers[&it]) };
        Ok((artifact, compiled))
    }

    /// The embedder's function for each import, by its symbol.
    fn supplied(
        &self,
        imports: Vec<Prototype>,
        language: Language,
        names: &Names,
    ) -> Rejected<FxHashMap<String, Import>> {
        let (mut supplied, mut errors) = (FxHashMap::default(), Vec::new());
        for Prototype { name, symbol, span, parameters, results } in imports {
            let signature = Signature::new(parameters, results, language);
            let function = self.functions.get(&name).ok_or_else(|| {
                let of_source = || names.list(|named| named.definition.is_none());
                let advised = (errors.len() < MAX_SUGGESTIONS)
                    .then(|| suggestion(&name, self.functions.keys().chain(&of_source())));
                format!("the host supplies no function `{name}`{}", advised.unwrap_or_default())
            });
            match function.and_then(|it| signature.check(&name, &it.parameters, &it.results).map(|()| it.clone())) {
                Ok(function) => _ = supplied.insert(symbol, Arc::new((function, signature))),
                Err(message) => errors.push(Diagnostic::new(span, message)),
            }
        }
        in_order(errors).map(|()| supplied)
    }

    /// An `extern fn` is an earlier source file's function, or else the host's.
    fn prepare_source(&self, input: &Input, names: &Names) -> Rejected<Prepared> {
        let mut library = sidle_lang::compile_library(&input.name, &input.text)?;
        // Each file has types of its own, even where they have the same names.
        let prototypes = library.exports.iter_mut().chain(&mut library.imports);
        let types = prototypes.flat_map(|it| it.parameters.iter_mut().chain(&mut it.results));
        types.filter(|ty| ty.kind == PassedKind::Opaque).for_each(|ty| ty.number |= self.loaded.modules << u32::BITS);

        let (context, mut earlier, mut errors) = (&mut library.module.context, self.loaded.earlier.clone(), Vec::new());
        // No other code can reach its statics.
        context.additions.marks_cards = (self.loaded.modules > 0).then_some(true);
        library.imports.retain(|import| {
            let Some(named) = names.find(&import.name) else { return true };
            match named.suits_source(import) {
                Ok(()) => context.additions.earlier.extend(context.lookup(&import.symbol)),
                Err(message) => errors.push(Diagnostic::new(import.span.clone(), message)),
            }
            earlier.positions.insert(import.symbol.clone(), named.position);
            false
        });
        let mut host = Host::with(library.imports.iter().map(|import| import.symbol.clone()));
        host.earlier = earlier;
        in_order(errors).map(|()| Prepared { library, host, definitions: FxHashMap::default() })
    }

    fn names_for_ir(&self, names: &Names) -> EmbeddedNames {
        let (names, of_host) = (names.clone(), Vec::from_iter(self.functions.keys().cloned()));
        Arc::new(move || [names.list(|named| named.definition.is_some()), of_host.clone()].concat())
    }

    fn prepare_ir(&mut self, input: &Input, names: &Names) -> Rejected<Prepared> {
        let mut module = input.as_written()?;
        (module.context.additions.is_open, module.context.additions.marks_cards) = (true, self.loaded.ir_marks_cards);
        let mut host = Host::with(self.functions.keys().cloned()).and_c(crate::c_names::of(self.libraries.clone()));
        host.earlier = self.loaded.earlier.clone();
        host.embedded_names = Some(self.names_for_ir(names));
        let refused = names.bind(&mut module, &mut self.catalogue, &mut host.earlier);
        in_order(refused.into_iter().map(|(position, message)| input.error_at(position, message)).collect())?;
        // A host's `log` or `puts` is not C's.
        for name in self.functions.keys() {
            if let Some(signature) = module.context.lookup(name).and_then(|it| module.context.signature_mut(it)) {
                signature.attributes.set_no_builtin();
            }
        }
        let written = Vec::from_iter(shown(&module).map(|it| (it, self.catalogue.written(&module.context, it))));
        let module = input.made_runnable(module, &host)?;

        let (context, defined) = (&module.context, module.defined());
        let prototype = |symbol: Symbol| {
            let (name, signature) = (&context.symbols[symbol].name, context.signature(symbol)?);
            let passed = |types: &[Type]| types.iter().filter_map(|&ty| passed_type(context, ty)).collect();
            let (parameters, results) = (passed(&signature.parameters), passed(&[signature.result]));
            Some(Prototype { name: name.clone(), symbol: name.clone(), span: 0..0, parameters, results })
        };
        let placed = |symbol| {
            Some(Prototype { span: text::span_at(&input.text, context.symbols[symbol].position), ..prototype(symbol)? })
        };
        let imported =
            self.functions.keys().filter_map(|name| context.lookup(name)).filter(|&it| !defined.contains(it));
        let imports = imported.filter_map(placed).collect();
        let exports = written.iter().filter_map(|&(symbol, _)| prototype(symbol)).collect();
        let initialiser = context.lookup(CONSTRUCTOR).filter(|&it| defined.contains(it)).map(|_| CONSTRUCTOR.into());
        let definition =
            |(it, written)| (context.symbols[it].name.clone(), self.catalogue.definition(context, it, written));
        let definitions = written.into_iter().map(definition).collect();
        Ok(Prepared { library: Library { module, initialiser, exports, imports }, host, definitions })
    }
}

/// An error then shows the module's text.
pub fn input_of(module: &ir::Module) -> Input {
    Input::new(format!("IR of {}", module.file_name()), module.to_string(), Language::Ir)
}

/// The functions and globals that the module defines and does not hide.
fn shown(module: &Module) -> impl Iterator<Item = Symbol> {
    let globals = module.context.globals().filter(|(_, global)| global.initializer.is_some()).map(|(symbol, _)| symbol);
    module.functions.iter().map(|function| function.symbol).chain(globals).filter(|&symbol| {
        let data = &module.context.symbols[symbol];
        data.linkage != Linkage::Internal && !data.carried.is_alias && !data.name.starts_with("llvm.")
    })
}

fn in_order(mut errors: Vec<Diagnostic>) -> Rejected<()> {
    errors.sort_by_key(|error| error.span.start);
    if errors.is_empty() { Ok(()) } else { Err(errors) }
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
