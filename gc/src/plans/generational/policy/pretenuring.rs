//! Whether large objects are born old or young.
//!
//! Born old, they are never copied, but only a full collection frees them. That is the better bargain until they turn
//! out to die soon, beside live data or a stack that is costly to trace.

use super::backoff::Backoff;

/// A full collection is costly if `cost ≥ bytes of new large objects / COSTLY_SHARE`.
const COSTLY_SHARE: usize = 16;

/// The large objects that were allocated over some time.
#[derive(Default)]
struct Born {
    bytes: usize,
    count: usize,
}

impl Born {
    fn take_mean(&mut self) -> (usize, usize) {
        let Born { bytes, count } = std::mem::take(self);
        (bytes, bytes / count.max(1))
    }
}

#[derive(Default)]
pub(super) struct Pretenuring {
    prefers_young: bool,
    pause: Backoff,
    /// Since the last collection.
    young: Born,
    /// Since the last full collection.
    old: Born,
    /// What the large objects took after that.
    kept: usize,
}

impl Pretenuring {
    pub fn prefers_young(&self) -> bool {
        self.prefers_young
    }

    pub fn note_birth(&mut self, bytes: usize, is_young: bool) {
        let born = if is_young { &mut self.young } else { &mut self.old };
        born.bytes += bytes;
        born.count += 1;
    }

    /// Learns from how many bytes of large objects were copied. Returns the mean size of those in the nursery.
    pub fn after_trace(&mut self, copied: usize) -> usize {
        let (born, mean) = self.young.take_mean();
        if born > 0 && copied > born / 4 * 3 {
            self.prefers_young = false;
            self.pause.fail();
        } else if born > 0 {
            self.pause.succeed();
        }
        mean
    }

    /// Learns from a full collection of this cost, after which the large objects take `kept` bytes. Returns their mean
    /// size if they are to be born young from now on, which those above `largest` cannot be.
    pub fn after_full(&mut self, kept: usize, cost: usize, largest: usize) -> Option<usize> {
        let (born, mean) = self.old.take_mean();
        let most_died = kept.saturating_sub(std::mem::replace(&mut self.kept, kept)) < born / 4;
        let pays = most_died && cost * COSTLY_SHARE >= born && mean <= largest && !self.pause.is_paused();
        self.pause.tick();
        self.prefers_young |= pays;
        pays.then_some(mean)
    }
}
