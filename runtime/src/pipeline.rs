//! The whole compiler, stage by stage: text, IR, optimised IR, statepoints, machine code.

use std::path::Path;

use sidle_gc::abi::MAX_INLINE_BYTES;
use sidle_gc::{Collector, Config};
use sidle_ir::{Context, Diagnostic, Function, Module};
use sidle_jit::Code;
use sidle_passes::barriers::stores_needing_barriers;
use sidle_passes::statepoints;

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

#[derive(Clone, Copy, PartialEq, Eq)]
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

    /// Reads IR, and refuses what breaks the reference rules or cannot run.
    pub fn runnable_ir(&self) -> Result<Module, Vec<Diagnostic>> {
        Err(vec![Diagnostic::new(0..0, "IR text cannot be read yet")])
    }
}

const ENTRY_HELP: &str = "the entry is `define i32 @main()`";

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
    for function in &module.functions {
        if let Some(found) = statepoints::verify(&module.context, function).first() {
            let name = &module.context.symbols[function.symbol].name;
            let line = function.line_of(found.user);
            return Err(CompileError::Miscompiled(format!(
                "the rewrite left a stale pointer in @{name}, used on line {line}"
            )));
        }
    }
    Ok(Lowered { module, foreign_statepoints, level })
}

/// A debug build always checks the stack maps.
pub fn generate(lowered: Lowered, collector: Collector, check_maps: bool) -> Result<Code, CompileError> {
    let barriers =
        |context: &Context, function: &Function| stores_needing_barriers(context, function, MAX_INLINE_BYTES);
    let options = sidle_jit::Options {
        barriers: (collector == Collector::Generational).then_some(&barriers),
        merge_allocations: lowered.level == Level::O2,
        foreign_statepoints: lowered.foreign_statepoints,
        check_maps: check_maps || cfg!(debug_assertions),
    };
    sidle_jit::compile(lowered.module, &host(), &options).map_err(|error| match error {
        sidle_jit::Error::WrongMap { .. } => CompileError::Miscompiled(error.to_string()),
        sidle_jit::Error::Memory(_) => CompileError::Resources(error.to_string()),
    })
}

pub fn compile(input: &Input, level: Level, heap: &Config) -> Result<Code, CompileError> {
    generate(lower(input.program()?, level)?, heap.collector, heap.verify)
}
