; A slice kept in an alloca as a pointer and a length follows its object while the pointer advances.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define i32 @main() gc "statepoint-example" {
entry:
  %slice = alloca { i64, ptr addrspace(1) }
  %start = getelementptr { i64, ptr addrspace(1) }, ptr %slice, i32 0, i32 1
  %array = call ptr addrspace(1) @sidle_alloc(i64 0, i64 24)
  store <3 x i64> <i64 10, i64 20, i64 30>, ptr addrspace(1) %array, align 8
  store i64 3, ptr %slice
  store ptr addrspace(1) %array, ptr %start
  br label %turn
turn:
  call void @sidle_gc()
  %first = load ptr addrspace(1), ptr %start
  %value = load i64, ptr addrspace(1) %first
  call void @sidle_print_i64(i64 %value)
  %second = getelementptr i64, ptr addrspace(1) %first, i64 1
  %start.again = getelementptr i8, ptr %slice, i64 8
  store ptr addrspace(1) %second, ptr %start.again
  %length = load i64, ptr %slice
  %shorter = sub i64 %length, 1
  store i64 %shorter, ptr %slice
  %empty = icmp eq i64 %shorter, 0
  br i1 %empty, label %exit, label %turn
exit:
  ret i32 0
}

;> 10
;> 20
;> 30
