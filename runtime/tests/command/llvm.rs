//! `--backend llvm` and `emit --stage llvm`. The tests that need `llc` run only if asked, as the conformance cases do.

use crate::sandbox::{Sandbox, project_path};

const HELLO: (&str, &str) = ("main.sid", r#"fn main() { println("hello"); }"#);
const LINK: &str = "sidle library . && llc-22 -O2 -filetype=obj out.ll && cc -no-pie out.o";

const INLINED: &str = r#"declare void @sidle_trap_bounds(i64, i64)
define i32 @main() !dbg !3 {
  call void @sidle_trap_bounds(i64 3, i64 2), !dbg !6
  ret i32 0
}
!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "my \22app\22.ml", directory: "/src")
!2 = !DIFile(filename: "lib/list.ml", directory: "/src")
!3 = distinct !DISubprogram(name: "App.run", file: !1, line: 1, unit: !0)
!4 = distinct !DISubprogram(name: "List.nth", file: !2, line: 20, unit: !0)
!5 = !DILocation(line: 7, column: 2, scope: !3)
!6 = !DILocation(line: 23, column: 9, scope: !4, inlinedAt: !5)"#;

#[test]
fn a_missing_llc_is_named_with_what_to_install() {
    let old = "#!/bin/sh\necho 'Debian LLVM version 14.0.6'";
    let sandbox = Sandbox::with(&[HELLO, ("main.out", "hello\n"), ("llc", old)]);
    sandbox.shell("chmod +x llc").expect(0, "", &[]);
    for command in ["run main.sid", "build main.sid -o main", "test .", "bench main.sid", "validate main.sid", "fuzz"] {
        let ran = sandbox.shell(&format!("SIDLE_LLC= PATH=/nowhere sidle {command} --backend llvm"));
        ran.expect(2, "", &["`llc`, is not on the path", "install LLVM 22 or later"]);
    }
    for (variables, words) in [
        ("SIDLE_LLC= PATH=.", "from LLVM 14 and too old"),
        ("SIDLE_LLC=./llc", "SIDLE_LLC names `./llc`, which is from LLVM 14"),
        ("SIDLE_LLC=./gone", "cannot run"),
        ("SIDLE_LLC=true", "is no `llc`"),
    ] {
        sandbox.shell(&format!("{variables} sidle run --backend llvm main.sid")).expect(2, "", &[words, "llvm-22"]);
    }
    sandbox.shell("SIDLE_LLC= PATH=. sidle validate main.sid").expect(0, "", &["in 10 modes\n"]);
    sandbox.shell("SIDLE_LLC=./llc sidle validate main.sid").expect(2, "", &["too old"]);
}

#[test]
fn an_llc_that_fails_is_heard_by_every_command() {
    let broken = "#!/bin/sh\necho 'LLVM version 22.1.0'; [ $1 = --version ] || { echo broken >&2; exit 1; }";
    let sandbox = Sandbox::with(&[HELLO, ("main.out", "hello\n"), ("llc", broken)]);
    for (command, status) in [
        ("run --backend llvm main.sid", 71),
        ("build --backend llvm main.sid -o main", 71),
        ("bench --backend llvm main.sid", 71),
        ("test --backend llvm main.sid", 1),
        ("validate main.sid", 1),
        ("fuzz --replay main.sid", 1),
    ] {
        sandbox.shell(&format!("chmod +x llc; SIDLE_LLC=./llc sidle {command}")).expect(status, "", &["broken"]);
    }
    sandbox.shell("SIDLE_LLC=./llc sidle validate --backend sidle main.sid").expect(0, "", &[]);
}

