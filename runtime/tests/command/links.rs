//! `--link`.

use crate::sandbox::{Ran, STRESS_MODES, Sandbox};

const PRINT: &str = "declare void @sidle_print_i64(i64)\n";

/// A `main` that prints what `@value` returns.
fn main_with(rest: &str) -> String {
    format!(
        "{PRINT}define i32 @main() {{\n %value = call i64 @value()\n call void @sidle_print_i64(i64 %value)\n ret i32 0\n}}\n{rest}"
    )
}

fn value(linkage: &str, value: i64) -> String {
    format!("define {linkage} i64 @value() {{\n ret i64 {value}\n}}\n")
}

fn linked(command: &[&str], [main, first, second]: [&str; 3]) -> Ran {
    let sandbox = Sandbox::with(&[("main.ll", main), ("first.ll", first), ("second.ll", second)]);
    sandbox.sidle(&[command, &["--link", "first.ll", "--link", "second.ll", "main.ll"]].concat())
}

#[test]
fn the_strongest_definition_wins_and_among_equals_the_first() {
    let declared = "declare i64 @value()";
    for (files, winner) in [
        ([declared, &value("", 1), &value("weak", 2)], "1\n"),
        ([declared, &value("weak", 1), &value("", 2)], "2\n"),
        ([&value("weak", 0), declared, &value("", 2)], "2\n"),
        ([&value("available_externally", 0), &value("linkonce_odr", 1), &value("weak", 2)], "1\n"),
        ([&value("internal", 0), &value("", 1), &value("internal", 2)], "0\n"),
        (["declare extern_weak i64 @value()", &value("internal", 1), &value("", 2)], "2\n"),
    ] {
        linked(&["run"], [&main_with(files[0]), files[1], files[2]]).expect(0, winner, &[]);
    }
}

#[test]
fn the_largest_common_global_wins() {
    let main = main_with(
        "@cells = common global i64 0
         @next = global i64 5
         declare void @fill()
         define i64 @value() {
           call void @fill()
           %next = load volatile i64, ptr @next
           ret i64 %next
         }",
    );
    let fill = "@cells = common global [2 x i64] zeroinitializer
                define void @fill() {
                  store [2 x i64] [i64 1, i64 2], ptr @cells
                  ret void
                }";
    linked(&["run"], [&main, fill, ""]).expect(0, "5\n", &[]);
}

#[test]
fn an_alias_keeps_its_own_files_definition() {
    let main = main_with("define i64 @replaced() {\n ret i64 1\n}\ndeclare i64 @value()");
    let first = "define weak i64 @replaced() {\n ret i64 2\n}\n@value = alias i64 (), ptr @replaced";
    linked(&["run"], [&main, first, ""]).expect(0, "2\n", &[]);
}

#[test]
fn each_file_keeps_its_types_roots_and_constructors() {
    let file = |number: usize| {
        format!(
            "%cell = type [{number} x i64]
             @kept = internal global ptr addrspace(1) null
             @kept.{} = internal global i8 0
             @llvm.global_ctors = appending global [1 x {{ i32, ptr, ptr }}] [{{ i32, ptr, ptr }} {{ i32 1, ptr @0, ptr null }}]
             declare ptr addrspace(1) @sidle_alloc(i64, i64)
             define private void @0() {{
               %new = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
               store i64 ptrtoint (ptr getelementptr (%cell, ptr null, i64 1) to i64), ptr addrspace(1) %new
               store ptr addrspace(1) %new, ptr @kept
               ret void
             }}
             define i64 @get{number}() {{
               %kept = load ptr addrspace(1), ptr @kept
               %value = load i64, ptr addrspace(1) %kept
               ret i64 %value
             }}",
            5 + number
        )
    };
    let main = main_with(
        "declare i64 @get1()
         declare i64 @get3()
         define i64 @value() {
           %small = call i64 @get1()
           %large = call i64 @get3()
           %value = mul i64 %small, %large
           ret i64 %value
         }",
    );
    for mode in STRESS_MODES.into_iter().chain([&["--interpret"][..]]) {
        linked(&[&["run"], mode].concat(), [&main, &file(1), &file(3)]).expect(0, "192\n", &[]);
    }
    linked(&["validate"], [&main, &file(1), &file(3)]).expect(0, "", &[]);
}

#[test]
fn errors_and_traps_name_the_file_that_they_are_in() {
    let main = main_with("declare i64 @value()\n@shared = external global i64");
    for (second, words) in [
        (&value("", 2)[..], "@value is already defined at first.ll:1"),
        ("@shared = addrspace(1) global i64 0", "@shared has another address space"),
        ("@shared = thread_local global i64 0", "@shared differs in being `thread_local`"),
        ("target datalayout = \"e-i64:32\"", "data layout differs from that of main.ll"),
        ("\ndefine void @f() {\n nonsense\n}", "second.ll:3"),
        ("declare void @nobody()\ndefine void @f() {\n call void @nobody()\n ret void\n}", "second.ll:3"),
    ] {
        linked(&["check"], [&main, &value("", 1), second]).expect(2, "", &[words, "second.ll"]);
    }
    let traps = "declare void @sidle_trap_bounds(i64, i64)\ndefine i64 @value() {\n\
                 call void @sidle_trap_bounds(i64 1, i64 0)\n unreachable\n}";
    for level in ["-O0", "-O2", "--interpret"] {
        linked(&["run", level], [&main, "", traps]).expect(70, "", &["second.ll:3", "main.ll:3"]);
    }
}

#[test]
fn a_linked_file_is_never_overwritten_nor_linked_with_source() {
    let sandbox =
        Sandbox::with(&[("main.ll", &main_with("declare i64 @value()")), ("a.ll", &value("", 1)), ("a.sid", "")]);
    sandbox.sidle(&["run", "--link", "a.ll", "--stats-json", "a.ll", "main.ll"]).expect(2, "", &["it is the program"]);
    assert_eq!(sandbox.read("a.ll"), value("", 1));
    sandbox.sidle(&["run", "--link", "a.ll", "a.sid"]).expect(2, "", &["--link is for IR"]);
}
