; A `memset` to zero does not stop an alloca from holding a derived pointer. It clears just the slots that it covers.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define i32 @main() noinline optnone gc "statepoint-example" {
  %locals = alloca { ptr addrspace(1), ptr addrspace(1), i64 }
  %second = getelementptr i8, ptr %locals, i64 8
  %number = getelementptr i8, ptr %locals, i64 16
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 16)
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  store i64 42, ptr addrspace(1) %field
  store ptr addrspace(1) %field, ptr %locals
  store ptr addrspace(1) %field, ptr %second
  store i64 7, ptr %number
  call void @llvm.memset.p0.i64(ptr %second, i8 0, i64 16, i1 false)
  call void @sidle_gc()
  %kept = load ptr addrspace(1), ptr %locals
  %answer = load i64, ptr addrspace(1) %kept
  call void @sidle_print_i64(i64 %answer)
  %cleared = load ptr addrspace(1), ptr %second
  %is_null = icmp eq ptr addrspace(1) %cleared, null
  %one = zext i1 %is_null to i64
  call void @sidle_print_i64(i64 %one)
  %zero = load i64, ptr %number
  call void @sidle_print_i64(i64 %zero)
  ret i32 0
}

;> 42
;> 1
;> 0
