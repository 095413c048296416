//! The compiler after its front ends, stage by stage: IR, optimised IR, statepoints, machine code.

use sidle_abi::Artifact;
use sidle_gc::Collector;
use sidle_ir::{Context, Diagnostic, Function, Module};
use sidle_jit::Host;
use sidle_passes::Pass;
use sidle_passes::barriers::expand_barriers;
use sidle_passes::statepoints;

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

impl From<sidle_jit::Error> for CompileError {
    fn from(error: sidle_jit::Error) -> CompileError {
        match error {
            sidle_jit::Error::WrongMap { .. } => CompileError::Miscompiled(error.to_string()),
            sidle_jit::Error::TooLarge => CompileError::Resources(error.to_string()),
        }
    }
}

/// A module in statepoint form that the safepoint verifier has accepted.
#[derive(Clone)]
pub struct Lowered {
    pub module: Module,
    foreign_statepoints: bool,
    level: Level,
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
    optimiser.into_iter().chain(sidle_passes::lowering_passes()).collect()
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

    /// The last pass. Code without it serves only a plan whose spec is `BarrierSpec::None`.
    pub fn with_barriers(mut self, collector: Collector) -> Lowered {
        expand_barriers(&mut self.module, collector.barrier_spec());
        self
    }

    /// A debug build always checks the stack maps.
    pub fn jit_options(&self, check_maps: bool) -> sidle_jit::Options {
        sidle_jit::Options {
            traced: false,
            merge_allocations: self.level == Level::O2,
            foreign_statepoints: self.foreign_statepoints,
            check_maps: check_maps || cfg!(debug_assertions),
            frame_pointers: false,
        }
    }

    pub fn generate(self, options: &sidle_jit::Options) -> Result<Artifact, CompileError> {
        self.generate_for(&Host::default(), options)
    }

    pub fn generate_for(self, host: &Host, options: &sidle_jit::Options) -> Result<Artifact, CompileError> {
        Ok(sidle_jit::compile(self.module, host, options)?.artifact)
    }
}

pub fn generate(lowered: Lowered, collector: Collector, check_maps: bool) -> Result<Artifact, CompileError> {
    let options = lowered.jit_options(check_maps);
    lowered.with_barriers(collector).generate(&options)
}
