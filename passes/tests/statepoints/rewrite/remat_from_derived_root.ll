; Two fields of one element share its relocate. A cursor that is compared is relocated itself.
declare void @sidle_gc()

define i1 @f(ptr addrspace(1) %array, i64 %i) gc "statepoint-example" {
entry:
  %element = getelementptr [2 x i64], ptr addrspace(1) %array, i64 %i
  %low = getelementptr i8, ptr addrspace(1) %element, i64 4
  %high = getelementptr i8, ptr addrspace(1) %element, i64 8
  %next = getelementptr i8, ptr addrspace(1) %element, i64 16
  call void @sidle_gc()
  store i32 1, ptr addrspace(1) %low
  store i32 2, ptr addrspace(1) %high
  %last = icmp eq ptr addrspace(1) %next, null
  ret i1 %last
}
