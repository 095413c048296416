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

#[test]
fn callbacks_run_while_the_program_and_the_process_end() {
    let library = r#"
        #define _GNU_SOURCE
        #include <pthread.h>
        #include <stdio.h>
        static long (*last)(long);
        static void *late(void *unused) { return (void *)last(9); }
        void arrange(void *write, void *function) {
            last = function;
            fputs("abc", fopencookie(0, "w", (cookie_io_functions_t){.write = write}));
        }
        __attribute__((destructor)) static void end(void) {
            pthread_t thread;
            void *result;
            pthread_create(&thread, 0, late, 0);
            pthread_join(thread, &result);
            printf("%ld %ld\n", (long)result, last(8));
        }"#;
    let program = "
        declare void @arrange(ptr, ptr)
        declare i32 @on_exit(ptr, ptr)
        declare void @exit(i32)
        declare void @_exit(i32)
        declare void @abort()
        declare void @sidle_gc()
        declare void @sidle_print_i64(i64)
        define i64 @show(i64 %n) { call void @sidle_gc() call void @sidle_print_i64(i64 %n) ret i64 %n }
        define i64 @drain(ptr %cookie, ptr %bytes, i64 %count) { call i64 @show(i64 %count) ret i64 %count }
        define void @bye(i32 %status, i64 %argument) {
          %wide = sext i32 %status to i64
          %sum = add i64 %wide, %argument
          call i64 @show(i64 %sum)
          ret void
        }
        define i32 @main() {
          call void @arrange(ptr @drain, ptr @show)
          call i32 @on_exit(ptr @bye, ptr inttoptr (i64 100 to ptr))
          ENDING
          ret i32 4
        }";
    for (ending, status, out) in [
        ("", 4, "104\n3\n8\n0 8\n"),
        ("call void @exit(i32 5)", 5, "105\n3\n8\n0 8\n"),
        ("call void @_exit(i32 6)", 6, "0 0\n"),
        ("call void @abort()", 70, "0 0\n"),
    ] {
        let sandbox = with_library(library, &program.replace("ENDING", ending));
        for mode in [&[][..], STRESS_MODES[0]] {
            sandbox.sidle(&[&RUN[..], mode].concat()).expect(status, out, &[]);
        }
    }
}

#[test]
fn destructors_see_their_threads_globals_on_every_kind_of_thread() {
    let program = "
        declare i32 @__cxa_thread_atexit(ptr, ptr, ptr)
        declare i32 @atexit(ptr)
        declare i32 @pthread_key_create(ptr, ptr)
        declare i32 @pthread_setspecific(i32, ptr)
        declare i32 @pthread_create(ptr, ptr, ptr, ptr)
        declare i32 @pthread_join(i64, ptr)
        declare void @pthread_exit(ptr)
        declare i32 @sem_init(ptr, i32, i32)
        declare i32 @sem_post(ptr)
        declare i32 @sem_wait(ptr)
        declare ptr addrspace(1) @sidle_alloc(i64, i64)
        declare void @sidle_spawn(ptr addrspace(1))
        declare void @sidle_print_i64(i64)
        @__dso_handle = external global i8
        @own = thread_local global i64 0
        @key = global i32 0
        @ended = global [4 x i64] zeroinitializer
        define void @count() {
          %before = atomicrmw add ptr @own, i64 1 monotonic
          call void @sidle_print_i64(i64 %before)
          ret void
        }
        define void @of_key(ptr %value) { call void @count() call i32 @sem_post(ptr @ended) ret void }
        define void @begin(i64 %number) {
          store i64 %number, ptr @own
          call i32 @__cxa_thread_atexit(ptr @count, ptr null, ptr @__dso_handle)
          %key = load i32, ptr @key
          call i32 @pthread_setspecific(i32 %key, ptr @key)
          ret void
        }
        define void @spawned(ptr addrspace(1) %closure) { call void @begin(i64 10) ret void }
        define ptr @returns(ptr %unused) { call void @begin(i64 20) ret ptr null }
        define ptr @exits(ptr %unused) { call void @begin(i64 30) call void @pthread_exit(ptr null) unreachable }
        define void @on_a_thread(ptr %function) {
          %slot = alloca i64
          call i32 @pthread_create(ptr %slot, ptr null, ptr %function, ptr null)
          %thread = load i64, ptr %slot
          call i32 @pthread_join(i64 %thread, ptr null)
          ret void
        }
        define void @last() { call void @sidle_print_i64(i64 0) ret void }
        define void @main() {
          call i32 @sem_init(ptr @ended, i32 0, i32 0)
          call i32 @pthread_key_create(ptr @key, ptr @of_key)
          call void @begin(i64 40)
          call i32 @atexit(ptr @last)
          %closure = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
          store ptr @spawned, ptr addrspace(1) %closure
          call void @sidle_spawn(ptr addrspace(1) %closure)
          call i32 @sem_wait(ptr @ended)
          call void @on_a_thread(ptr @returns)
          call void @on_a_thread(ptr @exits)
          ret void
        }";
    for mode in [&["-O0"][..], &["-O2"]].into_iter().chain(STRESS_MODES) {
        crate::sandbox::run_ir(program, mode).expect(0, "10\n11\n20\n21\n30\n31\n40\n0\n", &[]);
    }
}

