; A small new object with a constant layout needs no barrier, and nor does a value whose tag a test has shown.
declare ptr addrspace(1) @sidle_alloc_layout(ptr, i64)
declare void @sidle_gc()

@vector = constant [4 x i32] [i32 0, i32 8, i32 1, i32 0]

define void @new_objects(ptr addrspace(1) %value, ptr %layout, i64 %length) gc "statepoint-example" {
entry:
  %small = call ptr addrspace(1) @sidle_alloc_layout(ptr @vector, i64 511)
  store ptr addrspace(1) %value, ptr addrspace(1) %small
  %large = call ptr addrspace(1) @sidle_alloc_layout(ptr @vector, i64 512)
  store ptr addrspace(1) %value, ptr addrspace(1) %large ; barrier
  %any_length = call ptr addrspace(1) @sidle_alloc_layout(ptr @vector, i64 %length)
  store ptr addrspace(1) %value, ptr addrspace(1) %any_length ; barrier
  %any_layout = call ptr addrspace(1) @sidle_alloc_layout(ptr %layout, i64 1)
  store ptr addrspace(1) %value, ptr addrspace(1) %any_layout ; barrier
  ret void
}

define void @tested(ptr addrspace(1) %old, ptr addrspace(1) %value) gc "statepoint-example" {
entry:
  %bits = ptrtoint ptr addrspace(1) %value to i64
  %is_integer = trunc i64 %bits to i1
  br i1 %is_integer, label %integer, label %other
integer:
  call void @sidle_gc()
  store ptr addrspace(1) %value, ptr addrspace(1) %old
  %more = add i64 %bits, 2
  %next = inttoptr i64 %more to ptr addrspace(1)
  store ptr addrspace(1) %next, ptr addrspace(1) %old
  %even = add i64 %bits, 1
  %unknown = inttoptr i64 %even to ptr addrspace(1)
  store ptr addrspace(1) %unknown, ptr addrspace(1) %old ; barrier
  ret void
other:
  store ptr addrspace(1) %value, ptr addrspace(1) %old ; barrier
  ret void
}
