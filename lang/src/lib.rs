//! The Sidle language, from source to IR.
//!
//! ```text
//! text ─syntax─▶ tree ─declare─▶ program ─check─▶ typed bodies (hir) ─lower─▶ IR
//! ```
//!
//! The user's bodies are all checked, once each. Lowering starts from `main` and makes a function for each set of type
//! arguments that it reaches; a body of the prelude is parsed and checked only then.
//!
//! This crate knows no machine, no collector and no statepoints: it emits references that seem never to move. It
//! recurses on the nesting of the source, so the deepest program that it accepts needs [`STACK_BYTES`] of stack.

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod check;
mod declare;
mod habits;
mod hir;
mod ids;
mod limits;
mod lower;
mod program;
mod report;
mod source;
mod syntax;
mod types;

use sidle_ir::{Diagnostic, Module};

use ids::FunctionId;
pub use limits::FILE_BYTES;
pub use lower::{Library, PassedKind, PassedType, Prototype};
use program::Program;
use report::{Errors, error};
pub use source::PRELUDE;
use source::{Sources, Span};

/// A stack on which no input overflows. The deepest input touches about 80 MiB of it in a release build.
pub const STACK_BYTES: usize = if cfg!(debug_assertions) { 512 << 20 } else { 160 << 20 };

/// Compiles a program to a module whose entry is `i32 @main()`.
pub fn compile(file_name: &str, text: &str) -> Result<Module, Vec<Diagnostic>> {
    let no_main = || error(Span::default(), "this program has no `main`").with_help("add `fn main() { .. }`");
    check(file_name, text)?.ok_or_else(|| vec![no_main()])
}

/// Like [`compile`], but a program with no `main` is no error, and gives no module.
pub fn check(file_name: &str, text: &str) -> Result<Option<Module>, Vec<Diagnostic>> {
    checked(file_name, text, |program, main| main.map(|main| lower::lower(program, Some(main))))
}

/// Like [`compile`], but a program with no `main` gives a module of all its functions that are not generic.
pub fn compile_any(file_name: &str, text: &str) -> Result<Module, Vec<Diagnostic>> {
    checked(file_name, text, lower::lower)
}

/// Compiles a program for a host to call into. It needs no `main`, and may call host functions.
pub fn compile_library(file_name: &str, text: &str) -> Result<Library, Vec<Diagnostic>> {
    checked(file_name, text, |program, _| lower::lower_library(program))
}

/// Checks a program, and hands it on with its `main`.
fn checked<T>(
    file_name: &str,
    text: &str,
    then: impl FnOnce(&mut Program, Option<FunctionId>) -> T,
) -> Result<T, Vec<Diagnostic>> {
    if text.len() > limits::FILE_BYTES {
        let message = format!("this file is larger than {} MiB, which is the limit", limits::FILE_BYTES >> 20);
        return Err(vec![error(Span::default(), message)]);
    }
    let sources = Sources::new(file_name, text);
    let mut errors = Errors::default();
    let mut items = Vec::new();
    for file in &sources.files {
        match syntax::parse_file(file, &mut errors) {
            Ok(parsed) => items.extend(parsed.into_iter().map(|item| (file.origin, item))),
            Err(_) => errors.finish()?,
        }
    }
    let program = &mut declare::declare(&sources, &items, errors);
    let main = program.entry();
    check::check_user_code(program);
    declare::refuse_growing_types(program);
    program.errors.finish()?;
    let module = then(program, main);
    program.errors.finish().map(|()| module)
}

#[cfg(test)]
mod tests {
    use crate::syntax::ast::Body;

    #[test]
    fn the_whole_prelude_checks() {
        let checked = super::checked("empty.sid", "", |program, _| {
            for function in program.functions.keys() {
                let has_code = matches!(program.functions[function].syntax.body, Body::Deferred(_));
                let is_sound = super::check::body_of(program, function).is_some();
                assert_eq!(is_sound, has_code, "{}: {:?}", program.function_name(function), program.errors.finish());
            }
            super::declare::refuse_growing_types(program);
        });
        assert_eq!(checked, Ok(()));
    }
}
