//! The compiler after its front ends, stage by stage: IR, optimised IR, statepoints, barriers, an artifact.

use sidle_abi::{Artifact, BarrierSpec};
use sidle_ir::{Context, Function, Module, Value};
use sidle_jit::{Host, Options};
use sidle_passes::barriers::{expand_barriers, unguarded_write};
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
    pub fn verified(self) -> Result<Lowered, CompileError> {
        self.without("is left by the rewrite with a stale pointer, used", |context, function| {
            Some(statepoints::verify(context, function).first()?.user)
        })
    }

    pub fn checking_maps(mut self, is_asked: bool) -> Lowered {
        self.options.check_maps |= is_asked;
        self
    }

    /// Checks the barriers, once they are expanded, if stack maps are to be checked.
    pub fn with_verified_barriers(self) -> Result<Lowered, CompileError> {
        if !self.options.check_maps || self.module.context.barrier == BarrierSpec::None {
            return Ok(self);
        }
        self.without("has a write with no barrier", unguarded_write)
    }

    /// Fails with the first instruction that `find` gives.
    fn without(
        mut self,
        fault: &str,
        find: impl Fn(&Context, &Function) -> Option<Value> + Sync,
    ) -> Result<Lowered, CompileError> {
        let faults = self.module.map_functions(|context, function| {
            let line = function.line_of(find(context, function)?);
            Some(format!("@{} {fault} on line {line}", context.symbols[function.symbol].name))
        });
        faults.into_iter().flatten().next().map_or(Ok(self), |message| Err(CompileError::Miscompiled(message)))
    }

    /// Expands the barriers that a plan asks for, and makes machine code.
    pub fn generate(mut self, barrier: BarrierSpec, host: &Host) -> Result<Artifact, CompileError> {
        expand_barriers(&mut self.module, barrier);
        self = self.with_verified_barriers()?;
        Ok(sidle_jit::compile(self.module, host, &self.options)?.artifact)
    }
}
