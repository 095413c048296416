//! Calls into source programs, and handles.

use std::thread;

use sidle::{ErrorKind::*, Handle, Runtime};

use crate::{expect_error, modes};

const SOURCE: &str = r#"
    struct Node { value: int, next: Option<Node> }
    static mut GREETING: string = "he" + "llo".repeat(1);

    fn mixed(a: string, n: int, b: string, x: float, yes: bool, nothing: (), c: string) -> string {
        "{GREETING} {a} {n} {b} {x} {yes} {c}"
    }
    fn wide(a: int, b: int, c: int, d: int, e: int, f: int, g: int, h: int, i: int, j: int, k: string, l: int) -> string {
        "{a + b + c + d + e + f + g + h + i + j}{k}{l}"
    }
    fn is_negative(x: float) -> bool { x < 0.0 }
    fn node(value: int) -> Node { Node { value, next: Some(Node { value: 2 * value, next: None }) } }
    fn sum(node: Node) -> int { node.value + node.next.unwrap().value }
    fn triple(n: int) -> (string, Option<int>, Node) { ("n{n}", Some(n), node(n)) }
    fn show(triple: (string, Option<int>, Node)) -> string { "{triple.0} {triple.1} {sum(triple.2)}" }
    fn collect() -> int { gc_collect(); gc_live_bytes() }
    fn megabyte() -> [int] { [0; 1 << 17] }
    fn first(numbers: &[int]) -> int { numbers[0] }
    fn same<T>(value: T) -> T { value }
"#;

fn runtime() -> Runtime {
    Runtime::builder().compile("a.sid", SOURCE).unwrap()
}

#[test]
fn values_cross_intact() {
    for mode in modes() {
        let mut runtime = mode.compile("a.sid", SOURCE).unwrap();
        let mixed: String = runtime.call("mixed", ("é", i64::MIN, String::new(), -0.5, true, &b"c"[..])).unwrap();
        assert_eq!(mixed, "hello é -9223372036854775808  -0.5 true c");
        assert_eq!(runtime.call::<String>("wide", (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, "k", 12)).unwrap(), "55k12");
        assert_eq!([-1.0, 1.0].map(|x| runtime.call::<bool>("is_negative", x).unwrap()), [true, false]);
    }
}

#[test]
fn handles_follow_their_objects() {
    for mode in modes() {
        let mut runtime = mode.compile("a.sid", SOURCE).unwrap();
        let mut triples: Vec<(i64, Handle)> = (0..30).map(|n| (n, runtime.call("triple", n).unwrap())).collect();
        triples.retain(|(n, _)| n % 3 == 0);
        triples.extend((30..40).map(|n| (n, runtime.call("triple", n).unwrap())));
        runtime.call::<i64>("collect", ()).unwrap();
        for (n, triple) in triples {
            assert_eq!(runtime.call::<String>("show", triple).unwrap(), format!("n{n} Some({n}) {}", 3 * n));
        }
    }
}

#[test]
fn the_last_clone_of_a_handle_releases_its_object() {
    for mode in modes() {
        let mut runtime = mode.compile("a.sid", SOURCE).unwrap();
        let clone = runtime.call::<Handle>("megabyte", ()).unwrap().clone();
        assert!(runtime.call::<i64>("collect", ()).unwrap() > 1 << 20);
        thread::spawn(|| drop(clone)).join().unwrap();
        assert!(runtime.call::<i64>("collect", ()).unwrap() < 1 << 10);
    }
}

#[test]
fn wrong_calls_are_refused() {
    let mut runtime = runtime();
    let (node, numbers): (Handle, Handle) = (runtime.call("node", 1).unwrap(), runtime.call("megabyte", ()).unwrap());
    expect_error(runtime.call::<i64>("absent", ()), Mismatch, "no function `absent`");
    expect_error(runtime.call::<i64>("same", 1), Mismatch, "generic");
    expect_error(runtime.call::<i64>("sum", 4096), Mismatch, "`sum` is `fn(Node) -> int`");
    expect_error(runtime.call::<i64>("sum", "text"), Mismatch, "`fn(String) -> i64`");
    expect_error(runtime.call::<i64>("sum", ()), Mismatch, "`fn() -> i64`");
    expect_error(runtime.call::<i64>("node", 1), Mismatch, "`fn(int) -> Node`");
    expect_error(runtime.call::<Handle>("sum", &node), Mismatch, "-> Handle`");
    expect_error(runtime.call::<i64>("sum", &numbers), Mismatch, "expected `Node`, found a handle of `[int]`");
    expect_error(runtime.call::<i64>("first", &numbers), Mismatch, "expected `&[int]`");
    assert_eq!(runtime.call::<i64>("sum", &node).unwrap(), 3);
}

#[test]
fn types_that_share_a_name_are_told_apart() {
    let source = r#"
        struct Vec<T> { only: T }
        fn mine() -> Vec<string> { Vec { only: "a" } }
        fn count(words: Vec<string>) -> string { words.only }
        struct Pair<A, B> { a: A, b: B }"#;
    let long = |last| format!("({}{last})", "Pair<string, string>, ".repeat(12));
    let source =
        format!("{source} fn make() -> Option<{}> {{ None }} fn take(x: Option<{}>) {{}}", long("int"), long("string"));
    let mut runtime = Runtime::builder().compile("a.sid", &source).unwrap();
    let (mine, made): (Handle, Handle) = (runtime.call("mine", ()).unwrap(), runtime.call("make", ()).unwrap());
    assert_eq!(runtime.call::<String>("count", mine).unwrap(), "a");
    expect_error(runtime.call::<()>("take", made), Mismatch, "found a handle of");
}

#[test]
fn a_handle_belongs_to_one_runtime() {
    let (mut first, mut second) = (runtime(), runtime());
    let node: Handle = first.call("node", 1).unwrap();
    expect_error(second.call::<i64>("sum", &node), Mismatch, "another runtime");
    drop(first);
    expect_error(runtime().call::<i64>("sum", &node), Mismatch, "another runtime");
    assert_eq!(format!("{node:?}"), "Handle<Node>");
}

#[test]
fn runtimes_run_side_by_side_and_move_between_threads() {
    let workers = modes().map(|mode| {
        let mut runtime = mode.compile("a.sid", SOURCE).unwrap();
        let kept: Handle = runtime.call("node", 7).unwrap();
        thread::spawn(move || {
            for n in 0..100 {
                let node: Handle = runtime.call("node", n).unwrap();
                assert_eq!(runtime.call::<i64>("sum", node).unwrap(), 3 * n);
            }
            (runtime, kept)
        })
    });
    for worker in workers {
        let (mut runtime, kept) = worker.join().unwrap();
        assert_eq!(runtime.call::<i64>("sum", kept).unwrap(), 21);
    }
}

#[test]
fn deep_source_compiles_from_a_small_stack() {
    let source = format!("fn deep(n: int) -> int {{ {}n{} }}", "(1 + ".repeat(4000), ")".repeat(4000));
    let work = move || Runtime::builder().compile("a.sid", &source).unwrap().call::<i64>("deep", 1).unwrap();
    assert_eq!(thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap(), 4001);
}
