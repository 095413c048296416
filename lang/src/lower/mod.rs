//! From checked bodies to IR, one function for each instance that `main` reaches.
//!
//! [`Unit`] is the module being made. An [`emitter::Emitter`] writes one function, and knows how values are laid out. A
//! [`body::Walker`] drives one over a checked body. Code that never finishes gives `None`, which `?` passes on.

mod arithmetic;
mod arrays;
mod body;
mod builtins;
mod calls;
mod control;
mod emitter;
mod equality;
mod expressions;
mod formatting;
mod layout;
mod library;
mod matching;
mod objects;
mod places;
mod statics;
mod variants;

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use sidle_ir::{AliasClass, Constant, Global, Linkage, Module, Signature, Symbol, SymbolKind, Type};

use crate::ids::{ClosureId, FunctionId};
use crate::program::Program;
use crate::report::error;
use crate::source::{Origin, Span};
use crate::types::{Head, Ty, TypeList};
use crate::{check, limits};
use body::Instance;
use emitter::Emitter;
use layout::{Layout, Record, RecordKind, Scalars};
pub use library::{Library, PassedKind, PassedType, Prototype};

/// A function that the compiler writes for a type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Generated {
    /// `fn(T, T) -> bool`.
    Equal,
    /// `fn(state: int, T) -> int`.
    Hash,
    /// `fn(text: _Text, precision: int, T)`.
    Write,
}

enum Task {
    Function(FunctionId, TypeList),
    Initialiser(Rc<Instance>),
    Closure(Rc<Instance>, ClosureId, Rc<Record>),
    Generated(Generated, Ty),
}

/// A function that is declared and has no body yet.
struct Job {
    symbol: Symbol,
    task: Task,
    /// The user's code that led to it, where a limit is reported.
    site: Span,
}

struct Unit<'p, 's> {
    program: &'p mut Program<'s>,
    module: Module,
    jobs: VecDeque<Job>,
    /// The user's code that is being lowered, or that led to what is.
    site: Span,
    functions: FxHashMap<(FunctionId, TypeList), Symbol>,
    generated: FxHashMap<(Generated, Ty), Symbol>,
    static_objects: FxHashMap<(u16, Type, Constant), Symbol>,
    statics: Vec<statics::Static>,
    layouts: FxHashMap<Ty, Rc<Layout>>,
    layout_depth: usize,
    records: FxHashMap<(RecordKind, Ty), Rc<Record>>,
    element_classes: FxHashMap<Ty, AliasClass>,
    alias_classes: u32,
    has_host: bool,
    imports: Vec<(FunctionId, Symbol)>,
    generic_instances: usize,
    expressions: usize,
}

/// Starts from `main` or, without one, from each of the user's functions that is not generic. The module is incomplete
/// if an error is reported.
pub fn lower(program: &mut Program, main: Option<FunctionId>) -> Module {
    let mut unit = Unit::new(program, main);
    match main {
        Some(main) => statics::define_entry(&mut unit, "main", Some(main)),
        None => _ = unit.export_plain_functions(),
    }
    unit.run_jobs();
    unit.module
}

/// Starts from each of the user's functions that is not generic, and from the statics.
pub fn lower_library(program: &mut Program) -> Library {
    const INITIALISER: &str = "statics.initialise";
    let mut unit = Unit::new(program, None);
    statics::define_entry(&mut unit, INITIALISER, None);
    let exports = unit.export_plain_functions();
    unit.run_jobs();
    let (exports, imports) = (unit.prototypes(&exports), unit.prototypes(&unit.imports.clone()));
    Library { module: unit.module, initialiser: Some(INITIALISER.into()), exports, imports }
}

impl<'p, 's> Unit<'p, 's> {
    fn new(program: &'p mut Program<'s>, main: Option<FunctionId>) -> Self {
        let mut module = Module::default();
        module.context.tags_only_records = true;
        module.context.calls_only_itself = true;
        module.context.file_name = program.sources.files[0].name.into();
        let site = main.map_or(Span::default(), |main| program.functions[main].syntax.name.span);
        let (jobs, functions, generated, static_objects, statics, layouts, records, element_classes) =
            Default::default();
        let mut unit = Unit {
            program,
            module,
            jobs,
            site,
            functions,
            generated,
            static_objects,
            statics,
            layouts,
            layout_depth: 0,
            records,
            element_classes,
            alias_classes: emitter::FIRST_FREE_CLASS,
            has_host: main.is_none(),
            imports: Vec::new(),
            generic_instances: 0,
            expressions: 0,
        };
        statics::declare_statics(&mut unit);
        unit
    }

    fn run_jobs(&mut self) {
        while self.is_within_limits()
            && let Some(job) = self.jobs.pop_front()
        {
            self.run(job);
        }
    }

    fn run(&mut self, Job { symbol, task, site }: Job) {
        self.site = site;
        match task {
            Task::Function(function, arguments) => {
                let Some(body) = check::body_of(self.program, function) else { return };
                let (name, origin) =
                    (self.program.function_name(function), self.program.functions[function].scope.origin);
                let instance = Instance { body, function: Some(function), arguments, name, origin };
                body::define(self, symbol, &Rc::new(instance), None);
            }
            Task::Initialiser(instance) => body::define(self, symbol, &instance, None),
            Task::Closure(instance, closure, record) => body::define(self, symbol, &instance, Some((closure, record))),
            Task::Generated(generated, ty) => {
                let name = self.module.context.symbols[symbol].name.clone();
                let mut out = Emitter::new(self, symbol, name, "<generated>");
                let parameters = out.ir.function.parameters.clone();
                match generated {
                    Generated::Equal => out.define_equal(ty, &parameters),
                    Generated::Hash => out.define_hash(ty, &parameters),
                    Generated::Write => out.define_write(ty, &parameters),
                }
                out.finish();
            }
        }
    }

