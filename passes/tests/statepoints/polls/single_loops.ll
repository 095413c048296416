; A loop polls unless it allocates, is short, or is in a leaf.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_print_i64(i64)

define void @unknown_bound(i64 %n) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n ; poll
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @short(i64 %n) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, 256
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @long(i64 %n) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, 257 ; poll
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @misses_its_bound(i64 %n) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 9, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, 4 ; poll
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @allocates(i64 %n) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %new = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @calls_the_runtime(i64 %n) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @sidle_print_i64(i64 %i)
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n ; poll
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @leaf(i64 %n) "gc-leaf-function" gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
