//! Text that is refused. In each case `«` marks where the error must point.

use sidle_ir::text::read;

#[track_caller]
fn refuses(marked: &str, words: &str) {
    let errors = read("test.ll", &marked.replace('«', "")).err().unwrap_or_else(|| panic!("accepted: {marked}"));
    assert!(errors[0].message.contains(words), "{marked}: {}", errors[0].message);
    if let Some(offset) = marked.find('«') {
        assert_eq!(errors[0].span.start, offset, "{marked}: {}", errors[0].message);
    }
}

#[track_caller]
fn refuses_body(body: &str, words: &str) {
    refuses(&format!("define void @f(i1 %c, i32 %n, ptr %p, ptr addrspace(1) %r) {{ entry: {body} }}"), words);
}

#[test]
fn faults_at_the_top_level() {
    refuses("«hello", "expected a definition");
    refuses("@g = global i32 0 «0", "expected a definition");
    refuses("@g = global i32 «é", "not part of LLVM's language");
    refuses("@g = global [1 x i8] c«\"a", "never closed");
    refuses("define void @f() «{ ret void", "never closed");
    refuses("declare void @f() declare void «@f()", "defined twice");
    refuses("@g = global ptr «@h", "@h is not declared");
    refuses("@g = global i32 «@g", "has type `ptr`, but is used as `i32`");
    refuses("@g = global i32 «1.0", "a value of type `i32`");
    refuses("«@g = global float 0.1", "not a value of its type");
    refuses("«@g = global [2 x i8] c\"abc\"", "not a value of its type");
    refuses("@g = global [2 x i8] «[i8 1]", "must have 2 members");
    refuses("%t = type { «%t } @g = external global %t", "contains itself");
    refuses("@g = global ptr «blockaddress(@f, %b) define void @f() { ret void }", "no such block");
    refuses("«declare void @f(token)", "only an intrinsic");
    refuses("declare void @f() #0 attributes #0 = { «quickly }", "a function attribute");
}

#[test]
fn faults_of_names() {
    refuses_body("%x = add i32 «%y, %z ret void", "%y is never defined");
    refuses_body("«%n = add i32 1, 1 ret void", "%n is defined twice");
    refuses_body("%x = add i64 «%n, 1 ret void", "has type `i32`, but is used as `i64`");
    refuses_body("%x = add i64 %y, 1 «%y = add i32 1, 1 ret void", "has type `i32`, but is used as `i64`");
    refuses_body("%5 = freeze i1 %c «%2 = freeze i1 %c ret void", "numbers must go up");
    refuses_body("br label «%n", "expected a block");
    refuses_body("«%x = store i32 1, ptr %p ret void", "cannot have a name");
}

#[test]
fn faults_of_control() {
    refuses_body("%x = freeze i1 %c «next: ret void", "must end with a terminator");
    refuses_body("«br label %entry", "entry block");
    refuses_body("«ret i32 0", "must have type `void`");
    refuses_body("«br i32 %n, label %a, label %a a: ret void", "must have type `i1`");
    refuses_body("«switch i32 %n, label %a [i32 1, label %a i32 1, label %a] a: ret void", "two cases");
    refuses_body("br label %a a: «%x = phi i32 [0, %entry] br label %a", "no value for its predecessor %a");
    refuses_body("br label %a a: «%x = phi i32 [0, %entry], [1, %a] ret void", "%a is not a predecessor");
    refuses_body("br label %a a: %x = phi i32 [0, %entry], «[1, %entry] ret void", "another value");
    refuses_body("br label %a a: fence seq_cst «%x = phi i32 [0, %entry] ret void", "only phis may come before");
    refuses_body("«%x = add i32 %x, 1 ret void", "%x is not defined on every path");
    refuses_body(
        "br i1 %c, label %a, label %b a: %x = freeze i1 %c br label %b b: «freeze i1 %x ret void",
        "every path",
    );
    refuses_body("«invoke void %p() to label %a unwind label %a a: ret void", "must start with a `landingpad`");
    refuses_body("br label %a a: «landingpad i8 cleanup ret void", "only the unwind edge");
    let invoke = "%x = invoke i8 %p() to label %a unwind label %b";
    refuses_body(&format!("{invoke} a: ret void b: landingpad i8 cleanup «freeze i8 %x ret void"), "every path");
    refuses_body(&format!("{invoke} a: «freeze i8 %x ret void b: landingpad i8 cleanup br label %a"), "every path");
}

