//! Pipes, devices, and the names of the standard streams.

use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use crate::sandbox::{Ran, STRESS_MODES, Sandbox};

const COUNT: &str = r#"fn main() { for n in 0..arg_int(0, 3) { println("{n}"); } }"#;
const REST: &str = r#"fn main() { println(read_line().unwrap()); print(read_file(args()[0]).unwrap()); }"#;

#[track_caller]
fn expect_quiet(ran: Ran, status: i32, out: &str) {
    assert_eq!((ran.status, &ran.out[..], &ran.err[..]), (Some(status), out, ""));
}

#[test]
fn a_closed_pipe_ends_whatever_writes_to_it_quietly_with_141() {
    let sandbox = Sandbox::with(&[("a.sid", COUNT), ("a.out", "0\n1\n2\n")]);
    for arguments in [
        "run a.sid",
        "run --interpret a.sid",
        "run --stats-json /dev/stdout a.sid 0",
        "emit --stage ir a.sid",
        "opt a.sid",
        "verify --json a.sid",
        "explain a.sid -o /dev/stdout",
        "bench --runs=1 a.sid",
        "completions bash",
        "--help",
    ] {
        let (_, writer) = std::io::pipe().unwrap();
        let ran = Ran::from(sandbox.command(&Vec::from_iter(arguments.split(' '))).stdout(writer).output().unwrap());
        assert_eq!((ran.status, &ran.err[..]), (Some(141), ""), "{arguments}");
    }
}

#[test]
fn messages_end_the_command_only_if_they_share_the_closed_pipe_with_its_output() {
    let sandbox = Sandbox::with(&[
        ("shout.sid", r#"fn main() { for _ in 0..arg_int(0, 1 << 60) { eprintln("hey"); } println("done"); }"#),
        ("churn.sid", "fn main() { loop { keep_alive([1; 100]); } }"),
    ]);
    expect_quiet(sandbox.shell("sidle run shout.sid 2>&1 | head -1"), 141, "hey\n");
    expect_quiet(sandbox.shell("sidle run shout.sid 100000 2>&1 > out | head -1; cat out"), 0, "hey\ndone\n");
    expect_quiet(sandbox.shell("sidle run --gc-log --stats-json stats churn.sid 2>&1 | head -c2"), 141, "gc");
    assert!(sandbox.read("stats").ends_with("}\n"));
}

#[test]
fn help_that_cannot_be_written_is_an_error() {
    for arguments in ["--help", "--version", "help run"] {
        Sandbox::with(&[]).shell(&format!("sidle {arguments} > /dev/full")).expect(70, "", &["cannot write"]);
    }
}

#[test]
fn a_report_to_a_descriptor_follows_what_is_there() {
    let sandbox = Sandbox::with(&[("a.sid", COUNT)]);
    for (command, start) in [
        ("run --stats-json /dev/stdout a.sid", "before\n0\n1\n2\n{"),
        ("run --stats-json /dev/fd/7 a.sid 7>&1 > /dev/null", "before\n{"),
        ("run --gc-report /dev/stderr a.sid 2>&1", "before\n0\n1\n2\n<!"),
        ("explain -o /proc/self/fd/1 a.sid", "before\n<!"),
        ("bench --runs=1 --stats-json /dev/stdout a.sid", "before\n{"),
    ] {
        let ran = sandbox.shell(&format!("{{ echo before; sidle {command}; echo after; }} > log; cat log"));
        assert!(ran.out.starts_with(start) && ran.out.ends_with("after\n"), "{command}: {ran:?}");
    }
}

#[test]
fn a_report_that_is_never_written_leaves_no_file() {
    let sandbox = Sandbox::with(&[("a.sid", COUNT)]);
    sandbox.shell("sidle run --stats-json same --gc-report ./same a.sid").expect(2, "", &["the same file"]);
    sandbox.shell("sidle run --stats-json new --gc-report no/page a.sid").expect(2, "", &["cannot write no/page"]);
    assert!(!sandbox.path("same").exists() && !sandbox.path("new").exists());
}

#[test]
fn writing_to_a_standard_stream_by_name_keeps_the_order() {
    let source = r#"fn main() { println("1"); assert(write_file(args()[0], "2\n")); println("3"); }"#;
    let sandbox = Sandbox::with(&[("a.sid", source)]);
    std::os::unix::fs::symlink("/dev/stdout", sandbox.path("link")).unwrap();
    for name in
        ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "/dev/../dev/stdout", "link", "/dev/stderr", "/dev/fd/7"]
    {
        let script = format!("{{ echo 0; sidle run a.sid {name}; }} > log 2>&1 7>&1; cat log");
        expect_quiet(sandbox.shell(&script), 0, "0\n1\n2\n3\n");
    }
}

#[test]
fn every_name_of_standard_input_gives_the_rest() {
    let sandbox = Sandbox::with(&[("a.sid", REST), ("input", "1\n2\n3\n")]);
    for name in ["/dev/stdin", "/dev/fd/0", "/proc/self/fd/0", "/proc/thread-self/fd/0"] {
        for feed in ["cat input |", "< input"] {
            expect_quiet(sandbox.shell(&format!("{feed} sidle run a.sid {name}")), 0, "1\n2\n3\n");
        }
    }
    expect_quiet(sandbox.shell("sidle run a.sid input < input"), 0, "1\n1\n2\n3\n");
    expect_quiet(sandbox.shell("sidle run a.sid <(sleep 0.1; echo late) < input"), 0, "1\nlate\n");
}

