//! Getting memory from the system and giving it back, outside the stops.

use super::super::Generational;
use super::pacer::LEAST_KEPT;
use super::{Concurrent, Step};
use crate::address::MIB;
use crate::plan::Slice;
use crate::stats::Cause;

/// Giving back this much takes some tens of microseconds.
const RELEASED_AT_ONCE: usize = MIB;

/// The helper backs memory with pages so many stops before promotion needs it. A thread that allocates does so just in time.
const STOPS_AHEAD: (usize, usize) = (32, 2);

impl Concurrent {
    /// The free memory that has pages, or has been given to the helper for that.
    fn backed_bytes(&self) -> usize {
        self.base.old.regions.resident_bytes() + self.base.old.regions.holes.closed_bytes()
    }

    /// Has regions backed before promotion needs them. Returns that as a slice if no core is idle.
    pub(super) fn back_ahead(&mut self) -> Option<Slice> {
        if self.goal.is_stress || self.base.old.regions.committed_bytes() < LEAST_KEPT / 4 {
            return None;
        }
        let is_helped = self.has_idle_core();
        let wanted = (self.pacer.recent_promotion() * if is_helped { STOPS_AHEAD.0 } else { STOPS_AHEAD.1 })
            .min(LEAST_KEPT)
            .min(self.pacer.free_to_keep(self.taken_bytes()));
        while self.backed_bytes() + self.base.old.regions.region_bytes() <= wanted {
            let (fresh, populate) = (self.base.old.regions.count_as_resident()?, self.base.old.regions.populator());
            match is_helped {
                true => self.helper.back(fresh.bytes(), move || populate(fresh)),
                false => return Some(Box::new(move || populate(fresh))),
            }
        }
        None
    }

    /// Gives back a little of what the program will not soon use, or waits a little for what the next stop needs. One huge
    /// page can take milliseconds where a hypervisor has to find it first.
    pub(super) fn tend_memory(&mut self) -> Option<Slice> {
        let is_known = matches!(self.step, Step::Idle | Step::Marking { .. } | Step::Evacuating { .. });
        if is_known && self.give_back_beyond(self.pacer.free_to_keep(self.taken_bytes())) {
            return Some(Box::new(|| ()));
        }
        let (needed, time) = (self.helper.backlog()? + STOPS_AHEAD.1 * self.pacer.recent_promotion(), self.goal.wait());
        (self.backed_bytes() < needed).then(|| Box::new(move || std::thread::sleep(time)) as Slice)
    }

    /// Returns whether it has given back any.
    fn give_back_beyond(&mut self, keep: usize) -> bool {
        let Generational { young, old, remembered, policy, .. } = &mut self.base;
        if policy.trims_young(
            Cause::Allocation,
            old.committed_bytes(),
            young.resident_bytes(),
            young.nursery.capacity(),
        ) {
            young.trim();
        }
        let dirty = old.large.dirty_bytes();
        if old.large.trim_by(keep, RELEASED_AT_ONCE) < dirty {
            return true;
        }
        let keep = keep.saturating_sub(old.regions.holes.closed_bytes()).max(keep.min(LEAST_KEPT));
        let released = old.regions.trim(keep.max(old.regions.resident_bytes().saturating_sub(RELEASED_AT_ONCE)));
        for &span in &released {
            remembered.release_within(span);
            if !matches!(self.step, Step::Marking { .. }) {
                old.marks.release_within(span);
            }
        }
        !released.is_empty()
    }
}
