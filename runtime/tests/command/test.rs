//! `sidle test`.

use crate::sandbox::{Ran, Sandbox};

fn test(source: &str, output: &str) -> Ran {
    Sandbox::with(&[("a.sid", source), ("a.out", output), ("helper.sid", "")]).sidle(&["test", "."])
}

#[test]
fn the_first_wrong_line_is_shown() {
    let source = r#"fn main() { println("one"); println("two"); exit(3) }"#;
    test(source, "one\ntwo\n").expect(0, "", &["1 passed, 0 failed"]);
    test(source, "one\n2\n").expect(1, "", &["FAIL  ./a.sid", r#"prints "two\n" on line 2, instead of "2\n""#]);
    test(source, "one\n").expect(1, "", &["on line 2, instead of nothing"]);
}

#[test]
fn a_mode_that_differs_is_named() {
    test("fn main() { let a = [1; 9]; println(\"{gc_count() > 0} {a.len()}\"); }", "false 9\n").expect(
        1,
        "",
        &["--gc-stress=1` prints"],
    );
}

#[test]
fn a_trap_must_be_announced() {
    let source = "fn main() { panic(\"on purpose\") }";
    test(source, "").expect(1, "", &["exits with status 70", "on purpose"]);
    test(&format!("// trap: purpose\n{source}"), "").expect(0, "", &["1 passed"]);
    test("// trap: purpose\nfn main() {}", "").expect(1, "", &["should trap"]);
    test(&format!("\u{feff}// trap: purpose\r\n{source}"), "").expect(0, "", &["1 passed"]);
    test(&format!("// trap: a.sid\n{source}"), "").expect(1, "", &["should trap"]);
}

#[test]
fn a_program_may_exit_with_a_status_that_sidle_uses_too() {
    for status in [2, 70, 71] {
        let source = format!("fn main() {{ eprintln(\"error: no input\"); exit({status}) }}");
        test(&source, "").expect(0, "", &["ok    ./a.sid\n"]);
    }
}

#[test]
fn a_program_that_does_not_compile_or_end_fails() {
    test("fn main() { nonsense }", "").expect(1, "", &["a.sid:1:"]);
    let sandbox = Sandbox::with(&[("a.sid", "fn main() { loop {} }"), ("a.out", "")]);
    sandbox.sidle(&["test", "--timeout", "0", "a.sid"]).expect(1, "", &["did not end"]);
}

#[test]
fn finding_no_program_is_an_error() {
    Sandbox::with(&[("a.sid", "")]).sidle(&["test", "."]).expect(2, "", &["no program"]);
}
