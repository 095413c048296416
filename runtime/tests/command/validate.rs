//! `sidle validate` and `sidle run --interpret`.

use crate::sandbox::{Ran, Sandbox, project_path, run, run_ir};

fn validate(name: &str, text: &str, options: &[&str]) -> Ran {
    Sandbox::with(&[(name, text)]).sidle(&[&["validate", name], options].concat())
}

fn on_file(command: &[&str], path: &str) -> Ran {
    Sandbox::with(&[]).sidle(&[command, &[project_path(path).to_str().unwrap()]].concat())
}

#[test]
fn a_fault_shows_the_value_the_safepoint_and_the_use() {
    let cases = [
        ("compare_old_with_new", "is compared with", [15, 17, 21]),
        ("missing_relocate", "a stale reference is used", [14, 18, 20]),
        ("relocate_wrong_base", "a base that is not its own", [18, 21, 23]),
        ("remat_from_stale_phi", "a stale reference is used", [26, 24, 27]),
    ];
    for (name, words, lines) in cases {
        let ran = on_file(&["validate"], &format!("runtime/tests/miscompiled/{name}.ll"));
        ran.expect(1, "", &[words]);
        for ((role, line), shown) in ["value", "safepoint", "use"].iter().zip(lines).zip(ran.err.lines().skip(1)) {
            assert!(
                shown.trim_start().starts_with(role) && shown.contains(&format!("{name}.ll:{line}:")),
                "{}",
                ran.err
            );
        }
    }
}

#[test]
fn a_wrong_base_is_refused_before_it_is_interpreted() {
    let ran = on_file(&["run", "--interpret"], "runtime/tests/miscompiled/relocate_wrong_base.ll");
    ran.expect(2, "", &["which is not its base", "relocate_wrong_base.ll:23:"]);
}

#[test]
fn run_refuses_a_stale_use_and_stress_catches_one_that_the_verifier_cannot_see() {
    on_file(&["run"], "runtime/tests/miscompiled/missing_relocate.ll").expect(2, "", &["missing_relocate.ll:20:"]);
    let ir = r#"declare ptr addrspace(1) @sidle_alloc(i64, i64)
                declare void @sidle_gc()
                define i32 @main() gc "statepoint-example" {
                  %untraced = call ptr @place()
                  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
                  store ptr addrspace(1) %object, ptr %untraced
                  call void @sidle_gc()
                  %stale = load ptr addrspace(1), ptr %untraced
                  %status = load i32, ptr addrspace(1) %stale
                  ret i32 %status
                }
                @word = global i64 0
                define ptr @place() {
                  %bits = ptrtoint ptr @word to i64
                  %hidden = mul i64 %bits, 3
                  %found = udiv i64 %hidden, 3
                  %place = inttoptr i64 %found to ptr
                  ret ptr %place
                }"#;
    run_ir(ir, &["-O0", "--gc", "semispace", "--gc-stress"]).expect(71, "", &["vacated memory", "main.ll:9:"]);
}

#[test]
fn a_sound_program_is_clean_and_is_compared_with_the_jit() {
    let source = "fn main() { let a = [1, 2]; let v = &a[1]; gc_collect(); *v += arg_int(0, 0); exit(a[1]) }";
    validate("main.sid", source, &["5"]).expect(0, "", &["compared `main` with the JIT in 10 modes"]);
}

#[test]
fn functions_need_no_main() {
    let source = "struct Node { value: int, next: Option<Node> }
                  fn copy(list: Option<Node>) -> Option<Node> {
                      match list { Some(node) => Some(Node { value: node.value, next: copy(node.next) }), None => None }
                  }";
    validate("list.sid", source, &[]).expect(0, "", &["ran 1 of 1 functions", "\nclean\n"]);
}

#[test]
fn what_did_not_run_is_not_called_clean() {
    let ir = r#"declare void @unknown()
                define fp128 @wide(fp128 %x) { ret fp128 %x }
                define void @guarded(i64 %x) gc "statepoint-example" {
                  %square = mul i64 %x, %x
                  %never = icmp eq i64 %square, 3
                  br i1 %never, label %call, label %end
                call: call void @unknown()
                  br label %end
                end: ret void
                }"#;
    let ran = validate("a.ll", ir, &[]);
    ran.expect(
        0,
        "",
        &["@wide could not run", "safepoints in @guarded, the first on line 7", "ran 1 of 2", "incomplete"],
    );
    assert!(!ran.err.contains("clean"));
    validate("a.sid", "fn main() { loop {} }", &["--fuel", "1000"]).expect(3, "", &["ran out of fuel", "incomplete"]);
    validate("a.ll", "", &[]).expect(0, "", &["defines no function", "incomplete"]);
}

