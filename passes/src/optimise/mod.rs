//! The optimiser. It runs before the statepoint rewrite, while a reference is a value that never moves.

/// The passes of `-O2`, by their names in the table.
pub(crate) const SCHEDULE: &[&str] = &["unreachable-blocks"];
