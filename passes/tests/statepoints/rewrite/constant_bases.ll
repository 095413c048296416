; Poison becomes null, a static object's base is its start, and what comes only from constants is not relocated.
declare void @sidle_gc()
declare void @use(ptr addrspace(1)) "gc-leaf-function"

@table = addrspace(1) global [2 x i64] zeroinitializer

define void @f(i1 %c, ptr addrspace(1) %a, i64 %n) gc "statepoint-example" {
entry:
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 %n
  %maybe = select i1 %c, ptr addrspace(1) %inside, ptr addrspace(1) poison
  %either = select i1 %c, ptr addrspace(1) %inside, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @table, i64 8)
  %fixed = getelementptr i8, ptr addrspace(1) @table, i64 %n
  call void @sidle_gc()
  call void @use(ptr addrspace(1) %maybe)
  call void @use(ptr addrspace(1) %either)
  call void @use(ptr addrspace(1) %fixed)
  ret void
}
