//! Errors of the program's own, and that the runtime outlives them.

use sidle::{ErrorKind::*, Handle, Runtime};

use crate::{expect_error, modes};

const SOURCE: &str = r#"
    struct Link { block: [int], next: Option<Link> }
    static mut LOCK: Mutex = Mutex::new();

    fn at(index: int) -> int { [1, 2, 3][index] }
    fn outer(index: int) -> int { at(index) + 1 }
    fn endless(n: int) -> int { endless(n + 1) / n }
    fn hoard(words: int) { let mut all = None; loop { all = Some(Link { block: [0; words], next: all }); keep_alive(all); } }
    fn locked(index: int) -> int { LOCK.with(|| at(index)) }
    fn stuck() { let never: Channel<int> = Channel::new(1); never.recv(); }
    fn leave() { exit(3) }
    fn word(n: int) -> string { "word {n}" }
    fn length(text: string) -> int { text.len() }
"#;

#[test]
fn a_runtime_outlives_every_kind_of_trap() {
    for mode in modes() {
        let mut runtime = mode.heap_limit(4 << 20).stack_size(16 << 10).compile("a.sid", SOURCE).unwrap();
        let kept: Handle = runtime.call("word", 12).unwrap();
        for _ in 0..2 {
            let error = expect_error(runtime.call::<i64>("outer", 3), Trap, "index 3 is out of bounds for length 3");
            assert!(error.backtrace().starts_with("  at at (a.sid:5:") && error.backtrace().contains("at outer"));
            expect_error(runtime.call::<i64>("endless", 1), Trap, "stack overflow");
            expect_error(runtime.call::<()>("hoard", 20_000), Trap, "out of memory");
            expect_error(runtime.call::<i64>("length", "x".repeat(8 << 20)), Trap, "out of memory");
            expect_error(runtime.call::<i64>("locked", 9), Trap, "out of bounds");
            expect_error(runtime.call::<()>("stuck", ()), Trap, "deadlock");
            expect_error(runtime.call::<()>("leave", ()), Exit(3), "status 3");
            assert_eq!(runtime.call::<i64>("locked", 1).unwrap(), 2);
            assert_eq!(runtime.call::<i64>("length", &kept).unwrap(), 7);
        }
    }
}

#[test]
fn a_heap_full_of_small_objects_is_usable_again() {
    for collector in [sidle::Collector::Generational, sidle::Collector::Semispace, sidle::Collector::Concurrent] {
        let mut runtime = Runtime::builder().collector(collector).heap_limit(4 << 20).compile("a.sid", SOURCE).unwrap();
        for n in 0..3 {
            expect_error(runtime.call::<()>("hoard", n), Trap, "out of memory");
            assert_eq!(runtime.call::<String>("word", n).unwrap(), format!("word {n}"));
        }
    }
}

#[test]
fn compiling_reports_what_is_wrong() {
    let compile = |source| Runtime::builder().function("known", |_, n: i64| Ok(n)).compile("a.sid", source);
    expect_error(compile("fn f() -> int {\n  true }"), Compile, "a.sid:2:3");
    expect_error(compile("fn main(n: int) {}"), Compile, "`main` takes nothing");
    expect_error(compile("extern fn other(); fn f() { other() }"), Compile, "the host supplies no function `other`");
    expect_error(compile("extern fn known(x: float) -> int; fn f() { known(1.0); }"), Compile, "`fn(i64) -> i64`");
    expect_error(compile("static mut N: int = [1][1];"), Trap, "out of bounds");
    expect_error(Runtime::builder().heap_limit(64).compile("a.sid", ""), Resources, "not 64 bytes");
    expect_error(Runtime::builder().stack_size(usize::MAX).compile("a.sid", ""), Resources, "between 4 KiB");
}
