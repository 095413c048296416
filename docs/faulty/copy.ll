; Copies a young cell's one slot to an old cell, and prints the number that it leads to. @copy is wrong on purpose.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define void @copy(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline gc "statepoint-example" {
  %word = load [2 x i32], ptr addrspace(1) %from
  store [2 x i32] %word, ptr addrspace(1) %to
  ret void
}

define i32 @main() gc "statepoint-example" {
  %old = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  call void @sidle_gc()
  call void @sidle_gc()
  %young = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  %box = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %box
  store ptr addrspace(1) %box, ptr addrspace(1) %young
  call void @copy(ptr addrspace(1) %old, ptr addrspace(1) %young)
  call void @sidle_gc()
  %copied = load ptr addrspace(1), ptr addrspace(1) %old
  %number = load i64, ptr addrspace(1) %copied
  call void @sidle_print_i64(i64 %number)
  ret i32 0
}
