; The offset is recomputed from the relocated phi, which is its own base and gets no twin.
declare void @sidle_gc()

define i64 @f(i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
entry:
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %object = phi ptr addrspace(1) [ %a, %entry ], [ %b, %other ]
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  call void @sidle_gc()
  %value = load i64, ptr addrspace(1) %field
  ret i64 %value
}