#[test]
fn a_base_that_another_condition_selects_is_wrong_though_no_trial_shows_it() {
    let ir = |condition: &str| {
        format!(
            r#"declare void @sidle_gc()
            declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
            declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)
            define i64 @pick(ptr addrspace(1) %a, ptr addrspace(1) %b, i64 %n) gc "statepoint-example" {{
              %hash = mul i64 %n, 7919
              %rare = icmp eq i64 %hash, 977654321987
              %other = icmp eq i64 %hash, 977654321988
              %in_a = getelementptr i8, ptr addrspace(1) %a, i64 8
              %in_b = getelementptr i8, ptr addrspace(1) %b, i64 16
              %field = select i1 %rare, ptr addrspace(1) %in_b, ptr addrspace(1) %in_a
              %base = select i1 {condition}, ptr addrspace(1) %b, ptr addrspace(1) %a
              %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(
                  i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0)
                  ["gc-live"(ptr addrspace(1) %base, ptr addrspace(1) %field)]
              %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 1)
              %value = load i64, ptr addrspace(1) %moved
              ret i64 %value
            }}"#
        )
    };
    validate("a.ll", &ir("%rare"), &[]).expect(0, "", &["\nclean\n"]);
    validate("a.ll", &ir("%other"), &[]).expect(1, "", &["a.ll:15:", "which is not its base"]);
}

#[test]
fn a_reference_kept_where_the_collector_does_not_look_is_a_fault_in_a_trial_too() {
    let ir = |place: &str, space: &str| {
        format!(
            r#"declare ptr addrspace(1) @sidle_alloc(i64, i64)
            define void @keep(ptr addrspace(1) %object) gc "statepoint-example" {{
              %place = {place}
              %slot = getelementptr i8, ptr {space} %place, i64 8
              store ptr addrspace(1) %object, ptr {space} %slot
              ret void
            }}"#
        )
    };
    let record = |refs: u32| ir(&format!("call ptr addrspace(1) @sidle_alloc(i64 {refs}, i64 8)"), "addrspace(1)");
    for sound in [ir("alloca [2 x ptr addrspace(1)]", ""), ir("alloca [2 x i64]", ""), record(2)] {
        validate("a.ll", &sound, &[]).expect(0, "", &["\nclean\n"]);
    }
    validate("a.ll", &record(1), &[]).expect(1, "", &["a.ll:5:", "in trial"]);
}

#[test]
fn stand_ins_throw_and_another_runtimes_handlers_are_no_fault() {
    let ir = |personality: &str, value: &str| {
        format!(
            "declare void @work(i32)
             declare i32 @{personality}(...)
             define void @f() personality ptr @{personality} {{
               invoke void @work(i32 0) to label %done unwind label %handler
             handler:
               %pad = landingpad i32 cleanup
               call void @work(i32 {value})
               br label %done
             done:
               ret void
             }}"
        )
    };
    validate("a.ll", &ir("sidle_personality", "1"), &[]).expect(0, "", &["reached 2 of 2 safepoints"]);
    validate("a.ll", &ir("sidle_personality", "%pad"), &[]).expect(1, "", &["may only go to `resume`"]);
    validate("a.ll", &ir("other", "%pad"), &[]).expect(0, "", &["not checked: the handler on line 6"]);
}

#[test]
fn undefined_behaviour_in_main_is_a_fault() {
    let ir = "define i32 @main() {\n %p = alloca i16\n store i32 1, ptr %p\n ret i32 0\n }";
    validate("a.ll", ir, &[]).expect(1, "", &["outside its object of 2 bytes", "a.ll:3:"]);
}

#[test]
fn the_optimiser_changes_no_behaviour() {
    on_file(&["validate", "--passes", "O2"], "examples/persistent_tree.sid").expect(0, "", &["the passes change"]);
    validate("a.ll", "", &["--passes", "nonsense"]).expect(2, "", &["no such pass"]);
}

#[test]
fn the_interpreter_traps_as_compiled_code_does() {
    let source = "fn at(a: [int], i: int) -> int { a[i] }\nfn main() { println(\"{at([1], 0)}\"); at([1], 3); }";
    let (compiled, interpreted) = (run(source, &[]), run(source, &["--interpret"]));
    interpreted.expect(70, "1\n", &["index 3 is out of bounds", "at at (main.sid:1:"]);
    assert_eq!(interpreted.err, compiled.err);
    let endless = "fn down(n: int) -> int { down(n + 1) + 1 }\nfn main() { down(0); }";
    run(endless, &["--interpret", "--stack-size", "1M"]).expect(70, "", &["stack overflow", "more times"]);
}
