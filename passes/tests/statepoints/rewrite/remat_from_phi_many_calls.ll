; Each recomputation starts from the newest copy of the phi, also where only one path made a new copy.
declare void @sidle_gc()

define i64 @f(i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
entry:
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %object = phi ptr addrspace(1) [ %a, %entry ], [ %b, %other ]
  %near = getelementptr i8, ptr addrspace(1) %object, i64 8
  %far = getelementptr i64, ptr addrspace(1) %near, i64 2
  call void @sidle_gc()
  call void @sidle_gc()
  br i1 %c, label %again, label %last
again:
  store i64 1, ptr addrspace(1) %near
  call void @sidle_gc()
  br label %last
last:
  %value = load i64, ptr addrspace(1) %far
  ret i64 %value
}
