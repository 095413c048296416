; passes: loop-cursors,simplify,dce
; The column gets a cursor. The row needs none.

define void @copy_column(ptr addrspace(1) %matrix, ptr addrspace(1) %row, i64 %width, i64 %column) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %start = mul i64 %i, %width
  %index = add i64 %start, %column
  %from = getelementptr i64, ptr addrspace(1) %matrix, i64 %index
  %to = getelementptr i64, ptr addrspace(1) %row, i64 %i
  %element = load i64, ptr addrspace(1) %from
  store i64 %element, ptr addrspace(1) %to
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %width
  br i1 %more, label %loop, label %done
done:
  ret void
}
