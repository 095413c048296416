; A statepoint from elsewhere relocates a field of one parameter against the other.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define i64 @read_across(ptr addrspace(1) %other, ptr addrspace(1) %record) noinline gc "statepoint-example" {
  %field = getelementptr i8, ptr addrspace(1) %record, i64 8
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %other, ptr addrspace(1) %field) ]
  %field.moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 1)  ;~ a pointer is relocated with the object `%other`
  %value = load i64, ptr addrspace(1) %field.moved
  ret i64 %value
}

define i32 @main() gc "statepoint-example" {
  %record = call ptr addrspace(1) @sidle_alloc(i64 0, i64 16)
  %other = call ptr addrspace(1) @sidle_alloc(i64 0, i64 16)
  %field = getelementptr i8, ptr addrspace(1) %record, i64 8
  store i64 41, ptr addrspace(1) %field
  %value = call i64 @read_across(ptr addrspace(1) %other, ptr addrspace(1) %record)
  call void @sidle_print_i64(i64 %value)
  ret i32 0
}
