; A query is answered by the base select, by a constant, or by a subtraction.
declare void @use(ptr addrspace(1)) "gc-leaf-function"
declare ptr addrspace(1) @llvm.experimental.gc.get.pointer.base.p1.p1(ptr addrspace(1))
declare i64 @llvm.experimental.gc.get.pointer.offset.p1(ptr addrspace(1))

define i64 @f(i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
entry:
  %field = getelementptr i8, ptr addrspace(1) %a, i64 24
  %either = select i1 %c, ptr addrspace(1) %field, ptr addrspace(1) %b
  %base = call ptr addrspace(1) @llvm.experimental.gc.get.pointer.base.p1.p1(ptr addrspace(1) %either)
  call void @use(ptr addrspace(1) %base)
  %known = call i64 @llvm.experimental.gc.get.pointer.offset.p1(ptr addrspace(1) %field)
  %unknown = call i64 @llvm.experimental.gc.get.pointer.offset.p1(ptr addrspace(1) %either)
  %sum = add i64 %known, %unknown
  ret i64 %sum
}
