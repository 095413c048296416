; Once a handler is done with it, nothing keeps a thrown object alive: neither the runtime, nor the alloca of an inlined callee.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare void @sidle_throw(ptr addrspace(1))
declare ptr addrspace(1) @sidle_caught()
declare i32 @sidle_personality(...)
declare void @sidle_weak_set(ptr addrspace(1), ptr addrspace(1))
declare ptr addrspace(1) @sidle_weak_get(ptr addrspace(1))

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

define void @watch_and_throw(ptr addrspace(1) %holder) alwaysinline gc "statepoint-example" {
  %local = alloca ptr addrspace(1)
  %error = call ptr addrspace(1) @box(i64 9)
  store volatile ptr addrspace(1) %error, ptr %local
  call void @sidle_weak_set(ptr addrspace(1) %holder, ptr addrspace(1) %error)
  call void @relay(ptr %local)
  ret void
}

define void @relay(ptr %local) noinline gc "statepoint-example" {
  %error = load ptr addrspace(1), ptr %local
  call void @pass_on(ptr addrspace(1) %error)
  ret void
}

define void @pass_on(ptr addrspace(1) %error) noinline gc "statepoint-example" {
  musttail call void @sidle_throw(ptr addrspace(1) %error)
  ret void
}

define i32 @main() gc "statepoint-example" personality ptr @sidle_personality {
  %holder = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  invoke void @watch_and_throw(ptr addrspace(1) %holder) to label %failed unwind label %handler
failed:
  ret i32 1
handler:
  %pad = landingpad token cleanup
  %error = call ptr addrspace(1) @sidle_caught()
  call void @show(ptr addrspace(1) %error)
  call void @sidle_gc()
  %target = call ptr addrspace(1) @sidle_weak_get(ptr addrspace(1) %holder)
  %is.gone = icmp eq ptr addrspace(1) %target, null
  %gone = zext i1 %is.gone to i64
  call void @sidle_print_i64(i64 %gone)
  ret i32 0
}

;> 9
;> 1
