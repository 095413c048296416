//! `sidle validate` meets the outside world once, and replays it in every other run.

use crate::sandbox::{Ran, Sandbox};

fn validate(name: &str, text: &str, options: &[&str]) -> Ran {
    Sandbox::with(&[(name, text)]).sidle(&[&["validate", name], options].concat())
}

#[track_caller]
fn expect_no_difference(ran: Ran) {
    ran.expect(0, "", &["compared `main` with the JIT in 10 modes"]);
    assert!(!ran.err.contains("differs"), "{}", ran.err);
}

/// `%value` is 2, but 1 once the optimiser has believed the classes. `%text` is one byte of that value.
fn miscompiled(before: &str, after: &str) -> String {
    format!(
        r#"declare ptr addrspace(1) @sidle_alloc(i64, i64)
        declare ptr addrspace(1) @sidle_alloc_bytes(i64)
        declare i64 @sidle_clock_ns()
        declare i64 @sidle_gc_count()
        declare i64 @sidle_gc_live_bytes()
        declare i64 @sidle_identity_hash(ptr addrspace(1))
        declare ptr addrspace(1) @sidle_weak_get(ptr addrspace(1))
        declare i64 @sidle_write_file(ptr addrspace(1), ptr addrspace(1))
        declare void @sidle_eprint(ptr addrspace(1))
        declare void @sidle_print_i64(i64)
        define i64 @overwrite(ptr addrspace(1) %a, ptr addrspace(1) %b) noinline gc "statepoint-example" {{
          store i64 1, ptr addrspace(1) %a, !sidle.class !{{i32 1}}
          store i64 2, ptr addrspace(1) %b, !sidle.class !{{i32 2}}
          %value = load i64, ptr addrspace(1) %a, !sidle.class !{{i32 1}}
          ret i64 %value
        }}
        define i32 @main() gc "statepoint-example" {{
          %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
          {before}
          %value = call i64 @overwrite(ptr addrspace(1) %object, ptr addrspace(1) %object)
          %path = call ptr addrspace(1) @sidle_alloc_bytes(i64 1)
          store i8 102, ptr addrspace(1) %path
          %text = call ptr addrspace(1) @sidle_alloc_bytes(i64 1)
          %byte = trunc i64 %value to i8
          store i8 %byte, ptr addrspace(1) %text
          {after}
          ret i32 0
        }}"#
    )
}

const PRINT: &str = "call void @sidle_print_i64(i64 %value)";

