//! Code that is added to a runtime between calls.

use sidle::{Builder, ErrorKind::*, Handle, Runtime};

use crate::{add, expect_error, ir_text, modes};

const BOXES: &str = "
    define REF @box(i64 %n) noinline {
      %box = call REF @sidle_alloc(i64 0, i64 8)
      store i64 %n, REF %box
      ret REF %box
    }
    define void @put(ptr %slot, i64 %n) noinline {
      %box = call REF @box(i64 %n)
      store REF %box, ptr %slot
      ret void
    }
    define void @put_in_object(REF %object, i64 %n) noinline {
      %box = call REF @box(i64 %n)
      store REF %box, REF %object
      ret void
    }
    ; Allocates until there have been three collections, which are minor ones if they can be.
    define void @churn() {
    entry:
      %before = call i64 @sidle_gc_count()
      %enough = add i64 %before, 3
      br label %loop
    loop:
      %bytes = call REF @sidle_alloc_bytes(i64 2000)
      store volatile i8 -1, REF %bytes
      %count = call i64 @sidle_gc_count()
      %more = icmp ult i64 %count, %enough
      br i1 %more, label %loop, label %done
    done:
      ret void
    }
    define i64 @get(ptr %slot) noinline {
      call void @churn()
      %box = load REF, ptr %slot
      %n = load i64, REF %box
      ret i64 %n
    }";

const USES_BOXES: &str = "
    declare REF @box(i64)
    declare void @put(ptr, i64)
    declare void @put_in_object(REF, i64)
    declare void @churn()
    declare i64 @get(ptr)";

/// In each mode: one whose code marks cards, and one whose code does not.
fn runtimes(first: &str) -> Vec<Runtime> {
    let both = |mode: Builder| {
        let mut started = mode.start().unwrap();
        add(&mut started, "first.ll", first).unwrap();
        // SAFETY: the same as was just added.
        [started, unsafe { mode.compile_ir("first.ll", &ir_text(first)) }.unwrap()]
    };
    modes().into_iter().flat_map(both).collect()
}

/// Adds a function with this body, and calls it.
#[track_caller]
fn evaluate(runtime: &mut Runtime, declarations: &str, body: &str) -> i64 {
    add(runtime, "line.ll", &format!("{declarations}\ndefine i64 @line() {{\n{body}\n}}")).unwrap();
    runtime.call("line", ()).unwrap()
}

#[test]
fn an_addition_uses_earlier_functions_globals_and_static_objects() {
    let first = r#"
        @count = global i64 40
        @limits = constant { i64, ptr } { i64 2, ptr @count }
        @greeting = addrspace(1) constant [2 x i8] c"hi"
        @own = thread_local global i64 100
        @operation = global ptr @negate
        define i64 @negate(i64 %n) {
          %negated = sub i64 0, %n
          ret i64 %negated
        }
        define i64 @apply(i64 %n) {
          %operation = load ptr, ptr @operation
          %result = call i64 %operation(i64 %n)
          ret i64 %result
        }"#;
    let second = "
        @limits = external constant [0 x i8]
        @greeting = external addrspace(1) constant [2 x i8]
        @own = external thread_local global i64
        @more = thread_local global i64 1000
        @operation = external global ptr
        @table = constant [2 x ptr] [ptr @negate, ptr @operation]
        declare i64 @negate(i64)
        define REF @greet() { ret REF @greeting }
        define i1 @is_negating() {
          %operation = load ptr, ptr @operation
          %listed = load volatile ptr, ptr @table
          %same = icmp eq ptr %operation, %listed
          ret i1 %same
        }
        define internal i64 @sum(i64 %n) {
          %step = load i64, ptr @limits
          %to_count = load ptr, ptr getelementptr (i8, ptr @limits, i64 8)
          %count = load i64, ptr %to_count
          %own = load i64, ptr @own
          %more = load i64, ptr @more
          %a = add i64 %step, %count
          %b = add i64 %own, %more
          %c = add i64 %a, %b
          %d = call i64 @negate(i64 %n)
          %sum = add i64 %c, %d
          ret i64 %sum
        }
        define void @switch() {
          store ptr @sum, ptr @operation
          ret void
        }";
    for mut runtime in runtimes(first) {
        add(&mut runtime, "second.ll", second).unwrap();
        assert_eq!(runtime.call::<String>("greet", ()).unwrap(), "hi");
        assert!(runtime.call::<bool>("is_negating", ()).unwrap());
        runtime.call::<()>("switch", ()).unwrap();
        assert_eq!(runtime.call::<i64>("apply", 1).unwrap(), 1141);
    }
}

