//! Host functions on the program's own threads.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Barrier, Mutex};

use sidle::{Builder, ErrorKind::*, Runtime};

use crate::{expect_error, modes};

const SOURCE: &str = r#"
    extern fn exclusively(n: int) -> string;
    extern fn meet();
    extern fn fail(by_panic: bool);

    fn label(n: int) -> string { gc_collect(); spawn(|| "<{n}>").join() }
    fn labels() -> string {
        let workers = array_from(4, |i| spawn(|| "{exclusively(i)}{exclusively(10 + i)}"));
        let mut all = "";
        for worker in workers { all += worker.join(); }
        all
    }
    fn collect_beside_blocked() -> string {
        let blocked = spawn(|| { let text = "a".repeat(3); meet(); meet(); text });
        meet();
        gc_collect();
        meet();
        blocked.join()
    }
    fn fails(by_panic: bool) { spawn(|| fail(by_panic)).join() }
    fn leaves_threads() -> string { for _ in 0..3 { spawn(|| loop { exclusively(0); }); } exclusively(5) }
"#;

fn runtime(mode: Builder) -> Runtime {
    let (lock, barrier) = (Mutex::new(()), Barrier::new(2));
    // One thread collects while it holds the host's lock, which the others wait for.
    mode.function("exclusively", move |caller, n: i64| {
        let _held = lock.lock().unwrap();
        Ok(caller.call::<String>("label", n)?)
    })
    .function("meet", move |_, ()| Ok(_ = barrier.wait()))
    .function("fail", |_, by_panic: bool| match by_panic {
        true => panic::resume_unwind(Box::new("boom")),
        false => Err::<(), _>("refused".into()),
    })
    .compile("a.sid", SOURCE)
    .unwrap()
}

#[test]
fn a_blocked_host_function_holds_up_no_collection() {
    for mode in modes() {
        let mut runtime = runtime(mode);
        assert_eq!(runtime.call::<String>("collect_beside_blocked", ()).unwrap(), "aaa");
        assert_eq!(runtime.call::<String>("labels", ()).unwrap(), "<0><10><1><11><2><12><3><13>");
    }
}

#[test]
fn a_failure_on_any_thread_ends_the_call() {
    for mode in modes() {
        let mut runtime = runtime(mode);
        let error = expect_error(runtime.call::<()>("fails", false), Host, "refused");
        assert!(error.backtrace().starts_with("in thread 1\n  at closure in fails"), "{error:?}");
        let panic = panic::catch_unwind(AssertUnwindSafe(|| runtime.call::<()>("fails", true))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"boom"));
        assert_eq!(runtime.call::<String>("label", 1).unwrap(), "<1>");
    }
}

#[test]
fn threads_end_with_the_call_that_started_them() {
    for mode in modes() {
        let mut runtime = runtime(mode);
        for _ in 0..3 {
            assert_eq!(runtime.call::<String>("leaves_threads", ()).unwrap(), "<5>");
        }
    }
}

#[test]
fn a_call_from_a_thread_with_a_tiny_stack_traps() {
    let mut runtime = Runtime::builder().compile("a.sid", "fn one() -> int { gc_collect(); 1 }").unwrap();
    let mut call_with = |stack_bytes| {
        let thread = std::thread::Builder::new().stack_size(stack_bytes);
        std::thread::scope(|scope| {
            thread.spawn_scoped(scope, || runtime.call::<i64>("one", ())).unwrap().join().unwrap()
        })
    };
    expect_error(call_with(32 << 10), Trap, "native stack");
    assert_eq!(call_with(128 << 10).unwrap(), 1);
}
