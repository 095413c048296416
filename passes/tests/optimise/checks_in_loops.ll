; passes: prune-checks,dce
; @decided gets a constant where the index is surely in bounds. A step of 2 up to any bound may wrap.

declare i64 @sidle_length(ptr addrspace(1))
declare void @use(i64)
declare void @decided(i1)

define void @upwards(ptr addrspace(1) %array) gc "statepoint-example" {
entry:
  %length = call i64 @sidle_length(ptr addrspace(1) %array)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i64 %i, %length
  br i1 %more, label %body, label %done
body:
  %inside = icmp ult i64 %i, %length
  call void @decided(i1 %inside)
  %next = add i64 %i, 1
  %next_inside = icmp ult i64 %next, %length
  call void @decided(i1 %next_inside)
  %rest = srem i64 %i, 8
  call void @use(i64 %rest)
  br label %loop
done:
  ret void
}

define void @downwards(ptr addrspace(1) %array) gc "statepoint-example" {
entry:
  %length = call i64 @sidle_length(ptr addrspace(1) %array)
  br label %loop
loop:
  %end = phi i64 [ %length, %entry ], [ %i, %body ]
  %more = icmp sgt i64 %end, 0
  br i1 %more, label %body, label %done
body:
  %i = add i64 %end, -1
  %inside = icmp ult i64 %i, %length
  call void @decided(i1 %inside)
  br label %loop
done:
  ret void
}

define void @may_wrap(i64 %bound) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i64 %i, %bound
  br i1 %more, label %body, label %done
body:
  %natural = icmp sge i64 %i, 0
  call void @decided(i1 %natural)
  %next = add i64 %i, 2
  br label %loop
done:
  ret void
}
