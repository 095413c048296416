//! `sidle validate` repeats the calls of C that touch only the program's memory and output, and no others.

use crate::sandbox::{Ran, Sandbox};

/// `%value` is 2, but 1 once the optimiser has believed the classes.
fn sandbox(body: &str) -> Sandbox {
    let program = format!(
        r#"declare i32 @printf(ptr, ...)
        declare i32 @fprintf(ptr, ptr, ...)
        declare i32 @mkdir(ptr, i32)
        declare ptr @malloc(i64)
        declare void @free(ptr)
        declare i64 @strlen(ptr)
        declare void @qsort(ptr, i64, i64, ptr)
        declare void @exit(i32)
        declare void @abort()
        @stderr = external global ptr
        @format = constant [8 x i8] c"is %ld\0A\00"
        @folder = constant [5 x i8] c"made\00"
        @letters = global [2 x i8] c"ba"
        define i32 @equal(ptr %a, ptr %b) {{
          ret i32 0
        }}
        define i64 @overwrite(ptr %a, ptr %b) noinline {{
          store i64 1, ptr %a, !sidle.class !{{i32 1}}
          store i64 2, ptr %b, !sidle.class !{{i32 2}}
          %value = load i64, ptr %a, !sidle.class !{{i32 1}}
          ret i64 %value
        }}
        define i32 @main() {{
          %block = call ptr @malloc(i64 8)
          %value = call i64 @overwrite(ptr %block, ptr %block)
          {body}
          ret i32 0
        }}"#
    );
    Sandbox::with(&[("a.ll", &program)])
}

fn validate(body: &str) -> Ran {
    sandbox(body).sidle(&["validate", "a.ll"])
}

#[test]
fn what_c_prints_is_compared_and_not_shown() {
    for ending in ["", "call void @exit(i32 3)", "call void @abort()"] {
        let body = format!(
            "%errors = load ptr, ptr @stderr
            call i32 (ptr, ...) @printf(ptr @format, i64 5)
            call i32 (ptr, ptr, ...) @fprintf(ptr %errors, ptr @format, i64 6)
            {ending}"
        );
        let ran = validate(&body);
        ran.expect(0, "", &["compared `main` with the JIT in 10 modes"]);
        assert!(!ran.err.contains("is 6") && !ran.err.contains("differs"), "{}", ran.err);
    }
}

#[test]
fn a_fault_shows_in_either_stream() {
    validate("call i32 (ptr, ...) @printf(ptr @format, i64 %value)").expect(1, "", &[r#"prints "is 1\n" on line 1"#]);
    let errors =
        "%errors = load ptr, ptr @stderr\ncall i32 (ptr, ptr, ...) @fprintf(ptr %errors, ptr @format, i64 %value)";
    validate(errors).expect(1, "", &[r#"prints "is 1\n" on line 1"#, "on standard error"]);
}

/// Otherwise the run would seem to depend on addresses, and the fault would pass for a gap.
#[test]
fn a_pointer_may_be_rewritten_a_byte_at_a_time() {
    let body = "%cell = alloca ptr
        store ptr %block, ptr %cell
        %low = load i8, ptr %cell
        store volatile i8 %low, ptr %cell
        %same = load ptr, ptr %cell
        call void @free(ptr %same)
        call i32 (ptr, ...) @printf(ptr @format, i64 %value)";
    validate(body).expect(1, "", &[r#"prints "is 1\n" on line 1"#]);
}

#[test]
fn a_function_with_other_effects_is_named_and_never_called() {
    let sandbox = sandbox("call i32 @mkdir(ptr @folder, i32 448)");
    sandbox.sidle(&["validate", "a.ll"]).expect(3, "", &["not checked: ", "@mkdir", "repeat safely", "incomplete"]);
    assert!(!sandbox.path("made").exists());
    sandbox.sidle(&["run", "a.ll"]).expect(0, "", &[]);
    assert!(sandbox.path("made").exists());
}

/// The interpreter's addresses are never among the highest, where Linux puts a process's stacks.
#[test]
fn nor_is_it_called_by_compiled_code_that_takes_another_path() {
    let sandbox = sandbox(
        "%cell = alloca i8
        %address = ptrtoint ptr %cell to i64
        %is_compiled = icmp ugt i64 %address, u0x7e0000000000
        br i1 %is_compiled, label %make, label %done
        make:
        call i32 @mkdir(ptr @folder, i32 448)
        br label %done
        done:",
    );
    let ran = sandbox.sidle(&["validate", "a.ll"]);
    assert!(
        !sandbox.path("made").exists() && !ran.err.contains("clean") && ran.err.contains("in the JIT"),
        "{}",
        ran.err
    );
}

#[test]
fn misuse_of_c_is_a_fault() {
    for (body, words) in [
        ("call void @free(ptr %block)\ncall void @free(ptr %block)", "was freed before"),
        ("call void @free(ptr %block)\nstore volatile i8 0, ptr %block", "memory that was freed"),
        ("call i64 @strlen(ptr @letters)", "outside its object of 2 bytes"),
        ("%new = call ptr @malloc(i64 8)\ncall i64 @strlen(ptr %new)", "never written"),
        ("call i32 (ptr, ...) @printf(ptr @format)", "with the wrong types"),
        (r#"call void @qsort(ptr @letters, i64 2, i64 1, ptr @equal) "gc-leaf-function""#, "is a leaf calls back"),
    ] {
        validate(body).expect(1, "", &[words]);
    }
}
