; passes: scalar-replace
; A store through the phi may change %left, so both objects exist there. The alloca goes.

declare ptr addrspace(1) @sidle_alloc(i64, i64)

define i64 @f(i1 %which) gc "statepoint-example" {
entry:
  %local = alloca i64
  store i64 7, ptr %local
  %left = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  %right = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  br i1 %which, label %other, label %join
other:
  br label %join
join:
  %either = phi ptr addrspace(1) [ %left, %entry ], [ %right, %other ]
  %seven = load i64, ptr %local
  store i64 %seven, ptr addrspace(1) %either
  %result = load i64, ptr addrspace(1) %left
  ret i64 %result
}
