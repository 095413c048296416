; The nodes of nodes.ll, as records.
declare ptr addrspace(1) @sidle_alloc(i64, i64)

define ptr addrspace(1) @new_node() alwaysinline {
  %node = call ptr addrspace(1) @sidle_alloc(i64 2, i64 0)
  ret ptr addrspace(1) %node
}
