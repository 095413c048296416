//! Host functions that allocate, call back, fail and panic.

use std::error::Error as _;
use std::panic::{self, AssertUnwindSafe};
use std::{num, thread};

use sidle::{Builder, ErrorKind::*, Handle, Runtime};

use crate::{expect_error, modes};

const SOURCE: &str = r#"
    struct Cell { text: string, count: int }
    static mut CALLS: int = 0;

    extern fn descend(depth: int, cell: Cell) -> string;
    extern fn forward(name: string, n: int) -> int;
    extern fn attempt(name: string, n: int) -> string;
    extern fn remake(name: string) -> (string, Cell);
    extern fn spread(a: int, b: float, c: string, d: bool, e: int, f: int, g: int, h: int, i: int, j: int, k: int, l: string) -> string;
    extern fn parse(text: string) -> int;
    extern fn explode(n: int);

    fn nest(depth: int, outer: Cell) -> string {
        let cell = Cell { text: "<{depth}>", count: 0 };
        let view = &cell.count;
        outer.count += 1;
        let inner = if depth > 0 { descend(depth - 1, cell) } else { gc_collect(); "" };
        *view += 10;
        "{cell.text}{inner}{cell.count}"
    }
    fn start(depth: int) -> string { nest(depth, Cell { text: "", count: 0 }) }
    fn pair() -> (string, Cell) { ("a".repeat(2), Cell { text: "b".repeat(2), count: 3 }) }
    fn remade(name: string) -> string { let (text, cell) = remake(name); "{text}{cell.text}{cell.count}" }
    fn spreads() -> string { spread(1, 2.5, "c".repeat(2), true, 5, 6, 7, 8, 9, 10, 11, "l".repeat(2)) }
    fn bump(n: int) -> int { CALLS += n; CALLS }
    fn bumps() -> int { CALLS = 1; forward("bump", 10); CALLS }
    fn ping(n: int) -> int { forward("ping", n + 1) }
    fn down(n: int) -> int { if n == 0 { 0 } else { 1 + forward("down", n - 1) } }
    fn via(name: string, n: int) -> int { forward(name, n) }
    fn survives(name: string) -> string { let before = "x".repeat(3); let said = attempt(name, 1); gc_collect(); before + said }
    fn endless(n: int) -> int { endless(n + 1) / n }
    fn hoard(n: int) -> int { let all = Vec::new(); loop { all.push([0; 100_000]); } }
    fn parses(n: int) -> int { array_from(1, |_| "x")[0].parse_int().unwrap_or(Some("n{n}").map(parse).unwrap()) }
    fn explodes(n: int) -> int { explode(n); 0 }
"#;

type Spread = (i64, f64, String, bool, i64, i64, i64, i64, i64, i64, i64, String);

fn runtime(mode: Builder) -> Runtime {
    mode.function("descend", |caller, arguments: (i64, Handle)| Ok(caller.call::<String>("nest", arguments)?))
        .function("forward", |caller, (name, n): (String, i64)| Ok(caller.call::<i64>(&name, n)?))
        .function("attempt", |caller, (name, n): (String, i64)| {
            Ok(caller.call::<i64>(&name, n).unwrap_err().to_string())
        })
        .function("remake", |caller, name: String| Ok(caller.call::<Handle>(&name, ())?))
        .function("spread", |_, arguments: Spread| Ok(format!("{arguments:?}")))
        .function("parse", |_, text: String| Ok(text.parse::<i64>()?))
        .function("explode", |_, n: i64| -> Result<(), _> { panic::resume_unwind(Box::new(n)) })
        .compile("a.sid", SOURCE)
        .unwrap()
}

#[test]
fn frames_beyond_a_host_function_are_relocated() {
    for mode in modes() {
        assert_eq!(runtime(mode).call::<String>("start", 3).unwrap(), "<3><2><1><0>10111111");
    }
}

#[test]
fn values_cross_intact() {
    for mode in modes() {
        let mut runtime = runtime(mode);
        let spread = runtime.call::<String>("spreads", ()).unwrap();
        assert_eq!(spread, r#"(1, 2.5, "cc", true, 5, 6, 7, 8, 9, 10, 11, "ll")"#);
        assert_eq!(runtime.call::<String>("remade", "pair").unwrap(), "aabb3");
        assert_eq!(runtime.call::<i64>("bumps", ()).unwrap(), 11);
        let error = expect_error(runtime.call::<String>("remade", "spreads"), Mismatch, "found a handle of `string`");
        assert!(error.backtrace().contains("at remade"), "{error:?}");
    }
}

#[test]
fn errors_pass_through_with_every_frame() {
    for mode in modes() {
        let mut runtime = runtime(mode);
        let error = expect_error(runtime.call::<i64>("via", ("parses", 1)), Host, "invalid digit");
        assert!(error.source().unwrap().is::<num::ParseIntError>());
        assert!(error.backtrace().contains("at parses") && error.backtrace().contains("at via"), "{error:?}");
        let error = expect_error(runtime.call::<i64>("via", ("hoard", 1)), Trap, "out of memory");
        assert!(error.backtrace().contains("at hoard") && error.backtrace().contains("at via"), "{error:?}");
    }
}

#[test]
fn a_host_function_may_handle_a_trap() {
    for mode in modes() {
        let mut runtime = runtime(mode.stack_size(16 << 10));
        assert_eq!(runtime.call::<String>("survives", "endless").unwrap(), "xxxstack overflow");
        assert!(runtime.call::<String>("survives", "hoard").unwrap().starts_with("xxxout of memory"));
    }
}

#[test]
fn endless_mutual_recursion_is_a_trap() {
    let cases = [(64 << 20, 1 << 20, "1000 deep"), (512 << 10, 1 << 20, "too little"), (64 << 20, 4 << 10, "")];
    for (native_bytes, stack_bytes, words) in cases {
        let work = move || {
            let mut runtime = runtime(Runtime::builder().stack_size(stack_bytes));
            let error = expect_error(runtime.call::<i64>("ping", 0), Trap, "stack overflow");
            assert!(error.to_string().contains(words) && error.backtrace().contains("more times"), "{error:?}");
            assert_eq!(runtime.call::<i64>("down", 20).unwrap(), 20);
        };
        thread::Builder::new().stack_size(native_bytes).spawn(work).unwrap().join().unwrap();
    }
}

#[test]
fn a_panic_goes_on_from_the_outer_call() {
    for mode in modes() {
        let mut runtime = runtime(mode);
        let panic = panic::catch_unwind(AssertUnwindSafe(|| runtime.call::<i64>("via", ("explodes", 17)))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&17_i64));
        assert_eq!(runtime.call::<i64>("down", 2).unwrap(), 2);
    }
}

#[test]
fn a_call_back_cannot_see_a_static_before_it_is_ready() {
    let source = |name| {
        format!(
            r#"extern fn ask(name: string) -> int;
            static mut EARLY: [int] = [1];
            static mut ASKED: int = ask("{name}");
            static mut LATE: [int] = [2];
            fn early() -> int {{ EARLY[0] }}
            fn late() -> int {{ LATE[0] + ASKED }}"#
        )
    };
    let builder = Runtime::builder().function("ask", |caller, name: String| Ok(caller.call::<i64>(&name, ())?));
    assert_eq!(builder.compile("a.sid", &source("early")).unwrap().call::<i64>("late", ()).unwrap(), 3);
    expect_error(builder.compile("a.sid", &source("late")), Trap, "`LATE` is used before it is initialised");
}
