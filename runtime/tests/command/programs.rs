//! Each program with an `.out` file beside it prints just that, in every mode.

use std::fs;

use crate::sandbox::{STRESS_MODES, Sandbox, project_path};

fn expect_outputs(folder: &str) {
    let ran = Sandbox::with(&[]).sidle(&["test", project_path(folder).to_str().unwrap()]);
    ran.expect(0, "", &[" passed, 0 failed"]);
}

#[test]
fn examples() {
    expect_outputs("examples");
}

#[test]
fn benchmark_programs() {
    expect_outputs("benches/programs");
}

#[test]
fn criterion_has_operations_to_time() {
    let operations = project_path("benches/parts/operations.sid");
    Sandbox::with(&[]).sidle(&["check", operations.to_str().unwrap()]).expect(0, "", &[]);
}

#[test]
fn each_printed_stage_runs_with_the_same_output() {
    for name in ["calculator", "derived_pointer", "quicksort"] {
        let source = project_path(&format!("examples/{name}.sid"));
        for stage in ["ir", "optimized", "statepoints"] {
            let printed = Sandbox::with(&[]).sidle(&["emit", "--stage", stage, source.to_str().unwrap()]).out;
            let expected = fs::read_to_string(source.with_extension("out")).unwrap();
            crate::sandbox::run_ir(&printed, STRESS_MODES[1]).expect(0, &expected, &[]);
        }
    }
}
