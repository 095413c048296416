//! Scripted sessions of gdb, on an executable and on JIT code. They fail without gdb, so they run only if asked.

use std::process::{Command, Stdio};
use std::{env, fs};

use regex_lite::Regex;

use crate::sandbox::{Ran, Sandbox, project_path};

const SOURCE: &str = r#"fn depth(n: int) -> int {
    if n == 0 {
        gc_collect();
        return arg_int(0, 0);
    }
    let below = depth(n - 1);
    below + 1
}
fn twice(n: int) -> int {
    let once = depth(n);
    println("{once}");
    println("again");
    once * 2
}
fn main() {
    let result = twice(arg_int(0, 2));
    println("{result}");
}"#;

const SORTS: &str = r#"@numbers = global [2 x i32] [i32 2, i32 1]
declare void @qsort(ptr, i64, i64, ptr)
declare void @sidle_gc()
define i32 @compare(ptr %left, ptr %right) {
  call void @sidle_gc()
  ret i32 1
}
define void @sort() noinline {
  call void @qsort(ptr @numbers, i64 2, i64 4, ptr @compare)
  ret void
}
define i32 @main() {
  call void @sort()
  ret i32 0
}"#;

/// The runtime's function behind `@sidle_gc`, whatever the hash at the end of its name.
const BREAK_IN_RUNTIME: &str = "rbreak ^sidle_gc::mutator::Mutator::collect::h";

fn gdb(sandbox: &Sandbox, script: &str, command: &[&str]) -> String {
    fs::write(sandbox.path("script"), format!("set breakpoint pending on\n{script}\n")).unwrap();
    let mut gdb = Command::new("gdb");
    gdb.args(["-batch", "-nx", "-x", "script", "--args"]).args(command).current_dir(sandbox.path(""));
    let ran = Ran::from(gdb.env("UNDER_GDB", "1").stdin(Stdio::null()).output().expect("cannot run gdb"));
    assert!(ran.status == Some(0) && !ran.out.contains("Backtrace stopped"), "{}{}", ran.out, ran.err);
    ran.out
}

/// What gdb prints with an executable, and then with `run`.
fn sessions(file: (&str, &str), options: &[&str], script: &str) -> [String; 2] {
    let sandbox = Sandbox::with(&[file]);
    sandbox.sidle(&[&["build", file.0, "-o", "program"], options].concat()).expect(0, "", &[]);
    let run = [&[env!("CARGO_BIN_EXE_sidle"), "run", "--gdb", file.0], options].concat();
    [&["./program"], &run[..]].map(|command| gdb(&sandbox, script, command))
}

/// The frames that are in the program's own files.
fn frames(session: &str) -> Vec<String> {
    let frame = Regex::new(r"(?m)^#\d+ +(?:0x\w+ in )?(\w+) \(\) at (?:/.*/)?(\w+\.(?:sid|ll|toy):\d+)$").unwrap();
    frame.captures_iter(session).map(|found| format!("{} {}", &found[1], &found[2])).collect()
}

#[test]
#[ignore = "needs gdb"]
fn it_stops_on_a_line_and_shows_the_callers() {
    for level in ["-O0", "-O2"] {
        for session in sessions(("a.sid", SOURCE), &[level], "break a.sid:3\nrun\nbt") {
            assert!(session.contains("3\t        gc_collect();"), "{session}");
            let expected = ["depth a.sid:3", "depth a.sid:6", "depth a.sid:6", "twice a.sid:10", "main a.sid:16"];
            assert_eq!(frames(&session), expected, "{session}");
        }
    }
}

#[test]
#[ignore = "needs gdb"]
fn next_goes_from_line_to_line_and_out() {
    for session in sessions(("a.sid", SOURCE), &["-O0"], "break twice\nrun\nnext\nnext\nnext\nnext\nbt") {
        let lines = Vec::from_iter(session.lines().filter_map(|line| line.split_once('\t')?.0.parse::<u32>().ok()));
        assert_eq!(lines, [10, 11, 12, 13, 17], "{session}");
        assert_eq!(frames(&session), ["main a.sid:17"], "{session}");
    }
}

#[test]
#[ignore = "needs gdb"]
fn next_follows_a_throw_to_its_handler() {
    let module = "define void @fail() {
          call void @sidle_throw(ptr addrspace(1) null)
          unreachable
        }
        define void @passes_on() {
          call void @fail()
          ret void
        }
        define i32 @main() personality ptr @sidle_personality {
          invoke void @passes_on() to label %done unwind label %handler
        handler:
          %pad = landingpad token cleanup
          call void @sidle_gc()
          br label %done
        done:
          ret i32 0
        }
        declare void @sidle_gc()
        declare void @sidle_throw(ptr addrspace(1))
        declare i32 @sidle_personality(...)";
    for session in sessions(("a.ll", module), &["-O0"], "break passes_on\nrun\nnext\nbt") {
        assert!(matches!(&frames(&session)[..], [frame] if frame.starts_with("main a.ll:1")), "{session}");
    }
}

