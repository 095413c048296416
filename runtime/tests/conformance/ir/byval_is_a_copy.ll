; A `byval` argument is the callee's own copy, and a reference in it is a root.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @show(ptr addrspace(1) %box) noinline gc "statepoint-example" {
  %value = load i64, ptr addrspace(1) %box
  call void @sidle_print_i64(i64 %value)
  ret void
}

define void @scribble(ptr byval({ ptr addrspace(1), i64 }) align 8 %copy) noinline gc "statepoint-example" {
  %count = getelementptr i8, ptr %copy, i64 8
  store i64 99, ptr %count
  %other = call ptr addrspace(1) @box(i64 52)
  store ptr addrspace(1) %other, ptr %copy
  call void @sidle_gc()
  %now = load i64, ptr %count
  call void @sidle_print_i64(i64 %now)
  %kept = load ptr addrspace(1), ptr %copy
  call void @show(ptr addrspace(1) %kept)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %pair = alloca { ptr addrspace(1), i64 }
  %count = getelementptr i8, ptr %pair, i64 8
  %object = call ptr addrspace(1) @box(i64 41)
  store ptr addrspace(1) %object, ptr %pair
  store i64 7, ptr %count
  call void @scribble(ptr byval({ ptr addrspace(1), i64 }) align 8 %pair)
  %after = load i64, ptr %count
  call void @sidle_print_i64(i64 %after)
  %kept = load ptr addrspace(1), ptr %pair
  call void @show(ptr addrspace(1) %kept)
  ret i32 0
}

;> 99
;> 52
;> 7
;> 41
