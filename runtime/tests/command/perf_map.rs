//! `--perf-map`: the names, the chain of frame pointers, and programs that run as before.

use std::fs;
use std::ops::Range;

use crate::sandbox::{Ran, STRESS_MODES, Sandbox, project_path};

/// Runs with the flag, and takes the map out of `/tmp`.
fn profiled(sandbox: &Sandbox, arguments: &[&str]) -> (Ran, Vec<(Range<u64>, String)>) {
    let child = sandbox.command(&[&["run", "--perf-map"], arguments].concat()).spawn().unwrap();
    let path = format!("/tmp/perf-{}.map", child.id());
    let ran = Ran::from(child.wait_with_output().unwrap());
    let text = fs::read_to_string(&path).unwrap();
    fs::remove_file(&path).unwrap();
    let entry = |line: &str| {
        let [start, size, name] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let [start, size] = [start, size].map(|number| u64::from_str_radix(number, 16).unwrap());
        (start..start + size, name.to_owned())
    };
    (ran, text.lines().map(entry).collect())
}

#[test]
fn the_map_names_functions_and_stubs_without_overlap() {
    let sandbox =
        Sandbox::with(&[("main.sid", "fn half(n: int) -> int { n / 2 } fn main() { println(\"{half(8)}\"); }")]);
    let (ran, map) = profiled(&sandbox, &["-O0", "main.sid"]);
    ran.expect(0, "4\n", &[]);
    for wanted in ["user.half", "main", "<Enter>", "<CallHost>", "<Reserve>"] {
        assert!(map.iter().any(|(code, name)| name == wanted && !code.is_empty()), "no {wanted} in {map:?}");
    }
    assert!(map.windows(2).all(|pair| pair[0].0.end <= pair[1].0.start), "{map:?}");
}

/// An alloca of one word lies just below the saved `rbp`, so the program can follow the chain as `perf` does.
#[test]
fn frame_pointers_lead_from_a_callee_to_the_entry() {
    let ir = r#"declare void @sidle_print_i64(i64)
        define ptr @innermost() {
          %word = alloca i64
          %first = getelementptr i8, ptr %word, i64 8
          %second = load volatile ptr, ptr %first
          ret ptr %second
        }
        define void @show_caller(ptr %frame) {
          %link = getelementptr i8, ptr %frame, i64 8
          %address = load i64, ptr %link
          call void @sidle_print_i64(i64 %address)
          ret void
        }
        define void @"two\0Alines"() {
          %own = call ptr @innermost()
          call void @show_caller(ptr %own)
          %outer = load ptr, ptr %own
          call void @show_caller(ptr %outer)
          ret void
        }
        define i32 @main() {
          call void @"two\0Alines"()
          ret i32 0
        }"#;
    let (ran, map) = profiled(&Sandbox::with(&[("main.ll", ir)]), &["-O0", "main.ll"]);
    let name_of = |line: &str| &map.iter().find(|(code, _)| code.contains(&line.parse().unwrap())).unwrap().1[..];
    assert_eq!(ran.out.lines().map(name_of).collect::<Vec<_>>(), ["main", "<Enter>"], "{ran:?}");
    assert!(map.iter().any(|(_, name)| name == "two?lines"), "{map:?}");
}

#[test]
fn programs_print_the_same_under_stress() {
    for name in ["calculator", "derived_pointer", "quicksort"] {
        let source = project_path(&format!("examples/{name}.sid"));
        let expected = fs::read_to_string(source.with_extension("out")).unwrap();
        for mode in STRESS_MODES {
            profiled(&Sandbox::with(&[]), &[mode, &[source.to_str().unwrap()]].concat()).0.expect(0, &expected, &[]);
        }
    }
}

#[test]
fn an_overflow_keeps_its_backtrace() {
    let source = "fn deeper(n: int) -> int { deeper(n + 1) + deeper(n) } fn main() { deeper(0); }";
    let (ran, _) = profiled(&Sandbox::with(&[("main.sid", source)]), &["-O0", "--stack-size", "1M", "main.sid"]);
    ran.expect(70, "", &["stack overflow", "deeper", "main"]);
}
