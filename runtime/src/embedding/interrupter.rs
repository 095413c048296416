//! Ending a call from another thread.

use std::fmt;
use std::sync::Weak;

/// Lets any thread end the call that a [`Runtime`](super::Runtime) is running. It may outlive the runtime.
///
/// ```
/// use std::sync::mpsc::{self, RecvTimeoutError::Timeout};
/// use std::{thread, time::Duration};
///
/// let mut runtime = sidle::Runtime::builder().compile("a.sid", "fn spin() { loop {} }")?;
/// let (interrupter, (running, done)) = (runtime.interrupter(), mpsc::channel::<()>());
/// let watchdog = thread::spawn(move || {
///     while done.recv_timeout(Duration::from_millis(20)) == Err(Timeout) {
///         interrupter.interrupt();
///     }
/// });
/// assert_eq!(runtime.call::<()>("spin", ()).unwrap_err().kind(), sidle::ErrorKind::Interrupted);
/// drop(running);
/// watchdog.join().unwrap();
/// # Ok::<(), sidle::Error>(())
/// ```
#[derive(Clone)]
pub struct Interrupter(pub(super) Weak<sidle_vm::Runtime>);

impl Interrupter {
    /// Ends the running call with [`ErrorKind::Interrupted`](super::ErrorKind::Interrupted), unless that returns first.
    /// Gives whether there was one, and does not wait for it to end. With none it does nothing, so it never ends a later
    /// call.
    ///
    /// It reaches all the call's threads: in loops, and in waits for a lock, a channel, a thread or input. One that is in
    /// a host function, or whose output nobody takes, leaves when that is over. One that stays in C is taken out of it by
    /// a signal.
    ///
    /// It takes locks, so a signal handler must leave it to a thread.
    ///
    /// ```
    /// let mut runtime = sidle::Runtime::builder().compile("a.sid", "fn one() -> int { 1 }")?;
    /// assert!(!runtime.interrupter().interrupt());
    /// assert_eq!(runtime.call::<i64>("one", ())?, 1);
    /// # Ok::<(), sidle::Error>(())
    /// ```
    pub fn interrupt(&self) -> bool {
        self.0.upgrade().is_some_and(|runtime| runtime.interrupt_call())
    }
}

impl fmt::Debug for Interrupter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Interrupter").finish_non_exhaustive()
    }
}
