//! Faults that tests plant in the compiler and the collector, to show that the checks can fail. No other build has them.

mod barriers;
mod rewrite;

use clap::{Args, ValueEnum};
use sidle_gc::{Heap, PlantedFault as InCollector};
use sidle_ir::Function;
use sidle_jit::{Barriers, Options, PlantedFault as InCode};

use super::checks::describe;
use super::finding::Check;
use sidle_driver::pipeline::Lowered;

#[derive(Clone, Copy, Default, Args)]
pub struct Planted {
    /// Plant this fault wherever it fits
    #[arg(long, value_name = "FAULT")]
    plant: Option<Fault>,
    /// Let only this check judge
    #[arg(long, value_name = "CHECK", requires = "plant")]
    only: Option<Check>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Fault {
    DroppedRelocate,
    WrongBase,
    RelocatedAsBase,
    StalePhi,
    MissedBackEdge,
    MissedAlloca,
    MissingRegister,
    MissingSlot,
    MissingAlloca,
    DerivedAsBase,
    WrongPair,
    ReusedSlot,
    DeadSlot,
    MissingBarrier,
    BarrierElidedAcrossSafepoint,
    BaseMovedFirst,
    MissedGlobal,
    SkippedFrame,
    LostRememberedSlot,
    Panic,
    Hang,
}

enum Site {
    Rewrite(fn(&mut Function)),
    Code(InCode),
    Barriers(&'static Barriers),
    Collector(InCollector),
}

impl Fault {
    fn site(self) -> Site {
        match self {
            Fault::DroppedRelocate => Site::Rewrite(rewrite::drop_relocate),
            Fault::WrongBase => Site::Rewrite(rewrite::use_wrong_base),
            Fault::RelocatedAsBase => Site::Rewrite(rewrite::relocate_derived_as_base),
            Fault::StalePhi => Site::Rewrite(rewrite::recompute_from_stale_phi),
            Fault::MissedBackEdge => Site::Rewrite(rewrite::miss_back_edge),
            Fault::MissedAlloca => Site::Rewrite(rewrite::miss_allocas),
            Fault::MissingRegister => Site::Code(InCode::MissingRegister),
            Fault::MissingSlot => Site::Code(InCode::MissingSlot),
            Fault::MissingAlloca => Site::Code(InCode::MissingAlloca),
            Fault::DerivedAsBase => Site::Code(InCode::DerivedAsBase),
            Fault::WrongPair => Site::Code(InCode::WrongPair),
            Fault::ReusedSlot => Site::Code(InCode::ReusedSlot),
            Fault::DeadSlot => Site::Code(InCode::DeadSlot),
            Fault::MissingBarrier => Site::Barriers(&barriers::none_through_derived_pointers),
            Fault::BarrierElidedAcrossSafepoint => Site::Barriers(&barriers::elided_across_safepoints),
            Fault::BaseMovedFirst => Site::Collector(InCollector::BaseMovedFirst),
            Fault::MissedGlobal => Site::Collector(InCollector::MissedGlobal),
            Fault::SkippedFrame => Site::Collector(InCollector::SkippedFrame),
            Fault::LostRememberedSlot => Site::Collector(InCollector::LostRememberedSlot),
            Fault::Panic => Site::Rewrite(rewrite::panic_at_switch),
            Fault::Hang => Site::Rewrite(|_| {
                loop {
                    std::thread::park()
                }
            }),
        }
    }
}

impl Planted {
    pub fn skips(&self, check: Check) -> bool {
        self.only.is_some_and(|only| only != check)
    }

    /// Whether the check that is to judge needs machine code.
    pub fn needs_code(&self) -> bool {
        !matches!(self.only, Some(Check::Verifier | Check::Interpreter))
    }

    /// The error is the safepoint verifier's.
    pub fn damage_rewrite(&self, mut lowered: Lowered) -> Result<Lowered, String> {
        let Some(Site::Rewrite(damage)) = self.plant.map(Fault::site) else { return Ok(lowered) };
        lowered.module.functions.iter_mut().for_each(damage);
        if self.skips(Check::Verifier) { Ok(lowered) } else { lowered.verified().map_err(describe) }
    }

    pub fn damage_code<'a>(&self, options: Options<'a>) -> Options<'a> {
        let options = Options { check_maps: !self.skips(Check::MapChecker), ..options };
        match self.plant.map(Fault::site) {
            Some(Site::Code(fault)) => Options { planted: Some(fault), ..options },
            Some(Site::Barriers(barriers)) => Options { barriers: Some(barriers), ..options },
            _ => options,
        }
    }

    pub fn damage_collector(&self, heap: &Heap) {
        if let Some(Site::Collector(fault)) = self.plant.map(Fault::site) {
            heap.plant(fault);
        }
    }
}
