; A cursor and its limit share one base phi, and the inner cursor, which only walks on from the first, gets none.
declare void @sidle_gc()
declare void @use(ptr addrspace(1)) "gc-leaf-function"

define void @f(i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %b, i64 %n) gc "statepoint-example" {
entry:
  %a.start = getelementptr i8, ptr addrspace(1) %a, i64 8
  %a.end = getelementptr i8, ptr addrspace(1) %a, i64 %n
  br i1 %c, label %other, label %join
other:
  %b.end = getelementptr i8, ptr addrspace(1) %b, i64 %n
  br label %join
join:
  %start = phi ptr addrspace(1) [ %a.start, %entry ], [ %b, %other ]
  %end = phi ptr addrspace(1) [ %a.end, %entry ], [ %b.end, %other ]
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %start, %join ], [ %next, %loop ]
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 1
  %more = icmp ne ptr addrspace(1) %next, %end
  br i1 %more, label %loop, label %exit
exit:
  call void @sidle_gc()
  call void @use(ptr addrspace(1) %cursor)
  call void @use(ptr addrspace(1) %end)
  ret void
}
