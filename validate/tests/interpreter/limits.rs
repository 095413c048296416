//! Fuel, the stack, and the interpreter's own collector.

use sidle_validate::interpreter::{Options, Stop};

use crate::harness::{function, run, run_with};

/// Makes 100,000 nodes of 16 bytes, each pointing to `next`.
fn list(next: &str) -> String {
    function(&format!(
        "entry: br label %loop
         loop:
           %head = phi ref [ null, %entry ], [ %node, %loop ]
           %i = phi i64 [ 0, %entry ], [ %count, %loop ]
           %node = call ref @sidle_alloc(i64 1, i64 0)
           store ref {next}, ref %node
           %count = add i64 %i, 1
           %more = icmp ult i64 %count, 100000
           br i1 %more, label %loop, label %end
         end: ret i64 %count"
    ))
}

#[test]
fn garbage_is_collected_and_live_objects_are_not() {
    let options = Options { heap_limit: 64 << 10, ..Options::default() };
    run_with(options, &list("null")).expect(100_000);
    assert_eq!(run_with(options, &list("%head")).result, Err(Stop::OutOfMemory));
}

#[test]
fn only_what_is_read_again_or_deoptimised_stays_alive() {
    let ran = run(r#"%read = call ref @sidle_alloc(i64 0, i64 8)
                     %dead = call ref @sidle_alloc(i64 0, i64 1000)
                     %bundled = call ref @sidle_alloc(i64 0, i64 96)
                     %far = getelementptr i8, ref %read, i64 1099511627776
                     call void @collect() ["deopt"(ref %bundled)]
                     %back = getelementptr i8, ref %far, i64 -1099511627776
                     %v = load i64, ref %back
                     ret i64 %v"#);
    ran.expect(0);
    assert_eq!(ran.counters.live_bytes, 16 + 104);
}

#[test]
fn fuel_runs_out() {
    let ran = run_with(Options { fuel: 1000, ..Options::default() }, &list("null"));
    assert_eq!(ran.result, Err(Stop::OutOfFuel));
    assert!((1000..1010).contains(&ran.counters.instructions));
}

#[test]
fn the_stack_holds_a_million_frames_and_then_overflows() {
    let ir = function("%v = call i64 @down(i64 1000000)\n ret i64 %v")
        + "define i64 @down(i64 %n) {
             %done = icmp eq i64 %n, 0
             br i1 %done, label %end, label %more
           more:
             %less = sub i64 %n, 1
             %below = call i64 @down(i64 %less)
             %v = add i64 %below, 2
             ret i64 %v
           end: ret i64 0
           }";
    run_with(Options::default(), &ir).expect(2_000_000);
    assert_eq!(run_with(Options { stack_limit: 1 << 20, ..Options::default() }, &ir).result, Err(Stop::StackOverflow));
}