#[test]
fn faults_of_types() {
    for (instruction, words) in [
        ("«fadd i32 %n, 1", "`fadd` cannot take `i32`"),
        ("«zext i32 %n to i8", "cannot turn `i32` into `i8`"),
        ("«bitcast ptr %p to ptr addrspace(1)", "cannot turn"),
        ("«select i32 %n, i8 0, i8 1", "the condition"),
        ("«getelementptr { i8 }, ptr %p, i32 0, i32 %n", "must be a constant"),
        ("«getelementptr { i8 }, ptr %p, i32 0, i32 1", "index 1 is not one of `{ i8 }`"),
        ("«extractvalue [2 x i8] undef, 2", "no member"),
        ("«insertelement <2 x i8> undef, i32 %n, i32 0", "the inserted value"),
        ("«shufflevector <1 x i8> undef, <1 x i8> undef, <1 x i32> <i32 2>", "the mask"),
        ("«load i8, i32 %n", "must be a pointer"),
        ("«load atomic i8, ptr %p release, align 1", "this ordering"),
        ("load i8, ptr %p, align «3", "power of two"),
        ("«call void (i8) %p(i32 %n)", "do not match"),
        ("«call i32 @llvm.sqrt.i32(i32 %n)", "must be called as"),
        ("«call i32 @llvm.abs.i32(i32 %n, i1 %c)", "must be a constant"),
        ("load i8, ptr %p, !sidle.class «!{}", "one number"),
        ("fence seq_cst, !sidle.at «!{i32 1}", "a location is"),
    ] {
        refuses_body(&format!("{instruction} ret void"), words);
    }
}

