//! `sidle build`, and what its executables do.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::sandbox::{Ran, Sandbox};

const CHURN: &str = r#"fn item(i: int) -> string {
    assert(i != arg_int(0, -1));
    "item {i}"
}
fn main() {
    let kept = Vec::new();
    for i in 0..100 { kept.push(item(i)); }
    println(kept[99]);
}"#;

/// Builds `program` from the last file, and removes them all.
fn built(files: &[(&str, &str)], options: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    sandbox.sidle(&[&["build", files[files.len() - 1].0, "-o", "program"], options].concat()).expect(0, "", &[]);
    files.iter().for_each(|(name, _)| fs::remove_file(sandbox.path(name)).unwrap());
    sandbox
}

fn command(sandbox: &Sandbox, options: &str) -> Command {
    let mut command = Command::new(sandbox.path("program"));
    command.env_clear().env("SIDLE_OPTIONS", options).current_dir(sandbox.path("")).stdin(Stdio::null());
    command
}

fn run(sandbox: &Sandbox, options: &str, arguments: &[&str]) -> Ran {
    command(sandbox, options).args(arguments).output().unwrap().into()
}

const EXECUTABLE: u8 = 1;
const WRITABLE: u8 = 2;

/// The flags of each of the ELF file's segments, and where it would lie in the file if all of it were there.
fn segments(sandbox: &Sandbox) -> Vec<(u8, Range<u64>)> {
    let file = fs::read(sandbox.path("program")).unwrap();
    let segment = |header: &[u8]| {
        let [offset, bytes] = [8, 40].map(|at| u64::from_le_bytes(*header[at..].first_chunk().unwrap()));
        (header[4], offset..offset + bytes)
    };
    file[64..].chunks(56).take(file[56].into()).map(segment).collect()
}

#[test]
fn it_runs_alone_and_traps_as_run_does() {
    let sandbox = built(&[("churn.sid", CHURN)], &[]);
    run(&sandbox, "", &[]).expect(0, "item 99\n", &[]);
    let trapped = run(&sandbox, "", &["7"]);
    trapped.expect(70, "", &["at item (churn.sid:2:5)\n  at main (churn.sid:7:"]);
    assert_eq!(trapped.err, Sandbox::with(&[("churn.sid", CHURN)]).sidle(&["run", "churn.sid", "7"]).err);
}

#[test]
fn options_are_spelt_as_for_run() {
    let sandbox = built(&[("churn.sid", CHURN)], &[]);
    let options = "--gc-stress=9 --gc=semispace --gc-stress --gc-verify --stats --stats-json 'a b'.json";
    run(&sandbox, options, &[]).expect(0, "item 99\n", &["safepoints passed"]);
    let stats: serde_json::Value = serde_json::from_str(&sandbox.read("a b.json")).unwrap();
    assert!(stats["objects_moved"].as_u64() > Some(100) && stats["minor_collections"] == 0, "{stats}");
    assert_eq!(stats["collections"], stats["safepoints"]);
    run(&sandbox, "--heap-limit 8K", &[]).expect(70, "", &["out of memory"]);
    for (options, message) in [
        ("--interpret", "invalid option '--interpret'; an executable takes --gc, --gc-stress,"),
        ("--gc-stress 5", "unexpected argument \"5\""),
        ("--gc-stress=0", "invalid value '0' for '--gc-stress': expected a whole number from 1 up"),
        ("--gc copying", "expected generational or semispace or concurrent"),
        ("--stats-json --stats", "--stats-json needs a value"),
        ("--stats=yes", "unexpected argument for option '--stats'"),
        ("--stats-json 'open", "a quote is not closed"),
        ("--stats-json no/such", "cannot write no/such"),
        ("--nursery 4K", "--nursery must be at least 16K"),
    ] {
        run(&sandbox, options, &[]).expect(2, "", &[message]);
    }
}

#[test]
fn a_collector_that_the_barrier_does_not_serve_is_refused() {
    let sandbox = built(&[("churn.sid", CHURN)], &["--gc", "semispace", "-O0"]);
    run(&sandbox, "--gc-stress --stats", &[]).expect(0, "item 99\n", &["(0 minor"]);
    run(&sandbox, "--gc generational", &[]).expect(2, "", &["rebuild it with `--gc generational`"]);
}

