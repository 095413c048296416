//! What is carried for a linker or a code generator: how it is bound for a run, and what of it cannot run.

use sidle_ir::text::{print, read};
use sidle_ir::{Linkage, unrunnable};

use crate::reprint;

fn faults(text: &str) -> Vec<(u32, String)> {
    unrunnable(&read("test.ll", text).unwrap())
        .into_iter()
        .map(|(position, message)| (position.line, message))
        .collect()
}

#[test]
fn a_name_that_a_linker_may_replace_is_bound_only_for_a_run() {
    let text = "@hook = weak alias i32 (), ptr @plain
                @first = alias i32 (), ptr @replaceable
                @second = linkonce alias i32, getelementptr (i32, ptr @pair, i64 1)
                @fixed = alias i32 (), ptr @plain
                @pair = global [2 x i32] zeroinitializer
                @table = global { ptr, ptr } { ptr no_cfi @plain, ptr getelementptr (i8, ptr @second, i64 1) }
                define i32 @plain() { ret i32 1 }
                define weak i32 @replaceable() { ret i32 2 }
                define void @f() {
                  %a = call i32 @hook()
                  %b = call i32 @first()
                  %c = call i32 @fixed()
                  %d = load i32, ptr @second
                  ret void
                }";
    let mut module = read("test.ll", text).unwrap();
    let unbound = print(&module);
    for kept in
        ["%a = call i32 @hook()", "%b = call i32 @first()", "%c = call i32 @plain()", "i32, ptr @second\n", "no_cfi"]
    {
        assert!(unbound.contains(kept), "{kept} in {unbound}");
    }
    module.bind_names();
    let bound = print(&module);
    for made in [
        "%a = call i32 @plain()",
        "%b = call i32 @replaceable()",
        "%d = load i32, ptr getelementptr (i8, ptr @pair, i64 4)",
        "{ ptr @plain, ptr getelementptr (i8, ptr @pair, i64 5) }",
    ] {
        assert!(bound.contains(made), "{made} in {bound}");
    }
    assert!(!bound.contains("alias"), "{bound}");
    let function = module.functions.last().unwrap();
    assert!(function.instructions().take(3).all(|call| function[call].operands.is_empty()));
    assert_eq!(sidle_ir::well_formed::check(&module), []);
}

#[test]
fn semantic_interposition_makes_exported_definitions_replaceable() {
    for (flag, is_replaceable) in [(1, true), (0, false)] {
        let text = format!(
            "@open = constant i8 1 @local = dso_local constant i8 1
             !llvm.module.flags = !{{!0}} !0 = !{{i32 1, !\"SemanticInterposition\", i32 {flag}}}"
        );
        let context = read("test.ll", &text).unwrap().context;
        let linkage = |name| context.symbols[context.lookup(name).unwrap()].linkage;
        assert_eq!((linkage("open") != Linkage::External, linkage("local")), (is_replaceable, Linkage::External));
        assert!(reprint(&text).starts_with("@open = constant i8 1\n"));
    }
}

#[test]
fn what_cannot_run_is_reported_with_its_line() {
    for (text, words) in [
        ("target datalayout = \"E-i64:64\"", "big-endian"),
        ("target datalayout = \"e-p:32:32\"", "pointers"),
        ("target datalayout = \"e-p1:64:64:64:32\"", "pointers"),
        ("target datalayout = \"e-i64:128\"", "pads"),
        ("module asm \".globl f\\0Af: ret\"", "assembly"),
        ("@g = global ptr null, section \".CRT$XCU\"", ".CRT"),
        ("@g = global ptr null, section \"__DATA, __mod_init_func, mod_init_funcs\"", "__mod_init_func"),
        ("define void @f(ptr %p) { getelementptr <vscale x 1 x i8>, ptr %p, i64 1 ret void }", "scalable"),
        ("define void @f() { alloca { <vscale x 1 x i8> } ret void }", "scalable"),
        ("define void @f(ptr %p) { call void %p(ptr inalloca(i8) %p) ret void }", "inalloca"),
        ("define void @f() { call void @g() ret void } declare void @g() \"dontcall-error\"", "dontcall-error"),
        ("define void @f(ptr %p) { call void %p() [\"ptrauth\"(i32 0, i64 0)] ret void }", "ptrauth"),
    ] {
        let found = faults(&format!("\n{text}"));
        assert!(matches!(&found[..], [(2, message)] if message.contains(words)), "{text}: {found:?}");
    }
}

#[test]
fn what_makes_no_difference_to_a_run_is_not_reported() {
    for text in [
        "target datalayout = \"e-m:o-p270:32:32-i64:64-ni:1\" target triple = \"arm64-apple-macosx\"",
        "target datalayout = \"e\"",
        "module asm \"\" module asm \"# note\\0A.globl f\"",
        "@g = global i8 0, section \".init.data\"",
        "declare void @f(ptr inalloca(i8)) naked \"dontcall-error\"",
        "define i8 @f(i8 %n) \"denormal-fp-math\"=\"preserve-sign,preserve-sign\" { %m = add i8 %n, 1 ret i8 %m }",
        "define void @f(float %x) \"denormal-fp-math\"=\"preserve-sign,ieee\" { fadd float %x, %x ret void }",
        "define void @f(ptr swifterror %p) { call void @f(ptr swifterror %p) \"trap-func-name\"=\"g\" ret void }",
        "define void @f(ptr %p) { call void @llvm.assume(i1 true) [\"nonnull\"(ptr %p)] ret void }",
        "define void @f(ptr %p) { ret void dead: call void %p() [\"mine\"()] ret void }",
    ] {
        assert_eq!(faults(text), [], "{text}");
    }
}

#[test]
fn long_chains_of_metadata_need_no_stack() {
    let count = 20_000;
    let scopes: String = (1..count).map(|n| format!("!{n} = distinct !DILexicalBlock(scope: !{})\n", n - 1)).collect();
    let place = |n| format!("!{} = !DILocation(line: {n}, scope: !{n}, inlinedAt: !{})\n", count + n, count + n - 1);
    let places: String = (1..count).map(place).collect();
    let printed = reprint(&format!(
        "!0 = distinct !DISubprogram() {scopes} !{count} = !DILocation(scope: !{}) {places}
         define void @f() !dbg !0 {{ ret void, !dbg !{} }}",
        count - 1,
        2 * count - 1
    ));
    assert_eq!(
        (printed.matches("!DILocation").count(), printed.matches("!DILexicalBlock").count()),
        (count, count - 1)
    );
}
