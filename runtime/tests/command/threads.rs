//! How programs with several threads end, and what holds them up.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::Command;

use crate::sandbox::{Ran, Sandbox, run};

#[test]
fn a_deadlock_shows_where_every_thread_waits() {
    let source = "fn cross(first: Mutex, second: Mutex, said: Channel<()>, heard: Channel<()>) {
            first.with(|| { said.send(()); heard.recv(); second.with(|| ()) })
        }
        fn main() {
            let (a, b, up, down) = (Mutex::new(), Mutex::new(), Channel::new(1), Channel::new(1));
            spawn(|| cross(a, b, up, down));
            spawn(|| cross(b, a, down, up)).join();
        }";
    let ran = run(source, &[]);
    ran.expect(70, "", &["deadlock", "Thread::join", "(main.sid:7:"]);
    let headings: Vec<&str> = ran.err.lines().filter(|line| line.starts_with("in ")).collect();
    assert_eq!(headings, ["in the main thread", "in thread 1", "in thread 2"]);
    assert_eq!(ran.err.matches("at cross (main.sid:2:").count(), 2, "{}", ran.err);
}

#[test]
fn misuse_traps_without_a_second_thread_and_in_the_interpreter() {
    let cases = [
        ("let m = Mutex::new(); m.with(|| m.with(|| ()));", "re-entered a `Mutex`"),
        ("let c: Channel<int> = Channel::new(0);", "capacity must be at least 1"),
        ("let c = Channel::new(1); c.send(1); c.send(2);", "deadlock"),
        ("let c = Channel::new(1); c.close(); c.send(1);", "closed channel"),
    ];
    for (body, words) in cases {
        for mode in ["-O2", "--interpret"] {
            run(&format!("fn main() {{ {body} }}"), &[mode]).expect(70, "", &[words, "at main (main.sid:1:"]);
        }
    }
}

#[test]
fn any_thread_ends_the_program_whatever_the_others_do() {
    let others = "spawn(|| loop {}); spawn(|| loop { [0; 9]; \"{clock_ns()}\"; }); spawn(|| read_line());";
    for (ending, status) in
        [("spawn(|| -> int { exit(3) }); read_line();", 3), ("spawn(|| [0][1]); loop {}", 70), ("", 0)]
    {
        let sandbox = Sandbox::with(&[("main.sid", &format!("fn main() {{ println(\"kept\"); {others} {ending} }}"))]);
        let mut child = sandbox.command(&["run", "main.sid"]).spawn().unwrap();
        let _open_input = child.stdin.take();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(status), &b"kept\n"[..]));
    }
}

#[test]
fn a_thread_that_waits_for_input_holds_up_no_collection() {
    let source = r#"fn main() {
        let asked = Channel::new(1);
        let reader = spawn(|| { let prefix = "got {arg_int(0, 1)} "; asked.send(()); prefix + read_line().unwrap() });
        asked.recv();
        for _ in 0..200 { gc_collect(); }
        eprintln("collected");
        println(reader.join());
    }"#;
    let sandbox = Sandbox::with(&[("main.sid", source)]);
    let mut child = sandbox.command(&["run", "--gc", "semispace", "--gc-stress", "main.sid"]).spawn().unwrap();
    assert_eq!(BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap(), "collected");
    child.stdin.take().unwrap().write_all(b"line\n").unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, b"got 1 line\n");
}

#[test]
fn a_thread_that_waits_for_a_reader_holds_up_no_collection() {
    let source = r#"fn main() {
        let started = Channel::new(1);
        let writer = spawn(|| { let text = "x".repeat(1_000_000); started.send(()); print(text) });
        started.recv();
        for _ in 0..200 { gc_collect(); }
        write_file("signal", "collected");
        writer.join();
    }"#;
    let sandbox = Sandbox::with(&[("main.sid", source)]);
    assert!(Command::new("mkfifo").arg(sandbox.path("signal")).status().unwrap().success());
    let (mut child, mut printed) = (sandbox.command(&["run", "main.sid"]).spawn().unwrap(), Vec::new());
    assert_eq!(sandbox.read("signal"), "collected");
    child.stdout.take().unwrap().read_to_end(&mut printed).unwrap();
    assert_eq!((child.wait().unwrap().code(), printed.len()), (Some(0), 1_000_000));
}

