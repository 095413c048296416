//! Ending a call from another thread.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;

use sidle::{Builder, Error, ErrorKind::*, Runtime};

use crate::{expect_error, modes};

const SOURCE: &str = r#"
    extern fn begun();
    extern fn stubborn();
    static mut LOCK: Mutex = Mutex::new();

    fn spins() { begun(); loop {} }
    fn allocates() { begun(); loop { keep_alive([1, 2]); } }
    fn joins() { spawn(|| spins()).join() }
    fn holds_the_lock() { LOCK.with(|| { for _ in 0..3 { spawn(|| LOCK.with(|| 5)); } spins() }); }
    fn reads() { begun(); read_line(); }
    fn ignores_the_error() { loop { stubborn(); } }
    fn sound() -> int { gc_collect(); spawn(|| LOCK.with(|| 5)).join() }
    fn line() -> string { read_line().unwrap() }
    fn count(n: int) -> int { let mut sum = 0; for i in 0..n { sum += [i].len(); } sum }"#;

/// A runtime, and what says that its program has called `begun`.
fn start(mode: Builder, load: impl FnOnce(Builder) -> Result<Runtime, Error>) -> (Runtime, mpsc::Receiver<()>) {
    let (sender, begun) = mpsc::channel();
    let builder = mode.function("begun", move |_, ()| Ok(sender.send(())?)).function("stubborn", |caller, ()| {
        expect_error(caller.call::<()>("spins", ()), Interrupted, "interrupted");
        assert!(caller.is_interrupted());
        Ok(())
    });
    (load(builder).unwrap(), begun)
}

fn interrupted(runtime: &mut Runtime, begun: &mut mpsc::Receiver<()>, name: &str) -> Error {
    let interrupter = runtime.interrupter();
    thread::scope(|scope| {
        scope.spawn(move || {
            begun.recv().unwrap();
            // Long enough, most often, for the program to be in its loop or its wait.
            thread::sleep(std::time::Duration::from_millis(5));
            assert!(interrupter.interrupt());
        });
        expect_error(runtime.call::<()>(name, ()), Interrupted, "interrupted")
    })
}

#[test]
fn an_interrupt_reaches_loops_and_waits_and_leaves_the_runtime_usable() {
    for mode in modes() {
        let (input, mut typed) = io::pipe().unwrap();
        let (mut runtime, mut begun) = start(mode.stdin(input), |builder| builder.compile("a.sid", SOURCE));
        for name in ["spins", "allocates", "joins", "holds_the_lock", "reads", "reads", "ignores_the_error"] {
            let error = interrupted(&mut runtime, &mut begun, name);
            assert!(error.backtrace().contains(name) && !error.backtrace().contains("in thread"), "{error:?}");
            assert_eq!(runtime.call::<i64>("sound", ()).unwrap(), 5);
        }
        typed.write_all(b"late\n").unwrap();
        assert_eq!(runtime.call::<String>("line", ()).unwrap(), "late");
    }
}

#[test]
fn an_interrupt_reaches_a_cycle_of_tail_calls() {
    let text = "
        @next = global ptr @ping
        declare void @begun()
        define void @ping() noinline {
          musttail call void @pong()
          ret void
        }
        define void @pong() noinline {
          %next = load volatile ptr, ptr @next
          musttail call void %next()
          ret void
        }
        define void @cycle() {
          call void @begun()
          call void @ping()
          ret void
        }";
    for mode in modes() {
        // SAFETY: it reads only its own global.
        let (mut runtime, mut begun) = start(mode, |builder| unsafe { builder.compile_ir("a.ll", text) });
        interrupted(&mut runtime, &mut begun, "cycle");
    }
}

#[test]
fn an_interrupt_ends_no_call_but_the_one_that_it_meets() {
    let [mode, ..] = modes();
    let (mut runtime, _) = start(mode, |builder| builder.compile("a.sid", SOURCE));
    let interrupter = runtime.interrupter();
    for round in 0..200 {
        let is_over = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| {
                while !is_over.load(Relaxed) && !interrupter.interrupt() {
                    thread::yield_now()
                }
            });
            for _ in 0..100 {
                match runtime.call::<i64>("count", round) {
                    Ok(sum) => assert_eq!(sum, round),
                    Err(error) => assert_eq!(error.kind(), Interrupted),
                }
            }
            is_over.store(true, Relaxed);
        });
        assert!(!interrupter.interrupt());
        assert_eq!(runtime.call::<i64>("sound", ()).unwrap(), 5);
    }
    drop(runtime);
    assert!(!interrupter.interrupt());
}
