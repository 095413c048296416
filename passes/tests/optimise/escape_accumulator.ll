; passes: scalar-replace,simplify,dce
; The loop allocates nothing; the last sum is allocated after it.

declare ptr addrspace(1) @sidle_alloc(i64, i64)

define ptr addrspace(1) @sum(i64 %n) gc "statepoint-example" {
entry:
  %zero = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  br label %loop
loop:
  %sum = phi ptr addrspace(1) [ %zero, %entry ], [ %new, %body ]
  %total = load i64, ptr addrspace(1) %sum
  %more = icmp slt i64 %total, %n
  br i1 %more, label %body, label %done
body:
  %greater = add i64 %total, 3
  %new = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %greater, ptr addrspace(1) %new
  br label %loop
done:
  ret ptr addrspace(1) %sum
}
