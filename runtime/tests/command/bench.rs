//! `sidle bench`. No test here depends on how long anything takes.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, project_path};

/// The baseline in `tests/baselines` is of this program, with the argument 20000.
const CHURN: &str = r#"fn main() {
    let kept = Vec::new();
    for i in 0..arg_int(0, 0) { kept.push("item {i}"); }
    println("to output");
    eprintln("to errors");
}"#;

/// Counts its runs in a file, and then does what follows.
fn counting(then: &str) -> Sandbox {
    let source = format!(
        r#"fn main() {{
            let run = read_file("count").unwrap_or("0").parse_int().unwrap() + 1;
            write_file("count", "{{run}}");
            {then}
        }}"#
    );
    Sandbox::with(&[("main.sid", &source)])
}

fn figures(sandbox: &Sandbox, options: &[&str]) -> Value {
    let ran = sandbox.sidle(&[&["bench", "--json", "main.sid"], options].concat());
    assert_eq!(ran.status, Some(0), "{}", ran.err);
    serde_json::from_str(&ran.out).unwrap()
}

fn version_1() -> String {
    std::fs::read_to_string(project_path("runtime/tests/baselines/version-1.json")).unwrap()
}

/// The path of every value, with an array's elements under one name.
fn keys(json: &Value, path: &str) -> Vec<String> {
    match json {
        Value::Object(fields) => fields.iter().flat_map(|(key, value)| keys(value, &format!("{path}/{key}"))).collect(),
        Value::Array(items) if !items.is_empty() => keys(&items[0], path),
        _ => vec![path.to_owned()],
    }
}

#[test]
fn the_program_is_silent_and_the_report_is_whole() {
    let ran = Sandbox::with(&[("main.sid", CHURN)]).sidle(&["bench", "main.sid", "9000", "--runs=2", "--nursery=64K"]);
    assert_eq!((ran.status, &ran.err[..]), (Some(0), ""));
    assert!(ran.out.starts_with("main.sid 9000 --nursery=64K: 2 runs\n") && !ran.out.contains("to output"), "{ran:?}");
    for words in ["compile", "deviation", "allocation rate", "peak memory", "99th percentile"] {
        assert!(ran.out.contains(words), "no {words} in {}", ran.out);
    }
}

#[test]
fn the_options_of_run_reach_every_run() {
    let sandbox = Sandbox::with(&[("main.sid", CHURN)]);
    let options = ["--runs=3", "-O0", "--gc", "generational", "--gc-stress", "--stats-json", "last", "--", "40", "-x"];
    let json = figures(&sandbox, &options);
    assert_eq!(json["options"], json!(["-O0", "--gc-stress=1", "--stats-json=last"]));
    assert_eq!(json["arguments"], json!(["40", "-x"]));
    let collections = serde_json::from_str::<Value>(&sandbox.read("last")).unwrap()["collections"].as_u64().unwrap();
    assert!(collections > 40);
    assert!(json["runs"].as_array().unwrap().iter().all(|run| run["collections"] == collections), "{json}");
    let pauses = &json["summary"]["pauses"];
    assert_eq!(pauses["count"], 3 * collections);
    assert!(["median_seconds", "p99_seconds", "max_seconds"].map(|key| pauses[key].as_f64().unwrap()).is_sorted());

    let ran = sandbox.sidle(&["bench", "main.sid", "--runs=3", "--stats", "--interpret"]);
    assert_eq!(ran.err.matches("max pause").count(), 1, "{ran:?}");
}

#[test]
fn memory_is_that_of_each_run() {
    let sandbox = counting("if run == 3 { keep_alive([1; 8 << 20]); }");
    let json = figures(&sandbox, &["--runs=3"]);
    let [before, large, after] = [0, 1, 2].map(|run| json["runs"][run]["peak_resident_bytes"].as_u64().unwrap() >> 20);
    assert!(large > before.max(after) + 48, "{json}");
    assert_eq!(sandbox.read("count"), "4");
}

