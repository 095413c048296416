//! How threads take their share of a plan's [cycles](crate::Cycles).

use std::thread;

use crate::error::Error;
use crate::heap::{Heap, State};
use crate::plan::BYTES_PER_SLICE;
use crate::stats::{Cause, Collection, Kind};
use crate::world::Guard;

impl Heap {
    /// Does the slices that are due before an allocation of this size. A safepoint.
    pub(crate) fn work_for(&self, guard: &mut Guard<'_, State>, bytes: usize) -> Result<(), Error> {
        for _ in 0..bytes.div_ceil(BYTES_PER_SLICE) {
            if !self.work(guard, false)? {
                break;
            }
        }
        Ok(())
    }

    /// Does a slice, and returns whether one was due. A safepoint.
    pub(crate) fn work(&self, guard: &mut Guard<'_, State>, is_waiting: bool) -> Result<bool, Error> {
        match guard.state.plan.cycles().and_then(|cycles| cycles.slice(is_waiting)) {
            Some(slice) => self.step_aside(guard, slice).map(|()| true),
            None => Ok(false),
        }
    }

    /// Works until all that is dead now has been freed. A safepoint.
    pub(crate) fn run_whole_cycle(
        &self,
        guard: &mut Guard<'_, State>,
        cause: Cause,
        events: &mut Vec<Collection>,
    ) -> Result<(), Error> {
        let Some(wanted) = guard.state.plan.cycles().map(|cycles| cycles.request()) else { return Ok(()) };
        while guard.state.plan.cycles().is_some_and(|cycles| !cycles.has_completed(wanted)) {
            let event = self.collect(guard, Kind::Minor, cause, 0)?;
            let pause = event.pause;
            events.push(event);
            // Stops that followed each other at once would be one long stop to the other threads.
            if guard.active() > 1 {
                self.step_aside(guard, || thread::sleep(pause))?;
            }
            while self.work(guard, true)? {}
        }
        Ok(())
    }

    /// Runs `work` without the lock, and counts as stopped meanwhile.
    fn step_aside(&self, guard: &mut Guard<'_, State>, work: impl FnOnce()) -> Result<(), Error> {
        self.world.leave(guard);
        Guard::unlocked(guard, work);
        self.world.enter(guard);
        guard.state.failure().map_or(Ok(()), Err)
    }
}
