//! Bad usage and bad files get a message and exit with 2.

use crate::sandbox::{Sandbox, run, run_ir};

#[test]
fn one_run_reports_several_errors_with_their_lines() {
    let source = "fn main() {\n    let count: i64 = 1;\n    printn(\"hi\");\n}\n";
    run(source, &[]).expect(2, "", &["main.sid:2:16", "let count: i64 = 1;", "`int`", "main.sid:3:5", "print"]);
}

#[test]
fn check_needs_no_main_but_run_does() {
    let sandbox = Sandbox::with(&[("a.sid", "fn helper() {}"), ("a.ll", "define void @helper() { ret void }")]);
    for file in ["a.sid", "a.ll"] {
        sandbox.sidle(&["check", file]).expect(0, "", &[]);
        sandbox.sidle(&["run", file]).expect(2, "", &["main", &format!("{file}:1:")]);
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let sandbox = Sandbox::with(&[]);
    std::fs::write(sandbox.path("latin1.sid"), b"// caf\xe9").unwrap();
    sandbox.sidle(&["run", "missing.sid"]).expect(2, "", &["cannot read missing.sid"]);
    sandbox.sidle(&["check", "."]).expect(2, "", &["cannot read ."]);
    sandbox.sidle(&["run", "latin1.sid"]).expect(2, "", &["latin1.sid:1:7", "// caf", "UTF-8"]);
}

#[test]
fn bad_options_are_refused_before_the_program_runs() {
    let cases: [(&[&str], &str); 7] = [
        (&["--nursery", "lots"], "64M"),
        (&["--heap-limit", "64"], "between"),
        (&["--gc", "marksweep"], "semispace"),
        (&["--gc-stress=0"], "--gc-stress"),
        (&["-O7"], "-O"),
        (&["--gc-strees"], "--gc-stress"),
        (&["--stats-json", "no/such/folder.json"], "cannot write"),
    ];
    for (options, words) in cases {
        run(r#"fn main() { println("ran"); }"#, options).expect(2, "", &[words]);
    }
}

#[test]
fn ir_that_cannot_run_is_refused_by_name_and_line() {
    let cases = [
        ("%long = sitofp i32 %count to x86_fp80", "x86_fp80"),
        ("%room = alloca ptr addrspace(1), i32 %count", "variable size"),
        ("%ones = call float @llvm.ctpop.f32(float 1.0)", "the intrinsic @llvm.ctpop.f32"),
        ("%likely = call i32 @llvm.expect.i32()", "the intrinsic @llvm.expect.i32"),
        (
            "br label %turn turn: %cell = alloca [2 x ptr addrspace(1)]\nstore ptr %cell, ptr null\nbr label %turn\nend:",
            "in a loop",
        ),
        ("call void @missing()", "@missing"),
        ("call void @sidle_print_i64(i32 %count)", "wrong types"),
        ("%old = atomicrmw fadd ptr null, <2 x float> zeroinitializer seq_cst", "atomic operation"),
        (r#"call void asm "nop", ""()"#, "assembly"),
        (r#"%stack = call i64 asm "", "={rsp}"()"#, "assembly"),
    ];
    for (instruction, words) in cases {
        let ir = format!(
            "declare void @missing()\ndeclare void @sidle_print_i64(i32)\ndefine i32 @main() {{\n\
             %count = add i32 1, 2\n{instruction}\nret i32 0\n}}"
        );
        run_ir(&ir, &[]).expect(2, "", &["main.ll:5:", words]);
    }
}

#[test]
fn globals_that_cannot_run_are_refused_rather_than_skipped() {
    let cases = [
        (r#"@at_exit = constant ptr null, section ".fini_array""#, "only functions of this module"),
        (r#"@at_start = constant ptr null, section ".init_array""#, "only functions of this module"),
        ("@shared = global ptr @own\n@own = thread_local global i64 0", "is `thread_local`"),
        ("@object = thread_local addrspace(1) global i64 0", "static object"),
    ];
    for (global, words) in cases {
        run_ir(&format!("{global}\ndefine i32 @main() {{ ret i32 0 }}"), &[]).expect(2, "", &["main.ll:1:1", words]);
    }
}

#[test]
fn a_reference_in_place_of_an_address_in_a_global_is_refused() {
    let ir = "@numbers = global [2 x ptr] [ptr @keep, ptr null]
              define void @keep(ptr addrspace(1) %object) {
                store ptr addrspace(1) %object, ptr @numbers
                ret void
              }";
    Sandbox::with(&[("a.ll", ir)]).sidle(&["check", "a.ll"]).expect(2, "", &["a.ll:3:", "@numbers"]);
}