#[test]
fn libraries_use_each_other_and_a_strong_definition_beats_a_weak_one() {
    let weak = "#define WEAK __attribute__((weak))
        long base(void);
        long uses(void) { return base() + 1; }
        WEAK long both(void) { return 1; }
        WEAK long tie(void) { return 1; }";
    let strong =
        "long base(void) { return 6; } long both(void) { return 2; } long hook(void) { return 3; } long level = 4;";
    let program = "
        declare i64 @uses()
        declare i64 @both()
        declare i32 @printf(ptr, ...)
        @format = constant [21 x i8] c\"%ld %ld %ld %ld %ld\\0A\\00\"
        @level = weak global i64 0
        define weak i64 @hook() { ret i64 0 }
        define weak i64 @tie() { ret i64 5 }
        define i32 @main() {
          %a = call i64 @both()
          %b = call i64 @hook()
          %c = load i64, ptr @level
          %d = call i64 @tie()
          %e = call i64 @uses()
          call i32 (ptr, ...) @printf(ptr @format, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e)
          ret i32 0
        }";
    let sandbox = Sandbox::with(&[("weak.c", weak), ("strong.c", strong), ("main.ll", program)]);
    sandbox.shell("for name in weak strong; do cc -shared -fPIC $name.c -o $name.so; done").expect(0, "", &[]);
    for [first, second] in [["weak.so", "strong.so"], ["strong.so", "weak.so"]] {
        sandbox.sidle(&["run", "--link", first, "--link", second, "main.ll"]).expect(0, "2 3 4 5 7\n", &[]);
    }
    sandbox.sidle(&["run", "--link", "weak.so", "main.ll"]).expect(2, "", &["weak.so", "base"]);
}

#[test]
fn validate_does_not_judge_a_weak_definition_that_a_library_replaces() {
    let program = "
        define weak i32 @hook() {
          %broken = load i32, ptr null
          ret i32 %broken
        }
        define i32 @main() {
          %status = call i32 @hook()
          ret i32 %status
        }";
    let sandbox = Sandbox::with(&[("hook.c", "int hook(void) { return 0; }"), ("main.ll", program)]);
    sandbox.shell("cc -shared -fPIC hook.c -o hook.so").expect(0, "", &[]);
    sandbox.sidle(&["validate", "main.ll"]).expect(1, "", &["main.ll:3"]);
    sandbox.sidle(&["validate", "--link", "hook.so", "main.ll"]).expect(3, "", &["cannot run @hook"]);
}

#[test]
fn what_only_a_native_compiler_can_do_is_refused_with_advice() {
    let jumps = "declare i32 @llvm.eh.sjlj.setjmp(ptr)
        define i32 @main() { %again = call i32 @llvm.eh.sjlj.setjmp(ptr null) ret i32 %again }";
    for (program, advice) in [
        (jumps, "use `invoke`"),
        ("module asm \"f: ret\"\ndefine i32 @main() { ret i32 0 }", "move it to a shared library"),
        ("@f = ifunc void (), ptr @resolver", "the pointer that its resolver returns"),
    ] {
        crate::sandbox::run_ir(program, &[]).expect(2, "", &[advice]);
    }
}
