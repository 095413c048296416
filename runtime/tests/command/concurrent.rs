//! `--gc concurrent`, by what it logs and counts. The collector's own tests have the rest.

use crate::sandbox::{Sandbox, run, stats};

const CONCURRENT: [&str; 2] = ["--gc", "concurrent"];

#[test]
fn a_pause_goal_is_a_time_and_needs_this_collector() {
    let with_goal = |goal| run("fn main() {}", &["--gc", "concurrent", "--pause-goal", goal]);
    for goal in ["2ms", "0.5ms", "500us", "100µs", "1s", "2 MS"] {
        with_goal(goal).expect(0, "", &[]);
    }
    for (goal, words) in
        [("2", "with its unit"), ("soon", "2ms"), ("1us", "between 100µs and 60s"), ("infs", "between")]
    {
        with_goal(goal).expect(2, "", &[words]);
    }
    run("fn main() {}", &["--pause-goal", "2ms"]).expect(2, "", &["needs `--gc concurrent`"]);
}

#[test]
fn a_stack_is_scanned_as_it_grows_and_not_again() {
    let source = "struct Cell { value: int }
        fn descend(depth: int, cell: Cell) -> int {
            if depth == 0 {
                for i in 0..1_000_000 { keep_alive([i; 8]); }
                return 0;
            }
            let below = descend(depth - 1, cell);
            keep_alive(cell);
            below + cell.value
        }
        fn main() { assert_eq(descend(300_000, Cell { value: 1 }), 300_000); }";
    let stats = stats(source, &["--gc", "concurrent", "--nursery", "1M"]);
    assert!(stats["frames_scanned"].as_u64() < Some(400_000), "{stats}");
    let log = run(source, &["--gc", "concurrent", "--gc-log"]).err;
    assert!(log.matches("minor (roots)").count() >= 5, "{log}");
}

#[test]
fn cycles_are_counted_and_running_out_is_a_trap() {
    let source = r#"fn main() {
        let kept = Vec::new();
        for i in 0..arg_int(0, 0) { kept.push([i; 100]); }
    }"#;
    let limited = |count| [&CONCURRENT[..], &["--heap-limit", "32M", count]].concat();
    let stats = stats(source, &limited("33000"));
    assert!(stats["concurrent_cycles"].as_u64() > Some(0) && stats["fallback_collections"] == 0, "{stats}");
    run(source, &limited("1000000")).expect(70, "", &["out of memory", "main.sid:3"]);
}

/// How many stops were for the number of roots.
fn stops_for_roots(source: &str) -> usize {
    let ran = run(source, &["--gc", "concurrent", "--gc-log"]);
    assert_eq!(ran.status, Some(0), "{}", ran.err);
    ran.err.matches("minor (roots").count()
}

#[test]
fn a_stack_that_returns_and_grows_again_is_scanned_as_it_does() {
    let descents = |count| {
        stops_for_roots(&format!(
            "fn descend(depth: int, cell: [int]) -> int {{
                if depth == 0 {{ return cell[0]; }}
                descend(depth - 1, cell) * 3 % 1001 + cell[0]
            }}
            fn main() {{
                let cell = [0];
                for _ in 0..{count} {{ cell[0] = descend(500_000, cell) % 7; }}
            }}"
        ))
    };
    let (once, thrice) = (descents(1), descents(3));
    assert!(once > 10 && thrice > 2 * once, "{once} and {thrice}");
}

#[test]
fn many_new_weak_references_stop_the_world_early() {
    let source = "fn main() {
        let target = [0];
        for _ in 0..200_000 { keep_alive(Weak::new(target)); }
    }";
    assert!(stops_for_roots(source) >= 20);
}

#[test]
fn frames_that_no_watermark_covers_are_not_scanned_over_and_over() {
    let ir = "define i64 @descend(i64 %depth, ptr %root) noinline {
          %is_done = icmp eq i64 %depth, 0
          br i1 %is_done, label %done, label %deeper
        done:
          store ptr addrspace(1) null, ptr %root
          ret i64 0
        deeper:
          %less = sub i64 %depth, 1
          %below = call i64 @descend(i64 %less, ptr %root)
          %scaled = mul i64 %below, 3
          %mixed = xor i64 %scaled, %depth
          ret i64 %mixed
        }
        define i32 @main() {
          %root = alloca ptr addrspace(1)
          %result = call i64 @descend(i64 2000000, ptr %root)
          %kept = load volatile ptr addrspace(1), ptr %root
          ret i32 0
        }";
    let sandbox = Sandbox::with(&[("deep.ll", ir)]);
    sandbox.sidle(&["run", "-O0", "--gc", "concurrent", "--stats-json", "stats.json", "deep.ll"]).expect(0, "", &[]);
    let stats: serde_json::Value = serde_json::from_str(&sandbox.read("stats.json")).unwrap();
    assert!((2_000_000..30_000_000).contains(&stats["frames_scanned"].as_u64().unwrap()), "{stats}");
}