#[test]
fn the_next_command_reads_on_where_the_program_stopped() {
    let sandbox = Sandbox::with(&[("a.sid", "fn main() { read_line(); }"), ("input", "1\n2\n3\n")]);
    expect_quiet(sandbox.shell("{ sidle run a.sid; cat; } < input"), 0, "2\n3\n");
}

#[test]
fn a_named_pipe_waits_for_its_other_end() {
    let sandbox = Sandbox::with(&[
        ("write.sid", r#"fn main() { assert(write_file("pipe", "x".repeat(300_000))); }"#),
        ("read.sid", r#"fn main() { let text = read_file("pipe").unwrap(); println("{text.len()}"); }"#),
    ]);
    sandbox.shell("mkfifo pipe");
    for (first, second) in [("write", "read"), ("read", "write")] {
        let script = format!("timeout 60 $0 run {first}.sid & sleep 0.3; timeout 60 $0 run {second}.sid && wait $!");
        expect_quiet(sandbox.shell(&script), 0, "300000\n");
    }
}

#[test]
fn non_blocking_streams_are_waited_for() {
    let echo = r#"fn main() { eprintln(read_line().unwrap().repeat(200_000)); print("b".repeat(1_000_000)); }"#;
    let module = format!("@text = constant [1000000 x i8] c\"{}\"", "b".repeat(1_000_000));
    let sandbox = Sandbox::with(&[("a.sid", echo)]);
    for (arguments, input, count) in [(["run", "a.sid"], "bb\n", 1_400_000), (["opt", "-"], &module, 1_000_000)] {
        let (mut ours, theirs) = UnixStream::pair().unwrap();
        theirs.set_nonblocking(true).unwrap();
        let [to, from, errors] = [(); 3].map(|()| OwnedFd::from(theirs.try_clone().unwrap()));
        let mut child = sandbox.command(&arguments).stdin(to).stdout(from).stderr(errors).spawn().unwrap();
        drop(theirs);
        let pause = || std::thread::sleep(std::time::Duration::from_millis(200));
        pause();
        ours.write_all(input.as_bytes()).and_then(|()| ours.shutdown(std::net::Shutdown::Write)).unwrap();
        pause();
        let mut printed = String::new();
        ours.read_to_string(&mut printed).unwrap();
        assert!(child.wait().unwrap().success());
        assert!((count..count + 50).contains(&printed.matches('b').count()), "{arguments:?}");
    }
}

#[test]
fn long_strings_go_in_and_out_whole_while_another_thread_collects() {
    let source = r#"fn main() {
        spawn(|| loop { gc_collect(); });
        let text = "0123456789abcdefghijklm".repeat(100_000);
        assert(write_file("copy", text));
        assert(read_file("copy") == Some(text) && read_line() == Some(text) && read_line() == Some("end"));
        println(text);
        eprintln(text);
    }"#;
    let text = "0123456789abcdefghijklm".repeat(100_000) + "\n";
    let sandbox = Sandbox::with(&[("a.sid", source), ("input", &format!("{text}end"))]);
    for mode in [&[][..], &["--gc", "semispace"], &[STRESS_MODES[1], &["--gc-stress-from", "999999999"]].concat()] {
        let ran = sandbox.shell(&format!("sidle run {} a.sid < input", mode.join(" ")));
        assert!(ran.status == Some(0) && ran.out == text && ran.err == text, "{mode:?}: {:.200}", ran.err);
    }
}

#[test]
fn long_prints_of_two_threads_do_not_mix() {
    let source = r#"fn main() {
        let printers = array_from(2, |id| spawn(|| for _ in 0..8 { println("{id}".repeat(300_000)); }));
        for printer in printers { printer.join(); }
    }"#;
    let ran = Sandbox::with(&[("a.sid", source)]).sidle(&["run", "a.sid"]);
    assert_eq!(ran.out.lines().filter(|&line| line == line[..1].repeat(300_000)).count(), 16);
}

#[test]
fn a_long_message_is_not_torn_between_threads() {
    let source = r#"fn main() {
        let threads = array_from(4, |i| spawn(|| { let s = "{i}".repeat(70000); for _ in 0..50 { eprintln(s); } }));
        for thread in threads { thread.join(); }
    }"#;
    let ran = crate::sandbox::run(source, &[]);
    assert!(ran.err.lines().map(str::len).eq([70000; 200]));
}

#[test]
fn a_write_to_standard_error_tells_whether_it_failed() {
    let sandbox =
        Sandbox::with(&[("a.sid", r#"fn main() { let done = write_file(args()[0], "x"); println("{done}"); }"#)]);
    expect_quiet(sandbox.shell("sidle run a.sid /dev/stderr 2>/dev/full"), 0, "false\n");
    expect_quiet(sandbox.shell("sidle run a.sid /dev/stderr 2>/dev/null"), 0, "true\n");
}

#[test]
fn a_descriptor_is_read_from_where_it_stands() {
    let source = r#"fn main() { print(read_file("/dev/fd/3").unwrap()); }"#;
    let sandbox = Sandbox::with(&[("a.sid", source), ("lines", "one\ntwo\n")]);
    expect_quiet(sandbox.shell("{ read -u 3 first; sidle run a.sid; } 3<lines"), 0, "two\n");
}

#[test]
fn figures_follow_the_output_in_the_file_that_has_both() {
    let sandbox = Sandbox::with(&[("a.sid", COUNT)]);
    expect_quiet(sandbox.shell("sidle run --stats-json both a.sid >both"), 0, "");
    assert!(sandbox.read("both").starts_with("0\n1\n2\n{\n"));
}