#[test]
fn a_reference_is_a_root_whichever_module_has_the_memory_and_whichever_stores() {
    let globals = "
        @bytes = global [64 x i8] zeroinitializer, align 8
        @local_bytes = thread_local global [64 x i8] zeroinitializer, align 8";
    let cases = [
        ("@new = global REF null", "@new"),
        ("@new = thread_local global REF null", "@new"),
        ("@new = global [5000 x REF] zeroinitializer", "getelementptr (REF, ptr @new, i64 4321)"),
        ("@new = global [16 x i8] zeroinitializer, align 8", "@new"),
        ("@bytes = external global [64 x i8]", "getelementptr (i8, ptr @bytes, i64 16)"),
        ("@bytes = external global [64 x i8]", "getelementptr (i8, ptr @bytes, i64 16)"),
        ("@local_bytes = external thread_local global [64 x i8]", "@local_bytes"),
        ("@local_bytes = external thread_local global [64 x i8]", "@local_bytes"),
        ("", "%bytes"),
        ("", "%table"),
    ];
    for mut runtime in runtimes(&format!("{globals}{BOXES}")) {
        for (number, (global, slot)) in (1..).zip(cases) {
            let body = format!(
                "%bytes = alloca [8 x i8], align 8
                %table = alloca [100 x REF]
                call void @churn()
                call void @put(ptr {slot}, i64 {number})
                %n = call i64 @get(ptr {slot})
                ret i64 %n"
            );
            assert_eq!(evaluate(&mut runtime, &format!("{global}{USES_BOXES}"), &body), number, "{global} {slot}");
        }
        // The copy's second word lies in another card than its first.
        let body = "
            %pair = alloca [2 x REF]
            %second = getelementptr REF, ptr %pair, i64 1
            call void @put(ptr %second, i64 66)
            call void @llvm.memcpy.p0.p0.i64(ptr getelementptr (REF, ptr @row, i64 63), ptr %pair, i64 16, i1 true)
            store volatile REF null, ptr %second
            %n = call i64 @get(ptr getelementptr (REF, ptr @row, i64 64))
            ret i64 %n";
        let row = format!("@row = global [200 x REF] zeroinitializer, align 512 {USES_BOXES}");
        assert_eq!(evaluate(&mut runtime, &row, body), 66);
        let body = "
            call void @put_in_object(REF @cell, i64 77)
            call void @churn()
            %box = load REF, REF @cell
            %n = load i64, REF %box
            ret i64 %n";
        let cell = format!("@cell = addrspace(1) global {{ REF }} zeroinitializer {USES_BOXES}");
        assert_eq!(evaluate(&mut runtime, &cell, body), 77);
    }
}

