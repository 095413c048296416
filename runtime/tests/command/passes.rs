//! `sidle opt` and `sidle verify`.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const KEEPS_A_REFERENCE: &str = r#"declare void @collect()
define ptr addrspace(1) @keep(ptr addrspace(1) %object) gc "statepoint-example" {
  call void @collect()
  ret ptr addrspace(1) %object
}
"#;

const STALE: &str = r#"declare void @collect()
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
define void @clean() {
  ret void
}
define i8 @stale(ptr %source) gc "statepoint-example" {
  %object = load ptr addrspace(1), ptr %source
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %byte = load i8, ptr addrspace(1) %object
  ret i8 %byte
}
"#;

#[test]
fn what_opt_rewrites_passes_verify() {
    let sandbox = Sandbox::with(&[("keep.ll", KEEPS_A_REFERENCE)]);
    let rewritten = sandbox.sidle(&["opt", "--passes", "rs4gc", "keep.ll"]).out;
    assert!(rewritten.contains("ret ptr addrspace(1) %object.relocated"), "{rewritten}");
    let by_llvm_name = ["opt", "-", "--verify-each", "--time-passes", "--passes=dce,rewrite-statepoints-for-gc"];
    sandbox.sidle_with_input(&by_llvm_name, KEEPS_A_REFERENCE).expect(
        0,
        &rewritten,
        &["ms  dce\n", "ms  rs4gc\n", "total"],
    );
    sandbox.sidle_with_input(&["verify", "-"], &rewritten).expect(0, "", &["statepoints: 1, illegal uses: 0"]);
    sandbox.sidle(&["verify", "keep.ll"]).expect(0, "", &["no statepoints"]);
}

#[test]
fn verify_shows_the_definition_the_safepoint_and_the_use() {
    let sandbox = Sandbox::with(&[("stale.ll", STALE)]);
    let lines =
        ["stale.ll:9:3", "7 │   %object = load", "8 │   %token = call", "9 │   %byte = load", "illegal uses: 1"];
    sandbox.sidle(&["verify", "stale.ll"]).expect(1, "", &lines);

    sandbox.sidle(&["check", "stale.ll"]).expect(2, "", &lines[..4]);

    let ran = sandbox.sidle(&["verify", "--json", "stale.ll"]);
    let entries: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!((ran.status, &entries[0]), (Some(1), &json!({ "function": "clean", "illegal_uses": [] })));
    let found = &entries[1]["illegal_uses"][0];
    assert_eq!(found["line"], 9);
    assert!(found["def"].as_str().unwrap().starts_with("%object = load"), "{found}");
    assert!(found["use"].as_str().unwrap().starts_with("%byte = load"), "{found}");
}

#[test]
fn both_take_source() {
    let sandbox = Sandbox::with(&[("hello.sid", "fn main() { println(\"hello\"); }")]);
    assert!(
        sandbox.sidle(&["opt", "--passes", "O2,place-safepoints,rs4gc", "hello.sid"]).out.contains("gc.statepoint")
    );
    sandbox.sidle(&["verify", "hello.sid"]).expect(0, "", &["illegal uses: 0"]);
}

#[test]
fn bad_input_is_named() {
    let sandbox = Sandbox::with(&[("keep.ll", KEEPS_A_REFERENCE)]);
    sandbox.sidle(&["opt", "--passes", "dce,rs5gc", "keep.ll"]).expect(
        2,
        "",
        &["rs5gc", "no such pass", "place-safepoints"],
    );
    sandbox.sidle_with_input(&["verify", "-"], "define void @f( {").expect(2, "", &["<stdin>:1:"]);
}

const STORES: &str = r#"
@table = global [4096 x ptr addrspace(1)] zeroinitializer
declare ptr addrspace(1) @sidle_alloc(i64, i64)

define void @keep(ptr addrspace(1) %object, ptr addrspace(1) %value) gc "statepoint-example" {
  store ptr addrspace(1) %value, ptr addrspace(1) %object
  store ptr addrspace(1) %value, ptr @table
  ret void
}

define i32 @main() gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  call void @keep(ptr addrspace(1) %object, ptr addrspace(1) %object)
  ret i32 0
}"#;

#[test]
fn the_interpreter_runs_expanded_barriers() {
    let ran = Sandbox::with(&[("stores.ll", STORES)]).sidle(&["validate", "--passes", "rs4gc,barriers", "stores.ll"]);
    let said = ran.out + &ran.err;
    assert!(ran.status == Some(0) && said.contains("ran 2 of those to their end"), "{said}");
}

#[test]
fn a_file_with_barriers_is_refused() {
    let expanded =
        Sandbox::with(&[("stores.ll", STORES)]).sidle(&["opt", "--passes", "rs4gc,barriers", "stores.ll"]).out;
    let bundled = r#"define i32 @main() {
        %bytes = alloca i64
        call void @llvm.memmove.p0.p0.i64(ptr %bytes, ptr %bytes, i64 8, i1 false) [ "sidle.barrier"(i64 1) ]
        ret i32 0
    }"#;
    for text in [&expanded, bundled] {
        Sandbox::with(&[("main.ll", text)]).sidle(&["run", "main.ll"]).expect(2, "", &["part of a write barrier"]);
    }
}
