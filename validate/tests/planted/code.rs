//! Faults that tests plant in the allocator's and the emitter's results, to show that they are caught.

use sidle_abi::stack_map::{Root, StackMap};
use sidle_abi::{Artifact, WORD};
use sidle_ir::Module;
use sidle_jit::{Allocation, Body, Emitted, Error, Host, Layout, Options};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InCode {
    MissingRegister,
    MissingSlot,
    MissingAlloca,
    DerivedAsBase,
    /// A derived pointer is paired with another base than its own.
    WrongPair,
    /// Two values that are live at once share a spill slot.
    ReusedSlot,
    /// A slot is listed whose value is dead, or no reference.
    DeadSlot,
}

impl InCode {
    /// The stages of `sidle_jit::compile`, with this fault between them.
    pub fn compile(self, mut module: Module, options: &Options) -> Result<Artifact, Error> {
        sidle_jit::define_intrinsics(&mut module);
        let layout = Layout::new(&module, &Host::default());
        let emitted = module.map_functions(|context, function| {
            let body = sidle_jit::select(context, function, &layout, options);
            let allocation = self.damage_allocation(sidle_jit::allocate(&body));
            let emitted = self.damage_maps(&body, &allocation, sidle_jit::emit(&body, &allocation, &layout));
            if options.check_maps {
                sidle_jit::check_maps(context, function, &body, &allocation, &emitted, options)?;
            }
            Ok(emitted)
        });
        let emitted = emitted.into_iter().collect::<Result<_, Error>>()?;
        sidle_jit::link(&module, emitted, &layout, &Host::default(), options)
    }

    fn damage_allocation(self, mut allocation: Allocation) -> Allocation {
        if self == InCode::ReusedSlot {
            let last = allocation.slot_count.saturating_sub(1);
            allocation.slots.values_mut().filter(|slot| **slot == last).for_each(|slot| *slot = 0);
        }
        allocation
    }

    fn damage_maps(self, body: &Body, allocation: &Allocation, mut emitted: Emitted) -> Emitted {
        let spills: Vec<Root> =
            (0..allocation.slot_count).map(|slot| Root::Slot(body.alloca_bytes + slot * WORD as u32)).collect();
        for safepoint in emitted.safepoints.iter_mut().filter(|each| each.instruction.is_some() && !each.map.leaf) {
            self.damage_map(&mut safepoint.map, &spills);
        }
        emitted
    }

    /// Returns `None` if the map has nothing that this fault needs.
    fn damage_map(self, map: &mut StackMap, spills: &[Root]) -> Option<()> {
        let mut omit =
            |fits: &dyn Fn(&Root) -> bool| map.bases.iter().rposition(fits).map(|at| _ = map.bases.remove(at));
        match self {
            InCode::MissingRegister => omit(&|root| matches!(root, Root::Register(_)))?,
            InCode::MissingSlot => omit(&|root| spills.contains(root))?,
            InCode::MissingAlloca => omit(&|root| matches!(root, Root::Slot(_)) && !spills.contains(root))?,
            InCode::DerivedAsBase => map.bases.push(map.derived.pop()?.0),
            InCode::WrongPair => {
                let (_, base) = map.derived.last_mut()?;
                *base = *map.bases.iter().find(|&other| other != base)?;
            }
            InCode::DeadSlot => {
                let is_listed = |slot: &Root| map.bases.contains(slot) || map.derived.iter().any(|(at, _)| at == slot);
                map.bases.push(*spills.iter().find(|slot| !is_listed(slot))?);
            }
            InCode::ReusedSlot => {}
        }
        Some(())
    }
}
