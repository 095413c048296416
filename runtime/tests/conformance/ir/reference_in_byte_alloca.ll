; A reference stored at a constant offset of an alloca of bytes is a root.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define i32 @main() gc "statepoint-example" {
  %frame = alloca [24 x i8], align 8
  %slot = getelementptr i8, ptr %frame, i64 8
  %object = call ptr addrspace(1) @box(i64 41)
  store ptr addrspace(1) %object, ptr %slot
  call void @sidle_gc()
  %other = call ptr addrspace(1) @box(i64 -1)
  %kept = load ptr addrspace(1), ptr %slot
  %value = load i64, ptr addrspace(1) %kept
  call void @sidle_print_i64(i64 %value)
  ret i32 0
}

;> 41