#[test]
#[ignore = "needs LLVM"]
fn the_commands_take_it() {
    let sandbox = Sandbox::with(&[HELLO, ("main.out", "hello\n")]);
    sandbox.shell("sidle build --backend llvm main.sid -o main && ./main").expect(0, "hello\n", &[]);
    sandbox.shell("sidle test --backend llvm .").expect(0, "", &["1 passed"]);
    sandbox.shell("sidle bench --backend llvm --runs 1 --json main.sid | grep -c backend=llvm").expect(0, "1\n", &[]);
    sandbox.shell("sidle validate main.sid").expect(0, "", &["and with LLVM's code in 3"]);
    sandbox.shell("sidle fuzz --backend llvm --seed 1 --cases 100 --generator ir").expect(
        0,
        "",
        &["100 of them agree"],
    );
}

#[test]
#[ignore = "needs LLVM"]
fn a_backtrace_leaves_out_what_gives_main_its_arguments() {
    let sandbox = Sandbox::with(&[("main.ll", &INLINED.replace("@main()", "@main(i32 %count, ptr %words) noinline"))]);
    let ran = sandbox
        .shell(&format!("sidle emit --stage llvm main.ll > out.ll && {LINK} libsidle.a -lm -pthread && ./a.out"));
    assert!(ran.err.ends_with("  at App.run (my \"app\".ml:7:2)\n"), "{}", ran.err);
}

#[test]
#[ignore = "needs LLVM"]
fn backtraces_have_the_front_ends_files_and_inlined_frames() {
    let sandbox = Sandbox::with(&[("main.ll", INLINED)]);
    for command in [
        "sidle run main.ll",
        "sidle run --backend llvm main.ll",
        "sidle run --backend llvm -O0 main.ll",
        "sidle build --backend llvm main.ll -o main && strip main && ./main",
        &format!("sidle emit --stage llvm main.ll > out.ll && {LINK} libsidle.a -lm -pthread && ./a.out"),
    ] {
        sandbox.shell(command).expect(
            70,
            "",
            &["  at List.nth (lib/list.ml:23:9)\n  at App.run (my \"app\".ml:7:2)\n"],
        );
    }
}

#[test]
#[ignore = "needs LLVM"]
fn emitted_code_links_with_objects_of_c() {
    let ir = "@own = external thread_local global i64
        declare i64 @twice(ptr, i64)
        declare void @sidle_print_i64(i64)
        declare void @sidle_gc()
        define i64 @next(i64 %number) {
          call void @sidle_gc()
          %more = add i64 %number, 1
          ret i64 %more
        }
        define i32 @main() {
          %start = load i64, ptr @own
          %result = call i64 @twice(ptr @next, i64 %start)
          call void @sidle_print_i64(i64 %result)
          ret i32 0
        }";
    let c = "_Thread_local long own = 40; long twice(long (*f)(long), long n) { return f(f(n)); }";
    let sandbox = Sandbox::with(&[("main.ll", ir), ("twice.c", c)]);
    let link = format!("{LINK} twice.c -Wl,--gc-sections libsidle.a -lm -pthread");
    sandbox.shell(&format!("sidle emit --stage llvm --gc semispace main.ll > out.ll && {link} && ./a.out")).expect(
        0,
        "42\n",
        &[],
    );
    sandbox.shell("SIDLE_OPTIONS='--gc generational' ./a.out").expect(2, "", &["rebuild it with `--gc generational`"]);
    let calls_header = format!("echo 'void sidle_gc(void); {}' > twice.c", c.replace("return", "sidle_gc(); return"));
    sandbox.shell(&format!("{calls_header} && {link} && ./a.out")).expect(
        2,
        "",
        &["both code from `emit --stage llvm`"],
    );
}

#[test]
#[ignore = "needs LLVM"]
fn llvms_verifier_accepts_what_is_emitted() {
    let verify = "sidle emit --stage llvm \"$file\" | opt-22 -disable-output -passes='verify,verify<safepoint-ir>'";
    let script = format!("for file in '{}'/*.ll; do {verify} || exit; done", project_path("examples").display());
    Sandbox::with(&[]).shell(&script).expect(0, "", &[]);
}
