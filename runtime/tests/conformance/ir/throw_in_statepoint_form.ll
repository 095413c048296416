; What LLVM's rewrite makes of handlers: relocates in a pad, statepoints around `@sidle_caught` and `@sidle_throw`, and a `resume`.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare void @sidle_throw(ptr addrspace(1))
declare ptr addrspace(1) @sidle_caught()
declare i32 @sidle_personality(...)

define ptr addrspace(1) @box(i64 %number) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %number, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @show(ptr addrspace(1) %box) gc "statepoint-example" {
  %number = load i64, ptr addrspace(1) %box
  call void @sidle_print_i64(i64 %number)
  ret void
}

define void @fail(i64 %code) noinline gc "statepoint-example" {
  %error = call ptr addrspace(1) @box(i64 %code)
  call void @sidle_gc()
  call void @sidle_throw(ptr addrspace(1) %error)
  unreachable
}

define void @cleans_up(ptr addrspace(1) %note) gc "statepoint-example" personality ptr @sidle_personality {
  %call = invoke token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void (i64)) @fail, i32 1, i32 0, i64 31, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %note) ]
      to label %done unwind label %cleanup
cleanup:
  %pad = landingpad token cleanup
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %pad, i32 0, i32 0)
  %shown = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void (ptr addrspace(1))) @show, i32 1, i32 0, ptr addrspace(1) %moved, i32 0, i32 0)
  resume token %pad
done:
  ret void
}

define void @catches(ptr addrspace(1) %row) noinline gc "statepoint-example" personality ptr @sidle_personality {
  %field = getelementptr i64, ptr addrspace(1) %row, i64 1
  %is.field = icmp eq ptr addrspace(1) %field, %row
  %call = invoke token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void (ptr addrspace(1))) @cleans_up, i32 1, i32 0, ptr addrspace(1) %row, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %row, ptr addrspace(1) %field) ]
      to label %done unwind label %handler
handler:
  %pad = landingpad token cleanup
  %row.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %pad, i32 0, i32 0)
  %field.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %pad, i32 0, i32 1)
  %read = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(ptr addrspace(1) ()) @sidle_caught, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %row.1, ptr addrspace(1) %field.1) ]
  %error = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %read)
  %field.2 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %read, i32 0, i32 1)
  %code = load i64, ptr addrspace(1) %error
  %extra = load i64, ptr addrspace(1) %field.2
  %sum = add i64 %code, %extra
  store i64 %sum, ptr addrspace(1) %error
  %thrown = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void (ptr addrspace(1))) @sidle_throw, i32 1, i32 0, ptr addrspace(1) %error, i32 0, i32 0)
  unreachable
done:
  ret void
}

define i32 @main() gc "statepoint-example" personality ptr @sidle_personality {
  %row = call ptr addrspace(1) @sidle_alloc(i64 0, i64 16)
  %field = getelementptr i64, ptr addrspace(1) %row, i64 1
  store i64 4, ptr addrspace(1) %row
  store i64 500, ptr addrspace(1) %field
  invoke void @catches(ptr addrspace(1) %row) to label %failed unwind label %handler
failed:
  ret i32 1
handler:
  %pad = landingpad token cleanup
  %error = call ptr addrspace(1) @sidle_caught()
  call void @show(ptr addrspace(1) %error)
  ret i32 0
}

;> 4
;> 531
