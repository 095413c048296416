//! An interrupt keeps the results so far, and leaves no child and no file behind.

use std::fs;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Child;

use libc::{SIGHUP, SIGINT, SIGKILL, SIGTERM, c_int};
use serde_json::Value;

use crate::sandbox::{Ran, Sandbox, wait_until};

/// Collects, prints, writes its process's number to `progress`, and then does what follows.
fn program(then: &str) -> Sandbox {
    let source = format!(
        r#"fn main() {{
            gc_collect();
            println("so far");
            write_file("progress", read_file("/proc/self/stat").unwrap().split(" ")[0] + "\n");
            {then}
        }}"#
    );
    let sandbox = Sandbox::with(&[("a.sid", &source), ("a.out", "so far\n")]);
    fs::create_dir(sandbox.path("tmp")).unwrap();
    sandbox
}

/// Starts a job as a terminal would: in a group of its own, and heeding all but the `ignored` signal.
fn start(sandbox: &Sandbox, arguments: &str, ignored: Option<c_int>) -> Child {
    _ = fs::remove_file(sandbox.path("progress"));
    let mut command = sandbox.command(&Vec::from_iter(arguments.split(' ')));
    let set_actions = move || {
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            // SAFETY: neither action runs code.
            unsafe { libc::signal(signal, if Some(signal) == ignored { libc::SIG_IGN } else { libc::SIG_DFL }) };
        }
        Ok(())
    };
    // SAFETY: it makes only system calls.
    unsafe { command.env("TMPDIR", sandbox.path("tmp")).process_group(0).pre_exec(set_actions) }.spawn().unwrap()
}

fn await_progress(sandbox: &Sandbox) -> String {
    wait_until(|| fs::read_to_string(sandbox.path("progress")).is_ok_and(|text| text.ends_with('\n')));
    sandbox.read("progress").trim().to_owned()
}

/// As a terminal does, it sends `SIGINT` to the whole job.
fn send(job: &Child, signal: c_int) {
    // SAFETY: the job has not been waited for, so the number is still its own.
    unsafe { libc::kill(if signal == SIGINT { -(job.id() as i32) } else { job.id() as i32 }, signal) };
}

/// Nothing is read, and standard input stays open, until the job has died of the signal.
#[track_caller]
fn end(mut job: Child, signal: c_int) -> Ran {
    send(&job, signal);
    wait_until(|| job.try_wait().unwrap().is_some());
    let output = job.wait_with_output().unwrap();
    assert_eq!(output.status.signal(), Some(signal), "{}", String::from_utf8_lossy(&output.stderr));
    output.into()
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn a_run_keeps_its_output_and_its_reports_whatever_it_is_doing() {
    for (then, signal) in [
        ("loop { keep_alive([1]); }", SIGINT),
        ("read_line();", SIGTERM),
        ("spawn(|| loop {}).join();", SIGHUP),
        (r#"read_file("pipe");"#, SIGINT),
        (r#"write_file("pipe", "unread");"#, SIGINT),
        (r#"loop { println("more than the reader takes"); }"#, SIGTERM),
    ] {
        let sandbox = program(then);
        sandbox.shell("mkfifo pipe");
        let job = start(&sandbox, "run --gc-report page --stats-json stats a.sid", None);
        await_progress(&sandbox);
        let ran = end(job, signal);
        assert!(ran.out.starts_with("so far\n") && ran.err.is_empty(), "{then}: {}", ran.err);
        assert!(json(&sandbox.read("stats"))["collections"].as_u64() > Some(0), "{then}");
        assert!(sandbox.read("page").trim_end().ends_with("</html>"), "{then}");
    }
}

#[test]
fn so_does_one_whose_messages_nobody_reads() {
    let sandbox = program(r#"loop { eprintln("more than the reader takes".repeat(10_000)); }"#);
    let job = start(&sandbox, "run --stats-json stats a.sid", None);
    await_progress(&sandbox);
    end(job, SIGTERM);
    assert!(json(&sandbox.read("stats"))["collections"].as_u64() > Some(0));
}

#[test]
fn so_does_an_interpreted_run() {
    let sandbox = program("loop {}");
    let job = start(&sandbox, "run --interpret --stats-json stats a.sid", None);
    await_progress(&sandbox);
    assert_eq!(end(job, SIGINT).out, "so far\n");
    assert_eq!(json(&sandbox.read("stats"))["collections"], 1);
}

#[test]
fn a_file_is_not_left_half_written() {
    let sandbox = program(r#"let text = "x".repeat(8 << 20); loop { write_file("large", text); }"#);
    let job = start(&sandbox, "run a.sid", None);
    wait_until(|| sandbox.path("large").exists());
    end(job, SIGINT);
    assert_eq!(sandbox.read("large").len(), 8 << 20);
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let sandbox = program(r#"read_line(); println("went on");"#);
    let job = start(&sandbox, "run a.sid", Some(SIGHUP));
    await_progress(&sandbox);
    send(&job, SIGHUP);
    Ran::from(job.wait_with_output().unwrap()).expect(0, "so far\nwent on\n", &[]);
}

#[test]
fn no_run_and_no_file_outlives_its_command() {
    let sandbox = program("loop {}");
    for (arguments, words) in [
        ("test a.sid", "0 passed, 0 failed, 1 not tested"),
        ("bench a.sid", "before any run counted"),
        ("validate --fuel 999999999999999 a.sid", "it was interrupted"),
    ] {
        for signal in [SIGINT, SIGTERM, SIGKILL] {
            let job = start(&sandbox, arguments, None);
            let run = await_progress(&sandbox);
            let ran = end(job, signal);
            assert!(signal == SIGKILL || ran.err.contains(words), "{arguments}: {}", ran.err);
            wait_until(|| {
                fs::read_to_string(format!("/proc/{run}/stat")).ok().is_none_or(|stat| stat.contains(") Z "))
            });
            assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
        }
    }
}

#[test]
fn bench_reports_the_runs_that_finished() {
    for signal in [SIGINT, SIGTERM] {
        let sandbox = program(
            r#"let runs = read_file("runs").unwrap_or("") + "x";
               write_file("runs", runs);
               if runs.len() == 4 { write_file("stuck", ""); loop {} }"#,
        );
        let job = start(&sandbox, "bench --runs 9 --json --gc-report page a.sid", None);
        wait_until(|| sandbox.path("stuck").exists());
        let ran = end(job, signal);
        assert!(ran.err.ends_with(" of 9 runs\n") && sandbox.read("page").contains("</html>"), "{}", ran.err);
        assert_eq!(json(&ran.out)["runs"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn fuzz_counts_its_cases_and_takes_no_interrupt_for_a_finding() {
    for signal in [SIGINT, SIGTERM] {
        let sandbox = program("");
        let job = start(&sandbox, "fuzz --seed 1 --jobs 1 --generator ir", None);
        // Its worker's second write is the second verdict.
        let written_by_worker = || {
            let threads = fs::read_dir(format!("/proc/{}/task", job.id())).ok()?.flatten();
            let children =
                String::from_iter(threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))));
            let figures = fs::read_to_string(format!("/proc/{}/io", children.split(' ').next()?)).ok()?;
            figures.lines().find_map(|line| line.strip_prefix("syscw: ")?.parse::<u64>().ok())
        };
        wait_until(|| written_by_worker() > Some(2));
        let ran = end(job, signal);
        assert!(ran.err.contains(" cases, ") && ran.err.contains("no findings"), "{}", ran.err);
        assert!(!sandbox.path("fuzz-findings").exists());
    }
}
