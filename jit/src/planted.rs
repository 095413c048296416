//! Faults that tests plant in the allocator's and the emitter's results, to show that they are caught.

use sidle_abi::WORD;

use crate::allocate::Allocation;
use crate::emit::Emitted;
use crate::lir::Body;
use crate::stack_map::{Root, StackMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlantedFault {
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

impl PlantedFault {
    pub(crate) fn damage_allocation(self, mut allocation: Allocation) -> Allocation {
        if self == PlantedFault::ReusedSlot {
            let last = allocation.slot_count.saturating_sub(1);
            allocation.slots.values_mut().filter(|slot| **slot == last).for_each(|slot| *slot = 0);
        }
        allocation
    }

    pub(crate) fn damage_maps(self, body: &Body, allocation: &Allocation, mut emitted: Emitted) -> Emitted {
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
            PlantedFault::MissingRegister => omit(&|root| matches!(root, Root::Register(_)))?,
            PlantedFault::MissingSlot => omit(&|root| spills.contains(root))?,
            PlantedFault::MissingAlloca => omit(&|root| matches!(root, Root::Slot(_)) && !spills.contains(root))?,
            PlantedFault::DerivedAsBase => map.bases.push(map.derived.pop()?.0),
            PlantedFault::WrongPair => {
                let (_, base) = map.derived.last_mut()?;
                *base = *map.bases.iter().find(|&other| other != base)?;
            }
            PlantedFault::DeadSlot => {
                let is_listed = |slot: &Root| map.bases.contains(slot) || map.derived.iter().any(|(at, _)| at == slot);
                map.bases.push(*spills.iter().find(|slot| !is_listed(slot))?);
            }
            PlantedFault::ReusedSlot => {}
        }
        Some(())
    }
}
