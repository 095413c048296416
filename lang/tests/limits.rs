//! Large programs compile to IR in proportion, and those past a limit are refused, without a panic or a hang.

use sidle_ir::{Diagnostic, Module};

fn compile(text: &str) -> Result<Module, Vec<Diagnostic>> {
    let thread = std::thread::Builder::new().stack_size(sidle_lang::STACK_BYTES);
    std::thread::scope(|scope| {
        thread.spawn_scoped(scope, || sidle_lang::compile("a.sid", text)).unwrap().join().unwrap()
    })
}

fn each(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

fn in_main(body: &str) -> String {
    format!("fn main() {{ let mut x = arg_int(0, 0); {body} }}")
}

#[track_caller]
fn assert_linear(size: usize, program: impl Fn(usize) -> String) {
    let values = |size| compile(&program(size)).unwrap().functions.iter().map(|f| f.values.len()).sum::<usize>();
    let (small, large) = (values(size / 10), values(size));
    assert!(small < large && large <= 13 * small, "{small} values grew to {large}");
}

#[track_caller]
fn assert_refused(text: &str, words: &str) {
    let errors = compile(text).map(drop).unwrap_err();
    assert!(matches!(&errors[..], [only] if only.message.contains(words) && only.span.end <= text.len()), "{errors:?}");
}

#[test]
fn long_things_are_linear() {
    assert_linear(100_000, |n| in_main(&format!("x = x{};", " + x".repeat(n))));
    assert_linear(20_000, |n| in_main(&format!("println(\"a\"{});", " + \"{x}\"".repeat(n))));
    assert_linear(20_000, |n| in_main(&format!("assert(true{});", " && x > 0".repeat(n))));
    assert_linear(20_000, |n| in_main(&(each(n, |i| format!("if x == {i} {{ x = 0; }} else ")) + "{}")));
    assert_linear(10_000, |n| in_main(&format!("[{}];", each(n, |i| format!("(x, \"{i}\"),")))));
    assert_linear(20_000, |n| each(n, |i| format!("fn f{i}() {{ f{}() }}\n", (i + 1) % n)) + "fn main() { f0() }");
    assert_linear(5_000, |n| {
        let changes = each(n, |i| format!("let mut x{i} = 0; if x > {i} {{ x{i} += 1; }}"));
        in_main(&(changes + &each(n, |i| format!("x += x{i};"))))
    });
    assert_linear(20_000, |n| {
        let constants = each(n, |i| format!("const C{i}: int = C{} + 1;\n", i + 1));
        format!("{constants} const C{n}: int = 0; fn main() {{ {} }}", each(n, |i| format!("C{i};")))
    });
}

#[test]
fn wide_matches_are_linear() {
    let matching = |subject: &str, arms: String| in_main(&format!("x = match {subject} {{ {arms} _ => 0 }};"));
    assert_linear(5_000, |n| matching("x", each(n, |i| format!("{i} => {i},"))));
    assert_linear(5_000, |n| matching("x", each(n, |i| format!("0..={i} => {i},"))));
    assert_linear(5_000, |n| matching("x", each(n, |i| format!("{i} => 1, y if y == -{i} => 2,"))));
    assert_linear(5_000, |n| matching("\"a\"", each(n, |i| format!("\"{i}\" => {i},"))));
    assert_linear(5_000, |n| matching("(x, x)", each(n, |i| format!("({i}, _) | (_, {i}) => {i},"))));
    assert_linear(5_000, |n| {
        let (variants, arms) = (each(n, |i| format!("V{i}(int),")), each(n, |i| format!("E::V{i}(y) => y,")));
        format!("enum E {{ {variants} }} fn main() {{ let e = E::V0(1); println(\"{{e}}\"); match e {{ {arms} }}; }}")
    });
}

#[test]
fn patterns_do_not_explode() {
    let subject = |n| format!("({})", "x,".repeat(n));
    assert_linear(200, |n| in_main(&format!("if let ({}) = {} {{}}", "1 | 2,".repeat(n), subject(n))));
    let pairs = |i: usize| format!("({} 1, 1, {}) => {i},", "_,".repeat(2 * i), "_,".repeat(2 * (39 - i)));
    let module = compile(&in_main(&format!("match {} {{ {} _ => 0 }};", subject(80), each(40, pairs)))).unwrap();
    assert!(module.functions.iter().all(|function| function.values.len() < 100_000));
}

#[test]
fn nesting_works_up_to_its_limit() {
    let shapes = [
        ("(", "x", ")"),
        ("{", "x", "}"),
        ("-", "x", ""),
        ("", "x", ".abs()"),
        ("1 + (", "x", ")"),
        ("x.min(", "x", ")"),
        ("if true {", "x", "} else { 0 }"),
        ("match x { 0 => 0, _ => ", "x", "}"),
    ];
    for (open, middle, close) in shapes {
        let nested = |depth| in_main(&format!("x = {}{middle}{};", open.repeat(depth), close.repeat(depth)));
        assert!(compile(&nested(4_900)).is_ok(), "{open}{close}");
        assert_refused(&nested(10_001), "nested more than 10000 deep");
    }
    let list = |depth| format!("{}L::End{}", "L::Next(".repeat(depth), ")".repeat(depth));
    compile(&format!(
        "enum L {{ End, Next(L) }} fn main() {{ match {0} {{ {1} => {{}} _ => {{}} }} }}",
        list(4_900),
        list(9_900)
    ))
    .unwrap();
    for header in ["for i in 0..x {", "while x > 0 {", "loop {"] {
        let loops = |depth| in_main(&format!("{} x += 1; {}", header.repeat(depth), "}".repeat(depth)));
        compile(&loops(256)).unwrap();
        assert_refused(&loops(2_000), "loops are nested more than 256 deep");
    }
    assert_refused(&format!("fn f(x: {}int) {{}}", "[".repeat(1_000_000)), "nested more than");
}

#[test]
fn sizes_past_a_limit_are_refused() {
    assert_refused(&" ".repeat((32 << 20) + 1), "larger than 32 MiB");
    assert_refused(&in_main(&format!("({});", "1,".repeat(256))), "the limit is 255");
    assert_refused(&in_main(&format!("if let 0{} = x {{}}", "|1".repeat(50_000))), "more than 50000 parts");
    assert_refused(&format!("enum E {{ {} }}", each(65_537, |i| format!("V{i},"))), "at most 65536 variants");
    let doubling = each(40, |i| format!("const S{}: string = S{i} + S{i};", i + 1));
    assert_refused(&format!("const S0: string = \"a\"; {doubling}"), "at most 64 MiB");
    assert_eq!(compile(&in_main(&"nobody;".repeat(10_000))).unwrap_err().len(), 100);
}

#[test]
fn exponential_expansion_is_refused() {
    assert_refused(&in_main(&"let x = (x, x);".repeat(100)), "more than 4096 parts");
    let chain = |body: &str| {
        let functions =
            each(60, |i| format!("fn f{i}<T>(x: T) {{ {} }}", body.replace("next", &format!("f{}", i + 1))));
        format!("{functions} fn f60<T>(x: T) {{}} fn main() {{ f0(1) }}")
    };
    assert_refused(&chain("next((x, x))"), "more than 4096 parts");
    assert_refused(&chain("next([x]); next(Some(x))"), "100000 instances");
    // Each arm needs two columns that are far apart to agree, and no arm is a catch-all.
    let arm =
        |i: usize, value| format!("({0} {value}, {1} {0} {value}, {1}) => 0,", "_,".repeat(i), "_,".repeat(39 - i));
    let arms = each(40, |i| arm(i, true) + &arm(i, false)) + &format!("({0} true) | ({0} false) => 1", "_,".repeat(79));
    assert_refused(&in_main(&format!("match ({}) {{ {arms} }};", "true,".repeat(80))), "too complex");
}
