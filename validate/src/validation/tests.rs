//! Planted miscompilations, to show that validation can fail.

use sidle_ir::edit::Substitution;
use sidle_ir::{Context, Function, Module, Op, Value, text};
use sidle_passes::{Pass, Run};

use super::relocation::validate_versions;
use super::{Entry, validate_passes, validate_relocation};

fn entry() -> Entry {
    Entry {
        host: Default::default(),
        arguments: Vec::new(),
        fuel: 1000,
        timeout: std::time::Duration::MAX,
        heap_limit: 1 << 20,
        limit_names: Default::default(),
        backends: crate::modes::Backends::Sidle,
        is_interrupted: || false,
    }
}

fn after_pass(pass: fn(&Context, &mut Function), ir: &str) -> String {
    let pass = Pass { name: "planted", aliases: &[], run: Run::Function(pass) };
    validate_passes(&text::read("test.ll", ir).unwrap(), &[&pass], &entry()).to_string()
}

fn find(function: &Function, is_wanted: impl Fn(&Op) -> bool) -> Value {
    function.instructions().find(|&value| is_wanted(&function[value].op)).unwrap()
}

fn replace(function: &mut Function, old: Value, new: Value) {
    let mut substitution = Substitution::default();
    substitution.replace(old, new);
    substitution.apply(function);
}

/// Forwards the first store to the first load, whatever lies between them.
fn forward_blindly(_: &Context, function: &mut Function) {
    let stored = function[find(function, |op| matches!(op, Op::Store(_)))].operands[0];
    replace(function, find(function, |op| matches!(op, Op::Load(_))), stored);
}

fn remove_first_store(_: &Context, function: &mut Function) {
    let store = find(function, |op| matches!(op, Op::Store(_)));
    function.retain_instructions(|value, _| value != store);
}

fn store_then(between: &str, last: &str) -> String {
    format!(
        "declare void @unknown()
         declare void @reads() memory(read)
         define i32 @f(ptr %p, ptr %q, ptr noalias %own, i32 %x) {{
           store i32 7, ptr %p
           {between}
           {last}
         }}"
    )
}

#[test]
fn a_wrong_store_to_load_forwarding_is_caught() {
    let forwarded = |between| after_pass(forward_blindly, &store_then(between, "%v = load i32, ptr %p\n ret i32 %v"));
    let rarely = "%c = icmp eq i32 %x, 123456\n br i1 %c, label %rare, label %end\n rare: store i32 0, ptr %p\n br label %end\n end:";
    for between in ["store i32 8, ptr %q", "call void @unknown()", "store i8 1, ptr %p", rarely] {
        let report = forwarded(between);
        assert!(report.contains("fault: @f returns") && report.contains("with 7 instead of"), "{between}: {report}");
    }
    for between in ["", "call void @reads()", "store i32 8, ptr %own"] {
        let report = forwarded(between);
        assert!(report.contains("ran 1 of those") && report.ends_with("clean\n"), "{between}: {report}");
    }
}

#[test]
fn a_store_that_a_call_or_the_caller_could_see_may_not_go() {
    let removed = |between| after_pass(remove_first_store, &store_then(between, "ret i32 0"));
    assert!(removed("").contains("fault: @f returns leaving"));
    assert!(removed("call void @unknown()\n store i32 8, ptr %p").contains("fault: @f calls @unknown leaving"));
    assert!(removed("store i32 8, ptr %p").ends_with("clean\n"));
}

#[test]
fn new_undefined_behaviour_is_caught() {
    let unguard = |_: &Context, function: &mut Function| {
        let always = function.int(sidle_ir::Type::I1, 1);
        replace(function, find(function, |op| matches!(op, Op::IntCompare(_))), always);
    };
    let ir = "define void @f(ptr %p) {
                %c = icmp ne ptr %p, null
                br i1 %c, label %read, label %end
              read: %v = load i8, ptr %p
                br label %end
              end: ret void
              }";
    assert!(after_pass(unguard, ir).contains("fault: an access through a null pointer"));
}

/// Has no caller, and needs a list of two nodes to get to its safepoint.
const SECOND_NODE: &str = r#"
    declare void @unknown()
    define i64 @f(ptr addrspace(1) %list, i64 %index) gc "statepoint-example" {
      %next = load ptr addrspace(1), ptr addrspace(1) %list
      %short = icmp eq ptr addrspace(1) %next, null
      br i1 %short, label %end, label %long
    long:
      %field = getelementptr i64, ptr addrspace(1) %next, i64 %index
      call void @unknown()
      %v = load i64, ptr addrspace(1) %field
      store i64 %v, ptr addrspace(1) %list
      ret i64 %v
    end:
      ret i64 0
    }"#;

fn after_rewrite(damage: impl FnOnce(&mut Function)) -> String {
    let module: Module = text::read("test.ll", SECOND_NODE).unwrap();
    let mut sound = module.clone();
    sidle_passes::lower_to_statepoints(&mut sound);
    let mut damaged = sound.clone();
    damage(&mut damaged.functions[0]);
    validate_versions([&module, &damaged, &sound], &[], &entry()).0.to_string()
}

fn relocates(function: &Function) -> Vec<Value> {
    function.instructions().filter(|&value| matches!(function[value].op, Op::Relocate { .. })).collect()
}

#[test]
fn a_sound_rewrite_is_clean() {
    let report = after_rewrite(|_| {});
    assert!(
        report.starts_with("ran 1 of 1 functions, and reached 1 of 1 safepoints") && report.ends_with("clean\n"),
        "{report}"
    );
}

#[test]
fn what_the_compiler_rightly_drops_or_replaces_is_no_fault() {
    let ir = r#"@unused = internal global i64 1
                declare void @unknown()
                declare i32 @llvm.experimental.deoptimize.i32(...)
                define ptr addrspace(1) @unaliased(ptr addrspace(1) noalias %p) gc "statepoint-example" {
                  call void @unknown()
                  ret ptr addrspace(1) %p
                }
                define i32 @leaves() gc "statepoint-example" {
                  %v = call i32 (...) @llvm.experimental.deoptimize.i32() ["deopt"()]
                  ret i32 %v
                }"#;
    let (report, _) = validate_relocation(&text::read("test.ll", ir).unwrap(), &entry());
    assert!(!report.has_faults() && report.to_string().contains("ran 1 of 2 functions"), "{report}");
}

#[test]
fn a_dropped_relocate_is_caught_by_running() {
    let report = after_rewrite(|function| {
        let cfg = sidle_ir::analysis::Cfg::new(function);
        for relocate in relocates(function) {
            replace(function, relocate, function.relocated(&cfg, relocate).unwrap());
        }
    });
    for words in
        ["a stale reference is used", "safepoint  test.ll:9:", "use        test.ll:10:", "when running @f(object"]
    {
        assert!(report.contains(words), "{report}");
    }
}

#[test]
fn a_wrong_base_is_caught_by_running() {
    let report = after_rewrite(|function| {
        for relocate in relocates(function) {
            let Op::Relocate { base, .. } = &mut function[relocate].op else { unreachable!() };
            *base = u32::from(*base == 0);
        }
    });
    assert!(report.contains("relocated against a base that is not its own"), "{report}");
}