/// Between them, they have all that loading fills in: layouts, jump tables, thread-local globals and C's names.
#[test]
fn ir_is_loaded_where_it_lies() {
    let other = r#"@aligned = global i64 5, align 2097152
        @large = global [500000000 x i8] zeroinitializer
        @own = thread_local global ptr @aligned
        @print = global ptr @printf
        declare i32 @printf(ptr, ...)"#;
    let main = r#"@aligned = external global i64
        @large = external global [500000000 x i8]
        @own = external thread_local global ptr
        @print = external global ptr
        @format = constant [18 x i8] c"%s %d %d %d %.1f\0A\00"
        @layout = constant [4 x i32] [i32 16, i32 0, i32 1, i32 8]
        declare ptr addrspace(1) @sidle_alloc_layout(ptr, i64)
        declare ptr @sidle_layout(ptr addrspace(1))
        declare double @llvm.exp2.f64(double)
        define i32 @main(i32 %argc, ptr %argv) {
          %name = load ptr, ptr %argv
          store volatile i8 1, ptr getelementptr (i8, ptr @large, i64 499999999)
          %address = load volatile ptr, ptr @own
          %five = load i32, ptr %address
          %bits = ptrtoint ptr %address to i32
          %low = and i32 %bits, 2097151
          %object = call ptr addrspace(1) @sidle_alloc_layout(ptr @layout, i64 0)
          %found = call ptr @sidle_layout(ptr addrspace(1) %object)
          %is = icmp eq ptr %found, @layout
          %one = zext i1 %is to i32
          %count = sitofp i32 %argc to double
          %power = call double @llvm.exp2.f64(double %count)
          %callee = load volatile ptr, ptr @print
          call i32 (ptr, ...) %callee(ptr @format, ptr %name, i32 %five, i32 %low, i32 %one, double %power)
          %target = select i1 %is, ptr blockaddress(@main, %done), ptr blockaddress(@main, %wrong)
          indirectbr ptr %target, [label %done, label %wrong]
        done:
          ret i32 %argc
        wrong:
          ret i32 9
        }"#;
    let sandbox = built(&[("other.ll", other), ("main.ll", main)], &["-O0", "--link", "other.ll"]);
    sandbox.shell("./program a b").expect(3, "./program 5 0 1 8.0\n", &[]);
    assert!(fs::metadata(sandbox.path("program")).unwrap().len() < 100 << 20);
}

#[test]
fn threads_share_a_moving_heap() {
    let source = r#"fn count(up_to: int) -> string {
        let kept = Vec::new();
        for i in 0..up_to { kept.push("{i}"); }
        kept[up_to / 2]
    }
    fn main() {
        let other = spawn(|| count(9000));
        let own = count(5000);
        println("{own} {other.join()}");
    }"#;
    run(&built(&[("a.sid", source)], &[]), "--nursery 16K --gc-threads 2", &[]).expect(0, "2500 4500\n", &[]);
}

