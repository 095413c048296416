; A cursor that stays in one object needs no base phi. Its base is listed, and is relocated only for the next iteration.
declare void @sidle_gc()
declare void @use(ptr addrspace(1)) "gc-leaf-function"
declare i1 @coin() "gc-leaf-function"

define void @f(ptr addrspace(1) %array) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %array, %entry ], [ %next, %loop ]
  call void @sidle_gc()
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 8
  %again = call i1 @coin()
  br i1 %again, label %loop, label %exit
exit:
  call void @sidle_gc()
  call void @use(ptr addrspace(1) %next)
  ret void
}
