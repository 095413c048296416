//! C in an embedder's process.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::{fs, thread};

use sidle::{Builder, ErrorKind::*, Runtime};

use crate::{add, expect_error, ir_text, modes};

fn load(builder: &Builder, text: &str) -> Runtime {
    // SAFETY: the tests' IR keeps the rules, but where it only traps.
    unsafe { builder.compile_ir("c.ll", &ir_text(text)) }.unwrap()
}

#[test]
fn exit_flushes_streams_and_runs_handlers_and_so_does_dropping() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("written");
    let text = format!(
        r#"
        declare ptr @fopen(ptr, ptr)
        declare i32 @fputs(ptr, ptr)
        declare i32 @atexit(ptr)
        declare void @exit(i32)
        declare void @note(i64)
        @path = constant [{} x i8] c"{}\00"
        @mode = constant [2 x i8] c"w\00"
        define void @last() {{ call void @note(i64 1) ret void }}
        define void @register() {{ call i32 @atexit(ptr @last) ret void }}
        define void @leave() {{
          %file = call ptr @fopen(ptr @path, ptr @mode)
          call i32 @fputs(ptr @mode, ptr %file)
          call void @register()
          call void @exit(i32 3)
          unreachable
        }}"#,
        path.as_os_str().len() + 1,
        path.display()
    );
    let notes = Arc::new(AtomicI64::new(0));
    let counted = notes.clone();
    let builder = Runtime::builder().function("note", move |_, count: i64| Ok(_ = counted.fetch_add(count, Relaxed)));
    let mut runtime = load(&builder, &text);
    assert_eq!(runtime.call::<()>("leave", ()).unwrap_err().kind(), Exit(3));
    assert_eq!((fs::read_to_string(path).unwrap(), notes.load(Relaxed)), ("w".into(), 1));
    runtime.call::<()>("register", ()).unwrap();
    assert_eq!(notes.load(Relaxed), 1);
    drop(runtime);
    assert_eq!(notes.load(Relaxed), 2);
}

#[test]
fn a_fault_in_c_and_an_interrupt_of_it_leave_the_runtime_usable() {
    let text = "
        declare i64 @strlen(ptr)
        declare i32 @pause()
        declare void @begun()
        @kept = global REF null
        define i64 @fault(i64 %n) {
          %box = call REF @sidle_alloc(i64 0, i64 8)
          store i64 %n, REF %box
          store volatile REF %box, ptr @kept
          %length = call i64 @strlen(ptr inttoptr (i64 16 to ptr))
          ret i64 %length
        }
        define void @block() { call void @begun() call i32 @pause() ret void }
        define i64 @read_kept() {
          %other = call REF @sidle_alloc(i64 0, i64 8)
          store volatile i64 -1, REF %other
          call void @sidle_gc()
          %box = load REF, ptr @kept
          %n = load i64, REF %box
          ret i64 %n
        }";
    for mode in modes() {
        let (sender, begun) = mpsc::channel();
        let mut runtime = load(&mode.function("begun", move |_, ()| Ok(sender.send(())?)), text);
        expect_error(runtime.call::<i64>("fault", 7), Trap, "at 0x10 in a C function");
        assert_eq!(runtime.call::<i64>("read_kept", ()).unwrap(), 7);
        let interrupter = runtime.interrupter();
        let other = thread::spawn(move || {
            begun.recv().unwrap();
            // Long enough, most often, for the program to be in its wait.
            thread::sleep(std::time::Duration::from_millis(20));
            interrupter.interrupt()
        });
        expect_error(runtime.call::<()>("block", ()), Interrupted, "interrupted");
        assert!(other.join().unwrap());
        assert_eq!(runtime.call::<i64>("read_kept", ()).unwrap(), 7);
    }
}

#[test]
fn a_host_function_may_call_an_address_that_it_is_given() {
    let text = "
        declare i64 @apply(i64)
        define i64 @double(i64 %n) { call void @sidle_gc() %twice = shl i64 %n, 1 ret i64 %twice }
        define i64 @run() { %result = call i64 @apply(i64 ptrtoint (ptr @double to i64)) ret i64 %result }";
    for mode in modes() {
        let apply = mode.function("apply", |_, address: i64| {
            // SAFETY: it is the address of a function of this type.
            Ok(unsafe { std::mem::transmute::<i64, extern "C" fn(i64) -> i64>(address) }(21))
        });
        assert_eq!(load(&apply, text).call::<i64>("run", ()).unwrap(), 42);
    }
}

#[test]
fn an_addition_passes_variable_and_copied_arguments_to_earlier_code() {
    let first = "
        declare void @llvm.va_start.p0(ptr)
        @address = global ptr @second
        define i64 @second(ptr byval(i64) %first, ...) {
          %list = alloca { i32, i32, ptr, ptr }
          call void @llvm.va_start.p0(ptr %list)
          %second = va_arg ptr %list, i64
          store volatile i64 0, ptr %first
          ret i64 %second
        }";
    let later = "
        declare i64 @second(ptr byval(i64), ...)
        @address = external global ptr
        @hundred = global i64 100
        define i64 @run() {
          %address = load ptr, ptr @address
          %a = call i64 (ptr, ...) @second(ptr byval(i64) @hundred, i64 20)
          %b = call i64 (ptr, ...) %address(ptr byval(i64) @hundred, i64 3)
          %c = load i64, ptr @hundred
          %part = add i64 %a, %b
          %sum = add i64 %part, %c
          %same = icmp eq ptr %address, @second
          %result = select i1 %same, i64 %sum, i64 -1
          ret i64 %result
        }";
    for mode in modes() {
        let mut runtime = load(&mode, first);
        add(&mut runtime, "later.ll", later).unwrap();
        assert_eq!(runtime.call::<i64>("run", ()).unwrap(), 123);
    }
}
