; passes: prune-checks,dce
; Only the loop that is entered below its bound stays below it.

declare void @decided(i1)

define void @guarded(i64 %length) {
entry:
  %any = icmp sgt i64 %length, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %inside = icmp ult i64 %i, %length
  call void @decided(i1 %inside)
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %length
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @unguarded(i64 %length) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %inside = icmp ult i64 %i, %length
  call void @decided(i1 %inside)
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %length
  br i1 %more, label %loop, label %done
done:
  ret void
}
