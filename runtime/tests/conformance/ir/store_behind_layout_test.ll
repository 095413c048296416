; A dynamic language tests an object's layout before it sets a field, so a store that does not suit the object is no error.
declare ptr addrspace(1) @sidle_alloc_layout(ptr, i64)
declare ptr @sidle_layout(ptr addrspace(1))
declare void @sidle_print_i64(i64)

@circle = constant [4 x i32] [i32 8, i32 0, i32 1, i32 0]
@label = constant [5 x i32] [i32 16, i32 0, i32 2, i32 0, i32 8]

define i32 @main() {
  %text = call ptr addrspace(1) @sidle_alloc_layout(ptr @label, i64 0)
  %shape = call ptr addrspace(1) @sidle_alloc_layout(ptr @circle, i64 0)
  %layout = call ptr @sidle_layout(ptr addrspace(1) %shape)
  %is_label = icmp eq ptr %layout, @label
  br i1 %is_label, label %set, label %other
set:
  %field = getelementptr i8, ptr addrspace(1) %shape, i64 8
  store ptr addrspace(1) %text, ptr addrspace(1) %field
  ret i32 1
other:
  call void @sidle_print_i64(i64 7)
  ret i32 0
}

;> 7
