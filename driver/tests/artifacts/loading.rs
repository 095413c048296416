//! An artifact has no address in it.

use sidle_abi::artifact::Import;
use sidle_driver::pipeline::Level;

use crate::{compile, run, start};

/// Reaches its counter through every kind of word that the loader fills in, and adds 10 to it in each run.
const COUNTER: &str = r#"
    @counter = global i32 0
    @to_counter = thread_local global ptr @counter
    @to_step = global ptr @step
    @kept = global ptr addrspace(1) null

    declare ptr addrspace(1) @sidle_alloc(i64, i64)
    declare void @sidle_gc()

    define i32 @step(i32 %case) {
      switch i32 %case, label %other [ i32 0, label %one i32 1, label %ten i32 2, label %one i32 3, label %ten
        i32 4, label %one i32 5, label %ten i32 6, label %one i32 7, label %ten i32 8, label %one ]
    one:
      ret i32 1
    ten:
      ret i32 10
    other:
      ret i32 0
    }

    define i32 @main() gc "statepoint-example" {
      %callee = load ptr, ptr @to_step
      %step = call i32 %callee(i32 7)
      %box = call ptr addrspace(1) @sidle_alloc(i64 0, i64 4)
      store i32 %step, ptr addrspace(1) %box
      store ptr addrspace(1) %box, ptr @kept
      call void @sidle_gc()
      %moved = load ptr addrspace(1), ptr @kept
      %boxed = load i32, ptr addrspace(1) %moved
      %counter = load ptr, ptr @to_counter
      %old = load i32, ptr %counter
      %new = add i32 %old, %boxed
      store i32 %new, ptr %counter
      ret i32 %new
    }"#;

#[test]
fn one_artifact_runs_at_two_addresses_with_globals_of_its_own_at_each() {
    let artifact = compile("counter.ll", COUNTER, Level::O0);
    let relocations = [&artifact.code_relocations, &artifact.data.relocations, &artifact.thread_locals.relocations];
    assert!(relocations.iter().all(|words| !words.is_empty()));
    let (first, second) = (start(artifact.clone()), start(artifact));
    assert_ne!(first.code().data_range(), second.code().data_range());
    assert_eq!([&first, &first, &second].map(run), [Ok(10), Ok(20), Ok(10)]);
    drop(first);
    assert_eq!(run(&second), Ok(20));
}

/// The module is large enough for its functions to be compiled in parallel.
#[test]
fn a_module_always_gives_the_same_artifact() {
    let function =
        |n| format!("fn f{n}(a: [int]) -> string {{ let mut s = 0; for x in a {{ s += x / {n}; }} \"{{s}} {n}\" }}\n");
    let calls: String = (1..200).map(|n| format!("println(f{n}([1, 2]));")).collect();
    let source = (1..200).map(function).collect::<String>() + &format!("fn main() {{ {calls} }}");
    let [first, second] = [(); 2].map(|()| compile("many.sid", &source, Level::O0));
    assert!(first.functions.len() >= 200 && first == second);
}

#[test]
fn an_unknown_import_is_refused() {
    let mut artifact = compile("counter.ll", COUNTER, Level::O0);
    artifact.imports[0].1 = Import::Builtin("sidle_later".into());
    let refusal = sidle_vm::load(artifact).err().unwrap().to_string();
    assert_eq!(refusal, "the program calls @sidle_later, which this runtime does not have");
}