#[test]
fn the_program_ends_while_a_thread_waits_to_write_a_pipe() {
    let source = r#"fn main() {
        spawn(|| write_file("pipe", "x".repeat(1_000_000)));
        read_line();
        println("done");
    }"#;
    let sandbox = Sandbox::with(&[("main.sid", source)]);
    assert!(Command::new("mkfifo").arg(sandbox.path("pipe")).status().unwrap().success());
    let child = sandbox.command(&["run", "main.sid"]).spawn().unwrap();
    // Opening waits for the writer, and a pipe holds less than it has to write.
    let _unread = File::open(sandbox.path("pipe")).unwrap();
    Ran::from(child.wait_with_output().unwrap()).expect(0, "done\n", &[]);
}

#[test]
fn thousands_of_threads_wait_for_input_and_each_gets_a_line() {
    let source = r#"fn main() {
        let started = Channel::new(9000);
        let readers = array_from(9000, |_| spawn(|| { started.send(()); read_line().unwrap().parse_int().unwrap() }));
        for _ in readers { started.recv(); }
        eprintln("waiting");
        let mut sum = 0;
        for reader in readers { sum += reader.join(); }
        println("{sum}");
    }"#;
    let sandbox = Sandbox::with(&[("main.sid", source)]);
    let mut child = sandbox.command(&["run", "main.sid"]).spawn().unwrap();
    assert_eq!(BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap(), "waiting");
    let lines: String = (0..9000).map(|number| format!("{number}\n")).collect();
    child.stdin.take().unwrap().write_all(lines.as_bytes()).unwrap();
    Ran::from(child.wait_with_output().unwrap()).expect(0, "40495500\n", &[]);
}

#[test]
fn a_thread_that_keeps_taking_a_mutex_lets_another_have_it() {
    let source = r#"fn main() {
        let (mutex, started) = (Mutex::new(), Channel::new(1));
        let mut is_wanted = true;
        let hog = spawn(|| {
            started.send(());
            for _ in 0..10_000 {
                if !mutex.with(|| { keep_alive([1; 200_000]); is_wanted }) { return "gave way"; }
            }
            "never gave way"
        });
        started.recv();
        for _ in 0..10 { mutex.with(|| ()); gc_collect(); }
        mutex.with(|| { is_wanted = false; });
        println(hog.join());
    }"#;
    run(source, &[]).expect(0, "gave way\n", &[]);
}

const GATED_THREADS: &str = r#"fn main() {
    let gate: Channel<int> = Channel::new(1);
    let threads = array_from(arg_int(0, 0), |id| spawn(|| { let own = [id]; gate.recv(); own[0] }));
    gc_collect();
    gate.close();
    let mut sum = 0;
    for thread in threads { sum += thread.join(); }
    println("{sum}");
}"#;

#[test]
fn a_thousand_threads_live_at_once() {
    run(GATED_THREADS, &["1000"]).expect(0, "499500\n", &[]);
}

#[test]
fn too_many_threads_are_out_of_memory() {
    run(GATED_THREADS, &["100000"]).expect(70, "", &["out of memory", "at spawn", "main.sid:3:"]);
}

#[test]
fn threads_run_in_limited_address_space_until_it_is_full() {
    let sandbox = Sandbox::with(&[("main.sid", GATED_THREADS)]);
    let limited = |threads: usize| {
        let script = format!("ulimit -v 4000000; exec \"$0\" run main.sid {threads}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_sidle")]).current_dir(sandbox.path(".")).output().unwrap()
    };
    assert_eq!(limited(20).stdout, b"190\n");
    let refused = limited(5000);
    assert_eq!(refused.status.code(), Some(70));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("out of memory"));
}

#[test]
fn many_locks_and_channels_lose_no_update_and_end_in_an_exact_deadlock() {
    let source = r#"fn main() {
        let (locks, counts) = (array_from(700, |_| Mutex::new()), [0; 700]);
        let ring: [Channel<int>] = array_from(8, |_| Channel::new(1));
        let threads = array_from(8, |id| spawn(|| {
            for turn in 0..2100 {
                ring[(id + 1) % 8].send(turn);
                let at = ring[id].recv().unwrap() % 700;
                locks[at].with(|| { counts[at] += 1; });
            }
        }));
        for thread in threads { thread.join(); }
        for count in counts { assert_eq(count, 24); }
        println("counted");
        for id in 0..8 { spawn(|| ring[id].recv()); }
        ring[0].recv();
    }"#;
    let ran = run(source, &[]);
    ran.expect(70, "counted\n", &["deadlock"]);
    assert_eq!(ran.err.lines().filter(|line| line.starts_with("in ")).count(), 9, "{}", ran.err);
}
