; Each lane has its own base. A lane that is known to hold a base needs no other.
declare void @sidle_gc()
declare void @use(ptr addrspace(1)) "gc-leaf-function"

define void @f(ptr addrspace(1) %a, ptr addrspace(1) %b, <2 x i64> %steps) gc "statepoint-example" {
entry:
  %spread = getelementptr i8, ptr addrspace(1) %a, <2 x i64> %steps
  %mixed = insertelement <2 x ptr addrspace(1)> %spread, ptr addrspace(1) %b, i32 1
  %derived = extractelement <2 x ptr addrspace(1)> %mixed, i32 0
  %whole = extractelement <2 x ptr addrspace(1)> %mixed, i32 1
  call void @sidle_gc()
  call void @use(ptr addrspace(1) %derived)
  call void @use(ptr addrspace(1) %whole)
  ret void
}