#[test]
fn an_earlier_layout_is_the_same_layout_later() {
    let first = "
        @pair = constant { ptr, [4 x i32] } { ptr @first_pair, [4 x i32] [i32 16, i32 0, i32 1, i32 8] }
        declare REF @sidle_alloc_layout(ptr, i64)
        define REF @first_pair() {
          %pair = call REF @sidle_alloc_layout(ptr getelementptr (i8, ptr @pair, i64 8), i64 0)
          ret REF %pair
        }
        declare ptr @sidle_layout(REF)
        define i64 @is_pair(REF %value) {
          %layout = call ptr @sidle_layout(REF %value)
          %same = icmp eq ptr %layout, getelementptr (i8, ptr @pair, i64 8)
          %count = zext i1 %same to i64
          ret i64 %count
        }";
    let declarations = "
        @pair = external constant [0 x i8]
        @fixed = addrspace(1) constant { i64, REF } zeroinitializer, !sidle.layout !0
        !0 = !{ptr getelementptr (i8, ptr @pair, i64 8)}
        declare REF @sidle_alloc_layout(ptr, i64)
        declare ptr @sidle_layout(REF)
        declare i64 @is_pair(REF)";
    let body = "
        %make = load ptr, ptr @pair
        %old = call REF %make()
        %new = call REF @sidle_alloc_layout(ptr getelementptr (i8, ptr @pair, i64 8), i64 0)
        %slot = getelementptr i8, REF %new, i64 8
        store volatile REF %old, REF %slot
        call void @sidle_gc()
        %moved = load volatile REF, REF %slot
        %layout = call ptr @sidle_layout(REF %moved)
        %same = icmp eq ptr %layout, getelementptr (i8, ptr @pair, i64 8)
        %a = zext i1 %same to i64
        %b = call i64 @is_pair(REF %new)
        %c = call i64 @is_pair(REF @fixed)
        %ab = add i64 %a, %b
        %abc = add i64 %ab, %c
        ret i64 %abc";
    for mut runtime in runtimes(first) {
        assert_eq!([(); 2].map(|()| evaluate(&mut runtime, declarations, body)), [3, 3]);
    }
}

#[test]
fn c_calls_back_a_function_of_an_earlier_module() {
    let first = "
        define i32 @compare(ptr %a, ptr %b) {
          call void @sidle_gc()
          %x = load i32, ptr %a
          %y = load i32, ptr %b
          %order = sub i32 %x, %y
          ret i32 %order
        }
        define i64 @labs(i64 %n) { ret i64 100 }";
    let declarations = "
        @numbers = global [3 x i32] [i32 9, i32 4, i32 6]
        declare void @qsort(ptr, i64, i64, ptr)
        declare i32 @compare(ptr, ptr)
        declare i64 @labs(i64)";
    let body = "
        call void @qsort(ptr @numbers, i64 3, i64 4, ptr @compare)
        %least = load i32, ptr @numbers
        %wide = zext i32 %least to i64
        %own = call i64 @labs(i64 -1)
        %sum = add i64 %wide, %own
        ret i64 %sum";
    for mut runtime in runtimes(first) {
        assert_eq!(evaluate(&mut runtime, declarations, body), 104);
    }
}

#[test]
fn a_leaf_mark_counts_only_where_no_module_can_break_it() {
    let first = r#"
        define i64 @across(ptr %callee) {
          %box = call REF @box(i64 5)
          call void %callee() "gc-leaf-function"
          %n = load volatile i64, REF %box
          ret i64 %n
        }
        define i64 @same(i64 %n) "gc-leaf-function" { ret i64 %n }"#;
    let declarations = r#"
        declare REF @box(i64)
        declare void @churn() "gc-leaf-function"
        declare i64 @across(ptr)
        declare i64 @same(i64)
        define i64 @leaf(i64 %n) "gc-leaf-function" {
          %same = call i64 @same(i64 %n)
          ret i64 %same
        }"#;
    let body = r#"
        %box = call REF @box(i64 30)
        call void @churn() "gc-leaf-function"
        %tens = load volatile i64, REF %box
        %ones = call i64 @across(ptr @churn)
        %sum = add i64 %tens, %ones
        %same = call i64 @leaf(i64 %sum)
        ret i64 %same"#;
    for mut runtime in runtimes(&format!("{first}{BOXES}")) {
        assert_eq!(evaluate(&mut runtime, declarations, body), 35);
    }
}

