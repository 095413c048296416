//! The whole compiler, stage by stage: text, IR, optimised IR, statepoints, machine code.

use std::path::Path;

use sidle_gc::Collector;
use sidle_gc::abi::MAX_INLINE_BYTES;
use sidle_ir::{Context, Diagnostic, Function, Module, Signature, Type, Value, text};
use sidle_jit::{Code, Host};
use sidle_passes::Pass;
use sidle_passes::barriers::stores_needing_barriers;
use sidle_passes::statepoints::{self, IllegalUse};

use crate::execution::host;

/// A user's file.
pub struct Input {
    pub name: String,
    pub text: String,
    pub language: Language,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Source,
    Ir,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    O0,
    O2,
}

#[derive(Debug)]
pub enum CompileError {
    /// The input is at fault.
    Rejected(Vec<Diagnostic>),
    /// One of the compiler's checks on its own work failed.
    Miscompiled(String),
    /// The system refused something.
    Resources(String),
}

impl From<Vec<Diagnostic>> for CompileError {
    fn from(diagnostics: Vec<Diagnostic>) -> CompileError {
        CompileError::Rejected(diagnostics)
    }
}

/// A module in statepoint form that the safepoint verifier has accepted.
#[derive(Clone)]
pub struct Lowered {
    pub module: Module,
    foreign_statepoints: bool,
    level: Level,
}

impl Language {
    pub fn of(path: &Path) -> Language {
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ll")) {
            Language::Ir
        } else {
            Language::Source
        }
    }

    /// The size of the largest file.
    pub fn most_bytes(self) -> usize {
        match self {
            Language::Source => sidle_lang::FILE_BYTES,
            Language::Ir => text::MOST_BYTES,
        }
    }
}

impl Input {
    /// IR that can run, with a `main`.
    pub fn program(&self) -> Result<Module, Vec<Diagnostic>> {
        let module = match self.language {
            Language::Source => return sidle_lang::compile(&self.name, &self.text),
            Language::Ir => self.runnable_ir()?,
        };
        let main = module.context.lookup("main");
        if module.functions.iter().any(|function| Some(function.symbol) == main) {
            return Ok(module);
        }
        Err(vec![Diagnostic::new(0..0, "there is no `@main` to run").with_help(ENTRY_HELP)])
    }

    /// Finds every error that running would, but does not ask for a `main`. Source without one has no IR.
    pub fn checked(&self) -> Result<Option<Module>, Vec<Diagnostic>> {
        match self.language {
            Language::Source => sidle_lang::check(&self.name, &self.text),
            Language::Ir => self.runnable_ir().map(Some),
        }
    }

    /// IR that is well formed, but need not be able to run. Source with no `main` gives all its plain functions.
    pub fn as_written(&self) -> Result<Module, Vec<Diagnostic>> {
        match self.language {
            Language::Source => sidle_lang::compile_any(&self.name, &self.text),
            Language::Ir => text::read(&self.name, &self.text),
        }
    }

    /// Reads IR, and refuses what breaks the reference rules or cannot run.
    pub fn runnable_ir(&self) -> Result<Module, Vec<Diagnostic>> {
        self.ir_runnable_on(&host())
    }

    pub fn ir_runnable_on(&self, host: &Host) -> Result<Module, Vec<Diagnostic>> {
        let mut module = text::read(&self.name, &self.text)?;
        let at = |position, message| Diagnostic::new(text::span_at(&self.text, position), message);
        let broken = statepoints::check_rules(&module)
            .into_iter()
            .map(|rule| at(rule.position, rule.message).with_help(rule.help));
        statepoints::collect_all_with_safepoints(&mut module);
        sidle_passes::expand_library_calls(&mut module);
        let unsupported = sidle_jit::check(&module, host).into_iter().map(|found| at(found.position, found.message));
        let stale = module.functions.iter().filter(|function| function.has_statepoints()).flat_map(|function| {
            let uses = statepoints::verify(&module.context, function).into_iter();
            uses.map(|found| describe_illegal_use(&self.text, function, &found))
        });
        let is_entry = |signature: &Signature| signature.parameters.is_empty() && signature.result == Type::I32;
        let wrong_main =
            module.context.lookup("main").filter(|&main| !module.context.signature(main).is_some_and(is_entry));
        let wrong_main = wrong_main.map(|main| {
            at(module.context.symbols[main].position, "`@main` has the wrong type".into()).with_help(ENTRY_HELP)
        });
        let mut errors: Vec<Diagnostic> =
            broken.chain(unsupported).chain(stale).chain(wrong_main).take(MAX_IR_ERRORS).collect();
        errors.sort_by_key(|error| error.span.start);
        errors.dedup_by_key(|error| error.span.start);
        if errors.is_empty() { Ok(module) } else { Err(errors) }
    }
}

