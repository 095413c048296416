//! Files as people save them, and files that are too large.

use std::fs::{self, File};
use std::process::Command;

use crate::sandbox::{Sandbox, run};

const SOURCE: &str = "// café\nfn main() {\n    println(\"é\n{1}\");\n}\n";
const IR: &str = "; café\ndeclare void @sidle_print_i64(i64)\ndefine i32 @main() {\n    \
                  call void @sidle_print_i64(i64 7) ; é\n    ret i32 0\n}\n";

#[test]
fn how_a_file_was_saved_changes_nothing() {
    for (name, text, output) in [("Été.SID", SOURCE, "é\n1\n"), ("Été.LL", IR, "7\n")] {
        let saved = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n").replace("    ", "\t"));
        let sandbox = Sandbox::with(&[(name, &saved), ("Été.OUT", output)]);
        sandbox.sidle(&["run", name]).expect(0, output, &[]);
        sandbox.sidle(&["test", "."]).expect(0, "", &["1 passed"]);
    }
    run("\u{feff}fn main() { nobody }", &[]).expect(2, "", &["main.sid:1:13"]);
}

#[test]
fn a_lone_carriage_return_ends_a_comment() {
    for (name, text, output) in [("a.sid", SOURCE, "é\r1\n"), ("a.ll", IR, "7\n")] {
        Sandbox::with(&[(name, &text.replace('\n', "\r"))]).sidle(&["run", name]).expect(0, output, &[]);
    }
}

#[test]
fn an_error_on_a_long_line_shows_only_its_surroundings() {
    let elements = "\"é\", ".repeat(5_000);
    let ran = run(&format!("fn main() {{\n[{elements}nobody, {elements}];\n}}"), &[]);
    ran.expect(2, "", &["main.sid:2:25002", "\"é\", nobody, \"é\"", " ^^^^^^\n"]);
    assert!(ran.err.len() < 1_000, "{}", ran.err);
}

#[test]
fn a_huge_or_endless_file_is_refused_under_a_memory_cap() {
    let sandbox = Sandbox::with(&[("long.sid", &format!("fn main() {{ {} }}", "1;".repeat(15 << 20)))]);
    File::create(sandbox.path("huge.ll")).unwrap().set_len(1 << 33).unwrap();
    fs::write(sandbox.path("latin1.ll"), b"; caf\xe9").unwrap();
    for (arguments, status, words) in [
        ("run huge.ll", 2, "larger than 512 MiB"),
        ("check /dev/zero", 2, "larger than 32 MiB"),
        ("verify - < latin1.ll", 2, "<stdin>:1:6"),
        ("check long.sid", 70, "out of memory"),
    ] {
        let script = format!("ulimit -v 1000000; exec \"$0\" {arguments}");
        let mut shell = Command::new("sh");
        let ran =
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_sidle")]).current_dir(sandbox.path("")).output().unwrap();
        let errors = String::from_utf8_lossy(&ran.stderr);
        assert!(ran.status.code() == Some(status) && errors.contains(words), "{arguments}: {ran:?}");
    }
}
