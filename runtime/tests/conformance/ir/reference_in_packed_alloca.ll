; A reference at an odd offset of a packed struct in an alloca is a root.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define i32 @main() gc "statepoint-example" {
  %packed = alloca <{ i8, ptr addrspace(1) }>
  %field = getelementptr i8, ptr %packed, i64 1
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %object
  store volatile ptr addrspace(1) %object, ptr %field, align 1
  call void @sidle_gc()
  %moved = load volatile ptr addrspace(1), ptr %field, align 1
  %answer = load i64, ptr addrspace(1) %moved
  call void @sidle_print_i64(i64 %answer)
  ret i32 0
}

;> 42