    /// Reports the first limit that is passed.
    fn is_within_limits(&mut self) -> bool {
        if self.program.types.largest_size() > limits::TYPE_SIZE {
            self.program.type_too_large(self.site);
            return false;
        }
        let counts = [
            (self.generic_instances, limits::INSTANCES, "instances of generic functions"),
            (self.program.types.count(), limits::TYPES, "types"),
            (self.expressions, limits::EXPRESSIONS, "expressions"),
        ];
        let Some((_, limit, what)) = counts.into_iter().find(|(count, limit, _)| count > limit) else { return true };
        self.program.errors.add(error(self.site, format!("here the program expands past the limit of {limit} {what}")));
        false
    }

    /// Declares a symbol of this module, under `name` or one like it.
    fn declare(&mut self, mut name: String, kind: SymbolKind) -> Symbol {
        let context = &mut self.module.context;
        if context.lookup(&name).is_some() {
            name = format!("{name}.{}", context.symbols.len());
        }
        context.declare(&name, Linkage::Internal, kind)
    }

    /// Declares a function whose body `task` will make.
    fn schedule(&mut self, name: String, parameters: &[Ty], result: Ty, task: Task) -> Symbol {
        let kind = self.function_kind(parameters, result);
        let symbol = self.declare(name, kind);
        self.jobs.push_back(Job { symbol, task, site: self.site });
        symbol
    }

    fn function_kind(&mut self, parameters: &[Ty], result: Ty) -> SymbolKind {
        let parameters: Vec<_> = parameters.iter().flat_map(|&ty| self.passed_scalars(ty)).collect();
        SymbolKind::Function(Signature::collected(&parameters, self.result_type(result)))
    }

    /// Only bases cross calls, so a view goes as its base and a byte offset.
    fn passed_scalars(&mut self, ty: Ty) -> Scalars {
        let mut scalars = self.layout(ty).scalars.clone();
        if self.head(ty).is_view() {
            scalars.insert(1, Type::I64);
        }
        scalars
    }

    fn result_type(&mut self, ty: Ty) -> Type {
        match self.layout(ty).scalars[..] {
            [] => Type::Void,
            [only] => only,
            ref several => self.module.context.types.structure(several),
        }
    }

    fn head(&self, ty: Ty) -> Head {
        self.program.types.head(ty)
    }

    /// The parameters and the result of a function with these type arguments.
    fn signature(&mut self, function: FunctionId, arguments: &[Ty]) -> (TypeList, Ty) {
        let ty = self.program.types.substitute(self.program.functions[function].ty, arguments);
        self.program.types.signature(ty)
    }

    fn function_symbol(&mut self, function: FunctionId, arguments: &[Ty]) -> Symbol {
        let key = (function, TypeList::from(arguments));
        if let Some(&symbol) = self.functions.get(&key) {
            return symbol;
        }
        // No symbol of the runtime or the C library has a dot in it.
        let prefix = if self.program.functions[function].scope.origin == Origin::User { "user" } else { "prelude" };
        let mut name = format!("{prefix}.{}", self.program.function_name(function));
        if !arguments.is_empty() {
            let shown: Vec<_> = arguments.iter().map(|&ty| self.program.show(ty, &[])).collect();
            name = format!("{name}<{}>", shown.join(", "));
            self.generic_instances += 1;
        }
        let (parameters, result) = self.signature(function, arguments);
        let symbol = self.schedule(name, &parameters, result, Task::Function(function, key.1.clone()));
        if self.program.functions[function].syntax.is_cold
            && let Some(Signature { attributes, .. }) = self.module.context.signature_mut(symbol)
        {
            (attributes.cold, attributes.no_inline) = (true, true);
        }
        self.functions.insert(key, symbol);
        symbol
    }

    fn generated_symbol(&mut self, generated: Generated, ty: Ty) -> Symbol {
        if let Some(&symbol) = self.generated.get(&(generated, ty)) {
            return symbol;
        }
        let (name, parameters, result) = match generated {
            Generated::Equal => ("equal", vec![ty, ty], Ty::BOOL),
            Generated::Hash => ("hash", vec![Ty::INT, ty], Ty::INT),
            Generated::Write => ("write", vec![layout::ANY_REFERENCE, Ty::INT, ty], Ty::UNIT),
        };
        let name = format!("{name}<{}>", self.program.show(ty, &[]));
        let symbol = self.schedule(name, &parameters, result, Task::Generated(generated, ty));
        self.generated.insert((generated, ty), symbol);
        self.generic_instances += 1;
        symbol
    }

    /// An immutable object outside the heap. Equal ones are shared.
    fn static_object(&mut self, tag: u16, ty: Type, contents: Constant) -> Symbol {
        let key = (tag, ty, contents);
        if let Some(&symbol) = self.static_objects.get(&key) {
            return symbol;
        }
        let kind = if matches!(key.2, Constant::Bytes(_)) { "string" } else { "object" };
        let space = sidle_ir::Scalar::HEAP_SPACE;
        let global = Global { ty, initializer: Some(key.2.clone()), space, constant: true, tag };
        let symbol = self.declare(format!("{kind}.{}", self.static_objects.len()), SymbolKind::Global(global));
        self.static_objects.insert(key, symbol);
        symbol
    }

    fn fresh_class(&mut self) -> AliasClass {
        self.alias_classes += 1;
        AliasClass(self.alias_classes - 1)
    }
}
