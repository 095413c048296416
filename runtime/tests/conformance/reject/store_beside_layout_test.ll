; A test of an object's kind excuses only the stores that it can prevent.
declare ptr addrspace(1) @sidle_alloc_layout(ptr, i64)
declare ptr @sidle_layout(ptr addrspace(1))
declare void @sidle_print_i64(i64)

@circle = constant [4 x i32] [i32 16, i32 0, i32 1, i32 0]
@label = constant [5 x i32] [i32 16, i32 0, i32 2, i32 0, i32 8]

define void @stores(ptr addrspace(1) %text) {
  %answer = alloca i1
  %shape = call ptr addrspace(1) @sidle_alloc_layout(ptr @circle, i64 0)
  %field = getelementptr i8, ptr addrspace(1) %shape, i64 8
  store ptr addrspace(1) %text, ptr addrspace(1) %field  ;~ does not trace it
  %layout = call ptr @sidle_layout(ptr addrspace(1) %shape)
  %is_label = icmp eq ptr %layout, @label
  store i1 %is_label, ptr %answer
  store ptr addrspace(1) %text, ptr addrspace(1) %field  ;~ does not trace it
  %kept = load i1, ptr %answer
  br i1 %kept, label %set, label %join
set:
  store ptr addrspace(1) %text, ptr addrspace(1) %field
  call void @sidle_print_i64(i64 1)
  br label %join
join:
  store ptr addrspace(1) %text, ptr addrspace(1) %field  ;~ does not trace it
  ret void
}

define void @checked_by_callee(ptr addrspace(1) %text, ptr %expect_label) {
  %shape = call ptr addrspace(1) @sidle_alloc_layout(ptr @circle, i64 0)
  %layout = call ptr @sidle_layout(ptr addrspace(1) %shape)
  call void %expect_label(ptr %layout)
  %field = getelementptr i8, ptr addrspace(1) %shape, i64 8
  store ptr addrspace(1) %text, ptr addrspace(1) %field
  ret void
}
