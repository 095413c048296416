//! The arguments, the streams and the libraries that a host chooses.

use std::io::{self, Read, Write};

use sidle::{ErrorKind::*, Runtime};

use crate::{add, expect_error, modes};

const SOURCE: &str = r#"
    fn echo() {
        for argument in args() { print("{argument} "); }
        eprintln(read_line().unwrap());
        spawn(|| println(read_line().unwrap())).join();
    }
    fn line() -> string { read_line().unwrap_or("nothing") }
    fn rest() -> int { read_file("/dev/stdin").unwrap().len() }
    fn greet() { println("hello") }"#;

#[test]
fn a_program_has_the_hosts_arguments_and_streams() {
    for mode in modes() {
        let [(printed, output), (reported, errors)] = [(); 2].map(|()| io::pipe().unwrap());
        let input = (&b"one\ntwo\n"[..]).chain(io::repeat(b'x').take(200_000));
        let builder = mode.arguments(["a", "b"]).stdin(input).stdout(output).stderr(errors);
        let mut runtime = builder.compile("a.sid", SOURCE).unwrap();
        runtime.call::<()>("echo", ()).unwrap();
        assert_eq!(runtime.call::<i64>("rest", ()).unwrap(), 200_000);
        assert_eq!(runtime.call::<String>("line", ()).unwrap(), "nothing");
        drop((builder, runtime));
        assert_eq!([printed, reported].map(|pipe| io::read_to_string(pipe).unwrap()), ["a b two\n", "one\n"]);
    }
}

#[test]
fn runtimes_that_share_an_input_take_only_their_own_lines() {
    let builder = Runtime::builder().heap_limit(8 << 20).stdin(&b"1\n2\n3"[..]);
    let mut runtimes = [(); 2].map(|()| builder.compile("a.sid", SOURCE).unwrap());
    assert_eq!(
        [0, 1, 0, 1].map(|index| runtimes[index].call::<String>("line", ()).unwrap()),
        ["1", "2", "3", "nothing"]
    );
}

#[test]
fn ir_calls_only_the_libraries_that_its_builder_names() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("libtriple.so");
    std::fs::write(path.with_extension("c"), "long triple(long n) { return 3 * n; }").unwrap();
    let mut compiler = std::process::Command::new("cc");
    assert!(
        compiler.args(["-shared", "-fPIC", "-o"]).args([&path, &path.with_extension("c")]).status().unwrap().success()
    );
    let text = "declare i64 @triple(i64)\n define i64 @run() {\n %n = call i64 @triple(i64 5)\n ret i64 %n\n}";
    // SAFETY: the library has no constructor.
    let mut linked = unsafe { Runtime::builder().library(&path) }.start().unwrap();
    add(&mut linked, "a.ll", text).unwrap();
    assert_eq!(linked.call::<i64>("run", ()).unwrap(), 15);
    expect_error(add(&mut Runtime::builder().start().unwrap(), "a.ll", text), Compile, "@triple");
}

/// Fails once, panics once, and then works.
struct Flaky(usize);

impl Flaky {
    fn attempt(&mut self) -> io::Result<()> {
        self.0 += 1;
        match self.0 {
            1 => Err(io::Error::other("unplugged")),
            2 => std::panic::resume_unwind(Box::new(())),
            _ => Ok(()),
        }
    }
}

impl Read for Flaky {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.attempt().and_then(|()| (&b"back\n"[..]).read(buffer))
    }
}

impl Write for Flaky {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt().map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_stream_that_fails_or_panics_is_a_trap() {
    let mut runtime = Runtime::builder().stdin(Flaky(0)).stdout(Flaky(0)).compile("a.sid", SOURCE).unwrap();
    for words in ["unplugged", "panicked"] {
        expect_error(runtime.call::<String>("line", ()), Trap, words);
        expect_error(runtime.call::<()>("greet", ()), Trap, words);
    }
    assert_eq!(runtime.call::<String>("line", ()).unwrap(), "back");
    runtime.call::<()>("greet", ()).unwrap();
}

#[test]
fn a_failure_names_its_stream_even_if_that_buffers() {
    let buffered = || io::BufWriter::new(Flaky(0));
    let source = r#"fn say() { println("a") } fn complain() { eprintln("b") }"#;
    let mut runtime = Runtime::builder().stdout(buffered()).stderr(buffered()).compile("a.sid", source).unwrap();
    for (function, stream) in [("say", "standard output"), ("complain", "standard error")] {
        expect_error(runtime.call::<()>(function, ()), Trap, &format!("{stream}: unplugged"));
        expect_error(runtime.call::<()>(function, ()), Trap, &format!("{stream}: the host's writer panicked"));
    }
}
