; A handle is a root until it is freed, may be kept as a number, and may hold null, an immediate or a static object.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_keep_alive(ptr addrspace(1))
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare ptr @sidle_handle_new(ptr addrspace(1))
declare ptr addrspace(1) @sidle_handle_get(ptr)
declare void @sidle_handle_free(ptr)
declare void @sidle_weak_set(ptr addrspace(1), ptr addrspace(1))
declare ptr addrspace(1) @sidle_weak_get(ptr addrspace(1))

@watcher = addrspace(1) global i64 0

define ptr addrspace(1) @box(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @show_if(i1 %holds) {
  %number = zext i1 %holds to i64
  call void @sidle_print_i64(i64 %number)
  ret void
}

define void @round_trip(ptr addrspace(1) %value) noinline gc "statepoint-example" {
  %handle = call ptr @sidle_handle_new(ptr addrspace(1) %value)
  call void @sidle_gc()
  %held = call ptr addrspace(1) @sidle_handle_get(ptr %handle)
  %is_same = icmp eq ptr addrspace(1) %held, %value
  %is_handle = icmp ne ptr %handle, null
  %both = and i1 %is_same, %is_handle
  call void @show_if(i1 %both)
  call void @sidle_handle_free(ptr %handle)
  ret void
}

define void @show_whether_gone() noinline gc "statepoint-example" {
  call void @sidle_gc()
  %target = call ptr addrspace(1) @sidle_weak_get(ptr addrspace(1) @watcher)
  %is_gone = icmp eq ptr addrspace(1) %target, null
  call void @show_if(i1 %is_gone)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 41, ptr addrspace(1) %object
  call void @sidle_weak_set(ptr addrspace(1) @watcher, ptr addrspace(1) %object)
  %first = call ptr @sidle_handle_new(ptr addrspace(1) %object)
  %second = call ptr @sidle_handle_new(ptr addrspace(1) %object)
  %number = ptrtoint ptr %second to i64
  %kept = call ptr addrspace(1) @box(i64 %number)
  call void @sidle_handle_free(ptr %first)
  call void @show_whether_gone()
  %handle = load ptr, ptr addrspace(1) %kept
  %held = call ptr addrspace(1) @sidle_handle_get(ptr %handle)
  %value = load i64, ptr addrspace(1) %held
  call void @sidle_print_i64(i64 %value)
  call void @sidle_handle_free(ptr %handle)
  call void @show_whether_gone()
  call void @round_trip(ptr addrspace(1) null)
  call void @round_trip(ptr addrspace(1) inttoptr (i64 85 to ptr addrspace(1)))
  call void @round_trip(ptr addrspace(1) @watcher)
  ret i32 0
}

;> 0
;> 41
;> 1
;> 1
;> 1
;> 1
