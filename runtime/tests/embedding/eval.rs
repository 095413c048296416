//! Code that a host function adds while the program runs.

use sidle::Runtime;

use crate::{add, ir_text, modes};

#[test]
fn eval_nests_and_runs_on_several_threads() {
    let source = r#"
        extern fn eval(name: string, text: string) -> string;
        fn count(worker: int, n: int) -> string {
            if n == 0 { return "."; }
            let held = "{n}";
            let rest = eval("f{worker}", "extern fn count(worker: int, n: int) -> string;
                fn f{worker}() -> string {{ gc_collect(); count({worker}, {n - 1}) }}");
            held + rest
        }
        fn run() -> string {
            let mut all = "";
            for worker in array_from(3, |i| spawn(|| count(i, 3))) { all += worker.join(); }
            all
        }"#;
    for mode in modes() {
        let builder = mode.function("eval", |caller, (name, text): (String, String)| {
            caller.add("eval.sid", &text)?;
            Ok(caller.call::<String>(&name, ())?)
        });
        assert_eq!(builder.compile("a.sid", source).unwrap().call::<String>("run", ()).unwrap(), "321.321.321.");
    }
}

/// The worker allocates and calls through `@hook` all the while, so it runs in the pages that code is being added to, and has
/// to get each new `thread_local` with its initial value. Each hook says that it has run by storing that value in `@seen`.
#[test]
fn a_thread_that_is_running_meets_added_code_and_thread_locals() {
    let first = "
        @hook = global ptr @idle
        @seen = global i64 0
        @worker = addrspace(1) constant { ptr } { ptr @work }
        declare void @eval(i64)
        define void @idle() { ret void }
        define internal void @work(REF %closure) {
          br label %loop
        loop:
          %bytes = call REF @sidle_alloc_bytes(i64 500)
          %hook = load atomic ptr, ptr @hook acquire, align 8
          call void %hook()
          store volatile i8 1, REF %bytes
          br label %loop
        }
        define i64 @run() {
        entry:
          call void @sidle_spawn(REF @worker)
          br label %next
        next:
          %done = phi i64 [ 0, %entry ], [ %number, %check ]
          %number = add i64 %done, 1
          call void @eval(i64 %number)
          br label %wait
        wait:
          %seen = load atomic i64, ptr @seen acquire, align 8
          %has_run = icmp eq i64 %seen, %number
          br i1 %has_run, label %check, label %wait
        check:
          %more = icmp ult i64 %number, 12
          br i1 %more, label %next, label %end
        end:
          ret i64 %seen
        }";
    let later = "
        @hook = external global ptr
        @seen = external global i64
        @number = thread_local global i64 NUMBER
        @kept = thread_local global REF null
        define internal void @new_hook() {
          %number = load i64, ptr @number
          %box = call REF @sidle_alloc(i64 0, i64 8)
          store i64 %number, REF %box
          store volatile REF %box, ptr @kept
          call void @sidle_gc()
          %moved = load volatile REF, ptr @kept
          %boxed = load i64, REF %moved
          store atomic i64 %boxed, ptr @seen release, align 8
          ret void
        }
        define void @install() {
          store atomic ptr @new_hook, ptr @hook release, align 8
          ret void
        }";
    for mode in modes() {
        let builder = mode.function("eval", move |caller, number: i64| {
            // SAFETY: it uses the earlier globals as they were defined.
            unsafe { caller.add_ir("later.ll", &ir_text(&later.replace("NUMBER", &number.to_string()))) }?;
            Ok(caller.call::<()>("install", ())?)
        });
        let mut runtime = builder.start().unwrap();
        add(&mut runtime, "first.ll", first).unwrap();
        assert_eq!(runtime.call::<i64>("run", ()).unwrap(), 12);
    }
}

#[test]
fn each_addition_reaches_its_own_host_functions_and_a_constructor_may_add_code() {
    let builder = Runtime::builder().function("one", |_, ()| Ok(1)).function("ten", |_, ()| Ok(10));
    let builder = builder.function("define", |caller, ()| Ok(caller.add("inner.sid", "fn inner() -> int { 7 }")?));
    let mut runtime = builder.start().unwrap();
    for (name, value) in [("ten", 10), ("one", 1), ("ten", 10)] {
        let text = format!("declare i64 @{name}()\n define i64 @line() {{\n %n = call i64 @{name}()\n ret i64 %n\n}}");
        add(&mut runtime, "line.ll", &text).unwrap();
        assert_eq!(runtime.call::<i64>("line", ()).unwrap(), value);
    }
    runtime.add("outer.sid", "extern fn define(); static mut DONE: bool = { define(); true };").unwrap();
    assert_eq!(runtime.call::<i64>("inner", ()).unwrap(), 7);
}
