//! Statistics, logs, stress and listings.

use crate::sandbox::{Sandbox, project_path, run, stats};

const CHURN: &str = r#"fn main() {
    let kept = Vec::new();
    for i in 0..arg_int(0, 0) { kept.push("item {i}"); }
    assert(arg_int(1, 0) == 0);
}"#;

fn collections(options: &[&str]) -> u64 {
    stats(CHURN, options)["collections"].as_u64().unwrap()
}

#[test]
fn stress_moves_objects_and_derived_pointers() {
    let source = std::fs::read_to_string(project_path("examples/derived_pointer.sid")).unwrap();
    for level in ["-O0", "-O2"] {
        let stats = stats(&source, &[level, "--gc", "semispace", "--gc-stress"]);
        assert!(stats["objects_moved"].as_u64() > Some(0) && stats["derived_relocated"].as_u64() >= Some(4), "{stats}");
    }
}

#[test]
fn statistics_are_written_after_a_trap() {
    let stats = stats(CHURN, &["20000", "1", "--nursery", "64K"]);
    let keys = ["collections", "objects_moved", "bytes_allocated", "bytes_promoted", "peak_heap_bytes", "gc_seconds"];
    for key in keys.into_iter().chain(["max_pause_seconds", "compile_seconds"]) {
        assert!(stats[key].as_f64() > Some(0.0), "{key} in {stats}");
    }
}

#[test]
fn stress_repeats_exactly_and_can_start_late() {
    let all = collections(&["50", "--gc-stress"]);
    assert!(all > 50);
    assert_eq!(collections(&["50", "--gc-stress"]), all);
    assert_eq!(collections(&["50", "--gc-stress-from", "21"]), all - 20);
    assert!(collections(&["50", "--gc-stress=10"]).abs_diff(all / 10) <= 1);
    assert_eq!(collections(&["50"]), 0);
}

#[test]
fn the_log_has_a_line_for_each_collection() {
    let options = ["20000", "--nursery", "64KiB"];
    let ran = run(CHURN, &[&options[..], &["--gc-log"]].concat());
    assert_eq!(ran.err.lines().count() as u64, collections(&options));
    run(CHURN, &["5", "--stats", "--gc-stress=2"]).expect(0, "", &["collections", "safepoints"]);
}

#[test]
fn listings_show_derived_pointers_with_their_bases() {
    let example = project_path("examples/derived_pointer.sid");
    for stage in ["asm", "stackmaps"] {
        let listing = Sandbox::with(&[]).sidle(&["emit", "--stage", stage, example.to_str().unwrap()]).out;
        let collect = listing.lines().find(|line| line.contains("call @sidle_gc ")).unwrap();
        assert!(collect.contains("(derived from [rsp+"), "{collect}");
    }
}

#[test]
fn the_command_describes_itself() {
    let sandbox = Sandbox::with(&[]);
    sandbox.sidle(&["--version"]).expect(0, concat!("sidle ", env!("CARGO_PKG_VERSION"), "\n"), &[]);
    assert!(sandbox.sidle(&["run", "--help"]).out.contains("Examples:\n  sidle run "));
    for shell in ["bash", "zsh", "fish"] {
        assert!(sandbox.sidle(&["completions", shell]).out.contains("gc-stress-from"), "{shell}");
    }
}