#[test]
fn every_run_reads_the_same_input() {
    let sandbox = counting(r#"assert_eq((read_line(), read_line(), read_line()), (Some("a"), Some("b"), None));"#);
    let ran = sandbox.sidle_with_input(&["bench", "main.sid", "--runs=2"], "a\nb\n");
    assert_eq!((ran.status, &sandbox.read("count")[..]), (Some(0), "3"), "{ran:?}");
}

#[test]
fn input_that_is_never_read_is_not_waited_for() {
    let sandbox = counting("");
    let mut child = sandbox.command(&["bench", "main.sid", "--runs=1"]).spawn().unwrap();
    let _still_open = child.stdin.take();
    assert!(child.wait_with_output().unwrap().status.success());
}

#[test]
fn a_run_that_goes_wrong_ends_it_with_the_reason() {
    let bench = |then| counting(then).sidle(&["bench", "main.sid", "--runs=3", "--json"]);
    bench("assert(run != 3);").expect(70, "", &["trap: assertion failed", "main.sid:4"]);
    bench("nothing;").expect(2, "", &["main.sid:4:13"]);
    bench("exit(run / 2);").expect(2, "", &["first exited with status 0, and a later one with 1"]);
    Sandbox::with(&[]).sidle(&["bench", "absent.sid"]).expect(2, "", &["cannot read absent.sid"]);
}

#[test]
fn a_status_of_the_programs_own_is_measured_and_passed_on() {
    let ran = counting(r#"eprintln("run {run}"); exit(70);"#).sidle(&["bench", "main.sid", "--runs=2", "--json"]);
    assert_eq!(ran.err, "run 3\nwarning: the program exited with status 70 in every run\n");
    assert_eq!((ran.status, &serde_json::from_str::<Value>(&ran.out).unwrap()["exit_status"]), (Some(70), &json!(70)));
}

#[test]
fn a_baseline_of_version_1_still_opens_and_its_keys_are_still_written() {
    let sandbox = Sandbox::with(&[("main.sid", CHURN), ("old.json", &version_1())]);
    let json = figures(&sandbox, &["100", "--runs=5", "--nursery=64K", "--baseline", "old.json"]);
    let allocated = &json["comparison"]["changes"][3];
    let old: Value = serde_json::from_str(&version_1()).unwrap();
    assert_eq!(allocated["baseline_median"], old["summary"]["bytes_allocated"]["median"]);
    assert_eq!([&allocated["figure"], &allocated["verdict"]], ["bytes_allocated", "better"]);
    assert_eq!(json["comparison"]["notes"][0], "the baseline had the arguments `20000`, not `100`");
    let written = keys(&json, "");
    assert_eq!(keys(&old, "").into_iter().find(|key| !written.contains(key)), None);
}

#[test]
fn a_comparison_is_in_plain_words() {
    let sandbox = Sandbox::with(&[("main.sid", CHURN), ("other.sid", CHURN)]);
    std::fs::write(sandbox.path("saved"), figures(&sandbox, &["100", "--runs=5"]).to_string()).unwrap();
    let compare = |options: &[&str]| sandbox.sidle(&[&["bench", "--baseline=saved"], options].concat()).out;
    let verdict = |report: &str| report.lines().rfind(|line| line.starts_with("allocated")).unwrap()[47..].to_owned();
    let same = compare(&["main.sid", "100", "--runs=5", "-O2"]);
    assert!(verdict(&same) == "no change" && !same.contains("note"), "{same}");
    assert!(verdict(&compare(&["main.sid", "900", "--runs=5"])).starts_with("more (+"));
    let other = compare(&["other.sid", "100", "--runs=1", "-O0"]);
    assert!(verdict(&other).ends_with("each side needs 5 runs"), "{other}");
    assert!(other.contains("program main.sid, not other.sid\nnote: the baseline had the options (none), not `-O0`"));
}

#[test]
fn a_bad_baseline_is_refused_before_any_run() {
    let with = |pointer: &str, value: Value| {
        let mut json: Value = serde_json::from_str(&version_1()).unwrap();
        *json.pointer_mut(pointer).unwrap() = value;
        json.to_string()
    };
    let sandbox = counting("");
    let bench = || sandbox.sidle(&["bench", "main.sid", "--baseline", "saved"]);
    bench().expect(2, "", &["cannot read saved"]);
    for (text, words) in [
        (String::new(), "empty or cut short"),
        ("run 1.5s".to_owned(), "saved is not from `sidle bench --json`"),
        ("[1]".to_owned(), "no \"format\""),
        (r#"{"format": "sidle-bench", "version": 2}"#.to_owned(), "version 2 of the format"),
        (with("/runs", json!([])), "from 1 to 10000 runs"),
        (with("/runs/0", json!({})), "missing field"),
        (with("/runs/1/run_seconds", json!(-1)), "impossible time"),
    ] {
        std::fs::write(sandbox.path("saved"), text).unwrap();
        bench().expect(2, "", &[words]);
    }
    assert!(!sandbox.path("count").exists());
}

#[test]
fn every_run_reads_the_same_rest_of_its_input() {
    let sandbox = counting(r#"read_line(); assert(read_file("/dev/stdin") == Some("b\nc\n"));"#);
    let ran = sandbox.sidle_with_input(&["bench", "--runs", "2", "main.sid"], "a\nb\nc\n");
    assert_eq!((ran.status, &sandbox.read("count")[..]), (Some(0), "3"), "{}", ran.err);
}

#[test]
fn a_program_may_come_through_a_pipe() {
    let ran = Sandbox::with(&[]).sidle_with_input(&["bench", "--runs=2", "/dev/stdin"], "fn main() { exit(5) }");
    assert!(ran.status == Some(5) && ran.out.starts_with("/dev/stdin: 2 runs"), "{ran:?}");
}