#[test]
fn a_fault_is_found_in_a_program_that_prints_what_differs_from_run_to_run() {
    for question in ["clock_ns()", "gc_count()", "gc_live_bytes()", "identity_hash(ptr addrspace(1) %object)"] {
        let before = format!("%answer = call i64 @sidle_{question}\ncall void @sidle_print_i64(i64 %answer)");
        validate("a.ll", &miscompiled(&before, PRINT), &[]).expect(1, "", &[r#"prints "1\n" on line 2"#]);
    }
    let weak = "%target = call ptr addrspace(1) @sidle_weak_get(ptr addrspace(1) %object)";
    validate("a.ll", &miscompiled(weak, PRINT), &[]).expect(1, "", &[r#"prints "1\n" on line 1"#]);
}

#[test]
fn an_address_excuses_only_what_comes_after_it() {
    let address = "%cell = alloca i8\n%address = ptrtoint ptr %cell to i64\ncall void @sidle_print_i64(i64 %address)";
    validate("a.ll", &miscompiled("", &format!("{PRINT}\n{address}")), &[]).expect(1, "", &["on line 1"]);
    validate("a.ll", &miscompiled("", address), &[]).expect(0, "", &["after it saw an address"]);
}

#[test]
fn a_fault_that_shows_only_in_a_file_or_a_message_is_found() {
    for (write, place) in [
        ("call i64 @sidle_write_file(ptr addrspace(1) %path, ptr addrspace(1) %text)", "f"),
        ("call void @sidle_eprint(ptr addrspace(1) %text)", "standard error"),
    ] {
        validate("a.ll", &miscompiled("", write), &[]).expect(1, "", &[&format!("writes other bytes to {place} than")]);
    }
}

#[test]
fn what_differs_from_run_to_run_is_no_fault_and_no_gap() {
    let source = r#"fn main() {
        let (started, cell) = (clock_ns(), [1]);
        gc_collect();
        while clock_ns() - started < 200_000 { print("."); }
        let process = read_file("/proc/self/stat");
        println("{clock_ns()} {gc_count()} {gc_live_bytes()} {hash(cell)} {process}");
    }"#;
    expect_no_difference(validate("a.sid", source, &[]));
}

#[test]
fn files_are_written_once_and_every_run_reads_the_same() {
    let source = r#"fn main() {
        for _ in 0..2 { assert(write_file("log", read_file("log").unwrap_or("") + "ran\n")); }
        let results = (read_file("log"), write_file("no/folder", ""), write_file("/dev/stdout", "by name"));
        println("{results}");
    }"#;
    let sandbox = Sandbox::with(&[("a.sid", source)]);
    expect_no_difference(sandbox.sidle(&["validate", "a.sid"]));
    assert_eq!(sandbox.read("log"), "ran\n".repeat(2));
    sandbox.sidle(&["validate", "--passes", "O2", "a.sid"]).expect(0, "", &[]);
    assert_eq!(sandbox.read("log"), "ran\n".repeat(4));
}

#[test]
fn the_program_is_read_once() {
    let sandbox = Sandbox::with(&[("a.sid", r#"fn main() { write_file("a.sid", "gone"); println("hi"); }"#)]);
    sandbox.shell("sidle fuzz --replay <(echo 'fn main() {}')").expect(0, "", &["no findings"]);
    expect_no_difference(sandbox.sidle_with_input(&["validate", "/dev/stdin"], "fn main() { exit(4) }"));
    expect_no_difference(sandbox.sidle(&["validate", "a.sid"]));
}

#[test]
fn a_main_that_does_not_finish_is_neither_a_fault_nor_a_success() {
    let keep = "fn main() { keep_alive(array_from(arg_int(0, 0), |i| [i; 127])); }";
    for (source, options, words) in [
        (keep, &["2048", "--heap-limit", "1M"][..], "(see --heap-limit)"),
        // This fits in the interpreter, but not in half of the heap.
        (keep, &["600", "--heap-limit", "1M"], "in the JIT, with -O2 --gc semispace"),
        (keep, &["0", "--timeout", "0"], "(see --timeout)"),
        (r#"fn main() { read_file("/dev/zero"); }"#, &["--heap-limit", "1M"], "(see --heap-limit)"),
        ("fn main() { spawn(|| 1).join(); }", &[], "a second thread"),
        ("fn main() { let mut n = 0; loop { n += 2 * 3; } }", &["--passes", "O2", "--fuel", "999"], "(see --fuel)"),
    ] {
        let ran = validate("a.sid", source, options);
        ran.expect(3, "", &["`main` did not run to its end", words, "\nincomplete"]);
    }
}

#[test]
fn it_runs_the_intrinsics_that_run_does() {
    let ir = r#"declare double @floor(double)
        define i32 @main() {
          %cell = alloca i64
          store volatile i64 40, ptr %cell
          %value = load volatile i64, ptr %cell
          %checked = call { i64, i1 } @llvm.sadd.with.overflow.i64(i64 %value, i64 2)
          %sum = extractvalue { i64, i1 } %checked, 0
          %ones = call i64 @llvm.ctpop.i64(i64 %sum)
          %dead = call double @floor(double 1.5)
          %status = trunc i64 %ones to i32
          ret i32 %status
        }"#;
    validate("a.ll", ir, &[]).expect(0, "", &["in 10 modes", "\nclean\n"]);
    validate("a.ll", ir, &["--passes", "O2"]).expect(0, "", &["\nclean\n"]);
}

#[test]
fn an_open_value_excuses_nothing_that_it_does_not_reach() {
    let address = "%address = ptrtoint ptr addrspace(1) %object to i64";
    let print = "call void @sidle_print_i64(i64 %n)";
    for before in [
        format!("{address}\n%n = and i64 %address, 7\n{print}"),
        format!("{address}\n%n = lshr i64 %address, 47\n{print}"),
        format!("{address}\n{DIFFERENCE}\n{print}"),
        "%nan = fdiv double 0.0, 0.0\n%n = bitcast double %nan to i64".into(),
        "%n = freeze i64 poison".into(),
    ] {
        validate("a.ll", &miscompiled(&before, PRINT), &[]).expect(1, "", &[r#"prints "1\n" on line"#]);
    }
}

/// `%n` is 8, across a safepoint.
const DIFFERENCE: &str = "%end = getelementptr i8, ptr addrspace(1) %object, i64 8
    %other = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
    %later = ptrtoint ptr addrspace(1) %end to i64
    %n = sub i64 %later, %address";

#[test]
fn the_interpreter_gives_what_is_specified_of_addresses_and_bit_fields() {
    let address = "%address = ptrtoint ptr addrspace(1) %object to i64";
    let field = "%unit = alloca i64\n%old = load i64, ptr %unit\n%rest = and i64 %old, -8\n%new = or i64 %rest, 5
        store i64 %new, ptr %unit\n%read = load i64, ptr %unit\n%n = and i64 %read, 7";
    for (before, out) in [
        (format!("{address}\n%n = lshr i64 %address, 47"), "0\n"),
        (format!("{address}\n{DIFFERENCE}"), "8\n"),
        (field.into(), "5\n"),
        ("%wide = alloca i8, align 1048576\n%at = ptrtoint ptr %wide to i64\n%n = urem i64 %at, 1048576".into(), "0\n"),
    ] {
        crate::sandbox::run_ir(&miscompiled(&before, "call void @sidle_print_i64(i64 %n)"), &["--interpret"]).expect(
            0,
            out,
            &[],
        );
    }
}

#[test]
fn the_address_of_a_function_is_no_fault_however_it_is_taken() {
    for before in [
        "%n = ptrtoint ptr @main to i64",
        "%n = add i64 ptrtoint (ptr @main to i64), 1",
        "%cell = alloca ptr\nstore ptr @main, ptr %cell\n%n = load i64, ptr %cell",
        "%cell = alloca ptr\nstore ptr @main, ptr %cell\n%half = load i32, ptr %cell\n%n = zext i32 %half to i64",
    ] {
        let ir = miscompiled(before, "call void @sidle_print_i64(i64 %n)");
        validate("a.ll", &ir, &[]).expect(0, "", &["after it saw an address"]);
    }
}

#[test]
fn the_limits_bound_the_first_run_and_its_record() {
    let search = r#"fn main() { let s = "x".repeat(1 << 20); loop { s.contains("y"); } }"#;
    validate("a.sid", search, &["--timeout", "0"]).expect(3, "", &["out of time (see --timeout)"]);
    let clock = "fn main() { loop { clock_ns(); } }";
    validate("a.sid", clock, &["--heap-limit", "1M"]).expect(3, "", &["(see --heap-limit)"]);
    let waits = Sandbox::with(&[("a.sid", r#"fn main() { read_file("pipe"); }"#)]);
    waits.shell("mkfifo pipe; sidle validate --timeout 0 a.sid").expect(3, "", &["(see --timeout)"]);
    validate("a.ll", "define i64 @main() {\nret i64 0\n}", &[]).expect(3, "", &["return an `i32`"]);
    expect_no_difference(validate("a.sid", r#"fn main() { panic("out of memory: no pool"); }"#, &[]));
}