#[test]
fn a_new_definition_hides_the_old_from_all_but_earlier_code() {
    let first = "
        @shared = linkonce_odr global i64 1
        define i64 @value() { ret i64 1 }
        define i64 @through() {
          %value = call i64 @value()
          ret i64 %value
        }";
    for mut runtime in runtimes(first) {
        let old = runtime.function::<(), i64>("value").unwrap();
        add(&mut runtime, "second.ll", "define double @value() { ret double 2.5 }").unwrap();
        assert_eq!(runtime.call::<f64>("value", ()).unwrap(), 2.5);
        assert_eq!([old.call(&mut runtime, ()).unwrap(), runtime.call("through", ()).unwrap()], [1, 1]);
        let body = "%value = call double @value()\n %whole = fptosi double %value to i64\n ret i64 %whole";
        assert_eq!(evaluate(&mut runtime, "declare double @value()", body), 2);

        let count = "%old = atomicrmw add ptr @shared, i64 1 monotonic\n ret i64 %old";
        let counts = ["linkonce_odr global i64 1", "weak global i64 9", "global i64 50", "external global i64"]
            .map(|global| evaluate(&mut runtime, &format!("@shared = {global}"), count));
        assert_eq!(counts, [1, 2, 50, 51]);
        add(&mut runtime, "last.ll", "@value = global i64 0").unwrap();
        expect_error(runtime.call::<f64>("value", ()), Mismatch, "no function `value`");
    }
}

#[test]
fn an_addition_that_fails_changes_no_name() {
    let first = "
        @count = global i64 3
        @hidden = internal global i64 0
        define i64 @value() { ret i64 1 }
        define void @copies(ptr byval({ i64, i64 }) %pair) { ret void }";
    let cases = [
        ("declare i32 @copies()", "`@copies` is `i32 ()` here, but was defined as `void (ptr byval({ i64, i64 }))`"),
        ("declare void @copies(ptr)", "`void (ptr)` here"),
        ("@count = external global REF", "`global ptr addrspace(1)` here, but was defined as `global i64`"),
        ("@count = external thread_local global i64", "`thread_local global i64` here"),
        ("@count = external addrspace(1) global i64", "`addrspace(1) global i64` here"),
        ("@count = external constant i64", "a `global` that may change"),
        ("@count = weak global i8 0", "`global i8` here"),
        ("declare i64 @count()", "`i64 ()` here"),
        ("@hidden = external global i64  @to_it = global ptr @hidden", "@hidden"),
        ("@wide = global i8 0, align 4194304", "alignment above 2 MiB"),
        ("nonsense", "later.ll:1:1"),
    ];
    let traps = "
        @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @fail, ptr null }]
        define internal void @fail() { unreachable }";
    let mut runtime = runtimes(first).remove(0);
    let mut attempt = |text: &str, kind, words| {
        let error = expect_error(
            add(&mut runtime, "later.ll", &format!("{text}\ndefine i64 @value() {{ ret i64 2 }}")),
            kind,
            words,
        );
        assert_eq!(evaluate(&mut runtime, "declare i64 @value()", "%n = call i64 @value()\n ret i64 %n"), 1);
        error
    };
    for (text, words) in cases {
        assert!(attempt(text, Compile, words).to_string().contains("later.ll:1:"));
    }
    attempt(traps, Trap, "unreachable");
    attempt(
        "@large = thread_local global [20000000 x i8] zeroinitializer",
        Resources,
        "no room for more `thread_local`",
    );
    assert_eq!(runtime.call::<i64>("value", ()).unwrap(), 1);
}

