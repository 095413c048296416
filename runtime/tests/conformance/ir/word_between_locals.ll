; A new object goes from one local to another as a `double`, across a safepoint.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define i32 @main() gc "statepoint-example" {
  %from = alloca ptr addrspace(1)
  %to = alloca ptr addrspace(1)
  %box = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 7, ptr addrspace(1) %box
  store ptr addrspace(1) %box, ptr %from
  %word = load double, ptr %from
  call void @sidle_gc()
  store double %word, ptr %to
  %copy = load ptr addrspace(1), ptr %to
  %value = load i64, ptr addrspace(1) %copy
  call void @sidle_print_i64(i64 %value)
  ret i32 0
}

;> 7
