//! A managed runtime with explicit statepoints and a moving collector.
