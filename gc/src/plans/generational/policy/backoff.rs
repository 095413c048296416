//! Pausing what does not pay.

/// The most collections that pass before something that did not pay is tried again.
const LONGEST_PAUSE: u32 = 16;

/// Gives up a practice for a few collections when it fails, and for twice as many if it fails again.
#[derive(Default)]
pub(super) struct Backoff {
    remaining: u32,
    last_pause: u32,
}

impl Backoff {
    pub fn is_paused(&self) -> bool {
        self.remaining > 0
    }

    pub fn tick(&mut self) {
        self.remaining = self.remaining.saturating_sub(1);
    }

    pub fn fail(&mut self) {
        self.last_pause = (2 * self.last_pause).clamp(1, LONGEST_PAUSE);
        self.remaining = self.last_pause;
    }

    pub fn succeed(&mut self) {
        self.last_pause = 0;
    }
}
