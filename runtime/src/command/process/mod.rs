//! The command as a process: the signals that interrupt it, and the children that it starts.

pub mod children;

pub use sidle_launch::interrupts;
