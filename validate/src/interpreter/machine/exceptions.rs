//! Throws, on the explicit stack.

use super::Machine;
use crate::interpreter::code::CallSite;
use crate::interpreter::{Relocation, Stop, Word};

impl Machine<'_> {
    /// Whether a throw from the current call would be caught.
    pub fn has_handler(&self) -> bool {
        self.callers.iter().chain([&self.frame]).rev().any(|frame| frame.call_site().pad.is_some())
    }

    /// Leaves frames up to the nearest invoke, and gives the step of its landing pad. [`Self::has_handler`] must hold.
    pub(super) fn unwind(&mut self, thrown: Word) -> Result<u32, Stop> {
        loop {
            let site = self.frame.call_site();
            if let Some(edge) = site.pad {
                self.refresh();
                self.scratch.clear();
                self.complete(site);
                self.thrown = (thrown, self.epoch);
                return self.follow(edge);
            }
            self.release_allocas(self.frame.outer_allocas as usize);
            self.frame = self.callers.pop().expect("some frame is in an invoke");
        }
    }

    /// `@sidle_throw`, under an invoke.
    pub(super) fn throw(&mut self, site: &CallSite) -> Result<u32, Stop> {
        let thrown = self.escaping(site.arguments[0])?;
        self.pass_site(site);
        self.unwind(thrown)
    }

    /// The thrown value is in no root, so it is stale once the heap has moved.
    pub(super) fn caught(&self) -> Result<Word, Stop> {
        let (thrown, epoch) = self.thrown;
        if thrown.moves() && epoch != self.epoch { Err(self.fault(Relocation::Stale, None)) } else { Ok(thrown) }
    }
}
