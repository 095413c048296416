//! Tests of the public API, as an embedder uses it.

mod calls;
mod deadlocks;
mod examples;
mod exceptions;
mod failures;
mod host_functions;
mod input;
mod interrupts;
mod ir;
mod misuse;
mod signals;
mod streams;
mod threads;
mod typed;

use sidle::{Builder, Collector, Error, ErrorKind, Runtime};

/// No stress, and stress with each collector, of which one runs unoptimised code.
fn modes() -> [Builder; 3] {
    let plain = Runtime::builder().heap_limit(32 << 20).stack_size(1 << 20);
    let stressed = plain.clone().stress(true);
    [plain, stressed.clone(), stressed.collector(Collector::Semispace).optimise(false)]
}

#[track_caller]
fn expect_error<T: std::fmt::Debug>(result: Result<T, Error>, kind: ErrorKind, words: &str) -> Error {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
    error
}
