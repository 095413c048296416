//! A user's file, and the IR that it gives: to run, to list, or only to look at.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use sidle_abi::builtins::{PERSONALITY, THROW};
use sidle_ir::{Diagnostic, Function, Intrinsic, Module, Signature, TextPosition, Type, Value, text};
use sidle_jit::{CNames, Host, Library};
use sidle_passes::statepoints::{self, IllegalUse, Supplier, Violation};

#[derive(Clone)]
pub struct Input {
    pub name: String,
    pub text: String,
    pub language: Language,
    /// Further files of IR, which make one module with this one.
    pub links: Vec<Input>,
    /// What IR may use of C's; nothing by default.
    pub c_names: Option<CNames>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Source,
    Ir,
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
            Language::Ir => text::MAX_BYTES,
        }
    }
}

impl Input {
    pub fn new(name: impl Into<String>, text: impl Into<String>, language: Language) -> Input {
        Input { name: name.into(), text: text.into(), language, links: Vec::new(), c_names: None }
    }

    /// What it may use without defining it: these functions of an embedder's, the runtime, and C.
    pub fn host(&self, functions: impl IntoIterator<Item = String>) -> Host {
        self.c_names.iter().cloned().fold(Host::with(functions.into_iter()), Host::and_c)
    }

    /// This file, and then those that are linked with it.
    pub fn files(&self) -> impl Iterator<Item = &Input> {
        std::iter::once(self).chain(&self.links)
    }

    fn span_at(&self, position: TextPosition) -> Range<usize> {
        text::span_at(&self.files().nth(position.file.into()).expect("it was read from one of these").text, position)
    }

    pub fn error_at(&self, position: TextPosition, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.span_at(position), message).in_file(position.file)
    }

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

    /// Like [`Self::program`], but it leaves to a linker whatever C's standard libraries lack.
    pub fn for_linker(&self) -> Result<Module, Vec<Diagnostic>> {
        let known = self.host([]);
        let is_reserved = |name: &str| name.starts_with("llvm.") || name.starts_with("sidle_");
        // A weak answer leaves the module its own weak definitions.
        let library = move |name: &str| {
            known.c_library(name).or((!is_reserved(name)).then_some(Library::Linked { is_weak: true }))
        };
        Input { c_names: Some(Arc::new(library)), ..self.clone() }.program()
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
            Language::Ir => text::read_linked(&Vec::from_iter(self.files().map(|it| (&it.name[..], &it.text[..])))),
        }
    }

    /// IR that compiles against the host that comes with it, which stands in for every function left to an embedder.
    pub fn for_listing(&self) -> Result<(Module, Host), Vec<Diagnostic>> {
        let module = self.as_written().or_else(|errors| match self.language {
            Language::Source => Ok(sidle_lang::compile_library(&self.name, &self.text)?.module),
            Language::Ir => Err(errors),
        })?;
        let defined = module.defined();
        let declared = module.context.symbols.iter().filter(|&(symbol, _)| !defined.contains(symbol));
        let others = self.host([]);
        let is_reserved = |name: &str| name.starts_with("llvm.") || name.starts_with("sidle_") || others.provides(name);
        let host = self.host(declared.map(|(_, data)| data.name.clone()).filter(|name| !is_reserved(name)));
        Ok((if self.language == Language::Ir { self.made_runnable(module, &host)? } else { module }, host))
    }

    /// Like [`Self::as_written`], with the names that a linker would give it: the libraries' definitions in place of weak
    /// ones, and a `main` with no parameters.
    pub fn as_linked(&self) -> Result<Module, Vec<Diagnostic>> {
        let (mut module, host) = (self.as_written()?, self.host([]));
        let is_strong_in_library = |name: &str| host.c_library(name) == Some(Library::Linked { is_weak: false });
        sidle_passes::drop_overridden(&mut module, &is_strong_in_library);
        sidle_passes::pass_arguments(&mut module);
        Ok(module)
    }

    fn runnable_ir(&self) -> Result<Module, Vec<Diagnostic>> {
        let module = self.made_runnable(self.as_linked()?, &self.host([]))?;
        let is_entry = |signature: &Signature| signature.parameters.is_empty() && signature.result == Type::I32;
        match module.context.lookup("main") {
            Some(main) if !module.context.signature(main).is_some_and(is_entry) => {
                let position = module.context.symbols[main].position;
                Err(vec![self.error_at(position, "`@main` has the wrong type").with_help(ENTRY_HELP)])
            }
            _ => Ok(module),
        }
    }

    /// Takes this file's IR, and refuses what breaks the reference rules or cannot run.
    pub fn made_runnable(&self, mut module: Module, host: &Host) -> Result<Module, Vec<Diagnostic>> {
        let at = |position, message| self.error_at(position, message);
        let may_throw = knows_exceptions(&module);
        let broken =
            prepare(&mut module, host).into_iter().map(|rule| at(rule.position, rule.message).with_help(rule.help));
        let unsupported =
            unsupported(&mut module, host, may_throw).into_iter().map(|found| at(found.position, found.message));
        let stale = module.functions.iter().filter(|function| function.has_statepoints()).flat_map(|function| {
            let uses = statepoints::verify(&module.context, function).into_iter();
            uses.map(|found| describe_illegal_use(self, function, &found))
        });
        let mut errors: Vec<Diagnostic> = broken.chain(unsupported).chain(stale).take(MAX_IR_ERRORS).collect();
        errors.sort_by_key(|error| (error.file, error.span.start));
        errors.dedup_by_key(|error| (error.file, error.span.start));
        if errors.is_empty() { Ok(module) } else { Err(errors) }
    }
}

