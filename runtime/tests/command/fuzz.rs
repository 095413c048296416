//! `sidle fuzz` finds nothing in a sound build, and reports and saves what it does find.

use std::fs;

use crate::sandbox::{Ran, Sandbox, wait_until};

fn fuzz(sandbox: &Sandbox, options: &str) -> Ran {
    sandbox.sidle(&["fuzz"].into_iter().chain(options.split_whitespace()).collect::<Vec<_>>())
}

fn number_before(words: &str, summary: &str) -> u64 {
    let (before, _) = summary.split_once(words).unwrap_or_else(|| panic!("no {words:?} in {summary}"));
    before.split_whitespace().last().unwrap().parse().unwrap()
}

#[test]
fn generated_ir_runs_alike_everywhere() {
    let ran = fuzz(&Sandbox::with(&[]), "--seed 1 --cases 600 --generator ir");
    ran.expect(0, "", &["IR: 600 cases", "no findings"]);
    assert!(number_before(" instructions", &ran.err) >= 100, "{}", ran.err);
    assert!(number_before(" executed safepoints", &ran.err) >= 10, "{}", ran.err);
    assert!(number_before(" parallel collections", &ran.err) >= 1, "{}", ran.err);
}

#[test]
fn generated_source_runs_alike_everywhere() {
    fuzz(&Sandbox::with(&[]), "--seed 1 --cases 80 --generator source").expect(
        0,
        "",
        &["source: 80 cases", "no findings"],
    );
}

#[test]
fn a_seed_gives_the_same_cases_with_any_number_of_jobs() {
    let averages = |jobs: &str| {
        let summary = fuzz(&Sandbox::with(&[]), &format!("--seed 5 --cases 45 --jobs {jobs}")).err;
        summary.lines().filter_map(|line| Some(line.split_once(';')?.1.to_owned())).collect::<Vec<_>>()
    };
    let serial = averages("1");
    assert_eq!((serial.len(), &serial), (2, &averages("3")));
}

/// A search whose first worker is killed, which to the fuzzer is a crash.
fn search_with_a_crash(sandbox: &Sandbox, output: &str) -> Ran {
    let options = ["fuzz", "--seed=1", "--seconds=600", "--generator=ir", "-j1", "--fail-fast", "--output", output];
    let (fuzzer, mut worker) = (sandbox.command(&options).spawn().unwrap(), None);
    wait_until(|| {
        let threads = fs::read_dir(format!("/proc/{}/task", fuzzer.id())).unwrap();
        let mut children = threads.filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("children")).ok());
        worker = children.find_map(|child| child.trim().parse().ok());
        worker.is_some()
    });
    // SAFETY: the fuzzer keeps its worker until a finding, so the number is still the worker's.
    unsafe { libc::kill(worker.unwrap(), libc::SIGKILL) };
    fuzzer.wait_with_output().unwrap().into()
}

#[test]
fn a_finding_is_saved_with_the_command_that_repeats_it() {
    let sandbox = Sandbox::with(&[("taken", "")]);
    let ran = search_with_a_crash(&sandbox, "saved");
    ran.expect(
        1,
        "",
        &["finding: Sidle crashed", "SIGKILL", "repeat with: sidle fuzz --replay saved/", "1 finding in"],
    );
    let options = ran.err.lines().find_map(|line| line.split_once("repeat with: sidle fuzz ")).unwrap().1;
    fuzz(&sandbox, options).expect(0, "", &["no findings"]);
    search_with_a_crash(&sandbox, "taken").expect(2, "", &["cannot write"]);
}

#[test]
fn a_replay_reports_its_finding() {
    let sandbox = Sandbox::with(&[
        ("wrong.ll", "define i32 @main() {\n unreachable\n}"),
        ("waits.sid", r#"fn main() { read_file("pipe"); }"#),
    ]);
    fuzz(&sandbox, "--replay wrong.ll").expect(1, "", &["finding: the program is not valid\n  `unreachable`"]);
    sandbox.shell("mkfifo pipe; sidle fuzz --replay waits.sid --timeout 0.2").expect(1, "", &["finding: Sidle hung"]);
}

#[test]
fn bad_usage_is_refused() {
    let sandbox = Sandbox::with(&[("bad.sid", "fn main() { x }")]);
    for (options, words) in [
        ("--seconds 0", "positive"),
        ("--cases 0", "--cases"),
        ("--replay missing.ll", "cannot read"),
        ("--replay bad.sid", "bad.sid:1:13"),
        ("--replay bad.sid --passes nothing", "no such pass"),
    ] {
        fuzz(&sandbox, options).expect(2, "", &[words]);
    }
}

/// The rewrite leaves such a function alone, so its alloca still holds the pointer afterwards.
#[test]
fn a_derived_pointer_may_stay_in_an_alloca_where_there_is_no_safepoint() {
    let ir = r#"
        define void @keep(ptr addrspace(1) %base) noinline gc "statepoint-example" {
          %slot = alloca ptr addrspace(1)
          %field = getelementptr i64, ptr addrspace(1) %base, i64 1
          store ptr addrspace(1) %field, ptr %slot
          ret void
        }
        declare ptr addrspace(1) @sidle_alloc(i64, i64)
        define i32 @main() gc "statepoint-example" {
          %base = call ptr addrspace(1) @sidle_alloc(i64 0, i64 16)
          call void @keep(ptr addrspace(1) %base)
          ret i32 0
        }"#;
    fuzz(&Sandbox::with(&[("slot.ll", ir)]), "--replay slot.ll").expect(0, "", &["no findings"]);
}