#[test]
#[ignore = "needs gdb"]
fn a_backtrace_crosses_the_runtime_and_c() {
    for session in sessions(("a.ll", SORTS), &[], &format!("{BREAK_IN_RUNTIME}\nrun\nbt")) {
        assert_eq!(frames(&session), ["compare a.ll:5", "sort a.ll:9", "main a.ll:13"], "{session}");
        assert!(session.contains("Mutator::collect") && session.contains("qsort"), "{session}");
    }
}

/// The front end worked in another folder, and had inlined one function. Sidle inlines another.
#[test]
#[ignore = "needs gdb"]
fn it_shows_the_files_of_a_front_end_as_a_trap_does() {
    let module = fs::read_to_string(project_path("runtime/tests/conformance/trap/debug_locations.ll")).unwrap();
    let sources = Sandbox::with(&[("macros.toy", &format!("{}fail(index)\n", "\n".repeat(30)))]);
    let module = module.replace(r#"directory: ".""#, &format!(r#"directory: "{}""#, sources.path("").display()));
    let expected = ["item macros.toy:31", "corner shapes.toy:12", "area shapes.toy:20", "outline start.toy:5"];
    for level in ["-O0", "-O2"] {
        for session in sessions(("a.ll", &module), &[level], "break macros.toy:31\nrun\nbt") {
            assert!(session.contains("31\tfail(index)"), "{session}");
            assert_eq!(frames(&session), [&expected[..], &["main a.ll:29"]].concat(), "{session}");
        }
    }
}

/// Minor collections under a deep stack replace some return addresses.
#[test]
#[ignore = "needs gdb"]
fn a_watermark_hides_no_frame() {
    let source = "fn down(n: int) -> int {
        for _ in 0..100 { keep_alive([n; 400]); }
        if n == 0 { return clock_ns(); }
        down(n - 1) + 1
    }
    fn main() { down(300); }";
    let script = "rbreak ^sidle_vm::builtins::system::clock_ns\nrun\nbt";
    let sandbox = Sandbox::with(&[("a.sid", source)]);
    let session = gdb(&sandbox, script, &[env!("CARGO_BIN_EXE_sidle"), "run", "--gdb", "-O0", "a.sid"]);
    let expected = [&["down a.sid:3"][..], &["down a.sid:4"; 300], &["main a.sid:6"]].concat();
    assert_eq!(frames(&session), expected);
    let addresses = Regex::new(r"(0x\w+) in down \(\) at a.sid:4").unwrap();
    let distinct = std::collections::BTreeSet::from_iter(addresses.captures_iter(&session).map(|it| it[1].to_owned()));
    assert_eq!(distinct.len(), 2, "no frame has a watermark:\n{session}");
}

/// As a profiler or an interrupt may stop it anywhere: in prologues, in stubs, and between the stacks.
#[test]
#[ignore = "needs gdb"]
fn every_instruction_leads_out_to_main() {
    let sandbox = Sandbox::with(&[("a.ll", SORTS)]);
    let steps = |from: &str, count| format!("tbreak {from}\ncontinue\n{}", "stepi\nbt -1\n".repeat(count));
    let script = ["break main\nrun\n".into(), steps("sort", 40), steps("'<CallBack>'", 25), steps("compare", 25)];
    let script = script.concat() + &steps("a.ll:6", 70);
    for options in [&[][..], &["--frame-pointers"]] {
        sandbox.sidle(&[&["build", "a.ll", "-o", "program"], options].concat()).expect(0, "", &[]);
        assert_eq!(frames(&gdb(&sandbox, &script, &["./program"])), ["main a.ll:13"; 160]);
    }
}

/// This test runs itself under gdb.
#[test]
#[ignore = "needs gdb"]
fn an_embedder_shows_each_addition() {
    if env::var_os("UNDER_GDB").is_some() {
        let builder = sidle::Runtime::builder().gdb(true).optimise(false);
        for _ in 0..2 {
            let mut runtime = builder.compile("a.sid", "fn half(n: int) -> int {\n n / 2\n}").unwrap();
            runtime.add("b.sid", "extern fn half(n: int) -> int;\nfn more(n: int) -> int {\n half(n) + 1\n}").unwrap();
            assert_eq!(runtime.call::<i64>("more", 8).unwrap(), 5);
        }
        return;
    }
    let this = env::current_exe().unwrap();
    let command = [this.to_str().unwrap(), "--ignored", "an_embedder_shows_each_addition"];
    let session = gdb(&Sandbox::with(&[]), "break a.sid:2\nrun\nbt\ncontinue\nbt\ninfo breakpoints", &command);
    assert_eq!(frames(&session), ["half a.sid:2", "more b.sid:3"].repeat(2), "{session}");
    assert!(session.contains("gdb::an_embedder_shows_each_addition") && !session.contains("<MULTIPLE>"), "{session}");
}
