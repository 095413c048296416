//! Arguments, streams, files and exit statuses, under stress.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};

use crate::sandbox::{STRESS_MODES, Sandbox, run};

#[test]
fn arguments_reach_the_program() {
    let source = r#"fn main() {
        for argument in args() { println("<{argument}>"); }
        println("{arg_int(0, 9)} {arg_int(3, 9)} {arg_int(7, 9)}");
    }"#;
    for mode in STRESS_MODES {
        let ran = run(source, &[&["12", "zwölf äpfel"], mode, &["", "--", "-5", "--stats"]].concat());
        ran.expect(0, "<12>\n<zwölf äpfel>\n<>\n<-5>\n<--stats>\n12 -5 9\n", &[]);
    }
}

#[test]
fn lines_come_without_their_ends() {
    let source = r#"fn main() {
        let lines = Vec::new();
        while let Some(line) = read_line() { lines.push(line); }
        println(join(lines, "|"));
        println("{read_line()}");
    }"#;
    for mode in STRESS_MODES {
        let ran = Sandbox::with(&[("main.sid", source)])
            .sidle_with_input(&[&["run", "main.sid"], mode].concat(), "one\r\n\ntwo\nlast");
        ran.expect(0, "one||two|last\nNone\n", &[]);
    }
}

#[test]
fn files_are_read_and_written() {
    let source = r#"fn main() {
        let text = read_file("in" + ".txt").unwrap();
        let written = write_file("out" + ".txt", text.to_upper().repeat(2));
        let refused = write_file("no/such/folder", text);
        let missing = read_file("missing");
        println("{written} {refused} {missing}");
    }"#;
    for mode in STRESS_MODES {
        let sandbox = Sandbox::with(&[("main.sid", source), ("in.txt", "moved\n")]);
        sandbox.sidle(&[&["run", "main.sid"], mode].concat()).expect(0, "true false None\n", &[]);
        assert_eq!(sandbox.read("out.txt"), "MOVED\nMOVED\n");
    }
}

#[test]
fn exit_keeps_what_was_printed_on_both_streams() {
    let source = r#"fn leave(status: int) { eprintln("leaving with {status}"); exit(status) }
        fn main() { print("no newline"); leave(arg_int(0, 3)); println("not reached"); }"#;
    for mode in STRESS_MODES {
        let ran = run(source, mode);
        ran.expect(3, "no newline", &[]);
        assert_eq!(ran.err, "leaving with 3\n");
    }
}

#[test]
fn a_prompt_is_shown_before_input_is_awaited() {
    let sandbox =
        Sandbox::with(&[("main.sid", r#"fn main() { println("name?"); println("hi {read_line().unwrap()}"); }"#)]);
    let mut child = sandbox.command(&["run", "main.sid"]).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "name?");
    child.stdin.take().unwrap().write_all(b"Ada\n").unwrap();
    assert_eq!(lines.next().unwrap(), "hi Ada");
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_pipe_ends_an_endless_program_quietly() {
    let sandbox = Sandbox::with(&[("main.sid", r#"fn main() { loop { println("yes"); } }"#)]);
    let mut child = sandbox.command(&["run", "main.sid"]).spawn().unwrap();
    drop(child.stdout.take());
    let ended = child.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), &ended.stderr[..]), (Some(141), &b""[..]));
}

#[test]
fn output_that_cannot_be_written_is_an_error() {
    let sandbox = Sandbox::with(&[("main.sid", r#"fn main() { println("lost"); }"#)]);
    let ended = sandbox.command(&["run", "main.sid"]).stdout(File::create("/dev/full").unwrap()).output().unwrap();
    assert_eq!(ended.status.code(), Some(70));
    assert!(String::from_utf8_lossy(&ended.stderr).contains("cannot write to standard output"));
}
