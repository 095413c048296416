//! The figures of one run, the spread of several, and their comparison with a saved baseline.
//!
//! This crate runs nothing, and does not know the command.

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod comparison;
mod pauses;
mod record;
mod run_stats;
mod statistics;
mod summary;

pub use comparison::{Comparison, FEWEST_RUNS};
pub use pauses::Pauses;
pub use record::{MAX_RUNS, ReadError, Record, Sample, VERSION};
pub use run_stats::RunStats;
pub use summary::Summary;
