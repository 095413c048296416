//! Why a compile fails.

use sidle_ir::Diagnostic;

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

impl From<sidle_jit::Error> for CompileError {
    fn from(error: sidle_jit::Error) -> CompileError {
        match error {
            sidle_jit::Error::WrongMap { .. } => CompileError::Miscompiled(error.to_string()),
            sidle_jit::Error::TooLarge => CompileError::Resources(error.to_string()),
        }
    }
}
