; The nodes of nodes.ll, with a layout that the compiler cannot read.
declare ptr addrspace(1) @sidle_alloc_layout(ptr, i64)

@layout = global [5 x i32] [i32 16, i32 0, i32 2, i32 0, i32 8]

define ptr addrspace(1) @new_node() alwaysinline {
  %node = call ptr addrspace(1) @sidle_alloc_layout(ptr @layout, i64 0)
  ret ptr addrspace(1) %node
}
