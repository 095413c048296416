//! Programs that use a shared library, which `cc` builds.

use crate::sandbox::{STRESS_MODES, Sandbox};

fn with_library(library: &str, program: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[("lib.c", library), ("main.ll", program)]);
    sandbox.shell("cc -O2 -shared -fPIC -Wl,-z,now lib.c -o lib.so").expect(0, "", &[]);
    sandbox
}

const RUN: [&str; 4] = ["run", "--link", "lib.so", "main.ll"];

/// It sends a function the same arguments that `spread` takes, and shows what that returns.
const EVERY_CLASS: &str = r#"
#include <stdio.h>
typedef float four __attribute__((vector_size(16)));
struct pair { float x, y; };
struct large { long a, b, c; };
typedef struct large function(int, long, long, long, __int128, long, struct pair, four, struct large, short);

struct large spread(int a, long b, long c, long d, __int128 e, long f, struct pair g, four h, struct large i, short j) {
    printf("%d %ld %ld %ld %ld:%ld %ld %g %g %ld %d\n", a, b, c, d, (long)(e >> 64), (long)e, f, g.y, h[3], i.c, j);
    return (struct large){i.c, i.b, i.a};
}

four swap(four lanes) { return (four){lanes[3], lanes[2], lanes[1], lanes[0]}; }
struct pair halve(struct pair pair) { return (struct pair){pair.x / 2, pair.y / 2}; }

void call(function *function, long (*sum)(int, ...)) {
    struct large large = {1, 2, 3};
    large = function(-1, 2, 3, 4, (__int128)5 << 64 | 6, 7, (struct pair){0, 8}, (four){0, 0, 0, 9}, large, -10);
    printf("%ld %ld\n", large.a, sum(0, 1L, 2L, 3L, 4L, 5L, 60L, 700.0));
}"#;

/// `ARGUMENTS` stands for the parameters of `forward`, which hands them on to C.
const FORWARDS: &str = r#"
declare void @spread(ptr, i8, i64, i64, i64, i128, i64, <2 x float>, <4 x float>, ptr, i16)
declare <4 x float> @swap(<4 x float>)
declare <2 x float> @halve(<2 x float>)
declare void @call(ptr, ptr)
declare void @sidle_gc()
declare void @llvm.va_start.p0(ptr)
@target = global ptr @spread

define void @forward(ARGUMENTS) {
  call void @sidle_gc()
  call void @spread(ARGUMENTS)
  %target = load volatile ptr, ptr @target
  call void %target(ARGUMENTS)
  %half = call <2 x float> @halve(<2 x float> %g)
  %once = call <4 x float> @swap(<4 x float> %h)
  %twice = call <4 x float> @swap(<4 x float> %once)
  call void @spread(ptr %out, i8 signext %a, i64 0, i64 0, i64 0, i128 0, i64 0, <2 x float> %half, <4 x float> %twice,
      ptr byval([3 x i64]) %i, i16 0)
  ret void
}

define i64 @sum(i32 %unused, ...) {
  %list = alloca { i32, i32, ptr, ptr }
  call void @llvm.va_start.p0(ptr %list)
  %skipped = va_arg ptr %list, i128
  %others = va_arg ptr %list, i128
  %in_register = va_arg ptr %list, i64
  %on_stack = va_arg ptr %list, i64
  %float = va_arg ptr %list, double
  %whole = fptosi double %float to i64
  %part = add i64 %in_register, %on_stack
  %sum = add i64 %part, %whole
  ret i64 %sum
}

define i32 @main() {
  call void @call(ptr @forward, ptr @sum)
  ret i32 0
}"#;

#[test]
fn every_class_of_argument_passes_both_ways() {
    let arguments = "ptr sret([3 x i64]) %out, i8 signext %a, i64 %b, i64 %c, i64 %d, i128 %e, i64 %f, <2 x float> %g, \
                     <4 x float> %h, ptr byval([3 x i64]) %i, i16 signext %j";
    let sandbox = with_library(EVERY_CLASS, &FORWARDS.replace("ARGUMENTS", arguments));
    let expected = "-1 2 3 4 5:6 7 8 9 3 -10\n".repeat(2) + "-1 0 0 0 0:0 0 4 9 3 0\n3 765\n";
    for mode in [&["-O0"][..], &["-O2"]].into_iter().chain(STRESS_MODES) {
        sandbox.sidle(&[&RUN[..], mode].concat()).expect(0, &expected, &[]);
    }
}