const ENTRY_HELP: &str = "the entry is `define i32 @main()`";

/// Placing an error in the text takes a scan of it.
pub const MAX_IR_ERRORS: usize = 50;

pub fn describe_illegal_use(text: &str, function: &Function, found: &IllegalUse) -> Diagnostic {
    let span = |value: Value| text::span_at(text, function[value].position);
    Diagnostic::new(span(found.user), "use of a pointer that was not relocated")
        .with_label("used here")
        .with_related(span(found.definition), "defined here")
        .with_related(span(found.safepoint), "its object may move here")
        .with_help("list the pointer in the statepoint's \"gc-live\" bundle, and use its `gc.relocate` afterwards")
}

pub fn optimise(module: &mut Module, level: Level) {
    if level == Level::O2 {
        sidle_passes::optimise(module);
    }
}

/// Optimises, places polls, rewrites safepoints as statepoints, and verifies the result.
pub fn lower(mut module: Module, level: Level) -> Result<Lowered, CompileError> {
    let foreign_statepoints = module.functions.iter().any(Function::has_statepoints);
    optimise(&mut module, level);
    sidle_passes::lower_to_statepoints(&mut module);
    Lowered { module, foreign_statepoints, level }.verified()
}

/// The passes that [`lower`] runs, in order.
pub fn passes_of(level: Level) -> Vec<&'static Pass> {
    let optimiser = if level == Level::O2 { sidle_passes::optimiser_passes() } else { Vec::new() };
    optimiser.into_iter().chain(sidle_passes::LOWERING).collect()
}

/// Like [`lower`], but on one thread, and shows each function after each pass.
pub fn lower_observed(
    mut module: Module,
    level: Level,
    observe: impl FnMut(&Pass, &Context, &mut Function),
) -> Result<Lowered, CompileError> {
    let foreign_statepoints = module.functions.iter().any(Function::has_statepoints);
    sidle_passes::run_passes_observed(&mut module, &passes_of(level), observe);
    Lowered { module, foreign_statepoints, level }.verified()
}

impl Lowered {
    pub fn verified(mut self) -> Result<Lowered, CompileError> {
        let stale_uses = self.module.map_functions(|context, function| {
            let line = function.line_of(statepoints::verify(context, function).first()?.user);
            let name = &context.symbols[function.symbol].name;
            Some(format!("the rewrite left a stale pointer in @{name}, used on line {line}"))
        });
        stale_uses.into_iter().flatten().next().map_or(Ok(self), |message| Err(CompileError::Miscompiled(message)))
    }

    /// A debug build always checks the stack maps.
    pub fn jit_options(&self, collector: Collector, check_maps: bool) -> sidle_jit::Options<'static> {
        let barriers: &'static sidle_jit::Barriers =
            &|context: &Context, function: &Function| stores_needing_barriers(context, function, MAX_INLINE_BYTES);
        sidle_jit::Options {
            barriers: (collector == Collector::Generational).then_some(barriers),
            traced: false,
            merge_allocations: self.level == Level::O2,
            foreign_statepoints: self.foreign_statepoints,
            check_maps: check_maps || cfg!(debug_assertions),
            frame_pointers: false,
            #[cfg(feature = "planted-faults")]
            planted: None,
        }
    }

    pub fn generate(self, options: &sidle_jit::Options<'_>) -> Result<Code, CompileError> {
        self.generate_for(&host(), options)
    }

    pub fn generate_for(self, host: &Host, options: &sidle_jit::Options<'_>) -> Result<Code, CompileError> {
        sidle_jit::compile(self.module, host, options).map_err(|error| match error {
            sidle_jit::Error::WrongMap { .. } => CompileError::Miscompiled(error.to_string()),
            sidle_jit::Error::Memory(_) => CompileError::Resources(error.to_string()),
        })
    }
}

pub fn generate(lowered: Lowered, collector: Collector, check_maps: bool) -> Result<Code, CompileError> {
    let options = lowered.jit_options(collector, check_maps);
    lowered.generate(&options)
}
