; A function with no `gc` keeps its reference in a root. The optimiser keeps it in a register instead, across the call.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

@kept = global ptr addrspace(1) null

define i32 @main() {
  %local = alloca ptr addrspace(1)
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %object
  store ptr addrspace(1) %object, ptr @kept
  store ptr addrspace(1) %object, ptr %local
  call void @sidle_gc()
  %moved = load ptr addrspace(1), ptr %local
  %answer = load volatile i64, ptr addrspace(1) %moved
  call void @sidle_print_i64(i64 %answer)
  ret i32 0
}

;> 42
