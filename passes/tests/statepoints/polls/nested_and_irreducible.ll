; Short loops multiply, a path round the allocation needs a poll, and so does a cycle with two entries.
declare ptr addrspace(1) @sidle_alloc(i64, i64)

define void @short_in_short() gc "statepoint-example" {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i32 [ 100, %outer ], [ %j.next, %inner ]
  %j.next = sub i32 %j, 1
  %j.done = icmp eq i32 %j.next, 0
  br i1 %j.done, label %latch, label %inner
latch:
  %i.next = add i32 %i, 1
  %i.more = icmp ult i32 %i.next, 100 ; poll
  br i1 %i.more, label %outer, label %exit
exit:
  ret void
}

define void @sometimes_allocates(i1 %c) gc "statepoint-example" {
entry:
  br label %loop
loop:
  br i1 %c, label %allocate, label %skip
allocate:
  %new = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  br label %loop
skip:
  br label %loop ; poll
}

define void @two_entries(i1 %c) gc "statepoint-example" {
entry:
  br i1 %c, label %left, label %right
left:
  br label %right ; poll
right:
  br label %left
}
