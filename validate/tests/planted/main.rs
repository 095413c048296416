//! Plants faults in the compiler and the collector, to show that each of the fuzzer's checks can fail.
//!
//! A fault is made from outside, by stages that change what Sidle's own have made. The workers are this executable again.

mod barriers;
mod code;
mod collector;
mod faults;
mod rewrite;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io};

use parking_lot::Mutex;
use sidle_validate::fuzz::{
    Campaign, Case, Check, Finding, Generator, Request, Spawner, Standard, Tally, Verdict, Worker, serve,
};

use faults::{Fault, Faulty};

/// The columns of the manual's table.
const COLUMNS: [Check; 5] = [Check::Verifier, Check::Interpreter, Check::MapChecker, Check::Stress, Check::Comparison];
/// A worker finds its fault, and the check that is to judge alone, in this variable.
const ORDERS: &str = "SIDLE_PLANTED";
/// The test that serves as the worker, if that variable is set.
const WORKER: &str = "each_fault_is_caught_by_the_checks_that_the_manual_names";
const NO_HURRY: Duration = Duration::from_secs(120);

type Orders = (Option<String>, Option<Check>);

fn worker_command(fault: Option<&str>, only: Option<Check>) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", WORKER, "--nocapture"]).env(ORDERS, serde_json::to_string(&(fault, only)).unwrap());
    command.env("RUST_MIN_STACK", sidle_lang::STACK_BYTES.to_string());
    command
}

fn be_a_worker((fault, only): Orders) -> io::Result<()> {
    match fault {
        Some(name) => serve(&Faulty { fault: Fault::named(&name).unwrap(), only }),
        None => serve(&Standard),
    }
}

fn judge(fault: Option<&str>, timeout: Duration, request: Request) -> Verdict {
    let command = &|| worker_command(fault, None);
    Worker::new(Spawner { command, timeout, is_interrupted: || false }).judge_one(request).unwrap()
}

/// The tallies, and the findings that were shrunk.
fn search(fault: &str, generator: Generator, fail_fast: bool) -> (BTreeMap<Generator, Tally>, Vec<(Case, Finding)>) {
    let shrunk = Mutex::new(Vec::new());
    let campaign = Campaign {
        seed: 1,
        generator: Some(generator),
        cases: 100,
        duration: Duration::MAX,
        jobs: NonZeroUsize::MIN,
        fail_fast,
        spawner: Spawner {
            command: &|| worker_command(Some(fault), None),
            timeout: NO_HURRY,
            is_interrupted: || false,
        },
        on_batch: &|_, _| {},
        on_shrunk: &|case, finding| {
            shrunk.lock().push((case, finding));
            Ok(())
        },
    };
    (campaign.run().unwrap(), shrunk.into_inner())
}

/// Whether `check` alone finds the fault within 2,000 cases.
fn is_caught(fault: &str, check: Check) -> bool {
    // A case that the fault sends into an endless loop, or that is slow, is passed over.
    let (command, timeout) = (&|| worker_command(Some(fault), Some(check)), Duration::from_millis(500));
    let mut worker = Worker::new(Spawner { command, timeout, is_interrupted: || false });
    let first_seed = fastrand::Rng::with_seed(1).u64(..);
    (0..2000).any(|number| {
        let verdict = worker.judge_one(Request::Generate(Case::new(Generator::Ir, first_seed + number))).unwrap();
        verdict.is_err_and(|finding| finding.check == check)
    })
}

/// The table is read from the manual, so that it says only what is tested.
#[test]
fn each_fault_is_caught_by_the_checks_that_the_manual_names() {
    if let Ok(orders) = env::var(ORDERS) {
        return be_a_worker(serde_json::from_str(&orders).unwrap()).unwrap();
    }
    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/fuzzing.md")).unwrap();
    let rows = manual.lines().map(|line| line.split('|').map(str::trim).collect::<Vec<_>>());
    let faults: Vec<_> = rows.filter(|cells| cells.contains(&"✓")).collect();
    assert!(faults.len() >= 15);
    for cells in faults {
        let fault = cells[1].trim_matches('`');
        assert!(Fault::named(fault).is_some(), "there is no fault {fault}");
        for (check, _) in COLUMNS.into_iter().zip(&cells[3..]).filter(|&(_, &cell)| cell == "✓") {
            assert!(is_caught(fault, check), "{check:?} does not catch {fault}");
        }
    }
}

/// Generated cases are too short for most of these.
#[test]
fn the_heap_verifier_catches_each_fault_of_concurrent_cycles() {
    let text = include_str!("../../../runtime/tests/conformance/language/hiding_from_marker.sid");
    let file = || Request::Replay { name: "hiding.sid".into(), text: text.into(), passes: Vec::new() };
    assert_eq!(judge(None, NO_HURRY, file()).unwrap().cases, 1);
    for (fault, words) in [
        ("unwatched-store", "an old object that marking has missed"),
        ("unreviewed-frames", "an old object that marking has missed"),
        ("revived-target", "points at no object"),
        ("unremembered-for-evacuation", "a stale pointer into vacated memory"),
    ] {
        let finding = judge(Some(fault), NO_HURRY, file()).expect_err(fault);
        assert!(finding.check == Check::Stress && finding.message.contains(words), "{fault}: {finding:?}");
    }
}

#[test]
fn a_stale_word_that_is_never_used_is_no_finding() {
    let text = include_str!("../../../runtime/tests/conformance/ir/word_recast_after_safepoint.ll");
    let file = Request::Replay { name: "word.ll".into(), text: text.into(), passes: vec!["follow-words".into()] };
    assert_eq!(judge(None, NO_HURRY, file).unwrap().cases, 1);
}

#[test]
fn a_finding_is_shrunk_to_a_small_file_that_repeats_it() {
    for (generator, most_lines) in [(Generator::Ir, 80), (Generator::Source, 25)] {
        let (_, shrunk) = search("missing-slot", generator, true);
        let [(case, finding)] = &shrunk[..] else { panic!("{} findings were shrunk", shrunk.len()) };
        assert_eq!(finding.check, Check::MapChecker);
        let generated = case.generate();
        let (text, passes) = (generated.program.into_text(), generated.passes.iter().map(|pass| pass.name.to_owned()));
        assert!(text.lines().count() <= most_lines, "{text}");
        let file = || Request::Replay { name: case.file_name(), text: text.clone(), passes: passes.clone().collect() };
        assert_eq!(judge(Some("missing-slot"), NO_HURRY, file()).unwrap_err().check, Check::MapChecker);
        assert_eq!(judge(None, NO_HURRY, file()).unwrap().cases, 1);
    }
}

#[test]
fn a_crash_is_a_finding_and_the_campaign_goes_on() {
    let (tallies, shrunk) = search("panic", Generator::Ir, false);
    let Tally { passed, findings, .. } = tallies[&Generator::Ir];
    assert!(passed.cases + findings == 100 && (3..100).contains(&findings), "{findings} findings");
    assert_eq!(shrunk.len(), 2, "the rest are in the same bucket");
    for (_, finding) in shrunk {
        assert!(finding.check == Check::Crash && finding.message.contains("panicked at"), "{finding:?}");
    }
}

#[test]
fn a_hang_is_a_finding() {
    let file = Request::Replay { name: "empty.sid".into(), text: "fn main() {}".into(), passes: Vec::new() };
    assert_eq!(judge(Some("hang"), Duration::from_millis(200), file).unwrap_err().check, Check::Hang);
}