#[test]
fn a_throw_and_a_fault_cross_modules() {
    let first = "
        declare void @sidle_throw(REF)
        define void @throws(i64 %n) {
          %box = call REF @box(i64 %n)
          call void @sidle_throw(REF %box)
          unreachable
        }
        define i64 @calls(ptr %callee) {
          %n = call i64 %callee(ptr null)
          %more = add i64 %n, 1
          ret i64 %more
        }";
    let second = "
        declare void @throws(i64)
        declare i64 @calls(ptr)
        declare REF @sidle_caught()
        declare i32 @sidle_personality(...)
        define i64 @catches() personality ptr @sidle_personality {
          invoke void @throws(i64 9) to label %never unwind label %pad
        never:
          ret i64 0
        pad:
          %token = landingpad token cleanup
          %box = call REF @sidle_caught()
          %n = load i64, REF %box
          ret i64 %n
        }
        define internal i64 @reads(ptr %address) {
          %n = load volatile i64, ptr %address
          ret i64 %n
        }
        define i64 @faults() {
          %n = call i64 @calls(ptr @reads)
          %more = add i64 %n, 1
          ret i64 %more
        }";
    for mut runtime in runtimes(&format!("{first}{BOXES}")) {
        add(&mut runtime, "second.ll", second).unwrap();
        assert_eq!(runtime.call::<i64>("catches", ()).unwrap(), 9);
        let error = expect_error(runtime.call::<i64>("faults", ()), Trap, "invalid memory access at 0x0");
        let frames = Vec::from_iter(error.backtrace().lines().map(|line| line.split(':').next().unwrap()));
        assert_eq!(frames, ["  at reads (second.ll", "  at calls (first.ll", "  at faults (second.ll"]);
    }
}

/// Each frame holds an object, and the stack is deep enough for watermarks in every module.
#[test]
fn a_stack_runs_through_many_modules() {
    let first = "define i64 @step() {\n call void @churn()\n call void @churn()\n ret i64 0\n}";
    for mut runtime in runtimes(&format!("{first}{BOXES}")).into_iter().step_by(2) {
        for number in 1..=150 {
            let text = format!(
                "declare REF @box(i64)
                declare i64 @{}()
                define i64 @step{number}() {{
                  %box = call REF @box(i64 {number})
                  %inner = call i64 @{0}()
                  %own = load i64, REF %box
                  %sum = add i64 %inner, %own
                  ret i64 %sum
                }}",
                if number == 1 { "step".into() } else { format!("step{}", number - 1) }
            );
            add(&mut runtime, "step.ll", &text).unwrap();
        }
        assert_eq!(runtime.call::<i64>("step150", ()).unwrap(), 150 * 151 / 2);
    }
}

#[test]
fn source_calls_earlier_source_with_plain_types() {
    const POINTS: &str = "struct Point { x: int } fn point() -> Point { Point { x: 1 } } fn x(p: Point) -> int { p.x }";
    let first = r#"
        static mut SEEN: string = "";
        fn see(text: string) -> string { SEEN += text; gc_collect(); SEEN }"#;
    let second = r#"
        extern fn see(text: string) -> string;
        static mut FIRST: string = see("a");
        fn run() -> string { FIRST += spawn(|| see("b")).join(); for i in 0..50 { keep_alive([i]); } FIRST }"#;
    for mode in modes() {
        let mut runtime = mode.compile("a.sid", &format!("{first} {POINTS}")).unwrap();
        runtime.add("b.sid", second).unwrap();
        assert_eq!(runtime.call::<String>("run", ()).unwrap(), "aab");

        let point: Handle = runtime.call("point", ()).unwrap();
        let uses_point = "struct Point { x: int } extern fn point() -> Point; fn f() { point(); }";
        expect_error(runtime.add("c.sid", uses_point), Compile, "a `Point` cannot go to another file");
        let mistyped = "extern fn see(n: int); fn f() { see(1) }";
        expect_error(runtime.add("c.sid", mistyped), Compile, "was defined as `fn(string) -> string`");
        expect_error(runtime.add("c.sid", "static mut N: int = 1 / [0][0]; fn f() {}"), Trap, "division by zero");
        expect_error(runtime.call::<()>("f", ()), Mismatch, "no function `f`");
        runtime.add("c.sid", &format!("{first} {POINTS}")).unwrap();
        expect_error(runtime.call::<i64>("x", point), Mismatch, "a handle of another `Point`");

        expect_error(add(&mut runtime, "d.ll", "declare REF @see(REF)"), Compile, "was defined in source");
        add(&mut runtime, "d.ll", "define void @plain() { ret void }").unwrap();
        expect_error(runtime.add("e.sid", "extern fn plain(); fn f() { plain() }"), Compile, "was defined in IR");
    }
}

