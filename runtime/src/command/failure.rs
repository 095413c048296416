//! What the command says of input that does not compile.

use std::io::{self, IsTerminal};

use sidle_driver::input::Input;
use sidle_driver::pipeline::CompileError;
use sidle_ir::Diagnostic;
pub use sidle_launch::failure::{BAD_INPUT, FOUND_FAULT, Failure, RUNTIME_FAULT, TRAPPED, UNFINISHED, tell};

pub fn compiling(input: &Input, error: CompileError) -> Failure {
    match error {
        CompileError::Rejected(diagnostics) => Failure { status: BAD_INPUT, message: render(input, &diagnostics) },
        CompileError::Miscompiled(message) => Failure { status: RUNTIME_FAULT, message: format!("fault: {message}\n") },
        CompileError::Resources(message) => Failure::usage(message),
    }
}

/// In colour if standard error is a terminal.
pub fn render(input: &Input, diagnostics: &[Diagnostic]) -> String {
    let is_coloured = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    sidle_driver::diagnostics::render(input, diagnostics, is_coloured)
}
