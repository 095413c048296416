//! Tests of the public API, as an embedder uses it.

mod additions;
mod c;
mod calls;
mod deadlocks;
mod eval;
mod examples;
mod exceptions;
mod failures;
mod host_functions;
mod input;
mod interrupts;
mod ir;
mod misuse;
mod signals;
mod sprig;
mod streams;
mod threads;
mod typed;

use sidle::{Builder, Collector, Error, ErrorKind, Runtime};

/// No stress, and stress with each collector, of which one runs unoptimised code.
fn modes() -> [Builder; 4] {
    let plain = Runtime::builder().heap_limit(32 << 20).stack_size(1 << 20);
    let stressed = plain.clone().stress(true);
    let concurrent = stressed.clone().collector(Collector::Concurrent);
    [plain, stressed.clone(), concurrent, stressed.collector(Collector::Semispace).optimise(false)]
}

/// Spells out `REF`, and declares the built-ins that most tests use.
fn ir_text(text: &str) -> String {
    let built_ins = "
        declare REF @sidle_alloc(i64, i64)
        declare REF @sidle_alloc_bytes(i64)
        declare void @sidle_gc()
        declare i64 @sidle_gc_count()
        declare void @sidle_spawn(REF)";
    format!("{text}{built_ins}").replace("REF", "ptr addrspace(1)")
}

fn add(runtime: &mut Runtime, file_name: &str, text: &str) -> Result<(), Error> {
    // SAFETY: the tests' IR keeps the rules, but where it is refused or only traps.
    unsafe { runtime.add_ir(file_name, &ir_text(text)) }
}

#[track_caller]
fn expect_error<T: std::fmt::Debug>(result: Result<T, Error>, kind: ErrorKind, words: &str) -> Error {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
    error
}
