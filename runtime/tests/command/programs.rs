//! Each program with an `.out` file beside it prints just that, in every mode.

use std::fs;

use crate::sandbox::{STRESS_MODES, Sandbox, project_path};

fn expect_outputs(folder: &str) {
    let paths = fs::read_dir(project_path(folder)).unwrap().map(|entry| entry.unwrap().path());
    let programs: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|kind| kind == "sid" || kind == "ll")).collect();
    assert!(!programs.is_empty());
    let sandbox = Sandbox::with(&[]);
    for program in programs {
        let expected = fs::read_to_string(program.with_extension("out")).unwrap();
        for mode in [&[][..], STRESS_MODES[0], STRESS_MODES[1]] {
            for level in ["-O0", "-O2"] {
                let ran = sandbox.sidle(&[&["run", level, program.to_str().unwrap()], mode].concat());
                assert_eq!((ran.status, &ran.out), (Some(0), &expected), "{program:?} {level} {mode:?}: {}", ran.err);
            }
        }
    }
}

#[test]
fn examples() {
    expect_outputs("examples");
}

#[test]
fn test_programs() {
    expect_outputs("runtime/tests/programs");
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