#[test]
fn faults_of_statepoints_and_allocations() {
    let statepoint = "call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, \
                      ptr elementtype(void ()) %p, i32";
    let live = format!("%t = {statepoint} 0, i32 0, i32 0, i32 0) [\"gc-live\"(ptr addrspace(1) %r)]");
    let project = |call: &str| format!("{live} «call {call} ret void");
    refuses_body(&format!("«{statepoint} 9, i32 0, i32 0, i32 0) ret void"), "a statepoint is");
    refuses_body(&project("ptr addrspace(1) @llvm.experimental.gc.relocate(token %t, i32 0, i32 1)"), "outside");
    refuses_body(&project("ptr @llvm.experimental.gc.relocate(token %t, i32 0, i32 0)"), "must have type");
    refuses_body(&project("i8 @llvm.experimental.gc.result(token %t)"), "must have type `void`");
    refuses_body(&format!("{live} br label %a a: «phi token [%t, %entry] ret void"), "cannot merge tokens");
    let tagged = "declare ptr addrspace(1) @sidle_alloc_tagged(i64, i64, i64)
                  define void @f(i64 %n) { «call ptr addrspace(1) @sidle_alloc_tagged";
    refuses(&format!("{tagged}(i64 0, i64 %n, i64 0) ret void }}"), "must be constants");
    refuses(&format!("{tagged}(i64 0, i64 255, i64 1) ret void }}"), "at most 255 words");
}

#[test]
fn only_a_collected_pointer_is_relocated() {
    let live = "%t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, \
                ptr elementtype(void ()) %p, i32 0, i32 0, i32 0, i32 0) [\"gc-live\"(ptr %p)]";
    let relocate = "«call ptr @llvm.experimental.gc.relocate(token %t, i32 0, i32 0)";
    refuses_body(&format!("{live} {relocate} ret void"), "only a collected pointer");
}

#[test]
fn faults_of_tail_calls() {
    for (code, words) in [
        ("%x = «musttail call i8 %p(ptr %p) %y = add i8 %x, 1 ret i8 %y", "followed by the `ret`"),
        ("%x = «musttail call i8 %p(ptr %p) ret i8 0", "followed by the `ret`"),
        ("%x = «musttail call fastcc i8 %p(ptr %p) ret i8 %x", "convention"),
        ("%x = «musttail call i8 %p() ret i8 %x", "caller's parameters"),
        ("%x = «musttail call i8 %p(ptr byval(i8) %p) ret i8 %x", "in the same way"),
        ("%x = «musttail call i8 (ptr, ...) %p(ptr %p) ret i8 %x", "variadic"),
        ("%x = «musttail call i8 asm \"\", \"=r,r\"(ptr %p) ret i8 %x", "assembly"),
    ] {
        refuses(&format!("define i8 @f(ptr %p) {{ {} }}", code.replace("%x = «", "«%x = ")), words);
    }
    refuses("define void @f(ptr %p) { «musttail call i8 %p(ptr %p) ret void }", "result type");
}

#[test]
fn faults_of_linkage_and_metadata() {
    refuses("declare «weak void @f()", "declaration cannot be `weak`");
    refuses("define «extern_weak void @f() { ret void }", "definition cannot be `extern_weak`");
    refuses("!list = !{«!7}", "no metadata node !7");
    refuses("@g = global i8 0, «!sidle.shape !{}", "`!sidle.shape` is not supported");
    refuses_body("ret void, !dbg «!7", "no metadata node !7");
    let cycle = "!0 = !DILocation(scope: !1, inlinedAt: !0) !1 = !DILexicalBlock(scope: !1)";
    refuses(&format!("{cycle} define void @f() {{ ret void, !dbg «!0 }}"), "inlined into itself");
    refuses(&format!("!list = {}{}", "!{".repeat(100_000), "}".repeat(100_000)), "at most 200 deep");
    refuses_body("call void «@llvm.future() ret void", "the intrinsic @llvm.future is not supported");
}

#[test]
fn what_cannot_be_represented_is_named() {
    refuses_body("«callbr void asm \"\", \"\"() to label %a [] a: ret void", "`asm goto`, is not supported");
    refuses_body("%x = «cleanuppad within none [] ret void", "`cleanuppad` is not supported");
    refuses_body("%x = «catchpad within none [] ret void", "`catchpad` is not supported");
    refuses("@f = «ifunc void (), ptr @g", "`ifunc` is not supported");
    refuses("declare void @f(«target(\"image\"))", "`target` is not supported");
}

#[test]
fn limits() {
    let nested = |depth: usize| format!("@g = external global {}i8{}", "[1 x ".repeat(depth), "]".repeat(depth));
    assert!(read("test.ll", &nested(200)).is_ok());
    refuses(&nested(201), "at most 200 deep");
    refuses(&format!("@g = global i8 {}", "xor (i8 ".repeat(100_000)), "at most 200 deep");
    refuses("@a = alias i8, ptr @b @b = alias i8, ptr @a", "at most 200 deep");
    let chain: String =
        (0..300).map(|n| format!("%t{} = type {{ %t{n} }} @g{n} = external global %t{n}\n", n + 1)).collect();
    refuses(&format!("%t0 = type i8 {chain}"), "at most 200 deep");
    refuses("@g = external global <«4097 x i8>", "1 to 4096 lanes");
    refuses("@g = external global «i65536", "1 to 65535 bits");
    refuses_body("«load [65537 x i8], ptr %p ret void", "at most 65536 scalars");
    let cycle = "!0 = !{!\"f\", !\"f.sid\"} !1 = !{!0, i32 1, i32 1, !1}";
    refuses(&format!("{cycle} define void @f() {{ ret void, !sidle.at «!1 }}"), "inlined into itself");
}

#[test]
fn each_function_gets_its_error() {
    let errors = read("test.ll", "define void @f() { ret i8 } define void @g() { jump }").unwrap_err();
    let messages: Vec<_> = errors.iter().map(|error| error.message.as_str()).collect();
    assert_eq!(messages, ["expected a constant, found `}`", "expected an instruction, found `jump`"]);
}
