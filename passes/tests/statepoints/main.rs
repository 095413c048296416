//! Tests of polls, the statepoint rewrite, its verifier, the reference rules and barrier elision.

mod generate;
mod model;
mod properties;
