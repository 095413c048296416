//! `sidle fuzz` finds nothing in a sound build, and every fault that is planted.

use std::fs;

use crate::sandbox::{Ran, Sandbox, project_path};

/// The columns of the manual's table of planted faults, and how the finding of each starts.
const CHECKS: [(&str, &str); 5] = [
    ("verifier", "the safepoint verifier"),
    ("interpreter", "the interpreter"),
    ("map-checker", "the stack-map checker"),
    ("stress", "a stress run"),
    ("comparison", "compiled code differs"),
];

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
    let alone = averages("1");
    assert_eq!((alone.len(), &alone), (2, &averages("3")));
}

/// The table is read from the manual, so that it says only what is tested.
#[test]
fn each_planted_fault_is_caught_by_the_checks_that_the_manual_names() {
    let manual = fs::read_to_string(project_path("docs/fuzzing.md")).unwrap();
    let rows = manual.lines().map(|line| line.split('|').map(str::trim).collect::<Vec<_>>());
    let faults: Vec<_> = rows.filter(|cells| cells.contains(&"✓")).collect();
    assert!(faults.len() >= 15);
    let sandbox = Sandbox::with(&[]);
    for cells in faults {
        let fault = cells[1].trim_matches('`');
        for ((check, headline), _) in CHECKS.into_iter().zip(&cells[3..]).filter(|&(_, &cell)| cell == "✓") {
            let options =
                format!("--seed 1 --cases 2000 --generator ir --jobs 1 --fail-fast --plant {fault} --only {check}");
            // A case that the fault sends into an endless loop, or that is slow, is passed over.
            let options = options + " --timeout 0.5";
            let ran = fuzz(&sandbox, &options);
            assert!(
                ran.status == Some(1) && ran.err.contains(&format!("finding: {headline}")),
                "{options}: {}",
                ran.err
            );
        }
    }
}

#[test]
fn a_finding_is_shrunk_to_a_small_file_that_repeats_it() {
    for (generator, most_lines) in [("ir", 60), ("source", 25)] {
        let sandbox = Sandbox::with(&[]);
        let ran = fuzz(
            &sandbox,
            &format!("--seed 1 --cases 100 -j1 --generator {generator} --fail-fast --plant missing-slot"),
        );
        ran.expect(1, "", &["finding: the stack-map checker", "repeat with: sidle fuzz --replay fuzz-findings/"]);
        let options = ran.err.lines().find_map(|line| line.split_once("repeat with: sidle fuzz ")).unwrap().1;
        let program = sandbox.read(options.split(' ').nth(1).unwrap());
        assert!(program.lines().count() <= most_lines, "{program}");
        fuzz(&sandbox, &format!("{options} --plant missing-slot")).expect(1, "", &["finding: the stack-map checker"]);
        fuzz(&sandbox, options).expect(0, "", &["no findings"]);
    }
}

#[test]
fn a_crash_is_a_finding_and_the_run_goes_on() {
    let ran = fuzz(&Sandbox::with(&[]), "--seed 1 --cases 60 --generator ir --plant panic");
    ran.expect(1, "", &["finding: Sidle crashed", "panicked at", "shrunk to", "IR: 60 cases"]);
    assert!((2..60).contains(&number_before(" findings in", &ran.err)), "{}", ran.err);
}

#[test]
fn a_hang_is_a_finding() {
    let sandbox = Sandbox::with(&[("call.sid", "fn main() { println(\"called\"); }")]);
    fuzz(&sandbox, "--replay call.sid --plant hang --timeout 0.2").expect(1, "", &["finding: Sidle hung"]);
}

#[test]
fn bad_usage_is_refused() {
    let sandbox = Sandbox::with(&[("bad.sid", "fn main() { x }"), ("taken", "")]);
    for (options, words) in [
        ("--seconds 0", "positive"),
        ("--cases 0", "--cases"),
        ("--replay missing.ll", "cannot read"),
        ("--replay bad.sid", "bad.sid:1:13"),
        ("--replay bad.sid --passes nothing", "no such pass"),
        ("--seed 1 --cases 20 --plant missing-slot --output taken", "cannot write"),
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
