//! `libsidle.a` under code that Sidle has not compiled. The tests that need LLVM run only if asked.

use regex_lite::Regex;

use crate::sandbox::{Sandbox, project_path};

const STRESS: &str = "SIDLE_OPTIONS='--gc-stress --gc-verify --stats'";
const LIBRARIES: &str = "libsidle.a -lm -ldl -pthread";
const FRAMES: &str = include_str!("library/frames.ll");

fn with_library(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    sandbox.sidle(&["library", "."]).expect(0, "", &[]);
    sandbox
}

#[test]
fn a_host_in_c() {
    let sandbox = with_library(&[("host.c", include_str!("library/host.c"))]);
    sandbox.shell(&format!("cc -g -Wall -Wextra -Werror host.c {LIBRARIES} -o host")).expect(0, "", &[]);
    for options in ["--nursery 64K --gc-verify", "--gc-stress --gc-verify", "--gc semispace --gc-stress"] {
        let ran = sandbox.shell(&format!("SIDLE_OPTIONS='{options}' ./host objects"));
        ran.expect(3, "7 5 1 1\nyoung\n0\n0.5\n", &[]);
    }
    sandbox.shell("SIDLE_OPTIONS=--stats-json=stats.json ./host silent").expect(0, "silent\n", &[]);
    assert!(sandbox.read("stats.json").contains(r#""bytes_allocated": 16"#), "{}", sandbox.read("stats.json"));
    let refused = sandbox.shell("SIDLE_OPTIONS='--gc generational' ./host silent");
    refused.expect(2, "", &["lacks the write barrier", "`sidle_start`"]);
    for (what, words) in [
        ("late", "must be the process's first call"),
        ("blocking", "the work of `sidle_blocking` called the runtime"),
        ("throw", "uncaught exception"),
        ("huge", "out of memory"),
    ] {
        sandbox.shell(&format!("./host {what}")).expect(70, &format!("{what}\n"), &[words, "at main (", "host.c:"]);
    }
    let dropped = sandbox.shell(&format!("cc host.c -Wl,--gc-sections {LIBRARIES} -o host && ./host silent"));
    dropped.expect(2, "", &["the linker has dropped `.llvm_stackmaps`"]);
}

#[test]
fn a_host_collects_in_a_coroutine_a_plugin_and_a_child() {
    let plugin = "void call(void (*work)(void)) { work(); }";
    let sandbox = with_library(&[("host.c", include_str!("library/host.c")), ("plugin.c", plugin)]);
    sandbox.shell(&format!("cc -shared -fPIC plugin.c -o plugin.so && cc host.c {LIBRARIES} -o host")).expect(
        0,
        "",
        &[],
    );
    for options in ["--gc-stress --gc-verify", "--gc concurrent --gc-stress --gc-threads 2"] {
        let ran = sandbox.shell(&format!("SIDLE_OPTIONS='{options}' ./host elsewhere"));
        ran.expect(0, "copied\ncopied\ncopied\n0\n2\n", &["a `fork` at which other threads were attached"]);
    }
}

#[test]
fn the_library_defines_all_that_the_header_declares() {
    let sandbox = with_library(&[]);
    let (header, declaration) = (sandbox.read("sidle.h"), Regex::new(r"(?m)^\w[^(\n]*\b(sidle_\w+)\(").unwrap());
    let names = Vec::from_iter(declaration.captures_iter(&header).map(|groups| groups[1].to_owned()));
    assert!(names.len() > sidle_abi::builtins::BUILTINS.len());
    let text = format!("#include \"sidle.h\"\nvoid *all[] = {{{}}};\nint main(void) {{}}", names.join(", "));
    std::fs::write(sandbox.path("all.c"), text).unwrap();
    sandbox.shell(&format!("cc all.c {LIBRARIES} && ./a.out")).expect(0, "", &[]);
}

/// Builds `program` of `frames.ll` and `throws.ll`.
fn of_frames(frames: &str, for_llc: &str, for_cc: &str) -> Sandbox {
    let (throws, between) = (include_str!("library/throws.ll"), include_str!("library/between.c"));
    let sandbox = with_library(&[("frames.ll", frames), ("throws.ll", throws), ("between.c", between)]);
    let compile =
        format!("opt-22 -passes=rewrite-statepoints-for-gc $name.ll | llc-22 {for_llc} -filetype=obj -o $name.o");
    let link = format!("cc -O2 between.c frames.o {for_cc} {LIBRARIES} -o program");
    let ran = sandbox.shell(&format!("set -e; for name in frames throws; do {compile}; done; {link}"));
    assert_eq!((ran.status, &ran.err[..]), (Some(0), ""));
    sandbox
}

#[test]
#[ignore = "needs LLVM"]
fn every_kind_of_frame_is_walked() {
    let in_registers = "-O2 -max-registers-for-gc-values=4 -fixup-allow-gcptr-in-csr";
    for (for_llc, for_cc) in [
        ("-O0", "-no-pie throws.o"),
        ("-O2 -relocation-model=pic", "-pie throws.o"),
        ("-O2 -frame-pointer=all -function-sections", "-no-pie throws.o -s"),
        (in_registers, "-no-pie throws.o"),
    ] {
        let ran = of_frames(FRAMES, for_llc, for_cc).shell(&format!("{STRESS} ./program"));
        ran.expect(0, &"42\n".repeat(7), &[]);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_frame_that_cannot_be_walked_is_refused() {
    let without_table = FRAMES.replace("@vector() noinline uwtable", "@vector() noinline nounwind");
    let ran = of_frames(&without_table, "-O2", "-no-pie throws.o").shell("./program");
    ran.expect(2, "", &["`vector` has no unwind table"]);
    let false_leaf = FRAMES.replace("@through_c(ptr)", "@through_c(ptr) \"gc-leaf-function\"");
    let ran = of_frames(&false_leaf, "-O2", "-no-pie throws.o").shell("./program");
    ran.expect(71, "42\n42\n", &["`dynamic_and_realigned` makes a call that has led to a collection"]);
}

#[test]
#[ignore = "needs LLVM"]
fn the_example_builds_and_runs() {
    let (example, sidle) = (project_path("examples/library"), env!("CARGO_BIN_EXE_sidle"));
    let make = format!("make -s -C '{}' SIDLE='{sidle}' OUT=\"$PWD\" check", example.display());
    Sandbox::with(&[]).shell(&make).expect(0, "", &[]);
}
