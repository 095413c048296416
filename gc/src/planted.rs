//! Faults that tests plant in a heap's collector, to show that they are caught.

use std::cell::Cell;

use crate::heap::Heap;
use crate::roots::Task;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlantedFault {
    /// A frame's bases move before its derived pointers' offsets are taken.
    BaseMovedFirst,
    /// The first global that refers into the heap is not visited.
    MissedGlobal,
    /// The second frame is not visited.
    SkippedFrame,
    /// The last slot in a thread's buffer does not reach the remembered set.
    LostRememberedSlot,
}

impl Heap {
    pub fn plant(&self, fault: PlantedFault) {
        self.world.lock().state.planted = Some(fault);
    }
}

/// The fault, if any, of one pass over the roots.
#[derive(Clone, Copy)]
pub(crate) struct Planted(Option<PlantedFault>);

impl Planted {
    /// The verifier's passes stay sound.
    pub fn new(fault: Option<PlantedFault>, task: &Task<'_>) -> Planted {
        Planted(fault.filter(|_| !matches!(task, Task::Verify(_))))
    }

    pub fn moves_bases_first(self) -> bool {
        self.0 == Some(PlantedFault::BaseMovedFirst)
    }

    /// `frames` is how many have been begun. The globals come before them.
    pub fn skips_root(&mut self, frames: usize) -> bool {
        let is_missed_global = self.0.take_if(|fault| *fault == PlantedFault::MissedGlobal && frames == 0).is_some();
        is_missed_global || self.0 == Some(PlantedFault::SkippedFrame) && frames == 2
    }
}

pub(crate) fn kept_slots(fault: Option<PlantedFault>, slots: &[Cell<usize>]) -> &[Cell<usize>] {
    &slots[..slots.len().saturating_sub(usize::from(fault == Some(PlantedFault::LostRememberedSlot)))]
}