#[test]
fn nothing_is_both_writable_and_executable() {
    let sandbox = built(&[("a.sid", r#"fn main() { print(read_file("/proc/self/maps").unwrap()); }"#)], &[]);
    let maps = run(&sandbox, "", &[]).out;
    assert!(maps.contains("[stack]") && !maps.contains(" rwx"), "{maps}");
    assert!(!maps.contains("libm.so") && !maps.contains("libgcc_s"), "{maps}");
    assert!(segments(&sandbox).iter().all(|(flags, _)| flags & (WRITABLE | EXECUTABLE) != WRITABLE | EXECUTABLE));
}

/// `perf` would otherwise give a variable's name to samples in compiled code.
#[test]
fn the_runtimes_zeroed_variables_reach_no_code_in_the_file() {
    let segments = segments(&built(&[("a.sid", CHURN)], &[]));
    let (_, variables) = segments.iter().find(|(flags, _)| flags & WRITABLE != 0).unwrap();
    let (_, code) = segments.iter().rfind(|(flags, _)| flags & EXECUTABLE != 0).unwrap();
    assert!(variables.end <= code.start, "{segments:x?}");
}

#[test]
fn a_shared_library_is_looked_for_beside_it_and_then_where_it_was() {
    let main = "declare i32 @answer()  define i32 @main() { %a = call i32 @answer()  ret i32 %a }";
    let sandbox = Sandbox::with(&[("main.ll", main), ("a.c", "int NAME(void) { return ANSWER; }")]);
    let library = |name: &str, answer: u8, path: &str| {
        format!("cc -shared -fPIC -Wl,-soname,liba.so.1 -DNAME={name} -DANSWER={answer} a.c -o {path}")
    };
    let first = library("answer", 1, "lib/liba.so");
    let build = format!("mkdir lib bin other && {first} && sidle build --link lib/liba.so main.ll -o bin/program");
    sandbox.shell(&format!("{build} && cd / && \"$OLDPWD\"/bin/program")).expect(1, "", &[]);
    sandbox.shell(&format!("{} && bin/program", library("answer", 3, "bin/liba.so"))).expect(3, "", &[]);
    sandbox.shell("rm {bin,lib}/liba.so; bin/program").expect(2, "", &["cannot find liba.so; put it beside"]);
    let installed = |name| format!("{} && LD_LIBRARY_PATH=other bin/program", library(name, 4, "other/liba.so.1"));
    sandbox.shell(&installed("answer")).expect(4, "", &[]);
    sandbox.shell(&installed("renamed")).expect(2, "", &["needs `answer`, which is no longer in"]);
}

#[test]
fn a_failed_build_leaves_everything_as_it_was() {
    let files = [("good.sid", "fn main() {}"), ("bad.sid", "fn main() { x }"), ("none.sid", ""), ("old", "older")];
    let sandbox = Sandbox::with(&files);
    for (command, message) in [
        ("sidle build bad.sid -o old", "bad.sid:1:13"),
        ("sidle build none.sid -o old", "main"),
        ("PATH= sidle build good.sid -o old", "cannot find `cc`, which links executables; install a C compiler"),
        ("SIDLE_CC=false sidle build good.sid -o old", "`false` could not link"),
        ("sidle build good.sid -o ./good.sid", "it is the program"),
        ("sidle build good.sid -o .", "it is a folder"),
        ("sidle build good.sid -o no/such", "cannot write no/such: No such file"),
    ] {
        sandbox.shell(&format!("export TMPDIR=$PWD; {command}")).expect(2, "", &[message]);
    }
    assert!(files.iter().all(|(name, text)| sandbox.read(name) == *text));
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), files.len());
}

#[test]
fn a_build_repeats_exactly_and_replaces_a_program_that_is_running() {
    let source = r#"fn main() { println("ready"); read_line(); println("done"); }"#;
    let sandbox = built(&[("a.sid", source)], &[]);
    let mut running = command(&sandbox, "").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    fs::write(sandbox.path("a.sid"), source).unwrap();
    let script = "cp program first && sidle build a.sid -o program && sidle build a.sid -o /dev/stdout | cmp - first";
    sandbox.shell(&format!("{script} && cmp program first && test -x program")).expect(0, "", &[]);
    drop(running.stdin.take());
    Ran::from(running.wait_with_output().unwrap()).expect(0, "ready\ndone\n", &[]);
}

#[test]
fn its_streams_are_as_under_run() {
    let source =
        r#"fn main() { for i in 0..arg_int(0, 0) { println("{i}"); } println(read_line().unwrap_or("none")); }"#;
    let sandbox = built(&[("a.sid", source)], &[]);
    sandbox.shell("printf 'a\\nb\\n' >in; { ./program; cat; } <in; ./program <&-").expect(0, "a\nb\nnone\n", &[]);
    sandbox.shell("SIDLE_OPTIONS=--stats ./program 1000000 | head -1").expect(141, "0\n", &["collections"]);
    sandbox.shell("./program >/dev/full").expect(70, "", &["cannot write to standard output"]);
}

/// The program says on another descriptor that it has printed, since writing to standard error would flush.
#[test]
fn an_interrupt_loses_no_output_and_no_figures() {
    let source = r#"fn main() {
        let _other = spawn(|| { while true { keep_alive([1]); } });
        for i in 0..arg_int(0, 0) { println("{i}"); }
        read_file("fifo");
        while true {}
    }"#;
    let sandbox = built(&[("a.sid", source)], &[]);
    for (lines, options) in [(3, ""), (100, ""), (3, "--stats")] {
        sandbox.shell("rm -f fifo; mkfifo fifo").expect(0, "", &[]);
        let mut command = command(&sandbox, options);
        let mut job = command.arg(lines.to_string()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        fs::write(sandbox.path("fifo"), "").unwrap();
        // SAFETY: the job has not been waited for, so the number is still its own.
        unsafe { libc::kill(job.id() as i32, libc::SIGTERM) };
        assert_eq!(BufReader::new(job.stdout.take().unwrap()).lines().count(), lines);
        let mut errors = String::new();
        job.stderr.take().unwrap().read_to_string(&mut errors).unwrap();
        assert_eq!(
            (job.wait().unwrap().signal(), errors.contains("collections")),
            (Some(libc::SIGTERM), !options.is_empty())
        );
    }
}

#[test]
fn a_programs_own_signals_are_as_in_c() {
    let main = r#"@only_term = constant [16 x i64] [i64 16384, REST]
        define i32 @main(i32 %argc, ptr %argv) {
          %number = alloca i32
          %waits = icmp eq i32 %argc, 1
          br i1 %waits, label %wait, label %raise
        wait:
          call i32 @sigprocmask(i32 0, ptr @only_term, ptr null)
          call i32 @system(ptr @kill)
          call i32 @sigwait(ptr @only_term, ptr %number)
          %status = load i32, ptr %number
          ret i32 %status
        raise:
          call i32 @raise(i32 15)
          call i32 @puts(ptr @kill)
          ret i32 0
        }
        @kill = constant [11 x i8] c"kill $PPID\00"
        declare i32 @sigprocmask(i32, ptr, ptr)
        declare i32 @sigwait(ptr, ptr)
        declare i32 @system(ptr)
        declare i32 @puts(ptr)
        declare i32 @raise(i32)"#;
    let sandbox = built(&[("a.ll", &main.replace("REST", &["i64 0"; 15].join(", ")))], &[]);
    run(&sandbox, "", &[]).expect(libc::SIGTERM, "", &[]);
    let raised = command(&sandbox, "").arg("raise").output().unwrap();
    assert_eq!((raised.status.signal(), &raised.stdout[..]), (Some(libc::SIGTERM), &[][..]));
}
