//! Tests that drive the built `sidle` from outside.

mod bad_input;
mod input_output;
mod options;
mod programs;
mod sandbox;
mod traps;