/// Code that nothing leads to may hold anything: the unused functions of a library that was linked whole, and then the pads
/// of a module that never throws.
fn unsupported(module: &mut Module, host: &Host, may_throw: bool) -> Vec<sidle_jit::Unsupported> {
    let has_idle_pads = !may_throw && module.functions.iter().any(|function| function.personality.is_some());
    let mut found = sidle_jit::check(module, host);
    for drops_pads in [false].into_iter().chain(has_idle_pads.then_some(true)) {
        if found.is_empty() {
            break;
        }
        if drops_pads {
            sidle_passes::trap_in_pads(module);
        }
        sidle_passes::run_passes(module, sidle_passes::find_pass("remove-unused").as_slice());
        found = sidle_jit::check(module, host);
    }
    found
}

fn knows_exceptions(module: &Module) -> bool {
    [THROW, PERSONALITY].iter().any(|name| module.context.lookup(name).is_some())
}

/// What is done to IR before anything runs it, or optimises it for running. Gives the rules that it breaks.
pub fn prepare(module: &mut Module, host: &Host) -> Vec<Violation> {
    let is_provided = |name: &str| host.provides(name) || Intrinsic::NAMES.iter().any(|&(_, own)| own == name);
    let supplier = |name: &str| match host.c_library(name) {
        Some(Library::Standard) => Some(Supplier::Standard),
        Some(Library::Linked { .. }) => Some(Supplier::Other),
        None => is_provided(name).then_some(Supplier::Runtime),
    };
    let names_other_runtime = OTHER_PERSONALITIES.iter().any(|name| module.context.lookup(name).is_some());
    // Nothing can throw then, and such handlers ask their own runtime what they have caught.
    if names_other_runtime && !knows_exceptions(module) && !module.context.additions.is_open {
        sidle_passes::trap_in_pads(module);
    }
    let mut broken = [sidle_passes::make_explicit(module, &supplier), statepoints::check_rules(module)].concat();
    broken.extend(sidle_passes::expand_exceptions(module));
    statepoints::correct_marks(module);
    sidle_passes::expand_library_calls(module);
    broken
}

const OTHER_PERSONALITIES: [&str; 2] = ["__gxx_personality_v0", "rust_eh_personality"];

const ENTRY_HELP: &str = "the entry is `define i32 @main()`, or `define i32 @main(i32 %argc, ptr %argv)`";

/// Placing an error in the text takes a scan of it.
pub const MAX_IR_ERRORS: usize = 50;

pub fn describe_illegal_use(input: &Input, function: &Function, found: &IllegalUse) -> Diagnostic {
    let span = |value: Value| input.span_at(function[value].position);
    input
        .error_at(function[found.user].position, "use of a pointer that was not relocated")
        .with_label("used here")
        .with_related(span(found.definition), "defined here")
        .with_related(span(found.safepoint), "its object may move here")
        .with_help("list the pointer in the statepoint's \"gc-live\" bundle, and use its `gc.relocate` afterwards")
}
