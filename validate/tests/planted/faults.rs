//! The faults, and the stages that have one of them.

use sidle_abi::Artifact;
use sidle_driver::pipeline::{self, CompileError, Level, Lowered};
use sidle_gc::Collector;
use sidle_ir::{Function, Module};
use sidle_jit::Options;
use sidle_validate::fuzz::{Check, Stages};
use sidle_vm::builtins::System;
use sidle_vm::{Code, Runtime, Settings, StartError};

use crate::code::InCode;
use crate::{barriers, collector, rewrite};

/// A fault, by the stage that has it.
pub enum Fault {
    Rewrite(fn(&mut Function)),
    Code(InCode),
    Barriers(fn(&mut Function)),
    Collector(fn(Collector) -> Collector),
}

impl Fault {
    /// By its name in the manual.
    pub fn named(name: &str) -> Option<Fault> {
        Some(match name {
            "dropped-relocate" => Fault::Rewrite(rewrite::drop_relocate),
            "wrong-base" => Fault::Rewrite(rewrite::use_wrong_base),
            "relocated-as-base" => Fault::Rewrite(rewrite::relocate_derived_as_base),
            "stale-phi" => Fault::Rewrite(rewrite::recompute_from_stale_phi),
            "missed-back-edge" => Fault::Rewrite(rewrite::miss_back_edge),
            "missed-alloca" => Fault::Rewrite(rewrite::miss_allocas),
            "missing-register" => Fault::Code(InCode::MissingRegister),
            "missing-slot" => Fault::Code(InCode::MissingSlot),
            "missing-alloca" => Fault::Code(InCode::MissingAlloca),
            "derived-as-base" => Fault::Code(InCode::DerivedAsBase),
            "wrong-pair" => Fault::Code(InCode::WrongPair),
            "reused-slot" => Fault::Code(InCode::ReusedSlot),
            "dead-slot" => Fault::Code(InCode::DeadSlot),
            "missing-barrier" => Fault::Barriers(barriers::none_through_derived_pointers),
            "barrier-elided-across-safepoint" => Fault::Barriers(barriers::elided_across_safepoints),
            "base-moved-first" => Fault::Collector(collector::with::<collector::BaseMovedFirst>),
            "missed-global" => Fault::Collector(collector::with::<collector::MissedGlobal>),
            "skipped-frame" => Fault::Collector(collector::with::<collector::SkippedFrame>),
            "lost-remembered-slot" => Fault::Collector(collector::with::<collector::LostRememberedSlot>),
            "unwatched-store" => Fault::Collector(collector::with::<collector::UnwatchedStore>),
            "revived-target" => Fault::Collector(collector::with::<collector::RevivedTarget>),
            "unreviewed-frames" => Fault::Collector(collector::with::<collector::UnreviewedFrames>),
            "unremembered-for-evacuation" => Fault::Collector(collector::with::<collector::UnrememberedForEvacuation>),
            "panic" => Fault::Rewrite(rewrite::panic_at_switch),
            "hang" => Fault::Rewrite(|_| {
                loop {
                    std::thread::park()
                }
            }),
            _ => return None,
        })
    }
}

/// Sidle's stages with a fault, wherever it fits.
pub struct Faulty {
    pub fault: Fault,
    /// Lets this check judge alone.
    pub only: Option<Check>,
}

impl Stages for Faulty {
    fn lower(&self, module: Module, level: Level) -> Result<Lowered, CompileError> {
        let mut lowered = pipeline::lower(module, level)?;
        let Fault::Rewrite(damage) = self.fault else { return Ok(lowered) };
        lowered.module.functions.iter_mut().for_each(damage);
        if self.heeds(Check::Verifier) { lowered.verified() } else { Ok(lowered) }
    }

    fn generate(&self, Lowered { mut module, options, level }: Lowered) -> Result<Artifact, CompileError> {
        sidle_passes::barriers::expand_barriers(&mut module, sidle_abi::BarrierSpec::Generational);
        if let Fault::Barriers(damage) = self.fault {
            module.functions.iter_mut().for_each(damage);
        }
        let options = Options { check_maps: self.heeds(Check::MapChecker), ..options };
        let Lowered { module, options, .. } = Lowered { module, options, level }.with_verified_barriers()?;
        Ok(match self.fault {
            Fault::Code(fault) => fault.compile(module, &options)?,
            _ => sidle_jit::compile(module, &Default::default(), &options)?.artifact,
        })
    }

    fn start(&self, code: Code, system: System, mut settings: Settings) -> Result<Runtime, StartError> {
        if let Fault::Collector(damage) = self.fault {
            settings.heap.collector = damage(settings.heap.collector);
        }
        Runtime::new(code, system, settings)
    }

    fn heeds(&self, check: Check) -> bool {
        self.only.is_none_or(|only| only == check)
    }
}
