//! Runs each case in the folders beside this file through the built `sidle`. `README.md` says how a case is written.

mod case;

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};
use walkdir::WalkDir;

use case::Case;

const REFUSED: i32 = 2;
const TRAPPED: i32 = 70;

const PLAIN_MODES: [&str; 5] =
    ["-O0", "-O2", "-O2 --gc semispace", "-O0 --nursery 64K --gc-threads 2", "-O2 --nursery 64K --gc-threads 1"];
const STRESS_MODES: [&str; 5] =
    ["-O0 --gc-verify", "-O2 --gc-verify", "-O0 --gc semispace", "-O2 --gc semispace", "-O2 --gc concurrent"];

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut trials = Vec::new();
    let folder = root.join("tests/conformance");
    for entry in WalkDir::new(&folder).min_depth(2).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(&folder).unwrap().display().to_string();
        trials.extend(trials_of(name, move || Case::read(&path)));
    }
    let workloads = root.join("../benches/workloads");
    for row in fs::read_to_string(workloads.join("sizes.tsv")).unwrap().lines().skip(1) {
        let [name, small, _] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("not a row of sizes: {row}") };
        let (path, size) = (workloads.join(name).join(format!("{name}.sid")), small.to_owned());
        trials.extend(trials_of(format!("workloads/{name}"), move || Case::workload(&path, &size)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// The second needs `llc`, so it runs only if asked.
fn trials_of(name: String, case: impl Fn() -> Case + Clone + Send + 'static) -> Vec<Trial> {
    let (own, llvm_name, runs) = (case.clone(), format!("llvm/{name}"), !name.starts_with("reject/"));
    let llvm = runs.then(|| Trial::test(llvm_name, move || check_with_llvm(&case())).with_ignored_flag(true));
    [Trial::test(name, move || check(&own()))].into_iter().chain(llvm).collect()
}

/// Stress sends every allocation down the slow path, so the fast one needs a run without it.
fn check_with_llvm(case: &Case) -> Result<(), Failed> {
    let stress = case.stress_period.map(|period| format!(" --gc-stress={period}")).unwrap_or_default();
    let verified = (!stress.is_empty()).then(|| format!("-O2 --gc-verify{stress}"));
    let modes = ["-O2 --nursery 64K".into(), format!("-O0 --gc semispace{stress}")].into_iter().chain(verified);
    modes.into_iter().try_for_each(|mode| expect_run(case, &case.path, &format!("--backend llvm {mode}")))
}

fn check(case: &Case) -> Result<(), Failed> {
    if !case.errors.is_empty() {
        return expect_refusal(case);
    }
    PLAIN_MODES.iter().try_for_each(|mode| expect_run(case, &case.path, mode))?;
    if case.is_interpreted {
        expect_run(case, &case.path, "--interpret")?;
    }
    let Some(period) = case.stress_period else { return Ok(()) };
    let stressed = |mode| format!("{mode} --gc-stress={period}");
    for mode in ["-O2 --nursery 64K --gc-verify".into()].into_iter().chain(STRESS_MODES.map(stressed)) {
        expect_run(case, &case.path, &mode)?;
    }
    if case.is_ir() && case.trap.is_empty() {
        let mut rewritten = tempfile::Builder::new().suffix(".ll").tempfile()?;
        rewritten.write_all(sidle("opt --passes rs4gc", &case.path, &[])?.output.as_bytes())?;
        expect_run(case, rewritten.path(), &stressed("--gc semispace"))?;
    }
    Ok(())
}

struct Ran {
    /// `None` after a signal.
    status: Option<i32>,
    output: String,
    errors: String,
}

fn sidle(words: &str, file: &Path, options: &[String]) -> Result<Ran, Failed> {
    let ended = Command::new(env!("CARGO_BIN_EXE_sidle")).args(words.split(' ')).arg(file).args(options).output()?;
    let (output, errors) = (String::from_utf8(ended.stdout)?, String::from_utf8(ended.stderr)?);
    Ok(Ran { status: ended.status.code(), output, errors })
}

/// Runs `file`, which is the case's own or was made from it.
fn expect_run(case: &Case, file: &Path, mode: &str) -> Result<(), Failed> {
    let Ran { status, output, errors } = sidle(&format!("run {mode}"), file, &case.options)?;
    let fail = |problem: String| Err(format!("`sidle run {mode} {}` {problem}\n{errors}", file.display()).into());
    if status != Some(if case.trap.is_empty() { 0 } else { TRAPPED }) {
        return fail(format!("ended with status {status:?}"));
    }
    if output != case.output {
        return fail(format!("printed:\n{output}\nand not:\n{}", case.output));
    }
    // The backtrace must name the file, but a file is often named for its trap, so the name does not count as words.
    let (path, report) = (file.display().to_string(), errors.replace(file.to_str().unwrap(), ""));
    match case.trap.iter().find(|words| !report.contains(*words)) {
        Some(words) => fail(format!("trapped without the words {words:?}")),
        None if !case.trap.is_empty() && !errors.contains(&format!("{path}:")) => fail("named no line".into()),
        None => Ok(()),
    }
}

fn expect_refusal(case: &Case) -> Result<(), Failed> {
    let Ran { status, errors, .. } = sidle("check", &case.path, &[])?;
    // A diagnostic's first line has its message, and the second its place.
    let found: Vec<_> =
        errors.lines().zip(errors.lines().skip(1)).filter(|(first, _)| first.starts_with("error")).collect();
    let matches = |((message, place), (line, words)): (&(&str, &str), &(usize, String))| {
        message.contains(words) && place.contains(&format!("{}:{line}:", case.path.display()))
    };
    if status == Some(REFUSED) && found.len() == case.errors.len() && found.iter().zip(&case.errors).all(matches) {
        return Ok(());
    }
    Err(format!("`sidle check` should report {:?}, but ended with status {status:?}:\n{errors}", case.errors).into())
}