#[test]
fn a_librarys_exit_ends_the_program_as_the_runtimes_does() {
    let library = r#"
        #include <stdlib.h>
        #include <unistd.h>
        void quit(void) { exit(write(1, "quit\n", 5)); }"#;
    let program = "
        declare void @quit()
        declare i32 @atexit(ptr)
        declare void @sidle_print_i64(i64)
        define void @last() { call void @sidle_print_i64(i64 2) ret void }
        define i32 @main() {
          call i32 @atexit(ptr @last)
          call void @sidle_print_i64(i64 1)
          call void @quit()
          ret i32 0
        }";
    let sandbox = with_library(library, program);
    sandbox.sidle(&[&RUN[..], &["--stats-json", "stats.json"]].concat()).expect(5, "1\nquit\n2\n", &[]);
    assert!(sandbox.read("stats.json").contains("collections"));
}

#[test]
fn a_librarys_thread_keeps_its_globals_between_callbacks_and_may_spin_at_the_end() {
    let library = r#"
        #include <pthread.h>
        #include <stdatomic.h>
        static atomic_long last;
        static void *work(void *step) {
            for (int i = 0; i < 1000; i++) last = ((long (*)(void))step)();
            return 0;
        }
        long count(void *step) {
            pthread_t thread;
            pthread_create(&thread, 0, work, step);
            pthread_join(thread, 0);
            return last;
        }
        void spin(void) { for (last = 0;; last = 0) {} }
        void await_spin(void) { while (last) {} }"#;
    let program = "
        declare i64 @count(ptr)
        declare void @spin()
        declare void @await_spin()
        declare ptr addrspace(1) @sidle_alloc(i64, i64)
        declare void @sidle_spawn(ptr addrspace(1))
        declare void @sidle_gc()
        declare void @sidle_print_i64(i64)
        @steps = thread_local global i64 0
        define i64 @step() { %before = atomicrmw add ptr @steps, i64 1 monotonic ret i64 %before }
        define void @spinner(ptr addrspace(1) %closure) { call void @spin() ret void }
        define i32 @main() {
          %last = call i64 @count(ptr @step)
          %closure = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
          store ptr @spinner, ptr addrspace(1) %closure
          call void @sidle_spawn(ptr addrspace(1) %closure)
          call void @await_spin()
          call void @sidle_gc()
          call void @sidle_print_i64(i64 %last)
          ret i32 0
        }";
    with_library(library, program).sidle(&RUN).expect(0, "999\n", &[]);
}

#[test]
fn c_has_its_native_stack_on_every_thread_and_overflowing_it_traps() {
    let library =
        "void descend(long kib) { volatile char frame[1000]; frame[0] = 1; if (kib) descend(kib - 1); frame[1] = 0; }";
    let program = "
        declare void @descend(i64)
        declare i32 @pause()
        declare ptr addrspace(1) @sidle_alloc(i64, i64)
        declare void @sidle_spawn(ptr addrspace(1))
        declare void @sidle_print_i64(i64)
        define void @work(ptr addrspace(1) %closure) {
          call void @descend(i64 6000)
          call void @sidle_print_i64(i64 1)
          call void @descend(i64 -1)
          ret void
        }
        define i32 @main() {
          call void @descend(i64 6000)
          %closure = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
          store ptr @work, ptr addrspace(1) %closure
          call void @sidle_spawn(ptr addrspace(1) %closure)
          call i32 @pause()
          ret i32 0
        }";
    let ran = with_library(library, program).shell("ulimit -s 8192; sidle run --link lib.so main.ll");
    ran.expect(70, "1\n", &["stack overflow in a C function", "at work"]);
}

#[test]
fn a_forked_child_ends_with_its_own_status() {
    let program = "
        declare i32 @fork()
        declare i32 @wait(ptr)
        declare void @sidle_print_i64(i64)
        define i32 @main() {
          %status = alloca i32
          call void @sidle_print_i64(i64 1)
          %process = call i32 @fork()
          %is_child = icmp eq i32 %process, 0
          br i1 %is_child, label %child, label %parent
        child:
          call void @sidle_print_i64(i64 2)
          ret i32 3
        parent:
          call i32 @wait(ptr %status)
          %word = load i32, ptr %status
          %code = lshr i32 %word, 8
          ret i32 %code
        }";
    crate::sandbox::run_ir(program, &[]).expect(3, "1\n2\n", &[]);
}
