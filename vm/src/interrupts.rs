//! How a thread from outside ends a call into the program, and only that call.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use parking_lot::Mutex;

use crate::Runtime;

const IDLE: u8 = 0;
const RUNNING: u8 = 1;
const INTERRUPTED: u8 = 2;

#[derive(Default)]
pub struct Interrupts {
    state: AtomicU8,
    /// Held while an interrupt is on its way to the threads.
    delivery: Mutex<()>,
}

impl Interrupts {
    #[inline]
    pub fn call_starts(&self) {
        self.state.store(RUNNING, Release);
    }

    /// No interrupt touches the runtime after this. Returns whether one has.
    #[inline]
    pub fn call_ends(&self) -> bool {
        let was_interrupted = self.state.swap(IDLE, AcqRel) == INTERRUPTED;
        if was_interrupted {
            drop(self.delivery.lock());
        }
        was_interrupted
    }
}

impl Runtime {
    /// Ends the running call as a thread of its own would: the others leave with [`Stop::Ended`](crate::Stop::Ended).
    /// Returns whether there is a call.
    pub fn interrupt_call(&self) -> bool {
        let _delivery = self.interrupts.delivery.lock();
        let before = self.interrupts.state.compare_exchange(RUNNING, INTERRUPTED, AcqRel, Acquire);
        if before.is_ok() {
            self.system.monitors.end();
            self.interrupt();
        }
        before != Err(IDLE)
    }

    /// Whether [`Self::interrupt_call`] has reached the call that is running.
    pub fn is_interrupted(&self) -> bool {
        self.interrupts.state.load(Acquire) == INTERRUPTED
    }
}
