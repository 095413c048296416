; The invoke has returned by the time of the second throw, so nothing catches that.
; trap: uncaught exception
; trap: at fail
; trap: at main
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

define i32 @main() gc "statepoint-example" personality ptr @sidle_personality {
  invoke void @fail(i64 1) to label %done unwind label %handler
handler:
  %pad = landingpad token cleanup
  %error = call ptr addrspace(1) @sidle_caught()
  call void @show(ptr addrspace(1) %error)
  call void @fail(i64 2)
  br label %done
done:
  ret i32 0
}

;> 1
