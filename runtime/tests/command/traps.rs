//! A trap keeps the output, says where it happened, and exits with 70.

use crate::sandbox::{run, run_ir};

#[test]
fn the_backtrace_names_inlined_frames() {
    let source = "fn pick(items: [int], at: int) -> int { items[at] }\n\
                  fn last(items: [int]) -> int { pick(items, items.len()) }\n\
                  fn main() {\n    println(\"kept\");\n    last([1, 2, arg_int(0, 3)]);\n}";
    for level in ["-O0", "-O2"] {
        let ran = run(source, &[level]);
        ran.expect(70, "kept\n", &["index 3 is out of bounds for length 3"]);
        let frames: Vec<&str> = ran.err.lines().skip(1).filter_map(|line| Some(line.rsplit_once(':')?.0)).collect();
        assert_eq!(frames, ["  at pick (main.sid:1", "  at last (main.sid:2", "  at main (main.sid:5"]);
    }
}

#[test]
fn the_backtrace_ends_at_main_or_at_the_static() {
    let source = "static mut SHARE: int = 1 / arg_int(0, 0);\nfn main() { exit(1 / (SHARE - 1)) }";
    for mode in ["-O0", "-O2", "--interpret"] {
        assert_eq!(run(source, &[mode]).err, "trap: division by zero\n  at SHARE (main.sid:1:27)\n");
        assert_eq!(run(source, &[mode, "1"]).err, "trap: division by zero\n  at main (main.sid:2:20)\n");
    }
}

const RECURSION: &str = r#"fn depth(n: int) -> int { if n == 0 { 0 } else { depth(n - 1) * 3 % 7 + 1 } }
    fn main() { println("{depth(arg_int(0, 0)) > 0}"); }"#;

#[test]
fn the_stack_size_bounds_recursion_and_the_backtrace_is_short() {
    run(RECURSION, &["1000000"]).expect(0, "true\n", &[]);
    let ran = run(RECURSION, &["1000000", "--stack-size", "64K"]);
    ran.expect(70, "", &["stack overflow", "more times", "at main (main.sid:2:"]);
    assert!(ran.err.lines().count() < 30, "{}", ran.err);
}

fn main_of(body: &str) -> String {
    format!(
        "@zero = global i64 0\ndefine i32 @main() gc \"statepoint-example\" {{\n%zero = load volatile i64, ptr @zero\n{body}\n}}\n"
    )
}

#[test]
fn misbehaving_ir_gets_a_message_and_a_line() {
    let cases = [
        ("%q = sdiv i64 7, %zero\n%r = trunc i64 %q to i32\nret i32 %r", "division by zero"),
        ("%p = inttoptr i64 %zero to ptr %r = load volatile i32, ptr %p\nret i32 %r", "invalid memory access at 0x0"),
        ("unreachable", "unreachable"),
        ("%r = call i32 @main()\nret i32 %r", "stack overflow"),
        ("%big = alloca [100000000 x i8] store volatile i8 1, ptr %big\nret i32 0", "stack overflow"),
    ];
    for (body, message) in cases {
        run_ir(&main_of(body), &["-O0", "--stack-size", "1M"]).expect(70, "", &[message, "at main (main.ll:"]);
    }
}

#[test]
fn the_trap_intrinsic_stops_the_program() {
    let ir = "define i32 @main() {\ncall void @llvm.trap()\nunreachable\n}";
    for option in ["-O0", "-O2", "--interpret"] {
        crate::sandbox::run_ir(ir, &[option]).expect(70, "", &["@llvm.trap", "main.ll:2:"]);
    }
}

#[test]
fn ir_with_no_source_locations_keeps_its_inlined_frames() {
    let ir = "declare void @sidle_trap_bounds(i64, i64)
        define internal void @fail() alwaysinline {
          call void @sidle_trap_bounds(i64 3, i64 0)
          ret void
        }
        define internal void @check() alwaysinline {
          call void @fail()
          ret void
        }
        define i32 @main() {
          call void @check()
          ret i32 0
        }";
    for level in ["-O0", "-O2"] {
        let ran = run_ir(ir, &[level]);
        ran.expect(70, "", &["index 3 is out of bounds"]);
        let frames: Vec<&str> = ran.err.lines().skip(1).filter_map(|line| Some(line.rsplit_once(':')?.0)).collect();
        assert_eq!(frames, ["  at fail (main.ll:3", "  at check (main.ll:7", "  at main (main.ll:11"]);
    }
}
