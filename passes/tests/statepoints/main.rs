//! Tests of polls, the statepoint rewrite, its verifier, the reference rules and barrier elision.

mod cases;
mod generate;
mod model;
mod properties;
