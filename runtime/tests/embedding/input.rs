//! The standard input that a host shares with its runtimes.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::{env, thread};

use sidle::Runtime;

const SOURCE: &str = r#"
    extern fn pause();
    fn leave_a_reader() { spawn(|| read_line()); pause(); }
    fn line() -> string { read_line().unwrap_or("nothing") }"#;

/// Says on standard error when it wants each line.
fn read_after_abandoned_waits() {
    let builder = Runtime::builder().heap_limit(8 << 20).function("pause", |_, ()| {
        thread::sleep(std::time::Duration::from_millis(50));
        Ok(())
    });
    let [mut first, mut second] = [(); 2].map(|()| builder.compile("a.sid", SOURCE).unwrap());
    let abandon = |runtime: &mut Runtime| {
        (0..2).for_each(|_| runtime.call::<()>("leave_a_reader", ()).unwrap());
        eprintln!("ready");
    };
    abandon(&mut first);
    assert_eq!(first.call::<String>("line", ()).unwrap(), "one");
    abandon(&mut first);
    assert_eq!(second.call::<String>("line", ()).unwrap(), "two");
    abandon(&mut second);
    drop(second);
    assert_eq!(io::stdin().lines().next().unwrap().unwrap(), "three");
    abandon(&mut first);
    assert_eq!(io::stdin().lines().next().unwrap().unwrap(), "half a line");
}

#[test]
fn a_call_that_ends_while_a_thread_waits_for_input_loses_no_line() {
    const MARKER: &str = "SIDLE_TEST_HAS_OWN_INPUT";
    if env::var_os(MARKER).is_some() {
        return read_after_abandoned_waits();
    }
    let mut again = Command::new(env::current_exe().unwrap());
    again.args(["--exact", thread::current().name().unwrap(), "--nocapture"]).env(MARKER, "1");
    let mut child = again.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut input, mut messages) = (child.stdin.take().unwrap(), BufReader::new(child.stderr.take().unwrap()).lines());
    for line in ["one\n", "two\n", "three\nhalf", " a line\n"] {
        assert_eq!(messages.next().unwrap().unwrap(), "ready");
        input.write_all(line.as_bytes()).unwrap();
    }
    drop(input);
    assert!(child.wait().unwrap().success(), "{:?}", Vec::from_iter(messages));
}
