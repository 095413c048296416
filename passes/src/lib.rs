//! Sidle's optimiser and statepoint rewrite.
