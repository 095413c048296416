; A reference is stored just past the traced slots of an object whose shape is plain to see.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define i32 @main() gc "statepoint-example" {
  %object = call ptr addrspace(1) @box(i64 41)
  %record = call ptr addrspace(1) @sidle_alloc(i64 1, i64 8)
  %untraced = getelementptr i8, ptr addrspace(1) %record, i64 8
  store ptr addrspace(1) %object, ptr addrspace(1) %untraced  ;~ a reference is stored where the collector does not trace it
  call void @sidle_gc()
  %other = call ptr addrspace(1) @box(i64 -1)
  %kept = load ptr addrspace(1), ptr addrspace(1) %untraced
  %value = load i64, ptr addrspace(1) %kept
  call void @sidle_print_i64(i64 %value)
  ret i32 0
}
