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

#[test]
fn expanded_barriers_are_ir_that_runs() {
    let source = "
        struct Link { next: Option<Link>, number: int }
        fn main() {
            let (head, list) = (Link { next: None, number: 0 }, Vec::new());
            for number in 1..100 {
                head.next = Some(Link { next: head.next, number });
                list.push(head.next.unwrap());
            }
            println(\"{head.next.unwrap().next.unwrap().number} {list[40].number}\");
        }";
    let plain = Sandbox::with(&[("main.sid", source)]).sidle(&["emit", "--stage", "statepoints", "main.sid"]).out;
    let expanded = Sandbox::with(&[("plain.ll", &plain)]).sidle(&["opt", "--passes", "barriers", "plain.ll"]).out;
    assert!(expanded.contains("call void @sidle.remember("), "{expanded}");
    let sandbox = Sandbox::with(&[("expanded.ll", &expanded)]);
    for options in [&["--interpret"][..], &["--gc-stress"], &["--gc", "semispace", "--gc-stress"]] {
        sandbox.sidle(&[&["run", "expanded.ll"], options].concat()).expect(0, "98 41\n", &[]);
    }
}
