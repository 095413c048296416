; A root that is a union may hold a plain pointer into a pinned array, also after the array has been collected.
declare ptr addrspace(1) @sidle_alloc_pinned(i64)
declare ptr @sidle_pinned_address(ptr addrspace(1))
declare void @sidle_keep_alive(ptr addrspace(1))
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

@unions = internal global [3 x ptr addrspace(1)] zeroinitializer

define void @point_into_new_array() noinline gc "statepoint-example" {
  %array = call ptr addrspace(1) @sidle_alloc_pinned(i64 64)
  %start = call ptr @sidle_pinned_address(ptr addrspace(1) %array)
  call void @llvm.memset.p0.i64(ptr %start, i8 -1, i64 64, i1 false)
  %second = getelementptr i64, ptr %start, i64 1
  %third = getelementptr i64, ptr %start, i64 2
  store volatile ptr %second, ptr @unions
  store volatile ptr %third, ptr getelementptr (i64, ptr @unions, i64 1)
  store i64 7, ptr %third
  call void @sidle_gc()
  %kept = load volatile ptr, ptr getelementptr (i64, ptr @unions, i64 1)
  %value = load i64, ptr %kept
  call void @sidle_print_i64(i64 %value)
  call void @sidle_keep_alive(ptr addrspace(1) %array)
  ret void
}

define i32 @main() gc "statepoint-example" {
  call void @point_into_new_array()
  call void @sidle_gc()
  call void @sidle_gc()
  call void @sidle_print_i64(i64 8)
  ret i32 0
}

;> 7
;> 8
