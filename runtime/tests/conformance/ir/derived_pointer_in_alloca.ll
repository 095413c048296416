; A cursor kept in an alloca, and copied to a second one, still follows its object.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define i32 @main() gc "statepoint-example" {
entry:
  %cursor = alloca ptr addrspace(1)
  %saved = alloca ptr addrspace(1)
  %array = call ptr addrspace(1) @sidle_alloc(i64 0, i64 32)
  store ptr addrspace(1) %array, ptr %cursor
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %i.next, %loop ]
  %here = load ptr addrspace(1), ptr %cursor
  store ptr addrspace(1) %here, ptr %saved
  %ahead = getelementptr i64, ptr addrspace(1) %here, i64 1
  store ptr addrspace(1) %ahead, ptr %cursor
  call void @sidle_gc()
  %back = load ptr addrspace(1), ptr %saved
  store i64 %i, ptr addrspace(1) %back
  %i.next = add i64 %i, 1
  %more = icmp slt i64 %i, 4
  br i1 %more, label %loop, label %exit
exit:
  call void @sidle_gc()
  %end = load ptr addrspace(1), ptr %cursor
  %third = getelementptr i64, ptr addrspace(1) %end, i64 -2
  %value = load i64, ptr addrspace(1) %third
  call void @sidle_print_i64(i64 %value)
  ret i32 0
}

;> 3
