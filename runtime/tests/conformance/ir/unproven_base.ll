; A base that comes from memory may or may not be the pointer's. Here it is not, and the pointer follows its own object.
; interpret: never
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define i64 @read_across(ptr addrspace(1) %pair) noinline gc "statepoint-example" {
  %second.slot = getelementptr i8, ptr addrspace(1) %pair, i64 8
  %first = load ptr addrspace(1), ptr addrspace(1) %pair
  %second = load ptr addrspace(1), ptr addrspace(1) %second.slot
  %field = getelementptr i8, ptr addrspace(1) %second, i64 8
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %first, ptr addrspace(1) %field) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 1)
  %value = load i64, ptr addrspace(1) %moved
  ret i64 %value
}

define i32 @main() gc "statepoint-example" {
  %second = call ptr addrspace(1) @sidle_alloc(i64 0, i64 16)
  %first = call ptr addrspace(1) @sidle_alloc(i64 0, i64 40)
  %pair = call ptr addrspace(1) @sidle_alloc(i64 2, i64 0)
  %field = getelementptr i8, ptr addrspace(1) %second, i64 8
  store i64 41, ptr addrspace(1) %field
  %second.slot = getelementptr i8, ptr addrspace(1) %pair, i64 8
  store ptr addrspace(1) %first, ptr addrspace(1) %pair
  store ptr addrspace(1) %second, ptr addrspace(1) %second.slot
  %value = call i64 @read_across(ptr addrspace(1) %pair)
  call void @sidle_print_i64(i64 %value)
  ret i32 0
}

;> 41
