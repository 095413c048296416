//! Cases written as IR, one folder for each kind.
//!
//! `rewrite/NAME.ll` is rewritten to `NAME.printed`, which `SIDLE_BLESS=1` refreshes. In the other folders a comment
//! marks each line that must be reported, and no other line may be.

use std::fs;
use std::path::{Path, PathBuf};

use sidle_ir::{Function, Intrinsic, Module, Value, text, well_formed};
use sidle_passes::barriers::stores_needing_barriers;
use sidle_passes::statepoints::{check_rewritable, check_rules, verify};
use sidle_passes::{find_pass, lower_to_statepoints, run_passes};

fn folder_path(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/statepoints").join(folder)
}

/// Calls `check` with the name, text and module of each case.
fn for_each_case(folder: &str, check: impl Fn(&str, &str, Module)) {
    let entries = fs::read_dir(folder_path(folder)).unwrap();
    let paths: Vec<_> =
        entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension().unwrap() == "ll").collect();
    assert!(!paths.is_empty());
    for path in paths {
        let (name, text) = (path.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        check(name, &text, text::read(name, &text).unwrap_or_else(|errors| panic!("{name}: {errors:?}")));
    }
}

/// The reports must be on exactly the lines with the marker, and hold the words that follow it.
fn expect_marked_lines(folder: &str, marker: &str, report: impl Fn(Module) -> Vec<(u32, String)>) {
    for_each_case(folder, |name, text, module| {
        let mut reported = report(module);
        reported.sort();
        let marked = (1..).zip(text.lines()).filter_map(|(number, line)| Some((number, line.split_once(marker)?.1)));
        let (lines, words): (Vec<u32>, Vec<&str>) = marked.unzip();
        assert_eq!(Vec::from_iter(reported.iter().map(|&(line, _)| line)), lines, "{name}: {reported:#?}");
        for ((line, message), words) in reported.iter().zip(words) {
            assert!(message.contains(words), "{name}:{line}: {message}");
        }
    });
}

fn lines_of(function: &Function, values: impl Iterator<Item = Value>) -> Vec<(u32, String)> {
    values.map(|value| (function[value].position.line, String::new())).collect()
}

#[test]
fn the_rewrite_prints_as_expected() {
    expect_printed("rewrite", &["rs4gc"]);
}

#[test]
fn barriers_print_as_expected() {
    expect_printed("expanded_barriers", &["rs4gc", "barriers"]);
}

fn expect_printed(folder: &str, passes: &[&str]) {
    for_each_case(folder, |name, _, mut module| {
        run_passes(&mut module, &Vec::from_iter(passes.iter().map(|name| find_pass(name).unwrap())));
        assert_eq!(well_formed::check(&module), [], "{name}");
        module.functions.iter().for_each(|function| assert_eq!(verify(&module.context, function), [], "{name}"));
        let (printed, expected) =
            (abridged(&text::print(&module)), folder_path(folder).join(format!("{name}.printed")));
        if std::env::var_os("SIDLE_BLESS").is_some() {
            fs::write(&expected, &printed).unwrap();
        }
        assert_eq!(printed, fs::read_to_string(expected).unwrap(), "{name}");
    });
}

/// The definitions, without the parts of LLVM's syntax that are the same in every statepoint.
fn abridged(printed: &str) -> String {
    let shorter = [
        ("ptr addrspace(1)", "ref"),
        ("call token (i64, i32, ptr, i32, i32, ...) ", ""),
        ("token (i64, i32, ptr, i32, i32, ...) ", ""),
        ("@llvm.experimental.gc.", ""),
        (".p0(i64 2882400000, i32 0, ptr ", "("),
        (", i32 0, i32 0, i32 0, i32 0)", ")"),
        ("call coldcc ", ""),
    ];
    let is_kept = |line: &&str| line.starts_with(['}', ' ']) || line.starts_with("define") || line.ends_with(':');
    let definitions: Vec<&str> = printed.lines().filter(is_kept).collect();
    shorter.into_iter().fold(definitions.join("\n") + "\n", |text, (long, short)| text.replace(long, short))
}

#[test]
fn polls_stand_before_the_marked_lines() {
    expect_marked_lines("polls", "; poll", |mut module| {
        run_passes(&mut module, &[find_pass("place-safepoints").unwrap()]);
        assert_eq!(well_formed::check(&module), []);
        let polls = module.functions.iter().flat_map(|function| {
            let is_poll = |&value: &Value| function[value].intrinsic() == Some(Intrinsic::Poll);
            lines_of(function, function.instructions().filter(is_poll))
        });
        polls.collect()
    });
}

#[test]
fn the_verifier_reports_the_marked_uses() {
    expect_marked_lines("verifier", "; stale: ", |module| {
        let mut reported = Vec::new();
        for function in &module.functions {
            let name = |value: Value| function.names[value].as_deref().unwrap();
            reported.extend(verify(&module.context, function).into_iter().map(|found| {
                let message = format!("{} after {}", name(found.definition), name(found.safepoint));
                (function[found.user].position.line, message)
            }));
        }
        reported
    });
}

#[test]
fn the_rules_refuse_the_marked_lines() {
    expect_marked_lines("rules", "; refused: ", |module| {
        check_rules(&module).into_iter().map(|violation| (violation.position.line, violation.message)).collect()
    });
}

#[test]
fn what_statepoints_cannot_say_is_refused() {
    expect_marked_lines("rewritable", "; refused: ", |module| {
        check_rewritable(&module).into_iter().map(|violation| (violation.position.line, violation.message)).collect()
    });
}

#[test]
fn the_marked_stores_get_barriers() {
    expect_marked_lines("barriers", "; barrier", |mut module| {
        lower_to_statepoints(&mut module);
        let stores = module
            .functions
            .iter()
            .flat_map(|function| lines_of(function, stores_needing_barriers(&module.context, function).iter()));
        stores.collect()
    });
}
