//! IR that hands the runtime bad pointers gets an error, wherever it runs.

use sidle::{Builder, ErrorKind, Runtime};

use crate::{expect_error, modes};

/// `misuse` does the body. The others call it with a second thread alive, and from a host function.
fn load(mode: &Builder, body: &str) -> Runtime {
    let text = r#"
        declare REF @sidle_alloc(i64, i64)
        declare REF @sidle_alloc_refs(i64)
        declare REF @sidle_alloc_bytes(i64)
        declare void @sidle_gc()
        declare void @sidle_keep_alive(REF)
        declare void @sidle_print(REF)
        declare void @sidle_spawn(REF)
        declare void @sidle_weak_set(REF, REF)
        declare void @call_back()
        @zero = global i64 0
        @table = global [64 x REF] zeroinitializer
        @empty = addrspace(1) global {} zeroinitializer
        @fixed = addrspace(1) constant { i64 } zeroinitializer
        @traced = addrspace(1) global [1 x REF] zeroinitializer
        @spinner = addrspace(1) constant { ptr } { ptr @spin }

        define internal void @spin(REF %closure) gc "statepoint-example" {
          br label %loop
        loop:
          br label %loop
        }
        define void @misuse() noinline gc "statepoint-example" {
          %zero = load volatile i64, ptr @zero
          %many = add i64 %zero, 512
          %null = inttoptr i64 %zero to ptr
          BODY
          ret void
        }
        define void @beside_a_thread() gc "statepoint-example" {
          call void @sidle_spawn(REF @spinner)
          call void @misuse()
          ret void
        }
        define void @in_a_call_back() gc "statepoint-example" {
          call void @call_back()
          ret void
        }
        define i64 @sound() gc "statepoint-example" {
          call void @sidle_gc()
          ret i64 7
        }"#;
    let builder = mode.clone().function("call_back", |caller, ()| Ok(caller.call::<()>("misuse", ())?));
    // SAFETY: each misuse faults or is refused before it does harm outside the runtime's own heap.
    unsafe { builder.compile_ir("a.ll", &text.replace("BODY", body).replace("REF", "ptr addrspace(1)")) }.unwrap()
}

const ENTRIES: [&str; 3] = ["misuse", "beside_a_thread", "in_a_call_back"];

#[test]
fn a_bad_pointer_is_a_trap_that_the_runtime_outlives() {
    const NO_HOLDER: &str = "a weak reference needs";
    let cases = [
        ("call void @llvm.memset.p0.i64(ptr %null, i8 0, i64 %many, i1 true)", "invalid memory access"),
        ("call void @llvm.memmove.p0.p0.i64(ptr %null, ptr %null, i64 %many, i1 true)", "invalid memory access"),
        ("call void @llvm.memmove.p0.p0.i64(ptr @table, ptr %null, i64 %many, i1 true)", "invalid memory access"),
        ("call void %null()", "invalid memory access"),
        ("call void @sidle_print(REF inttoptr (i64 65536 to REF))", "other than a byte array"),
        ("call void @sidle_print(REF inttoptr (i64 -8 to REF))", "other than a byte array"),
        ("call void @sidle_spawn(REF inttoptr (i64 65537 to REF))", "a thread must start"),
        ("call void @sidle_spawn(REF @empty)", "a thread must start"),
        ("call void @sidle_weak_set(REF inttoptr (i64 65536 to REF), REF null)", NO_HOLDER),
        ("call void @sidle_weak_set(REF @empty, REF null)", NO_HOLDER),
        ("call void @sidle_weak_set(REF @fixed, REF null)", NO_HOLDER),
        ("call void @sidle_weak_set(REF @traced, REF null)", NO_HOLDER),
        ("%a = call REF @sidle_alloc(i64 1, i64 8)\n call void @sidle_weak_set(REF %a, REF null)", NO_HOLDER),
        ("%a = call REF @sidle_alloc(i64 0, i64 0)\n call void @sidle_weak_set(REF %a, REF null)", NO_HOLDER),
    ];
    for mode in modes() {
        for (body, words) in cases {
            let mut runtime = load(&mode, body);
            for entry in ENTRIES {
                let error = expect_error(runtime.call::<()>(entry, ()), ErrorKind::Trap, words);
                assert_eq!(runtime.call::<i64>("sound", ()).unwrap(), 7, "after {error:?}");
            }
        }
    }
}

/// Gives `%text` a length of 4 GiB.
const OVERWRITE_A_HEADER: &str = "
    %text = call REF @sidle_alloc_bytes(i64 8)
    %length = getelementptr i8, REF %text, i64 -4
    store volatile i32 -1, REF %length";

#[test]
fn a_built_in_does_not_follow_a_header_out_of_the_heap() {
    let mut runtime = load(&modes()[0], &format!("{OVERWRITE_A_HEADER}\n call void @sidle_print(REF %text)"));
    for entry in ENTRIES {
        expect_error(runtime.call::<()>(entry, ()), ErrorKind::Trap, "invalid memory access");
    }
}

#[test]
fn a_collection_that_meets_a_broken_header_is_a_fault_and_later_calls_are_refused() {
    let body = format!("{OVERWRITE_A_HEADER}\n call void @sidle_gc()\n call void @sidle_keep_alive(REF %text)");
    for mode in modes() {
        for entry in ENTRIES {
            let mut runtime = load(&mode, &body);
            expect_error(runtime.call::<()>(entry, ()), ErrorKind::Fault, "header");
            expect_error(runtime.call::<i64>("sound", ()), ErrorKind::Fault, "an earlier fault");
        }
    }
}