#[test]
fn a_missing_name_is_compared_with_the_earlier_ones() {
    let mut runtime = modes()[0].clone().function("notify_host", |_, ()| Ok(())).start().unwrap();
    add(&mut runtime, "a.ll", "@total = global i64 0  define void @counter() { ret void }").unwrap();
    runtime.add("a.sid", "fn scripted() {}").unwrap();
    for (name, advice) in
        [("countr", "mean @counter?"), ("notfy_hst", "mean @notify_host?"), ("unheard_of", "`add_ir`")]
    {
        let text = format!("declare void @{name}()  define void @f() {{ call void @{name}()  ret void }}");
        expect_error(add(&mut runtime, "b.ll", &text), Compile, advice);
    }
    let text = "@totl = external global i64  define i64 @f() { %n = load i64, ptr @totl  ret i64 %n }";
    expect_error(add(&mut runtime, "b.ll", text), Compile, "mean @total?");
    for (name, advice) in [("scriptd", "mean `scripted`?"), ("notfy_host", "mean `notify_host`?")] {
        expect_error(runtime.add("b.sid", &format!("extern fn {name}(); fn f() {{ {name}() }}")), Compile, advice);
    }
    expect_error(runtime.call::<()>("countr", ()), Mismatch, "mean `counter`?");
}

#[test]
fn a_module_whose_constructor_fails_is_not_destroyed() {
    let module = |number: i64, first: &str| {
        format!(
            "@llvm.global_ctors = appending global [1 x {{i32, ptr, ptr}}] [{{i32, ptr, ptr}} {{i32 1, ptr @make, ptr null}}]
             @llvm.global_dtors = appending global [1 x {{i32, ptr, ptr}}] [{{i32, ptr, ptr}} {{i32 1, ptr @end, ptr null}}]
             declare void @llvm.trap()
             declare void @ended(i64)
             define internal void @make() {{ {first}  ret void }}
             define internal void @end() {{ call void @ended(i64 {number})  ret void }}"
        )
    };
    let (sender, ended) = std::sync::mpsc::channel();
    let builder = modes()[0].clone().function("ended", move |_, number: i64| Ok(sender.send(number)?));
    // SAFETY: it only traps.
    assert_eq!(unsafe { builder.compile_ir("a.ll", &module(0, "call void @llvm.trap()")) }.unwrap_err().kind(), Trap);
    let mut runtime = builder.start().unwrap();
    add(&mut runtime, "a.ll", &module(1, "")).unwrap();
    assert_eq!(add(&mut runtime, "b.ll", &module(2, "call void @llvm.trap()")).unwrap_err().kind(), Trap);
    add(&mut runtime, "c.ll", &module(3, "")).unwrap();
    drop(runtime);
    assert_eq!(Vec::from_iter(ended.try_iter()), [3, 1]);
}

#[test]
fn a_function_of_the_host_or_the_runtime_has_one_address() {
    let first = "declare i64 @twice(i64)  @of_host = global ptr @twice  @of_runtime = global ptr @sidle_gc";
    let later = "
        declare i64 @twice(i64)
        @of_host = external global ptr
        @of_runtime = external global ptr
        @again = global ptr @twice
        define i1 @are_same() {
          %host = load ptr, ptr @of_host
          %runtime = load ptr, ptr @of_runtime
          %a = icmp eq ptr %host, @twice
          %b = icmp eq ptr %runtime, @sidle_gc
          %both = and i1 %a, %b
          ret i1 %both
        }
        define i64 @through() {
          %twice = load volatile ptr, ptr @again
          %n = call i64 %twice(i64 21)
          ret i64 %n
        }";
    for mode in modes() {
        let mut runtime = mode.function("twice", |_, n: i64| Ok(2 * n)).start().unwrap();
        add(&mut runtime, "a.ll", first).unwrap();
        for _ in 0..2 {
            add(&mut runtime, "b.ll", later).unwrap();
            assert!(runtime.call::<bool>("are_same", ()).unwrap());
            assert_eq!(runtime.call::<i64>("through", ()).unwrap(), 42);
        }
    }
}
