//! The choice between Sidle's code generator and LLVM's.

use sidle_abi::{Artifact, BarrierSpec};
use sidle_llvm::Error;
pub use sidle_llvm::{Llc, Missing};
use sidle_passes::barriers::expand_barriers;

use crate::pipeline::{CompileError, Level, Lowered};

#[derive(Clone, Debug)]
pub enum Backend {
    Sidle,
    Llvm(Llc),
}

impl Lowered {
    /// Like [`Self::generate`], for a module that uses no function of an embedder's.
    pub fn generate_with(mut self, backend: &Backend, barrier: BarrierSpec) -> Result<Artifact, CompileError> {
        let Backend::Llvm(llc) = backend else { return self.generate(barrier, &Default::default()) };
        expand_barriers(&mut self.module, barrier);
        sidle_llvm::compile(self.module, &self.options, llc, self.level == Level::O2).map_err(|error| match error {
            Error::Refused(_) | Error::Object(_) | Error::Tables(_) => CompileError::Miscompiled(error.to_string()),
            Error::CannotRun(..) | Error::TooLarge => CompileError::Resources(error.to_string()),
        })
    }

    /// IR for stock `llc`, as a program whose default collector has this name and this barrier.
    pub fn for_llc(mut self, collector: &str, barrier: BarrierSpec) -> String {
        expand_barriers(&mut self.module, barrier);
        sidle_llvm::emit(self.module, &self.options, self.level == Level::O2, collector)
    }
}
