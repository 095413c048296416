; An alloca keeps nothing alive once its function has returned or made a tail call, though -O2 removes that call.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_weak_set(ptr addrspace(1), ptr addrspace(1))
declare ptr addrspace(1) @sidle_weak_get(ptr addrspace(1))
declare void @sidle_print_i64(i64)

define void @fill(ptr %slot, ptr addrspace(1) %holder) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store ptr addrspace(1) %object, ptr %slot
  call void @sidle_weak_set(ptr addrspace(1) %holder, ptr addrspace(1) %object)
  ret void
}

define void @print_is_gone(ptr addrspace(1) %holder) noinline gc "statepoint-example" {
  call void @sidle_gc()
  %target = call ptr addrspace(1) @sidle_weak_get(ptr addrspace(1) %holder)
  %is_gone = icmp eq ptr addrspace(1) %target, null
  %number = zext i1 %is_gone to i64
  call void @sidle_print_i64(i64 %number)
  ret void
}

define internal void @returns(ptr addrspace(1) %holder) alwaysinline gc "statepoint-example" {
  %slot = alloca ptr addrspace(1)
  call void @fill(ptr %slot, ptr addrspace(1) %holder)
  ret void
}

define internal void @jumps(ptr addrspace(1) %holder) alwaysinline gc "statepoint-example" {
  %slot = alloca ptr addrspace(1)
  call void @fill(ptr %slot, ptr addrspace(1) %holder)
  musttail call void @print_is_gone(ptr addrspace(1) %holder)
  ret void
}

define void @loops(ptr addrspace(1) %holder, i1 %is_first) noinline gc "statepoint-example" {
entry:
  %slot = alloca ptr addrspace(1)
  br i1 %is_first, label %first, label %second
first:
  call void @fill(ptr %slot, ptr addrspace(1) %holder)
  musttail call void @loops(ptr addrspace(1) %holder, i1 false)
  ret void
second:
  call void @print_is_gone(ptr addrspace(1) %holder)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %holder = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  call void @returns(ptr addrspace(1) %holder)
  call void @print_is_gone(ptr addrspace(1) %holder)
  call void @jumps(ptr addrspace(1) %holder)
  call void @loops(ptr addrspace(1) %holder, i1 true)
  ret i32 0
}

;> 1
;> 1
;> 1
