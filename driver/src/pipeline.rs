//! The compiler after its front ends, stage by stage: IR, optimised IR, statepoints, barriers, an artifact.

use sidle_abi::{Artifact, BarrierSpec};
use sidle_ir::{Context, Function, Module};
use sidle_jit::{Host, Options};
use sidle_passes::barriers::expand_barriers;
use sidle_passes::{Pass, statepoints};

pub use crate::error::CompileError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    O0,
    O2,
}

/// A module in statepoint form that the safepoint verifier has accepted.
#[derive(Clone)]
pub struct Lowered {
    pub module: Module,
    /// How its machine code is to be made. A debug build always checks the stack maps.
    pub options: Options,
    pub level: Level,
}

/// The passes that [`lower`] runs, in order: the optimiser, polls, and the rewrite of safepoints as statepoints.
pub fn passes_of(level: Level) -> Vec<&'static Pass> {
    let optimiser = if level == Level::O2 { sidle_passes::optimiser_passes() } else { Vec::new() };
    optimiser.into_iter().chain(sidle_passes::lowering_passes()).collect()
}

/// Just the first of those.
pub fn optimise(module: &mut Module, level: Level) {
    if level == Level::O2 {
        sidle_passes::optimise(module);
    }
}

pub fn lower(module: Module, level: Level) -> Result<Lowered, CompileError> {
    // Only the passes that prepare IR can refuse it, and none of those is among these.
    lower_with(module, level, |module, passes| _ = sidle_passes::run_passes(module, passes))
}

/// Like [`lower`], but on one thread, and shows each function after each pass.
pub fn lower_observed(
    module: Module,
    level: Level,
    observe: impl FnMut(&Pass, &Context, &mut Function),
) -> Result<Lowered, CompileError> {
    lower_with(module, level, |module, passes| sidle_passes::run_passes_observed(module, passes, observe))
}

fn lower_with(
    mut module: Module,
    level: Level,
    run: impl FnOnce(&mut Module, &[&Pass]),
) -> Result<Lowered, CompileError> {
    let options = Options {
        merge_allocations: level == Level::O2,
        foreign_statepoints: module.functions.iter().any(Function::has_statepoints),
        check_maps: cfg!(debug_assertions),
        ..Options::default()
    };
    run(&mut module, &passes_of(level));
    Lowered { module, options, level }.verified()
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

    pub fn checking_maps(mut self, is_asked: bool) -> Lowered {
        self.options.check_maps |= is_asked;
        self
    }

    /// Expands the barriers that a plan asks for, and makes machine code.
    pub fn generate(mut self, barrier: BarrierSpec, host: &Host) -> Result<Artifact, CompileError> {
        expand_barriers(&mut self.module, barrier);
        Ok(sidle_jit::compile(self.module, host, &self.options)?.artifact)
    }
}
